#include "mpi/profile/messages.h"

#include <pthread.h>
#include <stdlib.h>

#include "mpi/profile/timing.h"
#include "util/hash.h"

/* With more envelopes and requests than fill half of this, the new ones go unnoted. */
enum { FIRST_SLOTS = 256, MOST_SLOTS = 1 << 20 };

typedef struct slot {
    uint64_t key;      /* 0 if it is free */
    uint64_t amount;   /* the messages of an envelope so far, or the bytes of a request */
    uint64_t envelope; /* of a request */
} slot;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static slot *slots;
static size_t slot_count, used_count;

static slot *search(slot *table, size_t count, uint64_t key)
{
    size_t at = key / 2 & (count - 1);
    while (table[at].key != 0 && table[at].key != key)
        at = (at + 1) & (count - 1);
    return &table[at];
}

static void grow(void)
{
    const size_t count = slot_count ? 2 * slot_count : FIRST_SLOTS;
    slot *larger = count <= MOST_SLOTS ? calloc(count, sizeof *larger) : NULL;
    if (!larger)
        return;
    for (size_t i = 0; i < slot_count; i++)
        if (slots[i].key != 0)
            *search(larger, count, slots[i].key) = slots[i];
    free(slots);
    slots = larger;
    slot_count = count;
}

/* Makes it if there is none, and returns NULL if there is no room. */
static slot *slot_of(uint64_t digest)
{
    if (used_count == slot_count / 2)
        grow();
    slot *found = slots ? search(slots, slot_count, digest | 1) : NULL;
    if (!found || found->key != 0)
        return found;
    if (used_count == slot_count / 2)
        return NULL;
    used_count++;
    found->key = digest | 1;
    return found;
}

/* ---- Messages ---- */

static uint64_t envelope_of(const MPID_Comm *comm, int from, int to, int tag)
{
    if (from >= MPIR_Process.size || to >= MPIR_Process.size)
        return 0;
    const uint64_t ranks = (uint64_t)from << 32 | (uint32_t)to;
    return hash_number(hash_number(hash_number(HASH_START, comm->context), ranks), (uint64_t)tag);
}

uint64_t messages_envelope_to(const MPID_Comm *comm, int rank, int tag)
{
    return rank < 0 ? 0 : envelope_of(comm, MPIR_Process.rank, comm->peers[rank], tag);
}

/* It counts during a pause as well, since the other rank's pause may be at another time. */
static void note(event_kind kind, uint64_t envelope)
{
    if (envelope == 0 || !atomic_load_explicit(&sheet_takes_events, memory_order_relaxed))
        return;
    pthread_mutex_lock(&mutex);
    slot *counter = slot_of(hash_number(~envelope, kind));
    const uint64_t number = counter ? ++counter->amount : 0;
    pthread_mutex_unlock(&mutex);
    if (number > 0)
        timing_add_arrow_end(kind, hash_number(envelope, number));
}

void messages_note_sent(uint64_t envelope)
{
    note(EVENT_SENT, envelope);
}

void messages_note_received(const MPID_Comm *comm, int source, int tag)
{
    if (source >= 0)
        note(EVENT_RECEIVED, envelope_of(comm, comm->peers[source], MPIR_Process.rank, tag));
}

/* ---- Persistent requests ---- */

/* A later request at the same address takes over the slot. */
void messages_prepare(const void *request, uint64_t bytes, uint64_t envelope)
{
    pthread_mutex_lock(&mutex);
    slot *kept = slot_of(hash_number(HASH_START, (uintptr_t)request));
    if (kept)
        *kept = (slot){kept->key, bytes, envelope};
    pthread_mutex_unlock(&mutex);
}

void messages_note_started(const void *request)
{
    pthread_mutex_lock(&mutex);
    const slot *found = slot_of(hash_number(HASH_START, (uintptr_t)request));
    const slot kept = found ? *found : (slot){0};
    pthread_mutex_unlock(&mutex);
    timing_add_bytes(kept.amount);
    messages_note_sent(kept.envelope);
}
