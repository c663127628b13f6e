#include "mpid/node/kernel_copy.h"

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

static bool copy(__typeof__(process_vm_readv) *call, int neighbour, uint64_t there,
                 const void *here, size_t length)
{
    /* Orders nothing: kernel_copy_works has acquired it. */
    const pid_t pid = atomic_load_explicit(&node.mailboxes[neighbour].pid, memory_order_relaxed);
    const struct iovec local = {(void *)here, length}, remote = {(void *)(uintptr_t)there, length};
    if (call(pid, &local, 1, &remote, 1, 0) == (ssize_t)length)
        return true;
    atomic_store(&verdicts[neighbour], FAILS);
    return false;
}

/* In another PID namespace the neighbour's pid could name a different process, so it is trusted
 * only if the neighbour's token is found there. */
bool kernel_copy_works(int neighbour)
{
    const mailbox *other = &node.mailboxes[neighbour];
    /* The load of the pid acquires the token. */
    if (atomic_load(&verdicts[neighbour]) == UNTRIED && settings.kernel_copy &&
        atomic_load_explicit(&other->pid, memory_order_acquire) != 0) {
        uint64_t found = 0;
        const bool is_there =
            copy(process_vm_readv, neighbour, other->token_at, &found, sizeof found) &&
            found == other->token;
        atomic_store(&verdicts[neighbour], is_there ? WORKS : FAILS);
    }
    return atomic_load(&verdicts[neighbour]) == WORKS;
}

bool kernel_copy_from(int neighbour, uint64_t there, void *here, size_t length)
{
    return kernel_copy_works(neighbour) && copy(process_vm_readv, neighbour, there, here, length);
}

bool kernel_copy_to(int neighbour, uint64_t there, const void *here, size_t length)
{
    return kernel_copy_works(neighbour) && copy(process_vm_writev, neighbour, there, here, length);
}
