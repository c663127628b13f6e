/* A window's lock admits the right lockers, also when its counters wrap round. */
// test: sources=
#include "mpi/rma/guard.h"

#undef COUNT_OF
#include "support/check.h"

enum { SHARED, EXCLUSIVE };

static void take_turns(MPIR_Guard *guard)
{
    const MPIR_Ticket first = MPIR_Guard_queue(guard, SHARED);
    const MPIR_Ticket second = MPIR_Guard_queue(guard, SHARED);
    const MPIR_Ticket writer = MPIR_Guard_queue(guard, EXCLUSIVE);
    const MPIR_Ticket last = MPIR_Guard_queue(guard, SHARED);
    CHECK(MPIR_Guard_admits(guard, first) && MPIR_Guard_admits(guard, second));
    for (int readers = 2; readers > 0; readers--) {
        CHECK(!MPIR_Guard_admits(guard, writer) && !MPIR_Guard_admits(guard, last));
        MPIR_Guard_release(guard, SHARED);
    }
    CHECK(MPIR_Guard_admits(guard, writer) && !MPIR_Guard_admits(guard, last));
    MPIR_Guard_release(guard, EXCLUSIVE);
    CHECK(MPIR_Guard_admits(guard, last));
}

int main(void)
{
    const uint64_t counts[] = {0, UINT32_MAX - 1, UINT32_MAX};
    for (int shared = 0; shared < COUNT_OF(counts); shared++)
        for (int exclusive = 0; exclusive < COUNT_OF(counts); exclusive++) {
            const uint64_t past = counts[shared] * MPIR_Locker_weight(SHARED) +
                                  counts[exclusive] * MPIR_Locker_weight(EXCLUSIVE);
            take_turns(&(MPIR_Guard){.requests = past, .releases = past});
        }
    return 0;
}
