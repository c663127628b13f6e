#include "mpiexec/handover/words.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Linux takes 128 KiB in one argument, and launchers put a list of hosts into longer ones. */
enum { LONGEST_LIST = 16 * KIB };

char *shell_quote(const char *word)
{
    bool plain = word[0] != '\0';
    for (const char *c = word; *c; c++)
        plain = plain && (isalnum((unsigned char)*c) || strchr("_-+=.,:/@", *c));
    if (plain)
        return text_of("%s", word);
    char *quoted = allocate(4 * strlen(word) + 3, 1), *to = quoted;
    *to++ = '\'';
    for (; *word; word++)
        to += *word == '\'' ? sprintf(to, "'\\''") : sprintf(to, "%c", *word);
    *to = '\'';
    return quoted;
}

void words_add_pair(strings *argv, const char *option, const char *value)
{
    if (value) {
        strings_add(argv, "%s", option);
        strings_add(argv, "%s", value);
    }
}

void words_add_number(strings *argv, const char *option, int value)
{
    if (value > 0) {
        strings_add(argv, "%s", option);
        strings_add(argv, "%d", value);
    }
}

void words_add_command(strings *argv, const program *app)
{
    strings_add(argv, "%s", app->file);
    for (size_t i = 1; i < app->argv.count; i++)
        strings_add(argv, "%s", app->argv.items[i]);
}

void words_add_input(strings *argv, const char *prefix)
{
    const int rank = options.streams.input_rank;
    if (rank >= 0)
        strings_add(argv, "%s%d", prefix, rank);
    else
        strings_add(argv, "%s%s", prefix, rank == INPUT_ALL ? "all" : "none");
}

char *words_make_file(const strings *lines)
{
    const int file = memfd_create("mpiexec", 0);
    char *text = strings_join(lines, "\n");
    if (file < 0 || dprintf(file, "%s\n", text) < 0 || lseek(file, 0, SEEK_SET) != 0)
        die(EXIT_FAILURE, "cannot make a file for the launcher: %s", strerror(errno));
    free(text);
    return text_of("/proc/%d/fd/%d", (int)getpid(), file);
}

void words_add_list(strings *argv, const char *option, const strings *items,
                    const char *file_option, const strings *lines)
{
    if (items->count == 0)
        return;
    char *list = strings_join(items, ",");
    char *path = strlen(list) > LONGEST_LIST ? words_make_file(lines) : NULL;
    words_add_pair(argv, path ? file_option : option, path ? path : list);
    free(list);
    free(path);
}

const char *words_mapping_level(void)
{
    const level map_by = options.placement.map_by;
    return map_by == LEVEL_NODE ? NULL : level_name(map_by);
}

bool words_need_ranking(void)
{
    const placement_policy *policy = &options.placement;
    const level dealt = policy->map_by != LEVEL_DEFAULT ? policy->map_by : policy->bind_to;
    return policy->fills && dealt > LEVEL_CORE && dealt < LEVEL_NODE;
}

bool words_pattern_keeps_to(const char *pattern, const char *marks)
{
    for (const char *mark = pattern; mark && (mark = strchr(mark, '%')); mark += 2)
        if (!strchr(marks, mark[1]))
            return false;
    return true;
}
