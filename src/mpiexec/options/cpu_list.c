#include "mpiexec/options/cpu_list.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

/* Keeps the package of `range` unless the item names one. */
static bool parse_item(char *item, cpu_range *range)
{
    if (strchr(item, ':') && !text_parse_int(strsep(&item, ":"), 0, INT_MAX, &range->package))
        return false;
    if (strcmp(item, "*") == 0) {
        range->first = 0;
        range->last = TO_THE_END;
        return true;
    }
    const char *first = strsep(&item, "-");
    return text_parse_int(first, 0, INT_MAX, &range->first) &&
           text_parse_int(item ? item : first, range->first, INT_MAX, &range->last);
}

cpu_list cpu_list_parse(const char *text, const char *subject, origin where)
{
    cpu_list list = {0};
    char *copy = text_of("%s", text), *groups = copy;
    for (char *group; (group = strsep(&groups, ";"));) {
        cpu_range range = {.package = ANY_PACKAGE};
        for (char *item; (item = strsep(&group, ",+"));) {
            if (!parse_item(text_trim(item), &range))
                reject(where, "%s needs a list of CPUs such as 0,2-3, not '%.80s'", subject, text);
            list.items = grow(list.items, list.count, sizeof *list.items);
            list.items[list.count++] = range;
        }
    }
    free(copy);
    return list;
}

void cpu_list_check(const char *text, const char *subject, origin where)
{
    free(cpu_list_parse(text, subject, where).items);
}
