/* The datagram channel, but it spoils the packets that it sends as TEST_FAULT says. */
#define sluice_channel_1 datagram_channel
#include "ucx/datagram.c" /* NOLINT(bugprone-suspicious-include): its functions are static */
#undef sluice_channel_1

#include "mpid/protocol/packet.h"

/* Each packet of that kind gets the new kind, and `value` in one field of its head. */
typedef struct fault {
    const char *name;
    uint8_t kind, new_kind;
    size_t offset, size;
    int64_t value;
} fault;

#define FIELD(type, field) offsetof(type, field), sizeof((type *)0)->field
#define EAGER(field) PACKET_EAGER, PACKET_EAGER, FIELD(packet_eager, field)
#define RTS(field) PACKET_RTS, PACKET_RTS, FIELD(message_head, field)
#define CTS(field) PACKET_CTS, PACKET_CTS, FIELD(packet_cts, field)
#define DATA(field) PACKET_DATA, PACKET_DATA, FIELD(packet_data, field)

static const fault faults[] = {
    {"eager_length_tiny", EAGER(length), 10},
    {"eager_length_short", EAGER(length), PIECE + 10},
    {"eager_length_huge", EAGER(length), INT64_C(1) << 40},
    {"eager_source", EAGER(envelope.source), 2},
    {"rts_source", RTS(envelope.source), 1 << 30},
    {"rts_source_negative", RTS(envelope.source), MPID_ANY_SOURCE},
    {"rts_tag_wild", RTS(envelope.tag), MPID_ANY_TAG},
    {"rts_prefix", RTS(prefix), 1 << 30},
    {"rts_way_mapped", RTS(way), WAY_MAPPED},
    {"rts_way_rdma", RTS(way), WAY_RDMA},
    {"rts_way_unknown", RTS(way), 100},
    {"rts_claim", RTS(claim), 3},
    {"rts_id", RTS(sender), NO_ID},
    {"cts_id", CTS(sender), INT64_C(1) << 50 | 1},
    {"cts_slot", CTS(sender), 5000},
    {"cts_length", CTS(length), 1 << 30},
    {"cts_divides", CTS(divides), 1},
    {"data_id", DATA(receiver), NO_ID},
    {"data_offset", DATA(offset), 99999},
    {"data_offset_negative", DATA(offset), -8},
    {"rts_as_unknown", PACKET_RTS, 200, 0, 0, 0},
    {"rts_as_more", PACKET_RTS, PACKET_MORE, 0, 0, 0},
    {"data_as_pushed", PACKET_DATA, PACKET_PUSHED, 0, 0, 0},
    {"cts_as_pulled", PACKET_CTS, PACKET_PULLED, 0, 0, 0},
    {"cts_as_resend", PACKET_CTS, PACKET_RESEND, 0, 0, 0},
    {"cts_as_cancelled", PACKET_CTS, PACKET_CANCELLED, 0, 0, 0},
    {"cts_as_fin", PACKET_CTS, PACKET_FIN, FIELD(packet_fin, claim), NO_CLAIM},
    {"fin_claim", PACKET_CTS, PACKET_FIN, FIELD(packet_fin, claim), 3},
};

/* Ahead of each CTS and DATA of a later message goes a copy of the first message's. Its request has
 * ended, and the later one has its place in the table of ids. */
static bool send_late_packet(void *link, const channel_packet *packet)
{
    static char first_heads[2][CHANNEL_HEAD_MAX];
    static const char zeroes[100];
    if (packet->kind != PACKET_CTS && packet->kind != PACKET_DATA)
        return true;
    char *first = first_heads[packet->kind == PACKET_DATA];
    if (memcmp(first, zeroes, sizeof(uint64_t)) == 0)
        memcpy(first, packet->head, packet->head_size);
    if (memcmp(first, packet->head, sizeof(uint64_t)) == 0) /* both heads start with the id */
        return true;
    const channel_packet late = {packet->kind, packet->head_size, .head = first, .data = zeroes,
                                 .length = packet->length > 0 ? sizeof zeroes : 0};
    return datagram_send(link, &late) != CHANNEL_FULL;
}

/* The first two tries to send the packet that closes the link find no room. */
static bool is_refused(const channel_packet *packet)
{
    static int tries;
    return packet->kind == PACKET_CLOSE && tries++ < 2;
}

static ssize_t faulty_send(void *link, const channel_packet *packet)
{
    const char *name = getenv("TEST_FAULT");
    if (!name)
        abort();
    if (is_refused(packet) || (strcmp(name, "late") == 0 && !send_late_packet(link, packet)))
        return CHANNEL_FULL;
    char head[CHANNEL_HEAD_MAX];
    channel_packet spoilt = *packet;
    for (const fault *each = faults; each < faults + COUNT_OF(faults); each++) {
        if (strcmp(each->name, name) == 0 && each->kind == packet->kind) {
            spoilt.kind = each->new_kind;
            spoilt.head = memcpy(head, packet->head, packet->head_size);
            memcpy(head + each->offset, &each->value, each->size); /* little-endian */
        }
    }
    return datagram_send(link, &spoilt);
}

const channel sluice_channel_1 = {
    .name = "faulty",
    .pack_piece = PIECE,
    .open = datagram_open,
    .connect = datagram_connect,
    .send = faulty_send,
    .poll = datagram_poll,
    .arm = datagram_arm,
    .close = datagram_close,
};
