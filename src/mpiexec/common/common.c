#include "mpiexec/common/common.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/limit.h"
#include "util/visible.h"

static char refusal_text[1024];

void die(int status, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    char shown[VISIBLE_GROWTH * sizeof message];
    visible_copy(shown, message);
    fflush(stdout);
    fprintf(stderr, "mpiexec: %s\n", shown);
    _exit(status);
}

int refuse(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(refusal_text, sizeof refusal_text, format, arguments);
    va_end(arguments);
    return status;
}

int refuse_errno(const char *what)
{
    int error = errno;
    refuse(PMI_ERROR, "cannot %s: %s", what, strerror(error));
    limit_name(error, refusal_text, sizeof refusal_text);
    return PMI_ERROR;
}

const char *refusal(void)
{
    return refusal_text;
}

void *checked(void *allocated)
{
    if (allocated)
        return allocated;
    char limit[LIMIT_TEXT_SIZE] = "";
    limit_name(ENOMEM, limit, sizeof limit);
    die(EXIT_FAILURE, "out of memory%s", limit);
}

void *allocate(size_t count, size_t size)
{
    return checked(calloc(count > 0 ? count : 1, size));
}

/* The room doubles whenever the count reaches a power of two, so a long list takes linear time. */
void *grow(void *items, size_t count, size_t size)
{
    char *grown = items;
    if ((count & (count - 1)) == 0)
        grown = checked(reallocarray(items, count > 0 ? 2 * count : 1, size));
    memset(grown + count * size, 0, size);
    return grown;
}

__attribute__((format(printf, 1, 0))) static char *format_list(const char *format,
                                                               va_list arguments)
{
    char *text;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_of(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void text_replace(char **text, const char *value)
{
    char *copy = value ? text_of("%s", value) : NULL;
    free(*text);
    *text = copy;
}

void strings_add(strings *list, const char *format, ...)
{
    list->items = grow(list->items, list->count + 1, sizeof *list->items);
    va_list arguments;
    va_start(arguments, format);
    list->items[list->count++] = format_list(format, arguments);
    va_end(arguments);
}

void strings_add_all(strings *list, const strings *more)
{
    for (size_t i = 0; i < more->count; i++)
        strings_add(list, "%s", more->items[i]);
}

void strings_split(strings *list, const char *text, const char *separators)
{
    for (size_t length;; text += length + 1) {
        length = strcspn(text, separators);
        strings_add(list, "%.*s", (int)length, text);
        if (text[length] == '\0')
            return;
    }
}

char *strings_join(const strings *list, const char *separator)
{
    char *text = NULL;
    size_t length;
    FILE *joined = checked(open_memstream(&text, &length));
    for (size_t i = 0; i < list->count; i++)
        fprintf(joined, "%s%s", i > 0 ? separator : "", list->items[i]);
    return checked(fclose(joined) == 0 ? text : NULL);
}

bool strings_have(const strings *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

void strings_free(strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (strings){0};
}
