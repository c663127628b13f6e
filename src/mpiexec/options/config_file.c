#include "mpiexec/options/config_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Unquotes the word at *text in place, and moves past it. */
static char *take_word(char **text, origin where)
{
    char *word = *text, *to = word, *from = word, quote = '\0';
    for (; *from && (quote || !isspace((unsigned char)*from)); from++) {
        if (!quote && strcmp(from, "\\") == 0)
            reject(where, "a \\ that continues the line needs a blank before it");
        bool escapes =
            from[0] == '\\' && from[1] && (!quote || (quote == '"' && strchr("\"\\", from[1])));
        if (escapes)
            *to++ = *++from;
        else if (*from == quote)
            quote = '\0';
        else if (!quote && (*from == '\'' || *from == '"'))
            quote = *from;
        else
            *to++ = *from;
    }
    if (quote)
        reject(where, "a %c is not closed", quote);
    *text = *from ? from + 1 : from;
    *to = '\0';
    return word;
}

/* Returns whether the next line continues this one. */
static bool split_line(char *line, strings *words, origin where)
{
    for (;;) {
        while (isspace((unsigned char)*line))
            line++;
        if (*line == '\0' || *line == '#' || strcmp(line, "\\") == 0)
            return *line == '\\';
        strings_add(words, "%s", take_word(&line, where));
    }
}

strings config_line_split(const char *line, origin where)
{
    strings words = {0};
    char *copy = text_of("%s", line);
    split_line(copy, &words, where);
    free(copy);
    return words;
}

void config_file_read(const char *path, void (*take)(char **words, origin where))
{
    strings lines = text_file_read(path), words = {0};
    origin start = {path, 0};
    for (size_t i = 0; i < lines.count; i++) {
        if (words.count == 0)
            start.line = i + 1;
        bool continues = split_line(lines.items[i], &words, (origin){path, i + 1});
        if (words.count > 0 && (!continues || i + 1 == lines.count)) {
            take(words.items, start);
            strings_free(&words);
        }
    }
    strings_free(&lines);
}
