#include "mpiexec/options/hosts.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/text.h"

enum { MAX_HOST_NAME = 255 };

/* ---- Reading ---- */

bool host_is_address(int family, const char *text)
{
    struct in6_addr address;
    return inet_pton(family, text, &address) == 1;
}

const char *host_without_user(const char *name)
{
    const char *at = strrchr(name, '@');
    return at ? at + 1 : name;
}

void host_check_name(const char *name, origin where)
{
    if (name[0] == '^' || name[0] == '+')
        reject(where, "'%.80s' is not a host name; name just the hosts that are to be used", name);
    bool valid = isalnum((unsigned char)name[0]) &&
                 isalnum((unsigned char)*host_without_user(name)) && strlen(name) <= MAX_HOST_NAME;
    for (const char *c = name; *c; c++)
        valid = valid && (isalnum((unsigned char)*c) || strchr("._-@", *c));
    if (!valid && !host_is_address(AF_INET6, name))
        reject(where, "'%.80s' is not a host name", name);
}

static int parse_slots(const char *text, origin where)
{
    int slots;
    if (!text_parse_int(text, 1, MAX_RANKS, &slots))
        reject(where, "the number of slots must be from 1 to %d, not '%.80s'", MAX_RANKS, text);
    return slots;
}

/* NAME or NAME:SLOTS */
static host parse_host(char *text, origin where)
{
    char *colon = host_is_address(AF_INET6, text) ? NULL : strchr(text, ':');
    if (colon)
        *colon = '\0';
    host_check_name(text, where);
    return (host){.name = text, .slots = colon ? parse_slots(colon + 1, where) : 0};
}

typedef enum key_kind { KEY_SLOTS, KEY_MAX_SLOTS, KEY_USER, KEY_REFUSED } key_kind;

/* The keys of Open MPI and Hydra. In these, '-' is the same as '_'. */
static const struct host_key {
    const char *names[7];
    key_kind kind;
    const char *advice;
} keys[] = {
    {{"slots", "cpu", "count"}, .kind = KEY_SLOTS},
    {{"max_slots", "slots_max", "max_cpu", "cpu_max", "max_count", "count_max"},
     .kind = KEY_MAX_SLOTS},
    {{"user", "username", "user_name"}, .kind = KEY_USER},
    {{"boards", "sockets", "sockets_per_board", "cores", "cores_per_socket"},
     KEY_REFUSED,
     "give the number of ranks as slots=N"},
    {{"port"}, KEY_REFUSED, "set the host's Port in ~/.ssh/config"},
    {{"binding"}, KEY_REFUSED, "use -bind-to, or --rankfile for hosts that differ"},
    {{"ifhn"}, KEY_REFUSED, "choose the network with UCX_NET_DEVICES"},
    {{"slot", "rank"}, KEY_REFUSED, "write slots=N, or give a rank file with --rankfile"},
};

static const struct host_key *find_key(const char *name)
{
    char plain[32];
    snprintf(plain, sizeof plain, "%s", name);
    for (char *dash = plain; (dash = strchr(dash, '-'));)
        *dash = '_';
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        for (const char *const *known = keys[i].names; *known; known++)
            if (strcasecmp(*known, plain) == 0)
                return &keys[i];
    return NULL;
}

/* `word` is KEY=VALUE. */
static void take_key(host *added, const char **user, char *word, origin where)
{
    const char *name = strsep(&word, "=");
    const struct host_key *key = word ? find_key(name) : NULL;
    if (!key)
        reject(where, "unexpected '%.80s'; a line is HOST, HOST:SLOTS or HOST slots=SLOTS", name);
    if (key->kind == KEY_REFUSED)
        reject(where, "%s= is not supported; %s", name, key->advice);
    if (key->kind == KEY_USER) {
        if (*user || strchr(added->name, '@'))
            reject(where, "the user of %s is given twice", added->name);
        *user = word;
        return;
    }
    int *count = key->kind == KEY_SLOTS ? &added->slots : &added->max_slots;
    if (*count > 0)
        reject(where, "the slots of %s are given twice", added->name);
    *count = parse_slots(word, where);
}

static void add_line(host_list *hosts, char *line, origin where)
{
    char *comment = strstr(line, "//"); /* Open MPI's other kind */
    if (comment)
        *comment = '\0';
    text_line_tidy(line);
    char *rest, *word = strtok_r(line, BLANKS, &rest);
    if (!word)
        return;
    host added = parse_host(word, where);
    const char *user = NULL;
    while ((word = strtok_r(NULL, BLANKS, &rest)))
        take_key(&added, &user, word, where);
    if (added.max_slots > 0 && added.slots > added.max_slots)
        reject(where, "%s has more slots than max_slots", added.name);

    char *name = text_of("%s%s%s", user ? user : "", user ? "@" : "", added.name);
    host_check_name(name, where);
    hosts_add(hosts, name, added.slots > 0 ? added.slots : added.max_slots)->max_slots =
        added.max_slots;
    free(name);
}

host *hosts_add(host_list *hosts, const char *name, int slots)
{
    hosts->items = grow(hosts->items, hosts->count, sizeof *hosts->items);
    hosts->items[hosts->count] = (host){.name = text_of("%s", name), .slots = slots};
    return &hosts->items[hosts->count++];
}

void hosts_add_list(host_list *hosts, const char *list, origin where)
{
    char *copy = text_of("%s", list), *rest = copy;
    for (char *item; (item = strsep(&rest, ","));) {
        host added = parse_host(text_trim(item), where);
        hosts_add(hosts, added.name, added.slots);
    }
    free(copy);
}

void hosts_add_file(host_list *hosts, const char *path)
{
    size_t before = hosts->count;
    strings lines = text_file_read(path);
    for (size_t i = 0; i < lines.count; i++)
        add_line(hosts, lines.items[i], (origin){path, i + 1});
    strings_free(&lines);
    if (hosts->count == before)
        die(EXIT_USAGE, "%s names no host", path);
}

void hosts_free(host_list *hosts)
{
    for (size_t i = 0; i < hosts->count; i++)
        free(hosts->items[i].name);
    free(hosts->items);
    *hosts = (host_list){0};
}

/* ---- Counting slots ---- */

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(((const host *)a)->name, ((const host *)b)->name);
}

/* Hosts of one name stay in their order. */
static int compare_hosts(const void *a, const void *b)
{
    const host *first = *(const host *const *)a, *second = *(const host *const *)b;
    int order = compare_names(first, second);
    return order != 0 ? order : (first > second) - (first < second);
}

static int slots_of(const host *counted)
{
    return counted->slots > 0 ? counted->slots : 1;
}

static int add_slots(int a, int b)
{
    return a + b > MAX_RANKS ? MAX_RANKS + 1 : a + b;
}

int hosts_slots(const host_list *hosts)
{
    int slots = 0;
    for (size_t i = 0; i < hosts->count; i++)
        slots = add_slots(slots, slots_of(&hosts->items[i]));
    return slots;
}

void hosts_merge(host_list *hosts)
{
    host **sorted = allocate(hosts->count, sizeof(host *));
    for (size_t i = 0; i < hosts->count; i++)
        sorted[i] = &hosts->items[i];
    qsort(sorted, hosts->count, sizeof(host *), compare_hosts);
    host *kept = sorted[0];
    for (size_t i = 1; i < hosts->count; i++) {
        host *again = sorted[i];
        if (compare_names(kept, again) != 0) {
            kept = again;
            continue;
        }
        kept->slots = add_slots(slots_of(kept), slots_of(again));
        kept->max_slots = kept->max_slots > 0 && again->max_slots > 0
                              ? add_slots(kept->max_slots, again->max_slots)
                              : 0;
        text_replace(&again->name, NULL);
    }
    free(sorted);
    size_t count = 0;
    for (size_t i = 0; i < hosts->count; i++)
        if (hosts->items[i].name)
            hosts->items[count++] = hosts->items[i];
    hosts->count = count;
}

void hosts_select(host_list *chosen, host_list *known, origin where)
{
    hosts_merge(chosen);
    hosts_merge(known);
    qsort(known->items, known->count, sizeof *known->items, compare_names);
    for (host *each = chosen->items; each < chosen->items + chosen->count; each++) {
        const host *found =
            bsearch(each, known->items, known->count, sizeof *known->items, compare_names);
        if (!found)
            reject(where, "-host chooses among the hosts of the host file, which lacks %s",
                   each->name);
        if (each->slots == 0)
            each->slots = found->slots;
        each->max_slots = found->max_slots;
    }
}
