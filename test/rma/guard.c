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

static MPIR_Ticket claim(MPIR_Guard *guard, MPIR_Claim *word, bool is_exclusive)
{
    MPIR_Claim_begin(word);
    const MPIR_Ticket ticket = MPIR_Guard_queue(guard, is_exclusive);
    CHECK(MPIR_Claim_precedes(word, ticket));
    MPIR_Claim_show(word, ticket);
    return ticket;
}

/* The claims give the order that the counters would. */
static void compare_claims(MPIR_Guard *guard)
{
    const bool kinds[] = {SHARED, SHARED, EXCLUSIVE, EXCLUSIVE, SHARED, EXCLUSIVE, SHARED};
    MPIR_Claim claims[COUNT_OF(kinds)];
    MPIR_Ticket tickets[COUNT_OF(kinds)];
    for (int i = 0; i < COUNT_OF(kinds); i++)
        tickets[i] = claim(guard, &claims[i], kinds[i]);
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        for (int j = 0; j < COUNT_OF(kinds); j++)
            CHECK_EQ(MPIR_Claim_precedes(&claims[i], tickets[j]), i < j && (kinds[i] || kinds[j]));
        MPIR_Claim_end(&claims[i]);
        CHECK(!MPIR_Claim_precedes(&claims[i], tickets[COUNT_OF(kinds) - 1]));
    }
}

int main(void)
{
    const uint64_t counts[] = {0, (1 << 30) - 2, UINT32_MAX - 1, UINT32_MAX};
    for (int shared = 0; shared < COUNT_OF(counts); shared++)
        for (int exclusive = 0; exclusive < COUNT_OF(counts); exclusive++) {
            const uint64_t past = counts[shared] * MPIR_Locker_weight(SHARED) +
                                  counts[exclusive] * MPIR_Locker_weight(EXCLUSIVE);
            take_turns(&(MPIR_Guard){.requests = past, .releases = past});
            compare_claims(&(MPIR_Guard){.requests = past, .releases = past});
        }
    return 0;
}
