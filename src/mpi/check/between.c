#include "mpi/check/between.h"

#include "mpi/check/operation.h"

/* Every call pays for these, so they are few: the latest requests, and the start of each buffer. */
enum { MOST_REQUESTS = 8, MOST_RUNS = 16, MOST_BYTES = KIB };
/* A message of so few bytes is never copied by its sender or by a network card. In a collective
 * whose ranks agree, no message is longer than its buffer. */
enum { SMALL = 512 };

static struct {
    const Claim *claim;
    uint64_t digest;
} watched[MOST_REQUESTS];
static int watched_count;
static bool has_begun;

static bool is_small(const Spans *spans)
{
    size_t bytes = 0;
    for (size_t i = 0; i < spans->count && bytes <= SMALL; i++)
        bytes += spans->each[i].high - spans->each[i].low;
    return bytes <= SMALL;
}

static bool is_left_alone(const MPIR_Check *operation, const Claim *claim)
{
    const MPIR_Request *request = operation->request;
    const bool is_collective = operation->agreement && request->owner &&
                               request->owner->kind == MPIR_KIND_COMM &&
                               is_checked(TOPIC_COLLECTIVES);
    return request->device.done || receiving_is_unmatched(&operation->receiving) ||
           (is_collective && is_small(&claim->spans));
}

void between_calls_begin(void)
{
    if (has_begun || !is_checked(TOPIC_CHANGES))
        return;
    has_begun = true;
    const MPIR_Check *operation = NULL;
    for (int i = 0; i < MOST_REQUESTS && (operation = operation_before(operation)); i++)
        for (const Claim *claim = operation->claims;
             claim < operation->claims + operation->claim_count; claim++)
            if (claim->is_held && claim->writes && !claim->is_sealed && !claim->is_on_gpu &&
                watched_count < MOST_REQUESTS && is_left_alone(operation, claim)) {
                watched[watched_count].claim = claim;
                watched[watched_count++].digest = claim_digest(claim, MOST_RUNS, MOST_BYTES);
            }
}

void between_calls_end(void)
{
    for (int i = 0; i < watched_count; i++) {
        if (claim_digest(watched[i].claim, MOST_RUNS, MOST_BYTES) != watched[i].digest)
            claim_accuse_of_change(watched[i].claim);
    }
    watched_count = 0;
    has_begun = false;
}
