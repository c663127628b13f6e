/* The local channel's rings and sockets, within one process: order, wake-ups, and what becomes of
 * garbage and of callers that are not who they should be. */
// test: abis=mpich sources=mpid/channels/local/ring.c,mpid/channels/local/connection.c,mpid/channels/local/listener.c,wire/message.c,util/text.c,util/limit.c
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "mpid/channels/local/listener.h"
#include "wire/message.h"
#undef COUNT_OF
#include "support/pattern.h"

static const MPID_Name self = {7, 3};
static const local_address *address;
static connection answered;
static int answers, last_error;
static char bytes[2 * RING_PIECE];

static void on_client(MPID_Name caller, connection *made, int error)
{
    CHECK(caller.job == self.job && caller.rank == self.rank);
    answers++;
    last_error = error;
    if (made)
        answered = *made;
}

static connection call_and_answer(void)
{
    connection caller;
    const int before = answers;
    CHECK_EQ(connection_connect(address, self, &caller), 0);
    CHECK_EQ(listener_accept(), 0);
    CHECK(answers == before + 1 && last_error == 0);
    return caller;
}

static bool is_readable(int socket)
{
    return poll(&(struct pollfd){socket, POLLIN, 0}, 1, 0) > 0;
}

static size_t length_of(uint64_t number)
{
    return random_next(&number) % (sizeof bytes >> number % 16);
}

static bool write_numbered(connection *both, uint64_t number)
{
    const channel_packet packet = {.kind = (uint8_t)number,
                                   .head_size = sizeof number,
                                   .head = &number,
                                   .data = bytes,
                                   .length = length_of(number)};
    pattern_fill(bytes, packet.length, number);
    return connection_write(both, &packet) != CHANNEL_FULL;
}

static void read_numbered(connection *both, uint64_t number)
{
    ring_packet packet;
    CHECK_EQ(connection_peek(both, &packet), RING_HAS_PACKET);
    CHECK(packet.head[0] == number && packet.record.kind == (uint8_t)number);
    CHECK_EQ(packet.record.length, size_min(length_of(number), RING_PIECE));
    pattern_check(packet.data, packet.record.length, number);
    ring_consume(&both->in, &packet);
    connection_has_read(both);
}

static void packets_keep_their_order(void)
{
    connection caller = call_and_answer();
    uint64_t seed = 1, written = 0, read = 0;
    while (read < 4000) {
        for (int i = random_below(&seed, 500); i > 0 && write_numbered(&caller, written); i--)
            written++;
        for (int i = random_below(&seed, 500); i > 0 && read < written; i--)
            read_numbered(&answered, read++);
    }
    connection_close(&caller, false);
    connection_close(&answered, false);
}

static size_t bytes_touched(const packet_ring *ring)
{
    static unsigned char resident[sizeof *ring / (4 * KIB) + 2];
    const size_t page = (size_t)getpagesize(), pages = sizeof *ring / page;
    size_t count = 0;
    CHECK_EQ(mincore((void *)((uintptr_t)ring / page * page), pages * page, resident), 0);
    for (size_t i = 0; i < pages; i++)
        count += resident[i] & 1;
    return count * page;
}

/* The ring is never empty, and more than its size passes through it. */
static void memory_follows_the_backlog(void)
{
    enum { BACKLOG = 10 };
    connection caller = call_and_answer();
    for (uint64_t number = 0; caller.out.position < 2 * (uint64_t)RING_SIZE; number++) {
        CHECK(write_numbered(&caller, number));
        if (number >= BACKLOG)
            read_numbered(&answered, number - BACKLOG);
    }
    CHECK(bytes_touched(caller.out.ring) <= RING_SIZE / 4);
    connection_close(&caller, false);
    connection_close(&answered, false);
}

/* No unread packet is overwritten, and the rest of a long message leaves room for others. */
static void a_full_ring_goes_round(void)
{
    connection caller = call_and_answer();
    const channel_packet bulk = {.awaited = true, .data = bytes, .length = RING_PIECE};
    uint64_t written = 0, read = 0;
    while (caller.out.position < 3 * (uint64_t)RING_SIZE)
        if (write_numbered(&caller, written))
            written++;
        else
            read_numbered(&answered, read++);
    while (read < written)
        read_numbered(&answered, read++);

    while (connection_write(&caller, &bulk) != CHANNEL_FULL)
        continue;
    CHECK(connection_ask_for_wakeup(&caller));
    const uint64_t after_bulk = caller.out.position;
    while (write_numbered(&caller, written))
        written++;
    CHECK(caller.out.position - after_bulk > 3 * (uint64_t)RING_SIZE / 4);
    connection_close(&caller, false);
    connection_close(&answered, false);
}

static void wakeups_come_when_asked_for(void)
{
    connection caller = call_and_answer();
    uint64_t written = 0;
    write_numbered(&caller, written++);
    CHECK(!is_readable(answered.socket) && !connection_ask_for_wakeup(&answered));
    while (write_numbered(&caller, written))
        written++;
    CHECK(is_readable(answered.socket) && connection_read_socket(&answered) == 0);
    CHECK(!is_readable(answered.socket));

    CHECK(connection_ask_for_wakeup(&caller) && !is_readable(caller.socket));
    read_numbered(&answered, 0);
    CHECK(is_readable(caller.socket));
    connection_close(&caller, false);
    CHECK_EQ(connection_read_socket(&answered), ECONNRESET);
    for (uint64_t read = 1; read < written; read++)
        read_numbered(&answered, read);
    connection_close(&answered, false);
}

static void garbage_stays_in_bounds(void)
{
    packet_ring *ring = aligned_alloc(CACHE_LINE, sizeof *ring);
    uint64_t seed = 2;
    int counts[3] = {0};
    char *const first = (char *)ring->chunks;
    for (int i = 0; i < RING_CHUNKS; i++)
        ring->chunk_of_lap[i] = (uint8_t)(i + i / 8);
    for (size_t i = 0; i < sizeof ring->chunks; i += sizeof(ring_record)) {
        const ring_record record = {random_next(&seed) >> (32 + random_below(&seed, 32)), 0,
                                    4 * random_below(&seed, 20)};
        memcpy(first + i, &record, sizeof record);
    }
    for (int i = 0; i < 100000; i++) {
        ring_reader reader = {ring, random_next(&seed) >> random_below(&seed, 64) & ~UINT64_C(7)};
        ring->written = reader.position + (random_next(&seed) >> random_below(&seed, 64));
        ring->skipped_to = i % 2 ? 0 : random_next(&seed) >> random_below(&seed, 64);
        ring_packet packet;
        const ring_state state = ring_peek(&reader, &packet);
        counts[state]++;
        const char *data = state == RING_HAS_PACKET ? packet.data : NULL;
        CHECK(!data || (data > first && packet.record.head_size <= CHANNEL_HEAD_MAX &&
                        data + packet.record.length <= first + sizeof ring->chunks));
    }
    CHECK(counts[RING_HAS_PACKET] > 1000 && counts[RING_GARBLED] > 1000);
    free(ring);
}

static void both_sides_need_the_secret(void)
{
    local_address guess = *address;
    connection caller;
    const int before = answers;
    guess.client_secret[LOCAL_SECRET_SIZE - 1] ^= 1;
    CHECK_EQ(connection_connect(&guess, self, &caller), 0);
    CHECK_EQ(listener_accept(), 0);
    CHECK(answers == before && connection_read_socket(&caller) == ECONNRESET);
    connection_close(&caller, false);

    guess = *address;
    guess.listener_secret[0] ^= 1;
    CHECK_EQ(connection_connect(&guess, self, &caller), 0);
    CHECK_EQ(listener_accept(), 0);
    write_numbered(&answered, 0);
    CHECK_EQ(connection_peek(&caller, &(ring_packet){0}), RING_GARBLED);
    connection_close(&caller, false);
    connection_close(&answered, false);
}

/* A plain connection to the test's own listener. */
static int dial(void)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const int length =
        sprintf(name.sun_path + 1, "sluice-%016llx", (unsigned long long)address->socket_name);
    const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK_EQ(connect(fd, (struct sockaddr *)&name, sizeof name.sun_family + 1 + length), 0);
    return fd;
}

static void silent_callers_delay_nobody(void)
{
    int silent[50], kept = 0;
    for (int i = 0; i < COUNT_OF(silent); i++)
        silent[i] = dial();
    connection caller = call_and_answer();
    for (int i = 0; i < COUNT_OF(silent); i++) {
        kept += !is_readable(silent[i]);
        close(silent[i]);
    }
    CHECK(kept <= 16);
    connection_close(&caller, false);
    connection_close(&answered, false);
}

static void memory_must_be_sealed(void)
{
    const int fd = dial(), memfd = memfd_create("unsealed", 0);
    CHECK_EQ(ftruncate(memfd, (off_t)3 * RING_SIZE), 0);
    char hello[LOCAL_SECRET_SIZE + sizeof self];
    memcpy(mempcpy(hello, address->client_secret, LOCAL_SECRET_SIZE), &self, sizeof self);
    CHECK(wire_send_bytes(fd, hello, sizeof hello, &(wire_descriptors){1, {memfd}}) > 0);
    CHECK_EQ(listener_accept(), 0);
    CHECK_EQ(last_error, EPROTO);
    CHECK_EQ(connection_read_socket(&(connection){.socket = fd}), ECONNABORTED);
    close(memfd);
    close(fd);
}

/* The pipe ends only when the listener has closed every copy that it was sent. */
static void a_stranger_leaves_no_descriptor_open(void)
{
    const int fd = dial(), before = answers;
    int ends[2], copies[WIRE_MAX_DESCRIPTORS + 2];
    CHECK_EQ(pipe(ends), 0);
    for (int i = 0; i < COUNT_OF(copies); i++)
        copies[i] = ends[1];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof copies)] = {0};
    const struct msghdr message = {.msg_iov = &(struct iovec){bytes, 1},
                                   .msg_iovlen = 1,
                                   .msg_control = control,
                                   .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){CMSG_LEN(sizeof copies), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(header), copies, sizeof copies);
    CHECK(sendmsg(fd, &message, 0) > 0);
    close(ends[1]);
    CHECK(!is_readable(ends[0]));
    CHECK_EQ(listener_accept(), 0);
    CHECK(answers == before && is_readable(ends[0]));
    close(ends[0]);
    close(fd);
}

int main(void)
{
    CHECK_EQ(listener_open(epoll_create1(0), on_client, &address), 0);
    packets_keep_their_order();
    memory_follows_the_backlog();
    a_full_ring_goes_round();
    wakeups_come_when_asked_for();
    garbage_stays_in_bounds();
    both_sides_need_the_secret();
    silent_callers_delay_nobody();
    memory_must_be_sealed();
    a_stranger_leaves_no_descriptor_open();
    CHECK(!connection_is_refused(address));
    listener_close();
    CHECK(connection_is_refused(address));
    return 0;
}
