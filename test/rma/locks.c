/* A window's lock admits the right lockers, also when its counters wrap round. */
// test: sources=
#include "mpi/rma/locks.h"

#undef COUNT_OF
#include "support/check.h"

enum { SHARED, EXCLUSIVE };

static void take_turns(MPIR_Locks *locks)
{
    const MPIR_Ticket first = MPIR_Ticket_draw(locks, SHARED);
    const MPIR_Ticket second = MPIR_Ticket_draw(locks, SHARED);
    const MPIR_Ticket writer = MPIR_Ticket_draw(locks, EXCLUSIVE);
    const MPIR_Ticket last = MPIR_Ticket_draw(locks, SHARED);
    CHECK(MPIR_Ticket_is_granted(locks, first) && MPIR_Ticket_is_granted(locks, second));
    for (int readers = 2; readers > 0; readers--) {
        CHECK(!MPIR_Ticket_is_granted(locks, writer) && !MPIR_Ticket_is_granted(locks, last));
        MPIR_Ticket_release(locks, SHARED);
    }
    CHECK(MPIR_Ticket_is_granted(locks, writer) && !MPIR_Ticket_is_granted(locks, last));
    MPIR_Ticket_release(locks, EXCLUSIVE);
    CHECK(MPIR_Ticket_is_granted(locks, last));
}

static MPIR_Ticket slot(MPIR_Locks *locks, MPIR_Slot *word, bool is_exclusive)
{
    MPIR_Slot_mark_drawing(word);
    const MPIR_Ticket ticket = MPIR_Ticket_draw(locks, is_exclusive);
    CHECK(MPIR_Slot_precedes(word, ticket));
    MPIR_Slot_publish(word, ticket);
    return ticket;
}

/* The slots give the order that the counters would. */
static void compare_slots(MPIR_Locks *locks)
{
    const bool kinds[] = {SHARED, SHARED, EXCLUSIVE, EXCLUSIVE, SHARED, EXCLUSIVE, SHARED};
    MPIR_Slot slots[COUNT_OF(kinds)];
    MPIR_Ticket tickets[COUNT_OF(kinds)];
    for (int i = 0; i < COUNT_OF(kinds); i++)
        tickets[i] = slot(locks, &slots[i], kinds[i]);
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        for (int j = 0; j < COUNT_OF(kinds); j++)
            CHECK_EQ(MPIR_Slot_precedes(&slots[i], tickets[j]), i < j && (kinds[i] || kinds[j]));
        MPIR_Slot_clear(&slots[i]);
        CHECK(!MPIR_Slot_precedes(&slots[i], tickets[COUNT_OF(kinds) - 1]));
    }
}

int main(void)
{
    const uint64_t counts[] = {0, (1 << 30) - 2, UINT32_MAX - 1, UINT32_MAX};
    for (int shared = 0; shared < COUNT_OF(counts); shared++)
        for (int exclusive = 0; exclusive < COUNT_OF(counts); exclusive++) {
            const uint64_t past = counts[shared] * MPIR_Locker_weight(SHARED) +
                                  counts[exclusive] * MPIR_Locker_weight(EXCLUSIVE);
            take_turns(&(MPIR_Locks){.requests = past, .releases = past});
            compare_slots(&(MPIR_Locks){.requests = past, .releases = past});
        }
    return 0;
}
