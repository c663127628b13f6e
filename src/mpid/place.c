#include "mpid/place.h"

#include "mpid/settings.h"
#include "util/valgrind.h"

/* The turns of a round at which its parts end. It lasts longer when the two ways are far apart,
 * since a trial of the slower then costs more. */
enum { LANE_TRIAL = 4, KERNEL_TRIAL = 8 };
enum { FIRST_ROUND = 16, INHERITED_ROUND = 40, SHORT_ROUND = 128, LONG_ROUND = 512 };
enum { REPORTS_TO_JUDGE = 3, REPORTS_IN_TRIAL = 4 };
enum { SAMPLES_IN_MEAN = 8, MOST_SLOWDOWN = 2, ALWAYS_PERCENT = 1000 };
/* A longer message leaves the receiver's nearest caches either way. Periods are noisy. */
enum { CACHE_LENGTH = MIB, PERIOD_PERCENT = 80 };
/* In an exchange a rank also fills a lane, which the time of a transfer may leave out. */
enum { EXCHANGE_PERCENT = 122, EXCHANGE_PERIOD_PERCENT = 95 };

static placing *class_of(placing classes[PLACE_CLASSES], size_t length)
{
    const size_t doublings = 63 - (size_t)__builtin_clzll(length / PLACE_LEAST_LENGTH);
    return &classes[size_min(doublings, PLACE_CLASSES - 1)];
}

static bool kernel_takes_under(const placing *history, uint64_t percent)
{
    const uint64_t kernel = history->kernel.transfer, lane = history->lane.transfer;
    return kernel > 0 && 100 * kernel < percent * lane;
}

static bool period_is_under(const placing *history, uint64_t percent)
{
    return 100 * (uint64_t)history->kernel.period < percent * history->lane.period;
}

static bool round_is_over(const placing *history)
{
    if (history->early_end > 0)
        return history->turn >= history->early_end;
    const bool is_close = kernel_takes_under(history, 150) && !kernel_takes_under(history, 60);
    return history->turn >= (is_close ? SHORT_ROUND : LONG_ROUND);
}

/* A trial is dear, and many programs have few messages of each length. So a length that is new goes
 * at first by what is known of the next shorter ones. Without that, the first trial meets pages
 * that were never touched, and a second soon follows. */
static void begin_history(placing *history, const placing *shorter)
{
    const bool inherits = shorter && shorter->kernel.transfer > 0;
    if (inherits) {
        *history = *shorter;
        history->turn = KERNEL_TRIAL;
    }
    history->early_end = inherits ? INHERITED_ROUND : FIRST_ROUND;
}

bool place_chooses_kernel(placing classes[PLACE_CLASSES], size_t length)
{
    /* Valgrind would object to the padding of structs. */
    if (settings.one_copy_percent == 0 || RUNNING_ON_VALGRIND)
        return false;
    if (settings.one_copy_percent == ALWAYS_PERCENT)
        return true;
    placing *history = class_of(classes, length);
    if (history->turn == 0)
        begin_history(history, history > classes ? history - 1 : NULL);
    if (round_is_over(history))
        history->turn = history->early_end = 0;
    if (history->turn++ < KERNEL_TRIAL)
        return history->turn > LANE_TRIAL;
    return history->prefers_kernel;
}

static bool kernel_is_better(const placing *history, size_t length)
{
    if (history->is_exchange)
        return kernel_takes_under(history, settings.one_copy_percent * EXCHANGE_PERCENT / 100) &&
               period_is_under(history, EXCHANGE_PERIOD_PERCENT);
    return kernel_takes_under(history, settings.one_copy_percent) &&
           (length >= CACHE_LENGTH || period_is_under(history, PERIOD_PERCENT));
}

/* The first message of a way does not count, since it finds the lines where the other way left
 * them. Of the next few the best does, since any may meet a page fault or an interrupt. */
static void take_sample(uint32_t *mean, int earlier_reports, uint64_t ns, size_t length)
{
    const uint32_t sample = size_min(ns * KIB / (length / KIB), UINT32_MAX / MOST_SLOWDOWN);
    if (earlier_reports == REPORTS_IN_TRIAL)
        *mean += size_min(sample, MOST_SLOWDOWN * (size_t)*mean) / SAMPLES_IN_MEAN -
                 *mean / SAMPLES_IN_MEAN;
    else if (earlier_reports > 0)
        *mean = earlier_reports == 1 ? sample : size_min(sample, *mean);
}

void place_note(placing classes[PLACE_CLASSES], const place_report *report)
{
    placing *history = class_of(classes, report->length);
    place_times *times = report->by_kernel ? &history->kernel : &history->lane;
    if (report->by_kernel != history->last_was_by_kernel)
        history->alike = 0;
    history->last_was_by_kernel = report->by_kernel;
    if (report->by_kernel)
        history->is_exchange = report->is_exchange;
    take_sample(&times->transfer, history->alike, report->transfer_ns, report->length);
    take_sample(&times->period, history->alike, report->period_ns, report->length);
    history->alike += history->alike < REPORTS_IN_TRIAL;
    /* Not sooner, or one slow message would stand for its way: until the next round, or for all
     * that a stream sends before the next report. */
    if (history->alike >= REPORTS_TO_JUDGE)
        history->prefers_kernel = kernel_is_better(history, report->length);
}
