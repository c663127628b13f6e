#include "mpiexec/options/rank_file.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "mpiexec/options/cpu_list.h"
#include "util/text.h"

static const char *resolve_host(const char *name, const host_list *hosts, origin where)
{
    int index;
    if (strncasecmp(name, "+n", 2) != 0 || !text_parse_int(name + 2, 0, MAX_RANKS, &index)) {
        host_check_name(name, where);
        return name;
    }
    if ((size_t)index >= hosts->count)
        reject(where, "%s counts from 0 in the hosts of -hosts or -f, which are %zu", name,
               hosts->count);
    return hosts->items[index].name;
}

/* Returns false if the line has another form. */
static bool parse_line(char *line, const host_list *hosts, rank_line *parsed)
{
    static const char slot_key[] = "slot=";
    if (strcasecmp(strsep(&line, BLANKS), "rank") != 0 ||
        !text_parse_int(strsep(&line, "="), 0, MAX_RANKS - 1, &parsed->rank))
        return false;
    const char *name = strsep(&line, BLANKS);
    if (!line || strncasecmp(line, slot_key, strlen(slot_key)) != 0)
        return false;
    line += strlen(slot_key);
    cpu_list_check(line, slot_key, parsed->where);
    parsed->host = text_of("%s", resolve_host(name, hosts, parsed->where));
    parsed->cpus = text_of("%s", line);
    for (char *blank; (blank = strpbrk(parsed->cpus, BLANKS));) /* PRRTE takes none */
        memmove(blank, blank + 1, strlen(blank));
    return true;
}

static void add_line(rank_file *ranks, char *line, const host_list *hosts, origin where)
{
    text_line_tidy(line);
    if (line[0] == '\0')
        return;
    char *copy = text_of("%s", line);
    rank_line parsed = {.where = where};
    if (!parse_line(copy, hosts, &parsed))
        reject(where, "'%.80s' is not of the form 'rank N=HOST slot=CORES'", line);
    free(copy);
    ranks->items = grow(ranks->items, ranks->count, sizeof *ranks->items);
    ranks->items[ranks->count++] = parsed;
}

static int compare_lines(const void *a, const void *b)
{
    const rank_line *first = a, *second = b;
    return first->rank != second->rank ? first->rank - second->rank
                                       : (int)first->where.line - (int)second->where.line;
}

rank_file rank_file_read(const char *path, const host_list *hosts)
{
    rank_file ranks = {0};
    strings lines = text_file_read(path);
    for (size_t i = 0; i < lines.count; i++)
        add_line(&ranks, lines.items[i], hosts, (origin){path, i + 1});
    strings_free(&lines);
    if (ranks.count == 0)
        die(EXIT_USAGE, "%s names no rank", path);

    qsort(ranks.items, ranks.count, sizeof *ranks.items, compare_lines);
    for (size_t i = 0; i < ranks.count; i++) {
        if ((size_t)ranks.items[i].rank < i)
            reject(ranks.items[i].where, "rank %d is placed twice", ranks.items[i].rank);
        if ((size_t)ranks.items[i].rank > i)
            die(EXIT_USAGE, "%s has no line for rank %zu", path, i);
    }
    return ranks;
}
