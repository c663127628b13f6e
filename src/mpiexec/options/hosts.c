#include "mpiexec/options/hosts.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <ifaddrs.h>
#include <limits.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "util/text.h"

enum { MAX_HOST_NAME = 255 };

#define BLANKS " \t"

/* ---- Reading ---- */

static bool is_address(int family, const char *text)
{
    struct in6_addr address;
    return inet_pton(family, text, &address) == 1;
}

static void check_name(const char *name, origin where)
{
    bool valid = isalnum((unsigned char)name[0]) && strlen(name) <= MAX_HOST_NAME;
    for (const char *c = name; *c; c++)
        valid = valid && (isalnum((unsigned char)*c) || strchr("._-@", *c));
    if (!valid && !is_address(AF_INET6, name))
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
    char *colon = is_address(AF_INET6, text) ? NULL : strchr(text, ':');
    if (colon)
        *colon = '\0';
    check_name(text, where);
    return (host){text, colon ? parse_slots(colon + 1, where) : 0};
}

/* Makes "a : 4" and "slots = 4" single words. */
static void close_up_signs(char *line)
{
    char *to = line;
    for (const char *from = line; *from;) {
        size_t blanks = strspn(from, BLANKS);
        if (blanks > 0 && (strchr(":=", from[blanks]) || (to > line && strchr(":=", to[-1]))))
            from += blanks;
        else
            *to++ = *from++;
    }
    *to = '\0';
}

static void add_line(host_list *hosts, char *line, origin where)
{
    line[strcspn(line, "#")] = '\0';
    close_up_signs(line);
    char *rest, *word = strtok_r(line, BLANKS, &rest);
    if (!word)
        return;
    host added = parse_host(word, where);
    while ((word = strtok_r(NULL, BLANKS, &rest))) {
        const char *key = strsep(&word, "=");
        if (word && strcasecmp(key, "slots") == 0) {
            if (added.slots > 0)
                reject(where, "the slots of %s are given twice", added.name);
            added.slots = parse_slots(word, where);
        } else if (word && (!strcasecmp(key, "max_slots") || !strcasecmp(key, "max-slots"))) {
            parse_slots(word, where); /* Open MPI's cap on oversubscribing; we have none */
        } else {
            reject(where, "unexpected '%.80s'; a line is HOST, HOST:SLOTS or HOST slots=SLOTS",
                   key);
        }
    }
    hosts_add(hosts, added.name, added.slots);
}

void hosts_add(host_list *hosts, const char *name, int slots)
{
    hosts->items = grow(hosts->items, hosts->count, sizeof *hosts->items);
    hosts->items[hosts->count++] = (host){text_of("%s", name), slots};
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

int hosts_slots(const host_list *hosts)
{
    int slots = 0;
    for (size_t i = 0; i < hosts->count && slots <= MAX_RANKS; i++)
        slots += hosts->items[i].slots > 0 ? hosts->items[i].slots : 1;
    return slots;
}

/* ---- Is it this machine? ---- */

static bool is_own_address(const char *address)
{
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) != 0)
        return false;
    bool found = false;
    for (const struct ifaddrs *each = interfaces; each && !found; each = each->ifa_next) {
        char text[NI_MAXHOST];
        found = each->ifa_addr &&
                getnameinfo(each->ifa_addr, sizeof(struct sockaddr_in6), text, sizeof text, NULL, 0,
                            NI_NUMERICHOST) == 0 &&
                strcasecmp(text, address) == 0;
    }
    freeifaddrs(interfaces);
    return found;
}

/* "n1" and "n1.example.org" are one host. */
static bool same_host(const char *a, const char *b)
{
    size_t length = strcspn(a, ".");
    if (strchr(a, '.') && strchr(b, '.'))
        return strcasecmp(a, b) == 0;
    return length == strcspn(b, ".") && strncasecmp(a, b, length) == 0;
}

bool host_is_local(const char *name)
{
    if (is_address(AF_INET, name) || is_address(AF_INET6, name))
        return text_starts_with(name, "127.") || strcmp(name, "::1") == 0 || is_own_address(name);
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, HOST_NAME_MAX);
    return same_host(name, "localhost") || same_host(name, own);
}
