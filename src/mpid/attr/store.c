/* Keyvals and attributes.
 *
 *     object's list --> attribute --> attribute --> NULL        the last one set comes first
 *                           | keyval - MPID_KEYVAL_QOS
 *     table:  [ qos | keyval | NULL | keyval | ... ]
 *
 * A callback may change any list, so nothing here holds a pointer into one across a callback. */
#include <stdlib.h>
#include <string.h>

#include "include/mpid.h"
#include "util/basics.h"

typedef struct keyval_entry {
    MPID_Attr_kind kind;
    MPID_Attr_copier *copier;
    MPID_Attr_deleter *deleter;
    bool is_freed, uses_integers;
    size_t references; /* its creator's, its attributes' and those of callbacks under way */
    void *state;
} keyval_entry;

struct MPID_Attr {
    MPID_Attr *next;
    int keyval;
    bool is_being_deleted, is_integer;
    void *value;
};

enum { FIRST_CREATED = MPID_KEYVAL_QOS + 1, MOST_KEYVALS = 1 << 24 };

static int copy_as_it_is(void *object, int keyval, void *state, void **value, bool *is_copied)
{
    (void)object, (void)keyval, (void)state, (void)value;
    *is_copied = true;
    return MPID_SUCCESS;
}

static keyval_entry qos_entry = {.kind = MPID_ATTR_COMM, .copier = copy_as_it_is, .references = 1};
static keyval_entry **table;
static int table_size;
static int first_unused; /* no slot before this one is empty */

static keyval_entry *entry_of(int keyval)
{
    if (keyval == MPID_KEYVAL_QOS)
        return &qos_entry;
    const bool is_in_table = keyval >= FIRST_CREATED && keyval - FIRST_CREATED < table_size;
    return is_in_table ? table[keyval - FIRST_CREATED] : NULL;
}

static void release(int keyval)
{
    keyval_entry *entry = entry_of(keyval);
    if (--entry->references > 0 || keyval == MPID_KEYVAL_QOS)
        return;
    const int slot = keyval - FIRST_CREATED;
    table[slot] = NULL;
    if (slot < first_unused)
        first_unused = slot;
    free(entry->state);
    free(entry);
}

/* Moves first_unused to an empty slot, for which the table may have to grow. */
static bool find_room(void)
{
    while (first_unused < table_size && table[first_unused])
        first_unused++;
    if (first_unused < table_size)
        return true;
    const int size = table_size ? 2 * table_size : 16;
    keyval_entry **larger = size <= MOST_KEYVALS ? reallocarray(table, size, sizeof *table) : NULL;
    if (!larger)
        return false;
    memset(larger + table_size, 0, (size - table_size) * sizeof *table);
    table = larger;
    table_size = size;
    return true;
}

int MPID_Keyval_create(MPID_Attr_kind kind, MPID_Attr_copier *copier, MPID_Attr_deleter *deleter,
                       const void *state, size_t state_size, int *keyval)
{
    keyval_entry *entry = malloc(sizeof *entry);
    void *own_state = malloc(size_max(state_size, 1));
    if (!entry || !own_state || !find_room()) {
        free(entry);
        free(own_state);
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a keyval");
    }
    if (state_size > 0)
        memcpy(own_state, state, state_size);
    *entry = (keyval_entry){kind, copier, deleter, .references = 1, .state = own_state};
    table[first_unused] = entry;
    *keyval = FIRST_CREATED + first_unused;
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

/* The link that points to the attribute, or the NULL at the end of the list. */
static MPID_Attr **link_to(MPID_Attr **list, int keyval)
{
    while (*list && (*list)->keyval != keyval)
        list = &(*list)->next;
    return list;
}

static int add(MPID_Attr **list, int keyval, void *value)
{
    MPID_Attr *attribute = malloc(sizeof *attribute);
    if (!attribute)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for an attribute");
    *attribute = (MPID_Attr){.next = *list, .keyval = keyval, .value = value};
    *list = attribute;
    entry_of(keyval)->references++;
    return MPID_SUCCESS;
}

static const MPID_Attr *find(const MPID_Attr *list, int keyval)
{
    while (list && list->keyval != keyval)
        list = list->next;
    return list;
}

/* To those who expect a pointer, an integer shows its address. */
static void *value_of(const MPID_Attr *attribute, bool expects_integer)
{
    return attribute->is_integer && !expects_integer ? (void *)&attribute->value : attribute->value;
}

bool MPID_Attr_get(const MPID_Attr *list, int keyval, void **value)
{
    const MPID_Attr *attribute = find(list, keyval);
    if (attribute)
        *value = value_of(attribute, false);
    return attribute != NULL;
}

/* The device's own attribute is an integer in every language. */
void MPID_Attr_mark_integer(MPID_Attr *list, int keyval)
{
    MPID_Attr *attribute = *link_to(&list, keyval);
    if (attribute && keyval != MPID_KEYVAL_QOS)
        attribute->is_integer = true;
}

bool MPID_Attr_is_integer(const MPID_Attr *list, int keyval)
{
    const MPID_Attr *attribute = find(list, keyval);
    return attribute && attribute->is_integer;
}

int MPID_Attr_delete(MPID_Attr **list, void *object, int keyval)
{
    MPID_Attr *attribute = *link_to(list, keyval);
    if (!attribute || attribute->is_being_deleted)
        return MPID_SUCCESS;
    const keyval_entry *entry = entry_of(keyval);
    if (entry->deleter) {
        attribute->is_being_deleted = true; /* which keeps it from other calls */
        const int error =
            entry->deleter(object, keyval, entry->state, value_of(attribute, entry->uses_integers));
        attribute->is_being_deleted = false;
        TRY(error);
    }
    while (*list != attribute)
        list = &(*list)->next;
    *list = attribute->next;
    free(attribute);
    release(keyval);
    return MPID_SUCCESS;
}

int MPID_Attr_set(MPID_Attr **list, void *object, int keyval, void *value)
{
    entry_of(keyval)->references++;
    int error = MPID_Attr_delete(list, object, keyval);
    if (!error)
        error = add(list, keyval, value);
    release(keyval);
    return error;
}

int MPID_Attr_clear(MPID_Attr **list, void *object)
{
    while (*list) {
        if ((*list)->is_being_deleted)
            return MPID_Error(MPID_ERR_OTHER, "an object cannot be freed by its own attribute");
        TRY(MPID_Attr_delete(list, object, (*list)->keyval));
    }
    return MPID_SUCCESS;
}

static int copy_one(const MPID_Attr *list, void *object, int keyval, MPID_Attr **copies)
{
    const keyval_entry *entry = entry_of(keyval);
    const MPID_Attr *found = find(list, keyval);
    if (!entry->copier || !found)
        return MPID_SUCCESS;
    const MPID_Attr original = *found;
    void *const shown = value_of(found, entry->uses_integers), *value = shown;
    bool is_copied = false;
    TRY(entry->copier(object, keyval, entry->state, &value, &is_copied));
    if (!is_copied)
        return MPID_SUCCESS;
    /* A value that is passed on unchanged stays what it was, in either language. */
    TRY(add(copies, keyval, value == shown ? original.value : value));
    (*copies)->is_integer = value == shown ? original.is_integer : entry->uses_integers;
    return MPID_SUCCESS;
}

int MPID_Attr_copy(MPID_Attr *const *list, void *object, MPID_Attr **copies)
{
    /* Work from a list of our own, which is also reversed: the copies keep the order of setting. */
    MPID_Attr *to_do = NULL;
    int error = MPID_SUCCESS;
    for (const MPID_Attr *attribute = *list; attribute && !error; attribute = attribute->next)
        error = add(&to_do, attribute->keyval, NULL);
    while (to_do) {
        MPID_Attr *first = to_do;
        if (!error)
            error = copy_one(*list, object, first->keyval, copies);
        to_do = first->next;
        release(first->keyval);
        free(first);
    }
    return error;
}
