/* Errors, memory and lists of strings, for all of mpiexec. */
#ifndef SLUICE_MPIEXEC_COMMON_H
#define SLUICE_MPIEXEC_COMMON_H

#include <stdbool.h>
#include <stddef.h>

#include "util/basics.h"
#include "wire/terms.h"

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* Exit statuses, as the shell and timeout(1) use them. */
enum {
    EXIT_USAGE = 2,
    EXIT_TIMEOUT = 124,
    EXIT_DEADLOCK = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL = 128, /* plus the signal's number */
};

/* Prints "mpiexec: MESSAGE" with hidden characters spelled out, and exits. Any ranks die too. */
_Noreturn void die(int status, const char *format, ...) PRINTF_LIKE(2);

/* For a failure that may be a running rank's to hear: keeps the message, and returns `status`,
 * which is one of the client's. */
int refuse(int status, const char *format, ...) PRINTF_LIKE(2);
/* Refuses with "cannot WHAT" and errno's text, and names the limit that is behind it, if any. */
int refuse_errno(const char *what);
const char *refusal(void);

/* These die if memory runs out, as `checked` does when given NULL. */
void *checked(void *allocated);
void *allocate(size_t count, size_t size); /* zeroed */
/* Makes room for one more item after `count`, and zeroes it. All of `items` came from here. */
void *grow(void *items, size_t count, size_t size);
char *text_of(const char *format, ...) PRINTF_LIKE(1);
/* Frees *text, and puts a copy of `value` there, or NULL. */
void text_replace(char **text, const char *value);

/* Starts as all zeroes, and owns its items. Once it has any, a NULL follows them. */
typedef struct strings {
    char **items;
    size_t count;
} strings;

void strings_add(strings *list, const char *format, ...) PRINTF_LIKE(2);
void strings_add_all(strings *list, const strings *more);
/* Adds the parts of `text` between any of the separators, empty ones too. */
void strings_split(strings *list, const char *text, const char *separators);
/* The caller frees it. */
char *strings_join(const strings *list, const char *separator);
bool strings_have(const strings *list, const char *text);
void strings_free(strings *list);

#endif
