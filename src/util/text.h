/* Reading what people type. */
#ifndef SLUICE_TEXT_H
#define SLUICE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* Reads 64k, 64K, 64KB, 64KiB and 65536 alike, and so on up to T. *bytes is set only on success. */
bool text_parse_size(const char *text, size_t *bytes);

/* Reads a decimal integer from `min` to `max`. A NULL text fails; *value is set only on success. */
bool text_parse_int(const char *text, int min, int max, int *value);

/* The name that `word` is most likely a misspelling of, or NULL if none is close. */
const char *text_nearest(const char *word, const char *const *names, size_t count);

/* Cuts white space off both ends, in place. */
char *text_trim(char *text);

bool text_starts_with(const char *text, const char *prefix);

#endif
