/* Where packets go when their ring is full and their sender cannot stay to wait for room.
 *
 *     ring:   | packet | packet | marker | blank ...
 *                                   |
 *     the sender's spill area:      +-> packet -> packet -> OPEN or CLOSED
 *
 * A ring always has one blank line left, which takes the marker. While the spill is open the sender
 * writes nothing more to the ring, so packets keep their order. The sender appends, and the
 * receiver closes the spill when it has caught up, each by a compare-and-swap on the last packet's
 * stamp, which here says where the next one is. Whoever loses knows what the other has done. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "include/mpid.h"
#include "mpid/channels/shm/segment.h"

/* For each of up to 16 peers, the area has twice what the default credit allows. Its chunks go to
 * one link each. They take up memory once they are used, and only the first keep it afterwards. */
enum { CHUNK_LINES = 256, CHUNK_SIZE = CHUNK_LINES * CACHE_LINE };
enum {
    CHUNKS_A_PEER = 16 * MIB / CHUNK_SIZE,
    MOST_PEERS = 16,
    MOST_CHUNKS = MOST_PEERS * CHUNKS_A_PEER
};
/* Any other stamp is the next packet's line in the area, plus 1. */
enum { OPEN = 0, CLOSED = INT32_MAX };
enum { NO_CHUNK = 0 };

typedef struct marker_body {
    uint64_t area_key;
    uint32_t first;
} marker_body;

static shm_line *area;
static uint64_t area_key;

/* Chunks are numbered from 1, and are chained from `free_chunks` or from a link's `spill.chunk`. */
static uint16_t next_chunk[MOST_CHUNKS + 1], free_chunks, chunks_ever_used;
static shm_link *spilling[MAX_LOCAL_RANKS];
static int spilling_count;

static size_t chunk_count(void)
{
    return size_min((size_t)segment.count - 1, MOST_PEERS) * CHUNKS_A_PEER;
}

static int map_area(uint64_t key, shm_line **mapped)
{
    void *memory;
    TRY(segment_map(key, chunk_count() * CHUNK_SIZE, &memory));
    /* A core dump would touch, and so allocate, all of it. */
    madvise(memory, chunk_count() * CHUNK_SIZE, MADV_DONTDUMP);
    *mapped = memory;
    return MPID_SUCCESS;
}

/* ---- The sender ---- */

bool spill_has_closed(shm_link *link)
{
    /* Acquires: the receiver has finished with the ring and with the chunks. */
    if (atomic_load_explicit(&link->spill.last->stamp, memory_order_acquire) != CLOSED)
        return false;
    while (link->spill.chunk != NO_CHUNK) {
        const uint16_t chunk = link->spill.chunk;
        link->spill.chunk = next_chunk[chunk];
        next_chunk[chunk] = free_chunks;
        free_chunks = chunk;
        if (chunk > CHUNKS_A_PEER)
            madvise(&area[(size_t)(chunk - 1) * CHUNK_LINES], CHUNK_SIZE, MADV_REMOVE);
    }
    link->spill.last = NULL;
    link->spill.room = 0;
    spilling[link->spill.place] = spilling[--spilling_count];
    spilling[link->spill.place]->spill.place = link->spill.place;
    return true;
}

static bool take_chunk(shm_link *link)
{
    for (int i = spilling_count - 1; i >= 0 && free_chunks == NO_CHUNK; i--)
        if (spilling[i] != link)
            spill_has_closed(spilling[i]);
    if (free_chunks == NO_CHUNK && chunks_ever_used == chunk_count())
        return false;
    const uint16_t chunk = free_chunks != NO_CHUNK ? free_chunks : ++chunks_ever_used;
    free_chunks = next_chunk[chunk];
    next_chunk[chunk] = link->spill.chunk;
    link->spill.chunk = chunk;
    link->spill.room = CHUNK_LINES;
    return true;
}

static bool has_area(void)
{
    static bool has_tried;
    if (!has_tried && heap_take_space(chunk_count() * CHUNK_SIZE, &area_key) == MPID_SUCCESS)
        map_area(area_key, &area);
    has_tried = true;
    return area != NULL;
}

/* Returns false if the receiver has closed the spill first. */
static bool chain(shm_link *link, shm_line *added)
{
    const uint32_t number = (uint32_t)(added - area) + 1;
    uint32_t open = OPEN;
    if (!link->spill.last) {
        link->spill.last = added;
        link->spill.place = spilling_count;
        spilling[spilling_count++] = link;
        ring_send_marker(link, &(marker_body){area_key, number}, sizeof(marker_body));
        return true;
    }
    /* Releases the packet. */
    if (!atomic_compare_exchange_strong(&link->spill.last->stamp, &open, number))
        return false;
    link->spill.last = added;
    return true;
}

ssize_t shm_send_or_spill(shm_link *link, const channel_packet *packet)
{
    const size_t capacity = CHUNK_SIZE - PREAMBLE - packet->head_size;
    const size_t length = size_min(packet->length, capacity);
    const uint32_t lines = lines_for(packet->head_size + length);
    for (;;) {
        const ssize_t sent = shm_send(link, packet);
        if (sent != CHANNEL_FULL || !has_area() || (link->spill.room < lines && !take_chunk(link)))
            return sent;
        shm_line *added = &area[(size_t)link->spill.chunk * CHUNK_LINES - link->spill.room];
        unsigned char *body = (unsigned char *)added + PREAMBLE;
        link->spill.room -= lines;
        atomic_store_explicit(&added->stamp, OPEN, memory_order_relaxed); /* `chain` releases it */
        added->kind = packet->kind;
        added->head_size = packet->head_size;
        added->length = (uint16_t)length;
        if (packet->head_size > 0)
            memcpy(body, packet->head, packet->head_size);
        if (length > 0)
            memcpy(body + packet->head_size, packet->data, length);
        if (chain(link, added))
            return (ssize_t)length;
    }
}

/* ---- The receiver ---- */

/* Leaves the line at `position` without the stamp that a packet there would have. */
static void blank(const shm_link *link, uint32_t position)
{
    /* Orders nothing: only this rank looks at the line before the spill is closed. */
    atomic_store_explicit(&link->in->lines[position & (segment.ring_lines - 1)].stamp, position,
                          memory_order_relaxed);
}

/* Returns OPEN if it has closed the spill, and otherwise the stamp that the sender has just set. */
static uint32_t try_to_close(shm_link *link, shm_line *last, uint32_t marker_position)
{
    uint32_t next = OPEN;
    blank(link, marker_position + 1);
    /* The swap releases the ring and the chunks to the sender, or else acquires the next packet. */
    atomic_store_explicit(&link->in->lines_taken, marker_position + 1, memory_order_relaxed);
    atomic_compare_exchange_strong(&last->stamp, &next, CLOSED);
    return next;
}

OUT_OF_LINE bool spill_take(shm_link *link, const shm_line *marker, uint32_t *position)
{
    const marker_body *start = (const marker_body *)marker->body;
    const int error =
        link->peer_spill_area ? MPID_SUCCESS : map_area(start->area_key, &link->peer_spill_area);
    if (error) {
        blank(link, *position);
        shm_fail(link->peer, error);
        return true;
    }
    bool is_enough;
    uint32_t next = link->next_spilled != OPEN ? link->next_spilled : start->first;
    do {
        shm_line *line = &link->peer_spill_area[next - 1];
        const unsigned char *head = (const unsigned char *)line + PREAMBLE;
        is_enough = shm_deliver(link->peer, line->kind, head, head + line->head_size, line->length);
        /* Acquires the next packet. */
        next = atomic_load_explicit(&line->stamp, memory_order_acquire);
        if (next == OPEN)
            next = try_to_close(link, line, *position);
    } while (next != OPEN && !is_enough);
    link->next_spilled = next;
    *position += next == OPEN;
    return is_enough;
}
