/* Parts of the library that are loaded only when needed, because what they link is slow to load. */
#ifndef SLUICE_MODULE_H
#define SLUICE_MODULE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* The real directory of the calling library. */
bool module_own_directory(char directory[PATH_MAX]);

/* Loads sluice/NAME.so from the real directory of the calling library, for good, and returns the
 * address of `symbol` in it. On failure returns NULL and writes the cause to `why`. */
void *module_open(const char *name, const char *symbol, char *why, size_t why_size);

#endif
