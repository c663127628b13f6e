/* Writes packets to a peer's ring. Long data goes to a lane, and the packet says where.
 *
 * The receiver polls the stamp of the next line, so a small packet costs one cache miss. A line
 * that last held data could show the awaited stamp by chance, so the sender blanks each line's
 * stamp before the receiver can come to it. It does so many at a time, which also takes the lines
 * back from the receiver's cache at once, instead of one miss a packet. A prefetch would not: some
 * processors ignore it for a line that they hold for reading. */
#include "machine/copy.h"
#include "mpid/channels/shm/area.h"
#include "mpid/node/wake.h"

enum { LINES_BLANKED_AT_ONCE = 16, LINES_FOR_A_BURST = 64 };
/* Longer data prefers a lane, which lets more packets be under way. */
enum { INLINE_LIMIT = 16 * CACHE_LINE + CACHE_LINE - PREAMBLE - sizeof(MPID_Envelope) };

static size_t inline_capacity(size_t head_size)
{
    return geometry.most_packet_lines * CACHE_LINE - PREAMBLE - head_size;
}

size_t ring_small_limit(void)
{
    return size_min(INLINE_LIMIT, inline_capacity(sizeof(MPID_Envelope)));
}

static shm_line *line_at(const shm_link *link, uint32_t position)
{
    return &link->out->lines[position & (geometry.ring_lines - 1)];
}

/* Blanks lines until `wanted` are blank, as far as the receiver has left them. */
OUT_OF_LINE static void blank_ahead(shm_link *link, uint32_t wanted)
{
    if (UNLIKELY(link->spill.last) && !spill_has_closed(link))
        return;
    if (link->send_bound - link->sent < wanted)
        /* Acquires: the receiver has finished reading the lines that it counts. */
        link->send_bound = atomic_load_explicit(&link->out->lines_taken, memory_order_acquire) +
                           geometry.ring_lines;
    const uint32_t end = link->sent + size_min(wanted, link->send_bound - link->sent);
    shm_line *lines = link->out->lines;
    const uint32_t mask = geometry.ring_lines - 1;
    for (uint32_t position = link->blanked; position != end; position++)
        /* The stamp of the packet before it releases this. */
        atomic_store_explicit(&lines[position & mask].stamp, position, memory_order_relaxed);
    link->blanked = end;
}

/* A second batch with no poll since the first is a burst. Other blanking does not count: a single
 * packet would then pass for a burst, after each preparation for one. */
OUT_OF_LINE static void blank_batch(shm_link *link, uint32_t lines)
{
    blank_ahead(link, size_max(lines, LINES_BLANKED_AT_ONCE) + 1);
    if (link->polls_at_blanking == link->own->polls)
        link->own->bursting = link;
    link->polls_at_blanking = link->own->polls;
}

/* Within a burst, each batch of blanking holds up the packets behind it. Taking the lines back
 * beforehand halves the time of a stream between dies, and changes nothing on one die. */
OUT_OF_LINE void ring_prepare_for_burst(shm_endpoint *own)
{
    shm_link *link = own->bursting;
    const uint32_t blank = link->blanked - link->sent;
    blank_ahead(link, size_max(blank, LINES_FOR_A_BURST));
    /* The receiver's reading ahead takes the nearest away again. So only what the shortest packet
     * needs counts as blank, and the rest is blanked once more, which does no harm. */
    link->blanked = link->sent + size_min(blank, lines_for(0) + 1);
    own->bursting = NULL;
}

/* The receiver looks next at the line after the packet, so that must be blank too. */
static inline bool has_room(shm_link *link, uint32_t lines)
{
    if (UNLIKELY(link->blanked - link->sent <= lines))
        blank_ahead(link, lines + 1);
    return link->blanked - link->sent > lines;
}

OUT_OF_LINE static void get_attention(const shm_link *link)
{
    /* A hint, which orders nothing. The doorbell comes after the packet, and before the look at
     * whether the receiver sleeps. */
    if (!atomic_load_explicit(&link->out->watched, memory_order_relaxed))
        atomic_fetch_or(link->doorbell, group_bit(node.self));
    wake_rank(link->mailbox);
}

static inline void publish(shm_link *link, shm_line *line, uint8_t kind, size_t head_size,
                           size_t length, uint32_t lines)
{
    line->kind = kind;
    line->head_size = head_size;
    line->length = length;
    /* Releases the packet, and its data in the lane. */
    atomic_store_explicit(&line->stamp, link->sent + 1, memory_order_release);
    link->sent += lines;
    /* Keeps only the compiler from looking first; node/wake.h says why the processor may. */
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(!atomic_load_explicit(&link->out->watched, memory_order_relaxed) ||
                 atomic_load_explicit(&link->mailbox->sleep, memory_order_relaxed) != AWAKE))
        get_attention(link);
    /* While this packet travels, make room for another like it. */
    if (UNLIKELY(link->blanked - link->sent <= lines))
        blank_batch(link, lines);
}

/* The receiver is polling the first line, so that is written last, and all at once. */
static inline void write_body(shm_line *line, const void *head, size_t head_size, const void *data,
                              size_t length)
{
    unsigned char *body = (unsigned char *)line + PREAMBLE;
    const size_t in_first_line = head_size < sizeof line->body ? sizeof line->body - head_size : 0;
    if (UNLIKELY(length > in_first_line)) {
        memcpy(body + head_size + in_first_line, (const char *)data + in_first_line,
               length - in_first_line);
        length = in_first_line;
    }
    copy_bytes(body + head_size, data, length);
    copy_bytes(body, head, head_size);
}

static inline bool send_inline(shm_link *link, uint8_t kind, const void *head, size_t head_size,
                               const void *data, size_t length)
{
    const uint32_t lines = lines_for(head_size + length);
    if (UNLIKELY(!has_room(link, lines)))
        return false;
    shm_line *line = line_at(link, link->sent);
    write_body(line, head, head_size, data, length);
    publish(link, line, kind, head_size, length, lines);
    return true;
}

__attribute__((flatten)) bool shm_send_small(shm_link *link, uint8_t kind, MPID_Envelope head,
                                             const void *data, size_t length)
{
    return send_inline(link, kind, &head, sizeof head, data, length);
}

void ring_send_marker(shm_link *link, const void *body, size_t size)
{
    shm_line *line = line_at(link, link->sent);
    memcpy(line->body, body, size);
    link->blanked = link->sent + 1;
    publish(link, line, 0, 0, IN_SPILL, 1);
}

static ssize_t send_through_lane(shm_link *link, const channel_packet *packet)
{
    const uint32_t lines = lines_for(packet->head_size + sizeof(shm_lane_data));
    if (!has_room(link, lines))
        return CHANNEL_FULL;
    const shm_lane_data data = lane_write(link, packet->data, packet->length);
    if (data == 0)
        return CHANNEL_FULL;
    shm_line *line = line_at(link, link->sent);
    unsigned char *body = (unsigned char *)line + PREAMBLE;
    memcpy(body + packet->head_size, &data, sizeof data);
    copy_bytes(body, packet->head, packet->head_size);
    publish(link, line, packet->kind, packet->head_size, IN_LANE, lines);
    return lane_data_length(data);
}

static ssize_t send_by_ring_or_lane(shm_link *link, const channel_packet *packet)
{
    const size_t capacity = inline_capacity(packet->head_size);
    if (packet->length > size_min(INLINE_LIMIT, capacity) && (link->lane || lane_borrow(link)))
        return send_through_lane(link, packet);
    /* While absent receivers hold all the lanes, long data goes through the ring, bit by bit. */
    const size_t length = size_min(packet->length, capacity);
    if (!send_inline(link, packet->kind, packet->head, packet->head_size, packet->data, length))
        return CHANNEL_FULL;
    return (ssize_t)length;
}

/* A hint for shm_is_sending, which orders nothing. */
static void count_activity(shm_endpoint *own)
{
    atomic_store_explicit(&own->control->activity, ++own->activity, memory_order_relaxed);
}

ssize_t shm_send(shm_link *link, const channel_packet *packet)
{
    count_activity(link->own);
    const ssize_t sent = send_by_ring_or_lane(link, packet);
    count_activity(link->own);
    return sent;
}

bool shm_is_sending(shm_link *link)
{
    const uint32_t seen = link->activity_seen;
    link->activity_seen =
        atomic_load_explicit(&link->peers_control->activity, memory_order_relaxed);
    return link->activity_seen != seen || seen % 2 == 1;
}
