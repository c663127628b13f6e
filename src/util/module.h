/* Parts of the library that are loaded only when needed, because what they link is slow to load. */
#ifndef SLUICE_MODULE_H
#define SLUICE_MODULE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* The real directory of Sluice's libraries, of which the caller is one. */
bool module_own_directory(char directory[PATH_MAX]);

/* Loads sluice/NAME.so from that directory, and returns dlopen's handle. On failure returns NULL
 * and writes the cause to `why`. */
void *module_load(const char *name, char *why, size_t why_size);
/* The same for good, but returns the address of `symbol` in it. */
void *module_open(const char *name, const char *symbol, char *why, size_t why_size);

/* Whether any library of that soname is loaded. Where none is, dlopen with RTLD_NOLOAD would search
 * the whole library path, which is slow, and on a cluster falls on a shared file system. */
bool module_is_loaded(const char *soname);

/* As on_exit. The handler outlives a dlclose, so this keeps the library loaded for good. */
bool module_on_exit(void (*handler)(int status, void *unused));

#endif
