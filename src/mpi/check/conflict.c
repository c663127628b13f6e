#include "mpi/check/conflict.h"

#include <stdlib.h>

#include "mpi/rma/win.h"

enum { MOST_TOUCHES = 65536 };

void touches_add(Touches *touches, Touch touch)
{
    if (touches->count == MOST_TOUCHES)
        return;
    if (touches->count == touches->capacity) {
        touches->capacity = touches->capacity ? 2 * touches->capacity : 4;
        touches->each = check_allocate(touches->each, touches->capacity, sizeof touch);
    }
    touches->each[touches->count++] = touch;
}

void touches_add_all(Touches *touches, const Touches *more)
{
    for (size_t i = 0; i < more->count; i++)
        touches_add(touches, more->each[i]);
}

/* Accumulates are atomic against each other only with the same predefined datatype. Two puts of the
 * same data to the same place leave that data, in whichever order they come. */
static bool conflict(const Touch *one, const Touch *other)
{
    if (!((one->effect | other->effect) & EFFECT_WRITE))
        return false;
    if (one->digest != other->digest || one->is_local || other->is_local)
        return true;
    if (one->effect == EFFECT_WRITE && other->effect == EFFECT_WRITE)
        return one->span.low != other->span.low || one->span.high != other->span.high;
    return !(one->effect & other->effect & EFFECT_ATOMIC);
}

static void describe(Report *report, const Touch *touch, const Caller callers[])
{
    static const char *const verbs[EFFECTS] = {"reads", "writes", "reads", "updates"};
    report_caller(report, &callers[touch->caller], ", which %s bytes %lu to %lu%s",
                  verbs[touch->effect], (unsigned long)touch->span.low,
                  (unsigned long)touch->span.high - 1,
                  touch->is_local ? " as its local buffer" : "");
}

static _Noreturn void accuse(const Touch *one, const Touch *other, const Caller callers[],
                             const MPIR_Win *win, int rank)
{
    Report report;
    report_begin(&report, "two one-sided accesses%s overlap, at %s in %s",
                 one->effect & other->effect & EFFECT_ATOMIC ? " with different datatypes" : "",
                 phrase_of_rank(win->comm, rank).text, phrase_of_comm(win->comm).text);
    describe(&report, one, callers);
    describe(&report, other, callers);
    report_end(&report, TOPIC_ACCESSES);
}

static int by_epoch_and_address(const void *a, const void *b)
{
    const Touch *one = a, *other = b;
    if (one->epoch != other->epoch)
        return one->epoch > other->epoch ? 1 : -1;
    if (one->span.low != other->span.low)
        return one->span.low > other->span.low ? 1 : -1;
    return one->caller - other->caller;
}

/* Goes up the addresses, and keeps for each effect the touch that reaches furthest. */
void touches_check(Touches *touches, const Caller callers[], const MPIR_Win *win, int rank)
{
    if (touches->count < 2)
        return;
    qsort(touches->each, touches->count, sizeof(Touch), by_epoch_and_address);
    const Touch *furthest[EFFECTS] = {NULL};
    for (const Touch *touch = touches->each; touch < touches->each + touches->count; touch++) {
        for (int effect = 0; effect < EFFECTS; effect++) {
            const Touch *other = furthest[effect];
            if (other && other->epoch != touch->epoch)
                furthest[effect] = NULL;
            else if (other && other->span.high > touch->span.low && conflict(other, touch))
                accuse(other, touch, callers, win, rank);
        }
        if (!furthest[touch->effect] || furthest[touch->effect]->span.high < touch->span.high)
            furthest[touch->effect] = touch;
    }
}
