/* A map from names to bytes, for whoever plays the server: mpiexec, or a process that runs alone.
 */
#ifndef SLUICE_PMI_STORE_H
#define SLUICE_PMI_STORE_H

#include <stdbool.h>
#include <stddef.h>

/* Starts as all zeroes. */
typedef struct pmi_store {
    void *tree;
} pmi_store;

/* Copies the value, in place of any earlier one. False if memory ran out. */
bool store_put(pmi_store *store, const char *key, const void *value, size_t length);
/* The value, which a NUL follows, or NULL. `length` may be NULL. */
const char *store_get(const pmi_store *store, const char *key, size_t *length);
/* False if there was no such key. */
bool store_remove(pmi_store *store, const char *key);
void store_clear(pmi_store *store);

#endif
