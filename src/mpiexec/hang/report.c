#include "mpiexec/hang/report.h"

#include <stdio.h>
#include <stdlib.h>

#include "hang/causes.h"
#include "mpiexec/job/boards.h"
#include "mpiexec/job/connection.h"
#include "mpiexec/processes/status.h"
#include "mpiexec/streams/output.h"

/* In the order of the ranks. */
static entry_list gather_entries(const job *own, uint32_t question)
{
    entry_list entries = {0};
    for (const rank *each = own->ranks; each < own->ranks + own->size; each++) {
        hang_board *board = each->state == RANK_JOINED ? board_of(each) : NULL;
        for (int i = 0, count = board ? hang_account_count(board, question) : 0; i < count; i++) {
            entries.items = grow(entries.items, entries.count, sizeof *entries.items);
            hang_entry *added = &entries.items[entries.count++];
            *added = (hang_entry){.rank = each->number, .account = board->accounts[i]};
            entry_make_safe(added);
        }
    }
    return entries;
}

static pid_t pid_of(const rank *member)
{
    hang_board *board = board_of(member);
    /* Orders nothing. */
    const pid_t own = board ? atomic_load_explicit(&board->pid, memory_order_relaxed) : 0;
    return own > 0 && member->state == RANK_JOINED ? own : member->pid;
}

static void print_rank(FILE *out, const rank *member)
{
    fprintf(out, "  rank %d", member->number);
    if (member->job->number > 0)
        fprintf(out, " of spawned job %d", member->job->number);
    if (!member->ended)
        fprintf(out, " (pid %d)", pid_of(member));
}

static const char *silence_of(const rank *member)
{
    if (member->state == RANK_LEFT)
        return "has finalized";
    if (member->state == RANK_OUTSIDE)
        return "has not initialized MPI";
    if (member->connection && member->connection->in_fence)
        return "waits for the other ranks to initialize or finalize MPI";
    hang_board *board = board_of(member);
    return board && board->pid ? "is not waiting in MPI" : "cannot be asked";
}

static void print_silent_rank(FILE *out, const rank *member)
{
    print_rank(out, member);
    if (member->ended)
        fprintf(out, " has %sexited\n", member->state == RANK_LEFT ? "finalized and " : "");
    else
        fprintf(out, " %s, and is %s\n", silence_of(member), status_activity(pid_of(member)));
}

static void print_finalized(FILE *out, const job *own, const entry_list *entries)
{
    for (int number = 0; number < own->size; number++)
        for (size_t i = 0; own->ranks[number].state == RANK_LEFT && i < entries->count; i++)
            if (causes_awaits_rank(&entries->items[i], number)) {
                fprintf(out, "  rank %d waits for rank %d, which has finalized\n",
                        entries->items[i].rank, number);
                return;
            }
}

static void print_job(FILE *out, const job *own, uint32_t question, bool is_verdict)
{
    entry_list entries = gather_entries(own, question);
    entries.polling_is_waiting = is_verdict;
    entries_find_lines(entries.items, entries.count);
    size_t next = 0;
    for (const rank *each = own->ranks; each < own->ranks + own->size; each++) {
        if (next == entries.count || entries.items[next].rank != each->number)
            print_silent_rank(out, each);
        for (; next < entries.count && entries.items[next].rank == each->number; next++) {
            print_rank(out, each);
            entry_print(out, &entries.items[next]);
        }
    }
    causes_print(out, &entries);
    print_finalized(out, own, &entries);
    free(entries.items);
}

/* The oldest first. */
static void print_jobs(FILE *out, const job *newest, uint32_t question, bool is_verdict)
{
    if (newest->next)
        print_jobs(out, newest->next, question, is_verdict);
    print_job(out, newest, question, is_verdict);
}

void report_print(const char *headline, uint32_t question, bool is_verdict)
{
    /* It goes out at once, since addr2line can take seconds over a large program. */
    char *text = text_of("mpiexec: %s\n", headline);
    output_say(text);
    free(text);

    size_t length;
    FILE *out = checked(open_memstream(&text, &length));
    print_jobs(out, jobs, question, is_verdict);
    fclose(out);
    output_say(text);
    free(text);
}

void report_print_ending(FILE *out, const hang_ending *ending)
{
    hang_entry place = {.account = ending->place};
    entry_make_safe(&place);
    if (ending->signal != 0 && place.account.call[0])
        fprintf(out, "    in %s\n", place.account.call);
    entries_find_lines(&place, 1);
    entry_print_frames(out, &place);
}
