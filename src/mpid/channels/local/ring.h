/* A queue of packets from one process to another, in memory that both map.
 *
 * A position counts bytes from the first that was written, and every RING_LAP of them are a lap.
 * The writer puts each lap in the lowest chunk of memory that holds nothing unread, and skips to
 * the next lap when it finds the ring empty. So the pages that are touched are about as many as the
 * longest backlog needs. A packet that starts near a chunk's end runs on into spare bytes, so none
 * is ever in two parts.
 *
 * The other process can write anything anywhere in the ring. So each side keeps its own position
 * in private memory, and the reader copies each field before it checks it. A false `read` can only
 * make the ring look full, or overwrite packets that the other process has yet to read. */
#ifndef SLUICE_LOCAL_RING_H
#define SLUICE_LOCAL_RING_H

#include <stdatomic.h>

#include "mpid/channel.h"
#include "util/basics.h"

/* The size is twice the default SLUICE_EAGER_CREDIT, so no message that has credit waits for room.
 * Long ones go in pieces, so that both sides copy at once. */
enum { RING_LAP = 512 * KIB, RING_CHUNKS = 32, RING_SIZE = RING_CHUNKS * RING_LAP };
enum { RING_PIECE = 64 * KIB };

typedef struct ring_record {
    uint32_t length; /* of the data, which follows the head */
    uint16_t kind, head_size;
} ring_record;

enum { RING_LARGEST_RECORD = sizeof(ring_record) + CHANNEL_HEAD_MAX + RING_PIECE };

typedef struct packet_ring {
    _Alignas(CACHE_LINE) _Atomic uint64_t written;
    _Atomic uint64_t skipped_to;
    _Alignas(CACHE_LINE) _Atomic uint64_t read;
    _Alignas(CACHE_LINE) _Atomic uint8_t chunk_of_lap[RING_CHUNKS]; /* by lap % RING_CHUNKS */
    _Alignas(CACHE_LINE) char chunks[RING_CHUNKS][RING_LAP + RING_LARGEST_RECORD];
} packet_ring;

typedef struct ring_writer {
    packet_ring *ring;
    uint64_t position, skipped_to;
    uint64_t lap;                      /* the last that has a chunk */
    uint8_t chunk_of_lap[RING_CHUNKS]; /* a copy that we can trust */
    uint64_t most_unread;              /* the limit that applied to the last packet */
} ring_writer;

typedef struct ring_reader {
    packet_ring *ring;
    uint64_t position;
} ring_reader;

typedef struct ring_packet {
    ring_record record;
    uint64_t head[CHANNEL_HEAD_MAX / 8];
    const void *data; /* in the ring, until ring_consume */
} ring_packet;

typedef enum { RING_EMPTY, RING_HAS_PACKET, RING_GARBLED } ring_state;

/* As a channel's `send`. */
ssize_t ring_write(ring_writer *writer, const channel_packet *packet);
/* Whether ring_write would take the packet that it has just refused. */
bool ring_has_room(const ring_writer *writer);

bool ring_is_empty(const ring_reader *reader);
/* Gives the oldest packet, which stays in the ring. */
ring_state ring_peek(ring_reader *reader, ring_packet *packet);
void ring_consume(ring_reader *reader, const ring_packet *packet);

#endif
