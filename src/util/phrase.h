/* A few words, returned by value so that a line can have several. */
#ifndef SLUICE_PHRASE_H
#define SLUICE_PHRASE_H

#include <stdarg.h>
#include <stdio.h>

enum { PHRASE_SIZE = 160 };

typedef struct phrase {
    char text[PHRASE_SIZE];
} phrase;

__attribute__((format(printf, 1, 2))) static inline phrase phrase_of(const char *format, ...)
{
    phrase made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

#endif
