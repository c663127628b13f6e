#include "hang/judge.h"

#include <inttypes.h>

#include "util/basics.h"

enum { PROOF_ROUNDS = 3 };
/* While nothing changes and nothing can be proved, the pause between rounds is this share of the
 * time so far, up to a limit. That is also how late a notice may be. */
enum { PAUSE_SHARE = 8 };
static const uint64_t LONGEST_PAUSE_NS = 4000000000;

void hang_tally_add(hang_tally *sum, const hang_tally *part)
{
    sum->changes += part->changes;
    sum->in_flight += part->in_flight;
    sum->patience_ns = size_max(sum->patience_ns, part->patience_ns);
    sum->accounts += part->accounts;
    sum->flags |= part->flags;
}

void judge_ask(hang_judge *judge, bool needs_accounts)
{
    const uint32_t next_even = (judge->question | 1) + 1;
    judge->question = next_even + (needs_accounts || judge->wants_accounts);
    judge->is_open = true;
}

/* A job may be quiet for a good reason, again and again. So each notice takes twice as long. */
static bool is_notice_due(const hang_judge *judge, const hang_tally *sum, uint64_t quiet_ns)
{
    return sum->patience_ns > 0 && quiet_ns >> judge->notices >= sum->patience_ns &&
           !judge->has_noticed && judge->stuck_rounds == 0;
}

hang_verdict judge_weigh(hang_judge *judge, const hang_tally *sum, uint64_t now)
{
    if (sum->changes != judge->changes || judge->quiet_since == 0) {
        judge->changes = sum->changes;
        judge->quiet_since = now;
        judge->stuck_rounds = 0;
        judge->has_noticed = false;
    }
    const bool is_stuck = !(sum->flags & HANG_MAY_MOVE) && sum->in_flight == 0;
    judge->stuck_rounds = is_stuck ? judge->stuck_rounds + 1 : 0;
    judge->is_open = false;
    judge->weighed_at = now;

    const uint64_t quiet_ns = now - judge->quiet_since;
    const bool has_accounts = hang_wants_accounts(judge->question);
    if (has_accounts && judge->stuck_rounds >= PROOF_ROUNDS) {
        judge->next_at = UINT64_MAX;
        return VERDICT_DEADLOCK;
    }
    const bool is_noticed = has_accounts && is_notice_due(judge, sum, quiet_ns);
    judge->has_noticed |= is_noticed;
    judge->notices += is_noticed;
    judge->wants_accounts =
        judge->stuck_rounds >= PROOF_ROUNDS - 1 || is_notice_due(judge, sum, quiet_ns);
    const bool is_urgent = is_stuck || judge->wants_accounts;
    judge->next_at = now + (is_urgent ? 0 : size_min(quiet_ns / PAUSE_SHARE, LONGEST_PAUSE_NS));
    return is_noticed ? VERDICT_NOTICE : VERDICT_NONE;
}

void judge_write_headline(const hang_judge *judge, hang_verdict verdict, char *text, size_t size)
{
    if (verdict == VERDICT_DEADLOCK)
        snprintf(text, size,
                 "deadlock: every rank waits in MPI or has exited, and nothing can wake any");
    else
        snprintf(text, size,
                 "for %" PRIu64
                 " s all ranks have waited and no message has moved; the job goes on",
                 (judge->weighed_at - judge->quiet_since) / 1000000000);
}
