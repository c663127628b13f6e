/* Stores and loads of `written` and `read` release and acquire the bytes before those positions.
 * They are also sequentially consistent, which the wake-ups of connection.c rely on. */
#include "mpid/channels/local/ring.h"

#include <string.h>

/* A writer uses at least this much of a lap before it skips to the next. */
enum { FIRST_PAGES = 16 * KIB };
/* Credit does not limit the rest of a message that has been matched. That gets only a part of the
 * ring, so it touches few pages and leaves room for later messages. */
enum { MOST_UNREAD = RING_SIZE - RING_LAP, MOST_UNREAD_FOR_AWAITED = 2 * MIB };

static size_t size_of(ring_record record)
{
    return sizeof record + record.head_size + size_round_up(record.length, 8);
}

static uint64_t first_unread(const ring_writer *writer)
{
    const uint64_t read = atomic_load(&writer->ring->read);
    return read > writer->skipped_to ? read : writer->skipped_to;
}

bool ring_has_room(const ring_writer *writer)
{
    return writer->position - first_unread(writer) <= writer->most_unread;
}

static void skip_to_next_lap(ring_writer *writer)
{
    writer->position += RING_LAP - writer->position % RING_LAP;
    writer->skipped_to = writer->position;
    /* The next store of `written` releases it. */
    atomic_store_explicit(&writer->ring->skipped_to, writer->position, memory_order_relaxed);
}

/* MOST_UNREAD leaves at least one chunk free. */
static void begin_lap(ring_writer *writer, uint64_t oldest_lap)
{
    writer->lap = writer->position / RING_LAP;
    uint64_t in_use = 0;
    for (uint64_t lap = oldest_lap; lap < writer->lap; lap++)
        in_use |= UINT64_C(1) << writer->chunk_of_lap[lap % RING_CHUNKS];
    const uint8_t chunk = (uint8_t)__builtin_ctzll(~in_use);
    const size_t slot = writer->lap % RING_CHUNKS;
    writer->chunk_of_lap[slot] = chunk;
    /* The next store of `written` releases it. */
    atomic_store_explicit(&writer->ring->chunk_of_lap[slot], chunk, memory_order_relaxed);
}

ssize_t ring_write(ring_writer *writer, const channel_packet *packet)
{
    uint64_t oldest = first_unread(writer);
    writer->most_unread = packet->awaited ? MOST_UNREAD_FOR_AWAITED : MOST_UNREAD;
    if (writer->position - oldest > writer->most_unread)
        return CHANNEL_FULL;
    if (oldest == writer->position && writer->position % RING_LAP >= FIRST_PAGES) {
        skip_to_next_lap(writer);
        oldest = writer->position;
    }
    if (writer->position / RING_LAP != writer->lap)
        begin_lap(writer, oldest / RING_LAP);

    const ring_record record = {size_min(packet->length, RING_PIECE), packet->kind,
                                packet->head_size};
    const uint8_t chunk = writer->chunk_of_lap[writer->lap % RING_CHUNKS];
    char *start = writer->ring->chunks[chunk] + writer->position % RING_LAP;
    memcpy(start, &record, sizeof record);
    if (record.head_size > 0)
        memcpy(start + sizeof record, packet->head, record.head_size);
    if (record.length > 0)
        memcpy(start + sizeof record + record.head_size, packet->data, record.length);
    writer->position += size_of(record);
    atomic_store(&writer->ring->written, writer->position);
    return record.length;
}

bool ring_is_empty(const ring_reader *reader)
{
    return atomic_load(&reader->ring->written) == reader->position;
}

ring_state ring_peek(ring_reader *reader, ring_packet *packet)
{
    const uint64_t written = atomic_load(&reader->ring->written);
    if (written == reader->position)
        return RING_EMPTY;
    /* Acquired with `written`. It stays as it is while the ring is not empty. */
    const uint64_t skipped_to =
        atomic_load_explicit(&reader->ring->skipped_to, memory_order_relaxed);
    if (skipped_to > reader->position)
        reader->position = skipped_to;
    /* Acquired with `written` too. */
    const uint8_t chunk =
        atomic_load_explicit(&reader->ring->chunk_of_lap[reader->position / RING_LAP % RING_CHUNKS],
                             memory_order_relaxed);
    if (reader->position % 8 != 0 || chunk >= RING_CHUNKS)
        return RING_GARBLED;

    const char *start = reader->ring->chunks[chunk] + reader->position % RING_LAP;
    const ring_record record = *(const volatile ring_record *)start; /* read only once */
    const uint64_t unread = written - reader->position;
    if (record.length > RING_PIECE || record.head_size > CHANNEL_HEAD_MAX ||
        record.kind > UINT8_MAX || record.head_size % 8 != 0 || unread > RING_SIZE ||
        size_of(record) > unread)
        return RING_GARBLED;
    *packet = (ring_packet){.record = record, .data = start + sizeof record + record.head_size};
    memcpy(packet->head, start + sizeof record, record.head_size);
    return RING_HAS_PACKET;
}

void ring_consume(ring_reader *reader, const ring_packet *packet)
{
    reader->position += size_of(packet->record);
    atomic_store(&reader->ring->read, reader->position);
}
