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

#include "mpid/channels/shm/area.h"
#include "mpid/node/heap.h"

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

typedef struct spill_area {
    shm_line *lines; /* NULL if they could not be had */
    uint64_t key;
    /* Chunks are numbered from 1, and are chained from `free_chunks` or a link's `spill.chunk`. */
    uint16_t next_chunk[MOST_CHUNKS + 1], free_chunks, chunks_ever_used;
    int link_count;
    shm_link *links[]; /* that have a spill */
} spill_area;

static size_t chunk_count(void)
{
    return size_min((size_t)node.count - 1, MOST_PEERS) * CHUNKS_A_PEER;
}

static int map_area(uint64_t key, shm_line **mapped)
{
    void *memory;
    TRY(node_map_sparse(key, chunk_count() * CHUNK_SIZE, &memory));
    *mapped = memory;
    return MPID_SUCCESS;
}

/* ---- The sender ---- */

bool spill_has_closed(shm_link *link)
{
    spill_area *area = link->own->spill;
    /* Acquires: the receiver has finished with the ring and with the chunks. */
    if (atomic_load_explicit(&link->spill.last->stamp, memory_order_acquire) != CLOSED)
        return false;
    while (link->spill.chunk != NO_CHUNK) {
        const uint16_t chunk = link->spill.chunk;
        link->spill.chunk = area->next_chunk[chunk];
        area->next_chunk[chunk] = area->free_chunks;
        area->free_chunks = chunk;
        if (chunk > CHUNKS_A_PEER)
            madvise(&area->lines[(size_t)(chunk - 1) * CHUNK_LINES], CHUNK_SIZE, MADV_REMOVE);
    }
    link->spill.last = NULL;
    link->spill.room = 0;
    area->links[link->spill.index] = area->links[--area->link_count];
    area->links[link->spill.index]->spill.index = link->spill.index;
    return true;
}

static bool take_chunk(shm_link *link)
{
    spill_area *area = link->own->spill;
    for (int i = area->link_count - 1; i >= 0 && area->free_chunks == NO_CHUNK; i--)
        if (area->links[i] != link)
            spill_has_closed(area->links[i]);
    if (area->free_chunks == NO_CHUNK && area->chunks_ever_used == chunk_count())
        return false;
    const uint16_t chunk =
        area->free_chunks != NO_CHUNK ? area->free_chunks : ++area->chunks_ever_used;
    area->free_chunks = area->next_chunk[chunk];
    area->next_chunk[chunk] = link->spill.chunk;
    link->spill.chunk = chunk;
    link->spill.room = CHUNK_LINES;
    return true;
}

static bool has_area(shm_endpoint *own)
{
    if (!own->spill && (own->spill = calloc(1, sizeof(spill_area) + node.count * sizeof(void *))) &&
        heap_extend(chunk_count() * CHUNK_SIZE, &own->spill->key) == MPID_SUCCESS)
        map_area(own->spill->key, &own->spill->lines);
    return own->spill && own->spill->lines;
}

/* Returns false if the receiver has closed the spill first. */
static bool chain(shm_link *link, shm_line *added)
{
    spill_area *area = link->own->spill;
    const uint32_t number = (uint32_t)(added - area->lines) + 1;
    uint32_t open = OPEN;
    if (!link->spill.last) {
        link->spill.last = added;
        link->spill.index = area->link_count;
        area->links[area->link_count++] = link;
        ring_send_marker(link, &(marker_body){area->key, number}, sizeof(marker_body));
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
        if (sent != CHANNEL_FULL || !has_area(link->own) ||
            (link->spill.room < lines && !take_chunk(link)))
            return sent;
        shm_line *added =
            &link->own->spill->lines[(size_t)link->spill.chunk * CHUNK_LINES - link->spill.room];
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
    atomic_store_explicit(&link->in->lines[position & (geometry.ring_lines - 1)].stamp, position,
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

/* The spilled packet that a stamp or a marker names; or NULL, once the peer has failed. */
static shm_line *spilled_packet(shm_link *link, uint64_t area_key, uint32_t number)
{
    const size_t lines = chunk_count() * CHUNK_LINES;
    if (!link->peers_spill_area && heap_has(area_key, lines * CACHE_LINE)) {
        const int error = map_area(area_key, &link->peers_spill_area);
        if (error)
            peer_fail(link->peer, error);
    }
    shm_line *area = link->peers_spill_area,
             *line = area && number - 1 < lines ? &area[number - 1] : NULL;
    if (line && number - 1 + lines_for(line->head_size + line->length) <= lines)
        return line;
    peer_reject(link->peer, "it lies outside its spill area");
    return NULL;
}

OUT_OF_LINE bool spill_take(shm_link *link, const shm_line *marker, uint32_t *position)
{
    const marker_body *start = (const marker_body *)marker->body;
    bool is_enough;
    uint32_t next = link->next_spilled != OPEN ? link->next_spilled : start->first;
    do {
        shm_line *line = spilled_packet(link, start->area_key, next);
        if (!line) {
            blank(link, *position);
            return true;
        }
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
