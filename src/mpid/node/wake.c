#include "mpid/node/wake.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "util/futex.h"

enum { NAME_SIZE = 6 }; /* Linux picks a NUL and five hexadecimal digits */

static uint32_t announced;

/* The name is abstract, so nothing is left behind; a stranger who sends to it only wakes us. */
static int open_socket(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof address;
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    if (bind(fd, (struct sockaddr *)&address, sizeof address.sun_family) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0) {
        close(fd);
        return -1;
    }
    memcpy(node.own_mailbox->socket_name, address.sun_path, NAME_SIZE);
    return fd;
}

/* Any thread may be the first to wake somebody. -1 if there is no socket to be had now. */
static int own_socket(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static int fd = -1;
    pthread_mutex_lock(&mutex);
    const int result = fd = fd >= 0 ? fd : open_socket();
    pthread_mutex_unlock(&mutex);
    return result;
}

/* If this fails, the sleeper's timeout wakes it. */
static void send_wake_up(const mailbox *sleeper)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, sleeper->socket_name, NAME_SIZE);
    sendto(own_socket(), "", 1, MSG_NOSIGNAL, (struct sockaddr *)&address,
           offsetof(struct sockaddr_un, sun_path) + NAME_SIZE);
}

/* Returns how the rank slept, or AWAKE if it did not. */
static uint32_t mark_awake(mailbox *sleeper)
{
    /* Comes after what the waker has stored for the sleeper, and acquires the socket's name. */
    return atomic_exchange(&sleeper->sleep, AWAKE);
}

OUT_OF_LINE void wake_rank(mailbox *sleeper)
{
    /* Comes after any ringing of the doorbell. */
    if (atomic_load(&sleeper->sleep) == AWAKE)
        return;
    const uint32_t manner = mark_awake(sleeper);
    if (manner & ON_FUTEX)
        futex_wake(&sleeper->sleep);
    else if (manner & ON_SOCKET)
        send_wake_up(sleeper);
}

uint32_t *wake_set_of(const int *peers, int count)
{
    uint32_t *set = calloc((size_t)node.group_count, sizeof *set);
    for (int i = 0; set && i < count; i++) {
        const int index = peer_index_on_node(peers[i]);
        if (index >= 0)
            set[index / GROUP_SIZE] |= group_bit(index);
    }
    return set;
}

void wake_set(const uint32_t *set)
{
    for (int group = 0; group < node.group_count; group++) {
        /* The sleeper's membarrier orders this. */
        uint32_t bits =
            atomic_load_explicit(&node.header->groups[group].sleeping, memory_order_relaxed);
        for (bits &= set ? set[group] : UINT32_MAX; bits; bits &= bits - 1)
            wake_rank(&node.mailboxes[group * GROUP_SIZE + __builtin_ctz(bits)]);
    }
}

void wake_announce_sleep(bool wants_room, int *descriptor)
{
    if (descriptor)
        *descriptor = own_socket();
    announced = (descriptor ? ON_SOCKET : ON_FUTEX) | (wants_room ? WANTS_ROOM : 0);
    /* Both come before the sleeper's last look for work, and release the socket's name. */
    atomic_fetch_or(&node_own_group()->sleeping, group_bit(node.self));
    atomic_store(&node.own_mailbox->sleep, announced);
    if (node.count > 1)
        syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL_EXPEDITED, 0, 0);
}

void wake_sleep(uint64_t timeout_ns)
{
    futex_wait(&node.own_mailbox->sleep, announced, timeout_ns);
}

bool wake_end_sleep(void)
{
    const bool was_woken = mark_awake(node.own_mailbox) == AWAKE;
    /* Only spares wakers a look, and so orders nothing. */
    atomic_fetch_and_explicit(&node_own_group()->sleeping, ~group_bit(node.self),
                              memory_order_relaxed);
    char wake_up;
    if (announced & ON_SOCKET)
        while (recv(own_socket(), &wake_up, 1, 0) >= 0)
            continue;
    return was_woken;
}

struct cpu_times *node_leave_cpu(uint64_t now)
{
    struct cpu_times *cpu = &node.header->cpu_times[(unsigned)sched_getcpu() % MOST_CPUS];
    atomic_store_explicit(&cpu->left_at, now, memory_order_relaxed); /* orders nothing */
    return cpu;
}
