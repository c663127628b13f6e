/* A map from names to bytes, for whoever plays the server: mpiexec, or a process that runs alone.
 */
#ifndef SLUICE_STORE_H
#define SLUICE_STORE_H

#include <stdbool.h>
#include <stddef.h>

/* Starts as all zeroes. */
typedef struct name_store {
    void *tree;
} name_store;

/* Copies the value, in place of any earlier one. False if memory ran out. */
bool store_put(name_store *store, const char *key, const void *value, size_t length);
/* The value, which a NUL follows, or NULL. `length` may be NULL. */
const char *store_get(const name_store *store, const char *key, size_t *length);
/* False if there was no such key. */
bool store_remove(name_store *store, const char *key);
/* Calls `visit` for each key, with a value that a NUL follows. */
typedef void store_visitor(const char *key, const char *value, void *context);
void store_for_each(const name_store *store, store_visitor *visit, void *context);
void store_clear(name_store *store);

#endif
