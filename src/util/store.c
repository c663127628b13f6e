#include "util/store.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct item {
    const char *key; /* follows the value, in the same allocation */
    size_t length;
    char value[];
} item;

static int compare(const void *a, const void *b)
{
    return strcmp(((const item *)a)->key, ((const item *)b)->key);
}

static item *find(const name_store *store, const char *key)
{
    item **node = tfind(&(item){.key = key}, &store->tree, compare);
    return node ? *node : NULL;
}

bool store_put(name_store *store, const char *key, const void *value, size_t length)
{
    size_t key_size = strlen(key) + 1;
    item *added = calloc(1, sizeof *added + length + 1 + key_size);
    if (!added)
        return false;
    if (length > 0)
        memcpy(added->value, value, length);
    added->length = length;
    added->key = memcpy(added->value + length + 1, key, key_size);

    item **node = tsearch(added, &store->tree, compare);
    if (!node) {
        free(added);
        return false;
    }
    if (*node != added)
        free(*node);
    *node = added;
    return true;
}

const char *store_get(const name_store *store, const char *key, size_t *length)
{
    const item *found = find(store, key);
    if (found && length)
        *length = found->length;
    return found ? found->value : NULL;
}

bool store_remove(name_store *store, const char *key)
{
    item *found = find(store, key);
    if (!found)
        return false;
    tdelete(found, &store->tree, compare);
    free(found);
    return true;
}

typedef struct walk {
    store_visitor *visit;
    void *context;
} walk;

static void visit_node(const void *node, VISIT moment, void *argument)
{
    const item *each = *(item *const *)node;
    const walk *way = argument;
    if (moment == postorder || moment == leaf)
        way->visit(each->key, each->value, way->context);
}

void store_for_each(const name_store *store, store_visitor *visit, void *context)
{
    twalk_r(store->tree, visit_node, &(walk){visit, context});
}

void store_clear(name_store *store)
{
    tdestroy(store->tree, free);
    store->tree = NULL;
}
