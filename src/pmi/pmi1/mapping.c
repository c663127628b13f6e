/* "(vector,(0,2,4),(2,1,1))" puts 4 ranks on each of the 2 nodes from node 0, then 1 rank on node
 * 2. If that is fewer ranks than the job has, the pattern repeats. */
#include "pmi/pmi1/mapping.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"

/* Reads `before` and a number from 0 to `max`, and moves past them. */
static bool take_number(const char **text, const char *before, int max, int *number)
{
    if (!text_starts_with(*text, before))
        return false;
    const char *start = *text + strlen(before);
    char *end;
    long value = strtol(start, &end, 10);
    *text = end;
    *number = value > max ? max : (int)value;
    return end > start && value >= 0;
}

bool mapping_parse(const char *text, int *nodes, int size)
{
    if (!text_starts_with(text, "(vector"))
        return false;
    text += strlen("(vector");
    int mapped = 0;
    while (*text == ',') {
        int first, count, each;
        if (!take_number(&text, ",(", size, &first) || !take_number(&text, ",", size, &count) ||
            !take_number(&text, ",", size, &each) || *text++ != ')')
            return false;
        for (int node = first; node - first < count && mapped < size; node++) {
            if (node >= size)
                return false;
            for (int i = 0; i < each && mapped < size; i++)
                nodes[mapped++] = node;
        }
    }
    for (int rank = mapped; mapped > 0 && rank < size; rank++)
        nodes[rank] = nodes[rank - mapped];
    return mapped > 0 && *text == ')';
}
