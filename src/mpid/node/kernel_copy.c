#include "mpid/node/kernel_copy.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/uio.h>
#include <unistd.h>

#include "mpid/core/settings.h"
#include "pmi/pmi.h"

enum { UNTRIED, WORKS, FAILS };

static uint64_t token;
/* By neighbour. Whoever stores WORKS releases the neighbour's pid to the other threads. */
static _Atomic uint8_t verdicts[MOST_NEIGHBOURS];

void kernel_copy_allow(void)
{
    if (token)
        return;
    if (getrandom(&token, sizeof token, GRND_NONBLOCK) != sizeof token)
        token = clock_now_ns();
    node.own_mailbox->token = token;
    node.own_mailbox->token_at = (uintptr_t)&token;
    /* Releases the token to those who will read our memory. */
    atomic_store_explicit(&node.own_mailbox->pid, getpid(), memory_order_release);
    /* Under Yama, lets the launcher's other descendants do so. Fails harmlessly elsewhere. */
    if (settings.kernel_copy && node.count > 1)
        prctl(PR_SET_PTRACER, (unsigned long)pmi_launcher_pid(), 0UL, 0UL, 0UL);
}

/* One call moves 2 GiB at most. */
static int copy(const mailbox *other, copy_direction direction, uint64_t there, void *here,
                size_t length)
{
    /* Orders nothing: kernel_copy_works has acquired it. */
    const pid_t pid = atomic_load_explicit(&other->pid, memory_order_relaxed);
    for (size_t done = 0; done < length;) {
        const struct iovec local = {(char *)here + done, length - done};
        const struct iovec remote = {(void *)(uintptr_t)(there + done), length - done};
        const ssize_t moved = (direction == COPY_TO_THERE ? process_vm_writev : process_vm_readv)(
            pid, &local, 1, &remote, 1, 0);
        if (moved <= 0)
            return moved < 0 ? errno : EFAULT;
        done += (size_t)moved;
    }
    return 0;
}

/* The kernel may forbid either call, and in another PID namespace the pid means a stranger. So the
 * neighbour's token is read, and only if it is right is it written back. */
static bool finds_token(const mailbox *other)
{
    uint64_t found = 0;
    return copy(other, COPY_FROM_THERE, other->token_at, &found, sizeof found) == 0 &&
           found == other->token &&
           copy(other, COPY_TO_THERE, other->token_at, &found, sizeof found) == 0;
}

bool kernel_copy_works(int neighbour)
{
    const mailbox *other = &node.mailboxes[neighbour];
    /* The load of the pid acquires the token. */
    if (atomic_load(&verdicts[neighbour]) == UNTRIED && settings.kernel_copy &&
        atomic_load_explicit(&other->pid, memory_order_acquire) != 0)
        atomic_store(&verdicts[neighbour], finds_token(other) ? WORKS : FAILS);
    return atomic_load(&verdicts[neighbour]) == WORKS;
}

int kernel_copy(int neighbour, copy_direction direction, uint64_t there, void *here, size_t length)
{
    return kernel_copy_works(neighbour)
               ? copy(&node.mailboxes[neighbour], direction, there, here, length)
               : EPERM;
}
