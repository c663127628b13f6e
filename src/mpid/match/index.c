/* Open addressing with linear probing, at most half full. */
#include "mpid/match/index.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

typedef struct index_slot {
    MPID_Envelope key;
    MPID_Link *first; /* NULL in an empty slot */
} index_slot;

static size_t first_choice(const envelope_index *index, MPID_Envelope key)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t hash =
        ((uint64_t)(uint32_t)key.source << 32 | (uint32_t)key.tag) + key.context * golden;
    hash = (hash ^ hash >> 32) * golden;
    return hash >> (__builtin_clzll(index->capacity) + 1);
}

/* The key's slot, or the empty one where it would go. */
static index_slot *slot_for(const envelope_index *index, MPID_Envelope key)
{
    for (size_t i = first_choice(index, key);; i = (i + 1) & (index->capacity - 1)) {
        index_slot *slot = &index->slots[i];
        if (!slot->first || (slot->key.tag == key.tag && slot->key.source == key.source &&
                             slot->key.context == key.context))
            return slot;
    }
}

static bool grow(envelope_index *index)
{
    const size_t capacity = index->capacity ? 2 * index->capacity : FIRST_CAPACITY;
    const envelope_index larger = {calloc(capacity, sizeof(index_slot)), capacity, index->used};
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < index->capacity; i++)
        if (index->slots[i].first)
            *slot_for(&larger, index->slots[i].key) = index->slots[i];
    free(index->slots);
    *index = larger;
    return true;
}

bool index_append(envelope_index *index, MPID_Envelope key, MPID_Link *link)
{
    if (2 * index->used >= index->capacity && !grow(index))
        return false;
    index_slot *slot = slot_for(index, key);
    if (slot->first) {
        list_append(slot->first, link);
    } else {
        list_init(link);
        *slot = (index_slot){key, link};
        index->used++;
    }
    return true;
}

OUT_OF_LINE MPID_Link *index_first(const envelope_index *index, MPID_Envelope key)
{
    return index->used > 0 ? slot_for(index, key)->first : NULL;
}

/* Moves back the later slots that the hole would cut off from their first choices. */
static void close_hole(envelope_index *index, size_t hole)
{
    const size_t mask = index->capacity - 1;
    for (size_t i = (hole + 1) & mask; index->slots[i].first; i = (i + 1) & mask) {
        if (((i - first_choice(index, index->slots[i].key)) & mask) >= ((i - hole) & mask)) {
            index->slots[hole] = index->slots[i];
            hole = i;
        }
    }
    index->slots[hole].first = NULL;
    index->used--;
}

OUT_OF_LINE void index_remove(envelope_index *index, MPID_Envelope key, MPID_Link *link)
{
    index_slot *slot = slot_for(index, key);
    if (list_is_empty(link)) {
        close_hole(index, (size_t)(slot - index->slots));
        return;
    }
    if (slot->first == link)
        slot->first = link->next;
    list_remove(link);
}

void index_trim(envelope_index *index)
{
    if (index->used == 0) {
        free(index->slots);
        *index = (envelope_index){0};
    }
}
