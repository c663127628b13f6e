#include "mpi/check/lone.h"

#include "mpi/check/threads.h"
#include "util/hash.h"

/* Since the latest blocking collective. */
static struct {
    uint64_t collective;
    uint64_t
        expected_calls; /* what threads_call_count gives if there was no call of another kind */
    enum { DISTURBED, STARTING, COMPLETING } stage;
    Target **targets; /* those with unstamped touches */
    size_t target_count, target_capacity;
} stretch;

void lone_note_lock(void)
{
    stretch.expected_calls++;
}

void lone_note_access(void)
{
    stretch.expected_calls++;
    if (stretch.stage == COMPLETING)
        stretch.stage = DISTURBED;
}

void lone_note_completion(void)
{
    stretch.expected_calls++;
    if (stretch.stage == STARTING)
        stretch.stage = COMPLETING;
}

void lone_add(Target *target, Touch touch)
{
    if (stretch.stage == DISTURBED)
        return;
    const size_t before = target->lone.count;
    touches_add(&target->lone, touch);
    if (target->lone.count == before || target->unstamped++ > 0)
        return;
    if (stretch.target_count == stretch.target_capacity) {
        stretch.target_capacity = 2 * stretch.target_capacity + 1;
        stretch.targets =
            check_allocate(stretch.targets, stretch.target_capacity, sizeof(Target *));
    }
    stretch.targets[stretch.target_count++] = target;
}

void lone_note_collective(uint64_t key)
{
    const uint64_t calls = threads_call_count();
    const bool were_lone = stretch.stage != DISTURBED && calls == stretch.expected_calls + 1;
    for (size_t i = 0; i < stretch.target_count; i++) {
        Target *target = stretch.targets[i];
        Touches *lone = &target->lone;
        for (size_t j = lone->count - target->unstamped; j < lone->count; j++)
            lone->each[j].epoch = hash_number(stretch.collective, key) | 1;
        lone->count -= were_lone ? 0 : target->unstamped;
        target->unstamped = 0;
    }
    stretch.target_count = 0;
    stretch.collective = hash_number(HASH_START, key);
    stretch.expected_calls = calls;
    stretch.stage = threads_have_company() ? DISTURBED : STARTING;
}
