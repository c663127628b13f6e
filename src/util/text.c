#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/basics.h"

enum { LONGEST_NAME = 63 };

/* The power of two that a suffix such as "KiB" stands for, or -1. */
static int suffix_shift(const char *suffix)
{
    static const char letters[] = "kmgt";
    if (suffix[0] == '\0' || strcasecmp(suffix, "b") == 0)
        return 0;
    const char *letter = strchr(letters, tolower((unsigned char)suffix[0]));
    const char *rest = suffix + 1;
    if (!letter || (rest[0] && strcasecmp(rest, "b") != 0 && strcasecmp(rest, "ib") != 0))
        return -1;
    return 10 * (int)(letter - letters + 1);
}

bool text_parse_size(const char *text, size_t *bytes)
{
    if (!isdigit((unsigned char)text[0]))
        return false;
    char *suffix;
    errno = 0;
    unsigned long long number = strtoull(text, &suffix, 10);
    int shift = suffix_shift(suffix + strspn(suffix, " "));
    if (errno != 0 || shift < 0 || number > (unsigned long long)SIZE_MAX >> shift)
        return false;
    *bytes = (size_t)(number << shift);
    return true;
}

bool text_parse_int(const char *text, int min, int max, int *value)
{
    if (!text || !isdigit((unsigned char)text[text[0] == '-']))
        return false;
    char *end;
    errno = 0;
    long number = strtol(text, &end, 10);
    if (errno != 0 || *end != '\0' || number < min || number > max)
        return false;
    *value = (int)number;
    return true;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters must be added, dropped, changed or swapped to turn `a` into `b`. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b);
    if (a_length > LONGEST_NAME || b_length > LONGEST_NAME)
        return SIZE_MAX;
    unsigned char edits[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = size_min(edits[i - 1][j], edits[i][j - 1]) + 1;
                best = size_min(best, edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = size_min(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = (unsigned char)best;
        }
    }
    return edits[a_length][b_length];
}

const char *text_nearest(const char *word, const char *const *names, size_t count)
{
    const char *nearest = NULL;
    size_t too_far = size_min(strlen(word) / 4 + 2, 4);
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(word, names[i]);
        if (distance < too_far) {
            nearest = names[i];
            too_far = distance;
        }
    }
    return nearest;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
