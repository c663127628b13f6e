#include "mpiexec/options/streams.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "mpiexec/options/program.h"
#include "util/text.h"

void streams_parse_input(stream_options *streams, const char *text, origin where)
{
    if (strcasecmp(text, "none") == 0)
        streams->input_rank = INPUT_NONE;
    else if (strcasecmp(text, "all") == 0)
        streams->input_rank = INPUT_ALL;
    else if (!text_parse_int(text, 0, MAX_RANKS - 1, &streams->input_rank))
        reject(where, "--stdin takes a rank, all or none, not '%s'", text);
}

void streams_parse_pattern(char **pattern, const char *text, origin where)
{
    for (const char *mark = text; (mark = strchr(mark, '%')); mark += 2)
        if (!mark[1] || !strchr("rgpht%", mark[1]))
            reject(where, "a pattern may have %%r, %%g, %%p, %%h, %%t and %%%%, not '%.2s'", mark);
    text_replace(pattern, text);
}

/* Returns whether `word` is one of those that may follow a colon. */
static bool take_qualifier(stream_options *streams, const char *word)
{
    if (strcasecmp(word, "raw") == 0)
        streams->is_raw = true;
    else if (strcasecmp(word, "copy") == 0)
        streams->copies = true;
    else if (strcasecmp(word, "nocopy") == 0)
        streams->copies = false;
    else
        return false;
    return true;
}

/* Any other colon is part of a file's name. */
static void cut_qualifiers(stream_options *streams, char *text)
{
    for (char *colon; (colon = strrchr(text, ':')) && take_qualifier(streams, colon + 1);)
        *colon = '\0';
}

/* A pattern that stands for `name` itself, then `rest`. */
static char *pattern_after(const char *name, const char *rest)
{
    char *pattern = allocate(2 * strlen(name) + strlen(rest) + 1, 1), *to = pattern;
    for (; *name; name++)
        if ((*to++ = *name) == '%')
            *to++ = '%';
    memcpy(to, rest, strlen(rest) + 1);
    return pattern;
}

static void set_files(stream_options *streams, const char *text, const char *out, const char *err,
                      origin where)
{
    char *name = text_of("%s", text);
    streams->copies = true;
    cut_qualifiers(streams, name);
    if (!name[0])
        reject(where, "the name for the ranks' output files is empty");
    free(streams->out_pattern);
    free(streams->err_pattern);
    streams->out_pattern = pattern_after(name, out);
    streams->err_pattern = pattern_after(name, err);
    free(name);
}

static void parse_file(stream_options *streams, const char *text, origin where)
{
    set_files(streams, text, ".%j.%r.out", ".%j.%r.err", where);
}

void streams_parse_folder(stream_options *streams, const char *text, origin where)
{
    set_files(streams, text, "/%j/rank.%R/stdout", "/%j/rank.%R/stderr", where);
}

static bool is_any(const char *word, const char *short_form, const char *long_form)
{
    return strcasecmp(word, short_form) == 0 || strcasecmp(word, long_form) == 0;
}

static void parse_directive(stream_options *streams, char *directive, bool *tags, origin where)
{
    char *value = directive;
    strsep(&value, "=");
    if (!value)
        cut_qualifiers(streams, directive);
    if (value && is_any(directive, "dir", "directory"))
        streams_parse_folder(streams, value, where);
    else if (value && is_any(directive, "file", "filename"))
        parse_file(streams, value, where);
    else if (!value && is_any(directive, "tag", "rank"))
        *tags = true;
    else if (!value && is_any(directive, "time", "timestamp"))
        streams->stamps_time = true;
    else if (!value && is_any(directive, "merge", "merge-stderr-to-stdout"))
        streams->merges_errors = true;
    else if (value || (directive[0] && !take_qualifier(streams, directive)))
        reject(where,
               "--output takes tag, timestamp, merge-stderr-to-stdout, raw, dir=NAME and "
               "file=NAME, not '%s'",
               directive);
}

bool streams_parse_output(stream_options *streams, const char *text, origin where)
{
    char *list = text_of("%s", text), *rest = list;
    bool tags = false;
    for (char *directive; (directive = strsep(&rest, ","));)
        parse_directive(streams, directive, &tags, where);
    free(list);
    return tags;
}
