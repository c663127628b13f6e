#include "mpid/services/attr_list.h"

#include <stdlib.h>

#include "util/list.h"

struct MPID_Attr {
    MPID_Link all; /* the first one set comes first */
    size_t count;
    int bucket_bits;
    attribute *buckets[];
};

/* Fibonacci hashing, which spreads keyvals at any stride. */
static size_t bucket_of(const MPID_Attr *list, int keyval)
{
    return (uint32_t)keyval * UINT32_C(0x9e3779b9) >> (32 - list->bucket_bits);
}

attribute *attributes_find(const MPID_Attr *list, int keyval)
{
    attribute *found = list ? list->buckets[bucket_of(list, keyval)] : NULL;
    while (found && found->keyval != keyval)
        found = found->next_in_bucket;
    return found;
}

static attribute *attribute_at(const MPID_Attr *list, MPID_Link *link)
{
    return link == &list->all ? NULL : CONTAINER_OF(link, attribute, link);
}

attribute *attributes_first(const MPID_Attr *list)
{
    return list ? attribute_at(list, list->all.next) : NULL;
}

attribute *attributes_after(const MPID_Attr *list, const attribute *earlier)
{
    return attribute_at(list, earlier->link.next);
}

attribute *attributes_last(const MPID_Attr *list)
{
    return CONTAINER_OF(list->all.previous, attribute, link);
}

static void insert(MPID_Attr *list, attribute *added)
{
    attribute **bucket = &list->buckets[bucket_of(list, added->keyval)];
    added->next_in_bucket = *bucket;
    *bucket = added;
    list_append(&list->all, &added->link);
    list->count++;
}

/* Keeps a bucket for each attribute, counting one more. */
static bool make_room(MPID_Attr **list)
{
    MPID_Attr *old = *list;
    if (old && old->count < (size_t)1 << old->bucket_bits)
        return true;
    const int bits = old ? old->bucket_bits + 1 : 3;
    MPID_Attr *larger = calloc(1, sizeof *larger + (sizeof(attribute *) << bits));
    if (!larger)
        return false;
    list_init(&larger->all);
    larger->bucket_bits = bits;
    if (old)
        LIST_FOR_EACH (link, &old->all)
            insert(larger, CONTAINER_OF(link, attribute, link));
    free(old);
    *list = larger;
    return true;
}

attribute *attributes_append(MPID_Attr **list, int keyval)
{
    attribute *added = malloc(sizeof *added);
    if (!added || !make_room(list)) {
        free(added);
        return NULL;
    }
    *added = (attribute){.keyval = keyval};
    insert(*list, added);
    return added;
}

void attributes_remove(MPID_Attr **list, attribute *old)
{
    attribute **place = &(*list)->buckets[bucket_of(*list, old->keyval)];
    while (*place != old)
        place = &(*place)->next_in_bucket;
    *place = old->next_in_bucket;
    list_remove(&old->link);
    free(old);
    if (--(*list)->count == 0) {
        free(*list);
        *list = NULL;
    }
}
