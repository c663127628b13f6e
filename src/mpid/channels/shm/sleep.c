/* Sleeping until a peer calls: on a futex, or, beside other descriptors, on a datagram socket.
 *
 * Whoever turns a mailbox's `sleep` back to AWAKE also counts the rank out of the node's sleepers,
 * so a rank that was woken counts as wanting a CPU even before it has one. */
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "mpid/channels/shm/segment.h"
#include "util/futex.h"

enum { NAME_SIZE = 6 }; /* Linux picks a NUL and five hexadecimal digits */

static uint32_t announced;
static int own_socket = -1;

/* The name is abstract, so nothing is left behind; a stranger who sends to it only wakes us. */
static bool open_socket(void)
{
    if (own_socket >= 0)
        return true;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof address;
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return false;
    if (bind(fd, (struct sockaddr *)&address, sizeof address.sun_family) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0) {
        close(fd);
        return false;
    }
    memcpy(segment.mailbox->socket_name, address.sun_path, NAME_SIZE);
    own_socket = fd;
    return true;
}

static void knock(const shm_mailbox *mailbox)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, mailbox->socket_name, NAME_SIZE);
    /* If this fails, the sleeper's timeout wakes it. */
    if (open_socket())
        sendto(own_socket, "", 1, MSG_NOSIGNAL, (struct sockaddr *)&address,
               offsetof(struct sockaddr_un, sun_path) + NAME_SIZE);
}

/* Returns how the rank slept, or AWAKE if it did not. */
static uint32_t mark_awake(shm_mailbox *mailbox)
{
    /* Comes after what the waker has stored for the sleeper, and acquires the socket's name. */
    const uint32_t manner = atomic_exchange(&mailbox->sleep, AWAKE);
    if (manner != AWAKE)
        atomic_fetch_sub_explicit(&segment.node->sleepers, 1, memory_order_relaxed); /* a count */
    return manner;
}

OUT_OF_LINE void mailbox_wake(shm_mailbox *mailbox)
{
    /* Comes after any ringing of the doorbell. */
    if (atomic_load(&mailbox->sleep) == AWAKE)
        return;
    const uint32_t manner = mark_awake(mailbox);
    if (manner & ON_FUTEX)
        futex_wake(&mailbox->sleep);
    else if (manner & ON_SOCKET)
        knock(mailbox);
}

void shm_wake(int peer)
{
    const shm_link *link = shm_connect(peer);
    if (link)
        mailbox_wake(link->mailbox);
}

size_t shm_set_size(void)
{
    return size_round_up((size_t)segment.count, 64) / 8;
}

void shm_set_add(uint64_t *set, int peer)
{
    const int index = segment_index_of(peer);
    if (index >= 0)
        set[index / 64] |= UINT64_C(1) << index % 64;
}

void shm_wake_set(const uint64_t *set)
{
    for (int word = 0; word * 64 < segment.count; word++) {
        /* Comes after the look at the count of sleepers, which a rank raises after its bit. */
        uint64_t bits = atomic_load(&segment.node->sleeping[word]);
        for (bits &= set ? set[word] : UINT64_MAX; bits; bits &= bits - 1)
            mailbox_wake(segment_mailbox(word * 64 + __builtin_ctzll(bits)));
    }
}

void shm_sleep_announce(bool wants_room, int *descriptor)
{
    if (descriptor)
        *descriptor = open_socket() ? own_socket : -1;
    announced = (descriptor ? ON_SOCKET : ON_FUTEX) | (wants_room ? WANTS_ROOM : 0);
    /* All come before the sleeper's last look for work, and release the socket's name. */
    atomic_fetch_or(&segment.node->sleeping[segment.index / 64], UINT64_C(1) << segment.index % 64);
    atomic_fetch_add(&segment.node->sleepers, 1);
    atomic_store(&segment.mailbox->sleep, announced);
    watch_stragglers();
}

void shm_watch_all(void)
{
    watch_stragglers();
}

void shm_sleep(uint64_t timeout_ns)
{
    futex_wait(&segment.mailbox->sleep, announced, timeout_ns);
}

bool shm_sleep_end(void)
{
    const bool was_woken = mark_awake(segment.mailbox) == AWAKE;
    /* Only spares wakers a look, and so orders nothing. */
    atomic_fetch_and_explicit(&segment.node->sleeping[segment.index / 64],
                              ~(UINT64_C(1) << segment.index % 64), memory_order_relaxed);
    char knocks;
    if (announced & ON_SOCKET)
        while (recv(own_socket, &knocks, 1, 0) >= 0)
            ;
    return was_woken;
}

/* The loads below are hints, and order nothing. */

bool shm_anyone_sleeps(void)
{
    return atomic_load_explicit(&segment.node->sleepers, memory_order_relaxed) > 0;
}

int segment_resting(void)
{
    return atomic_load_explicit(&segment.node->sleepers, memory_order_relaxed) +
           atomic_load_explicit(&segment.node->ended, memory_order_relaxed);
}

bool shm_others_rest(void)
{
    return segment_resting() >= segment.count - 1;
}

bool shm_is_crowded(int cpus)
{
    if (cpus == 0)
        cpus = atomic_load_explicit(&segment.node->cpu_count, memory_order_relaxed);
    return segment.count - segment_resting() > cpus;
}

void shm_set_phase(shm_phase phase)
{
    deaths_note_phase(phase);
    /* Releases the packets sent so far. */
    const shm_phase old = atomic_exchange(&segment.mailbox->phase, phase);
    atomic_fetch_add_explicit(&segment.node->ended, (phase == SHM_ENDED) - (old == SHM_ENDED),
                              memory_order_relaxed); /* a count */
}

shm_phase shm_phase_of(const shm_link *link)
{
    /* Acquires the packets that the peer sent before. */
    return atomic_load_explicit(&link->mailbox->phase, memory_order_acquire);
}
