/* Reaching into a peer's own memory, and the words by which two ranks divide such work. */
#include <sys/uio.h>

#include "mpid/channels/shm/segment.h"
#include "mpid/settings.h"

static int free_words[WORD_COUNT];
static int free_count, words_used;

int shm_word_take(void)
{
    if (free_count > 0)
        return free_words[--free_count];
    return words_used < WORD_COUNT ? words_used++ : SHM_NO_WORD;
}

void shm_word_return(int word)
{
    free_words[free_count++] = word;
}

_Atomic uint64_t *shm_word(const shm_link *link, int word)
{
    return &(link ? link->mailbox : segment.mailbox)->words[word];
}

static bool kernel_copy(__typeof__(process_vm_readv) *call, shm_link *link, const void *here,
                        uint64_t there, size_t length)
{
    /* Orders nothing: shm_can_pull has acquired it. */
    const pid_t pid = atomic_load_explicit(&link->mailbox->pid, memory_order_relaxed);
    const struct iovec local = {(void *)here, length}, remote = {(void *)(uintptr_t)there, length};
    if (call(pid, &local, 1, &remote, 1, 0) == (ssize_t)length)
        return true;
    link->pull = PULL_FAILS;
    return false;
}

bool shm_pull(shm_link *link, void *to, uint64_t from, size_t length)
{
    return kernel_copy(process_vm_readv, link, to, from, length);
}

bool shm_push(shm_link *link, uint64_t to, const void *from, size_t length)
{
    return kernel_copy(process_vm_writev, link, from, to, length);
}

bool shm_can_pull(shm_link *link)
{
    /* Acquires the token. In another PID namespace the number could name a different process, so
     * it is trusted only if the token is found there. */
    if (link->pull == PULL_UNTRIED && settings.kernel_copy &&
        atomic_load_explicit(&link->mailbox->pid, memory_order_acquire) != 0) {
        uint64_t token;
        const bool found = shm_pull(link, &token, link->mailbox->token_at, sizeof token) &&
                           token == link->mailbox->token;
        link->pull = found ? PULL_WORKS : PULL_FAILS;
    }
    return link->pull == PULL_WORKS;
}
