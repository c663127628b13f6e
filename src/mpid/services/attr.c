/* Keyvals, and what their callbacks do to objects' attributes.
 *
 * A callback may change any list, so nothing here holds a pointer into one across a callback,
 * except to the attribute that is being deleted. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "include/mpid.h"
#include "util/basics.h"
#include "util/list.h"

/* ---- Keyvals ---- */

typedef struct keyval_entry {
    MPID_Attr_kind kind;
    MPID_Attr_copier *copier;
    MPID_Attr_deleter *deleter;
    bool is_freed, uses_integers;
    size_t references; /* its creator's, its attributes' and those of callbacks under way */
    max_align_t state[];
} keyval_entry;

typedef struct slot {
    keyval_entry *entry; /* or NULL */
    int next_unused;
} slot;

enum { FIRST_CREATED = MPID_KEYVAL_QOS + 1, MOST_KEYVALS = 1 << 24 };

static int copy_as_it_is(void *object, int keyval, void *state, void **value, bool *is_copied)
{
    (void)object, (void)keyval, (void)state, (void)value;
    *is_copied = true;
    return MPID_SUCCESS;
}

static keyval_entry qos_entry = {.kind = MPID_ATTR_COMM, .copier = copy_as_it_is, .references = 1};
static slot *table; /* by keyval - FIRST_CREATED */
static int table_size;
static int first_unused; /* the empty slots are a stack, which ends at table_size */

static keyval_entry *entry_of(int keyval)
{
    if (keyval == MPID_KEYVAL_QOS)
        return &qos_entry;
    const bool is_in_table = keyval >= FIRST_CREATED && keyval - FIRST_CREATED < table_size;
    return is_in_table ? table[keyval - FIRST_CREATED].entry : NULL;
}

static void release(int keyval)
{
    keyval_entry *entry = entry_of(keyval);
    if (--entry->references > 0 || keyval == MPID_KEYVAL_QOS)
        return;
    table[keyval - FIRST_CREATED] = (slot){NULL, first_unused};
    first_unused = keyval - FIRST_CREATED;
    free(entry);
}

static bool make_room(void)
{
    if (first_unused < table_size)
        return true;
    const int size = table_size ? 2 * table_size : 16;
    slot *larger = size <= MOST_KEYVALS ? reallocarray(table, size, sizeof *table) : NULL;
    if (!larger)
        return false;
    for (int i = table_size; i < size; i++)
        larger[i] = (slot){NULL, i + 1};
    table = larger;
    table_size = size;
    return true;
}

int MPID_Keyval_create(MPID_Attr_kind kind, MPID_Attr_copier *copier, MPID_Attr_deleter *deleter,
                       const void *state, size_t state_size, int *keyval)
{
    keyval_entry *entry = make_room() ? malloc(sizeof *entry + state_size) : NULL;
    if (!entry)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a keyval");
    *entry = (keyval_entry){kind, copier, deleter, .references = 1};
    if (state_size > 0)
        memcpy(entry->state, state, state_size);
    table[first_unused].entry = entry;
    *keyval = FIRST_CREATED + first_unused;
    first_unused = table[first_unused].next_unused;
    return MPID_SUCCESS;
}

int MPID_Keyval_check(MPID_Attr_kind kind, int keyval)
{
    static const char *const objects[] = {[MPID_ATTR_COMM] = "communicators",
                                          [MPID_ATTR_DATATYPE] = "datatypes",
                                          [MPID_ATTR_WIN] = "windows"};
    const keyval_entry *entry = entry_of(keyval);
    if (!entry)
        return MPID_Error(MPID_ERR_KEYVAL,
                          "keyval is %d, which is no keyval for %s, or one that was freed", keyval,
                          objects[kind]);
    if (entry->kind != kind)
        return MPID_Error(MPID_ERR_KEYVAL, "keyval %d is for %s, not for %s", keyval,
                          objects[entry->kind], objects[kind]);
    return MPID_SUCCESS;
}

int MPID_Keyval_free(int keyval)
{
    keyval_entry *entry = entry_of(keyval);
    if (entry == &qos_entry)
        return MPID_Error(MPID_ERR_KEYVAL, "keyval %d is the device's and cannot be freed", keyval);
    if (!entry->is_freed) {
        entry->is_freed = true;
        release(keyval);
    }
    return MPID_SUCCESS;
}

void MPID_Keyval_use_integers(int keyval)
{
    entry_of(keyval)->uses_integers = true;
}

/* ---- Attributes ---- */

typedef struct attribute {
    MPID_Link link;
    /* An earlier one with the same keyval, which happens if a deleter sets its own again. */
    struct attribute *hidden;
    int keyval;
    bool is_being_deleted, is_integer;
    void *value;
} attribute;

/* An object without attributes has NULL in its place. */
struct MPID_Attr {
    MPID_Link all; /* in the order of setting */
    void *tree;    /* of the latest for each keyval */
};

static int compare(const void *a, const void *b)
{
    const attribute *left = a, *right = b;
    return (left->keyval > right->keyval) - (left->keyval < right->keyval);
}

static attribute *find(const MPID_Attr *list, int keyval)
{
    attribute **node = list ? tfind(&(attribute){.keyval = keyval}, &list->tree, compare) : NULL;
    return node ? *node : NULL;
}

static void free_if_empty(MPID_Attr **list)
{
    if (*list && !(*list)->tree) {
        free(*list);
        *list = NULL;
    }
}

static int add(MPID_Attr **list, int keyval, void *value, bool is_integer)
{
    if (!*list && (*list = calloc(1, sizeof **list)))
        list_init(&(*list)->all);
    attribute *added = *list ? malloc(sizeof *added) : NULL;
    if (added)
        *added = (attribute){.keyval = keyval, .is_integer = is_integer, .value = value};
    attribute **node = added ? tsearch(added, &(*list)->tree, compare) : NULL;
    if (!node) {
        free(added);
        free_if_empty(list);
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for an attribute");
    }
    added->hidden = *node == added ? NULL : *node;
    *node = added;
    list_append(&(*list)->all, &added->link);
    entry_of(keyval)->references++;
    return MPID_SUCCESS;
}

static void drop(MPID_Attr **list, attribute *old)
{
    attribute **node = tfind(old, &(*list)->tree, compare), **place = node;
    while (*place != old)
        place = &(*place)->hidden;
    if (place == node && !old->hidden)
        tdelete(old, &(*list)->tree, compare);
    else
        *place = old->hidden;
    list_remove(&old->link);
    release(old->keyval);
    free(old);
    free_if_empty(list);
}

/* To those who expect a pointer, an integer shows its address. */
static void *value_of(attribute *shown, bool expects_integer)
{
    return shown->is_integer && !expects_integer ? (void *)&shown->value : shown->value;
}

bool MPID_Attr_get(const MPID_Attr *list, int keyval, void **value)
{
    attribute *found = find(list, keyval);
    if (found)
        *value = value_of(found, false);
    return found != NULL;
}

/* The device's own attribute is an integer in every language. */
void MPID_Attr_mark_integer(MPID_Attr *list, int keyval)
{
    attribute *found = find(list, keyval);
    if (found && keyval != MPID_KEYVAL_QOS)
        found->is_integer = true;
}

bool MPID_Attr_is_integer(const MPID_Attr *list, int keyval)
{
    const attribute *found = find(list, keyval);
    return found && found->is_integer;
}

int MPID_Attr_delete(MPID_Attr **list, void *object, int keyval)
{
    attribute *old = find(*list, keyval);
    if (!old || old->is_being_deleted)
        return MPID_SUCCESS;
    keyval_entry *entry = entry_of(keyval);
    if (entry->deleter) {
        old->is_being_deleted = true; /* which keeps it from other calls */
        const int error =
            entry->deleter(object, keyval, entry->state, value_of(old, entry->uses_integers));
        old->is_being_deleted = false;
        TRY(error);
    }
    drop(list, old);
    return MPID_SUCCESS;
}

int MPID_Attr_set(MPID_Attr **list, void *object, int keyval, void *value)
{
    entry_of(keyval)->references++;
    int error = MPID_Attr_delete(list, object, keyval);
    if (!error)
        error = add(list, keyval, value, false);
    release(keyval);
    return error;
}

int MPID_Attr_clear(MPID_Attr **list, void *object)
{
    while (*list) {
        const attribute *last = CONTAINER_OF((*list)->all.previous, attribute, link);
        if (last->is_being_deleted)
            return MPID_Error(MPID_ERR_OTHER, "an object cannot be freed by its own attribute");
        TRY(MPID_Attr_delete(list, object, last->keyval));
    }
    return MPID_SUCCESS;
}

static int copy_one(const MPID_Attr *list, void *object, int keyval, MPID_Attr **copies)
{
    keyval_entry *entry = entry_of(keyval);
    attribute *found = find(list, keyval);
    if (!entry->copier || !found)
        return MPID_SUCCESS;
    const attribute original = *found;
    void *const shown = value_of(found, entry->uses_integers), *value = shown;
    bool is_copied = false;
    TRY(entry->copier(object, keyval, entry->state, &value, &is_copied));
    if (!is_copied)
        return MPID_SUCCESS;
    /* A value that is passed on unchanged stays what it was, in either language. */
    return value == shown ? add(copies, keyval, original.value, original.is_integer)
                          : add(copies, keyval, value, entry->uses_integers);
}

int MPID_Attr_copy(MPID_Attr *const *list, void *object, MPID_Attr **copies)
{
    /* Work from a list of our own, which the callbacks cannot change. */
    MPID_Attr *to_do = NULL;
    int error = MPID_SUCCESS;
    if (*list)
        LIST_FOR_EACH (link, &(*list)->all)
            if (!error)
                error = add(&to_do, CONTAINER_OF(link, attribute, link)->keyval, NULL, false);
    while (to_do) {
        attribute *first = CONTAINER_OF(to_do->all.next, attribute, link);
        if (!error)
            error = copy_one(*list, object, first->keyval, copies);
        drop(&to_do, first);
    }
    return error;
}
