#include "mpiexec/options/text_file.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define UTF8_BOM "\xEF\xBB\xBF"

void reject(origin where, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (where.path && where.line == 0)
        die(EXIT_USAGE, "%s: %s", where.path, message);
    if (where.path)
        die(EXIT_USAGE, "%s:%zu: %s", where.path, where.line, message);
    die(EXIT_USAGE, "%s", message);
}

static char *read_whole(const char *path, size_t *size)
{
    FILE *file = fopen(path, "re");
    char *text = NULL;
    *size = 0;
    for (size_t room = 4096; file && *size <= MAX_FILE_SIZE && !ferror(file); room *= 2) {
        room = size_min(room, MAX_FILE_SIZE + 1);
        text = checked(realloc(text, room + 1));
        *size += fread(text + *size, 1, room - *size, file);
        text[*size] = '\0';
        if (feof(file))
            break;
    }
    if (!file || ferror(file))
        die(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
    if (*size > MAX_FILE_SIZE)
        die(EXIT_USAGE, "%s is over the limit of %d MiB", path, MAX_FILE_SIZE >> 20);
    fclose(file);
    return text;
}

strings text_file_read(const char *path)
{
    size_t size;
    char *text = read_whole(path, &size), *end = text + size;
    if (text_starts_with(text, "\xFF\xFE") || text_starts_with(text, "\xFE\xFF"))
        reject((origin){path, 1}, "this is UTF-16; save the file as UTF-8");

    strings lines = {0};
    for (char *line = text, *next; line < end; line = next) {
        char *ending = line + strcspn(line, "\r\n");
        if (ending < end && *ending == '\0')
            reject((origin){path, lines.count + 1}, "a NUL byte: this is not a text file");
        next = ending + (text_starts_with(ending, "\r\n") ? 2 : 1);
        *ending = '\0';
        if (text_starts_with(line, UTF8_BOM)) /* on any line, since files get joined */
            line += strlen(UTF8_BOM);
        strings_add(&lines, "%s", text_trim(line));
    }
    free(text);
    return lines;
}

void text_line_tidy(char *line)
{
    line[strcspn(line, "#")] = '\0';
    char *to = line;
    for (const char *from = line; *from;) {
        size_t blanks = strspn(from, BLANKS);
        if (blanks > 0 && (strchr(":=", from[blanks]) || (to > line && strchr(":=", to[-1])))) {
            from += blanks;
        } else {
            *to++ = *from;
            from += blanks > 0 ? blanks : 1;
        }
    }
    *to = '\0';
}
