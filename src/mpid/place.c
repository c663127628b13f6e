#include "mpid/place.h"

#include "mpid/claim.h"
#include "util/handoff.h"

enum { LEAST_LENGTH = 48 * KIB, MOST_LENGTH = 2 * MIB };
/* In messages. */
enum { FIRST_PAUSE = 32, PAUSE_GROWTH = 8, LONGEST_PAUSE = 2048 };
/* The first write is always slow, since the receiver has just written the same lines itself. */
enum { MOST_SLOW_WRITES = 3 };

size_t place_step(peer *to, uint64_t buffer, size_t length)
{
    placing *history = &to->placing;
    if (!buffer || length < LEAST_LENGTH || length > MOST_LENGTH || !shm_is_distant(to->link))
        return 0;
    if (buffer != history->buffer)
        *history = (placing){.buffer = buffer, .pause = FIRST_PAUSE};
    if (history->waited < history->pause) {
        history->waited++;
        return 0;
    }
    /* A little over half, since the receiver is still reading the prefix. */
    return shm_can_pull(to->link)
               ? size_min(size_round_up(length / 16 * 9, CACHE_LINE), CLAIM_KERNEL)
               : 0;
}

static void judge(placing *history, bool is_slow)
{
    if (!is_slow) {
        history->pause = FIRST_PAUSE;
        history->slow_writes = 0;
    } else if (++history->slow_writes == MOST_SLOW_WRITES) {
        history->pause = size_min((size_t)history->pause * PAUSE_GROWTH, LONGEST_PAUSE);
        history->waited = history->slow_writes = 0;
    }
}

bool place_bytes(peer *to, uint64_t address, const void *from, size_t length)
{
    const uint64_t start = clock_now_ns();
    if (!shm_push(to->link, address, from, length))
        return false;
    judge(&to->placing, !handoff_is_quick(length, clock_now_ns() - start));
    stats.bytes_pushed += length;
    return true;
}
