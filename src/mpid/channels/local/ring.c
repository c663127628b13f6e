/* Stores and loads of `written` and `read` release and acquire the bytes before those positions.
 * They are also sequentially consistent, which the wake-ups of connection.c rely on. */
#include "mpid/channels/local/ring.h"

#include <string.h>

/* A writer does not skip to the next lap before this place. */
enum { FIRST_PAGES = 16 * KIB };

static size_t size_of(ring_record record)
{
    return sizeof record + record.head_size + size_round_up(record.length, 8);
}

static uint64_t bytes_unread(const ring_writer *writer)
{
    const uint64_t read = atomic_load(&writer->ring->read);
    return writer->position - (read > writer->skipped_to ? read : writer->skipped_to);
}

bool ring_has_room(const ring_writer *writer)
{
    return bytes_unread(writer) <= RING_SIZE - RING_LARGEST_RECORD;
}

static void skip_to_next_lap(ring_writer *writer)
{
    writer->position += RING_SIZE - writer->position % RING_SIZE;
    writer->skipped_to = writer->position;
    /* The next store of `written` releases it. */
    atomic_store_explicit(&writer->ring->skipped_to, writer->position, memory_order_relaxed);
}

ssize_t ring_write(ring_writer *writer, const channel_packet *packet)
{
    if (!ring_has_room(writer))
        return CHANNEL_FULL;
    if (writer->position % RING_SIZE >= FIRST_PAGES && bytes_unread(writer) == 0)
        skip_to_next_lap(writer);

    const ring_record record = {size_min(packet->length, RING_PIECE), packet->kind,
                                packet->head_size};
    char *place = writer->ring->bytes + writer->position % RING_SIZE;
    memcpy(place, &record, sizeof record);
    if (record.head_size > 0)
        memcpy(place + sizeof record, packet->head, record.head_size);
    if (record.length > 0)
        memcpy(place + sizeof record + record.head_size, packet->data, record.length);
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
    if (reader->position % 8 != 0)
        return RING_GARBLED;

    const char *place = reader->ring->bytes + reader->position % RING_SIZE;
    const ring_record record = *(const volatile ring_record *)place; /* read only once */
    const uint64_t unread = written - reader->position;
    if (record.length > RING_PIECE || record.head_size > CHANNEL_HEAD_MAX ||
        record.head_size % 8 != 0 || unread > RING_SIZE || size_of(record) > unread)
        return RING_GARBLED;
    *packet = (ring_packet){.record = record, .data = place + sizeof record + record.head_size};
    memcpy(packet->head, place + sizeof record, record.head_size);
    return RING_HAS_PACKET;
}

void ring_consume(ring_reader *reader, const ring_packet *packet)
{
    reader->position += size_of(packet->record);
    atomic_store(&reader->ring->read, reader->position);
}
