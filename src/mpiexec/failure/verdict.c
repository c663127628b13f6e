#include "mpiexec/failure/verdict.h"

#include <stdio.h>
#include <stdlib.h>

#include "mpiexec/hang/report.h"
#include "mpiexec/job/boards.h"
#include "mpiexec/processes/status.h"
#include "mpiexec/streams/output.h"

typedef struct failure {
    int status; /* 0 if there is none */
    char message[2048];
    failure_kind kind;
    hang_ending ending; /* all zeroes unless the rank has told of it */
} failure;

/* A rank that was already dying when the first failure was seen, and so may be its real cause. It
 * is kept by its numbers, since a job that has ended is freed. */
typedef struct suspect {
    int job, rank;
} suspect;

static failure first;
static suspect *suspects;
static size_t suspect_count;

void verdict_note(int status, const char *message)
{
    if (first.status != 0)
        return;
    first.status = status;
    snprintf(first.message, sizeof first.message, "%s", message);
}

/* ---- Suspects ---- */

static bool is_dying(const rank *member)
{
    const pid_t inner = member->state == RANK_JOINED ? board_member(member) : 0;
    return board_ending(member).at_ns != 0 ||
           (status_is_available() &&
            (status_is_dying(member->pid) || (inner > 0 && status_is_dying(inner))));
}

static void find_suspects(const rank *failed)
{
    for (const job *each = jobs; each; each = each->next)
        for (const rank *member = each->ranks; member < each->ranks + each->size; member++)
            if (member != failed && member->pid > 0 && is_dying(member)) {
                suspects = grow(suspects, suspect_count, sizeof *suspects);
                suspects[suspect_count++] = (suspect){each->number, member->number};
            }
}

static suspect *find_suspect(const rank *member)
{
    for (size_t i = 0; i < suspect_count; i++)
        if (suspects[i].job == member->job->number && suspects[i].rank == member->number)
            return &suspects[i];
    return NULL;
}

bool verdict_suspects(const rank *member)
{
    return find_suspect(member) != NULL;
}

/* ---- Judging ---- */

/* A rank that saw another die failed after it. Otherwise the times decide, where both have one. */
static bool precedes(const failure *one, const failure *other)
{
    if (one->ending.saw_death != other->ending.saw_death)
        return other->ending.saw_death;
    if (one->ending.at_ns != 0 && other->ending.at_ns != 0)
        return one->ending.at_ns < other->ending.at_ns;
    return one->kind < other->kind;
}

void verdict_blame(const rank *failed, failure_kind kind, int status, const char *message)
{
    failure candidate = {.status = status, .kind = kind, .ending = board_ending(failed)};
    snprintf(candidate.message, sizeof candidate.message, "%s", message);
    suspect *found = find_suspect(failed);
    if (first.status == 0) {
        first = candidate;
        find_suspects(failed);
    } else if (found) {
        *found = suspects[--suspect_count];
        if (precedes(&candidate, &first))
            first = candidate;
    }
}

int verdict_announce(void)
{
    if (first.message[0]) {
        output_end_line();
        fprintf(stderr, "mpiexec: %s\n", first.message);
        report_print_ending(stderr, &first.ending);
    }
    return first.status;
}
