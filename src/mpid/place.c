#include "mpid/place.h"

#include "mpid/settings.h"
#include "util/valgrind.h"

/* The turns of a round at which its parts end. It lasts longer when the two ways are far apart,
 * since a trial of the slower then costs more. */
enum { LANE_TRIAL = 4, KERNEL_TRIAL = 8, SHORT_ROUND = 128, LONG_ROUND = 512 };
enum { REPORTS_IN_TRIAL = 4, SAMPLES_IN_MEAN = 8, MOST_SLOWDOWN = 2, ALWAYS_PERCENT = 1000 };

static placing *class_of(placing classes[PLACE_CLASSES], size_t length)
{
    const size_t doublings = 63 - (size_t)__builtin_clzll(length / PLACE_LEAST_LENGTH);
    return &classes[size_min(doublings, PLACE_CLASSES - 1)];
}

static bool kernel_takes_under(const placing *history, uint64_t percent)
{
    return history->kernel_ns > 0 &&
           100 * (uint64_t)history->kernel_ns < percent * history->lane_ns;
}

static bool round_is_over(const placing *history)
{
    const bool is_close = kernel_takes_under(history, 150) && !kernel_takes_under(history, 60);
    return history->turn >= (is_close ? SHORT_ROUND : LONG_ROUND);
}

bool place_chooses_kernel(placing classes[PLACE_CLASSES], size_t length)
{
    /* Valgrind would object to the padding of structs. */
    if (settings.one_copy_percent == 0 || RUNNING_ON_VALGRIND)
        return false;
    if (settings.one_copy_percent == ALWAYS_PERCENT)
        return true;
    placing *history = class_of(classes, length);
    if (round_is_over(history))
        history->turn = 0;
    if (history->turn++ < KERNEL_TRIAL)
        return history->turn > LANE_TRIAL;
    return kernel_takes_under(history, settings.one_copy_percent);
}

/* The first message of a way does not count, since it finds the lines where the other way left
 * them. Of the next few the best does, since any may meet a page fault or an interrupt. */
void place_note(placing classes[PLACE_CLASSES], size_t length, bool by_kernel, uint64_t ns)
{
    placing *history = class_of(classes, length);
    uint32_t *mean = by_kernel ? &history->kernel_ns : &history->lane_ns;
    const uint32_t sample = size_min(ns * KIB / (length / KIB), UINT32_MAX / MOST_SLOWDOWN);
    if (by_kernel != history->last_was_by_kernel)
        history->alike = 0;
    history->last_was_by_kernel = by_kernel;
    if (history->alike == REPORTS_IN_TRIAL)
        *mean += size_min(sample, MOST_SLOWDOWN * (size_t)*mean) / SAMPLES_IN_MEAN -
                 *mean / SAMPLES_IN_MEAN;
    else if (++history->alike > 1)
        *mean = history->alike == 2 ? sample : size_min(sample, *mean);
}
