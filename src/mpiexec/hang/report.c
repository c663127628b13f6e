#include "mpiexec/hang/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpiexec/hang/causes.h"
#include "mpiexec/hang/source.h"
#include "mpiexec/job/boards.h"
#include "mpiexec/job/connection.h"
#include "mpiexec/processes/status.h"
#include "mpiexec/streams/output.h"

#define END_TEXT(array) ((array)[sizeof(array) - 1] = '\0')

static int at_most(int count, int most)
{
    return count >= 0 && count <= most ? count : 0;
}

/* A copy that is safe to read, even if the program has written over its board. */
static hang_account copy_account(const hang_account *shared)
{
    hang_account account = *shared;
    END_TEXT(account.call);
    END_TEXT(account.text);
    account.awaited_count = at_most(account.awaited_count, HANG_MAX_AWAITED);
    account.frame_count = at_most(account.frame_count, HANG_MAX_FRAMES);
    for (int i = 0; i < account.frame_count; i++)
        END_TEXT(account.frames[i].file);
    return account;
}

/* In the order of the ranks. */
static answer_list gather_answers(const job *own)
{
    answer_list answers = {0};
    for (const rank *each = own->ranks; each < own->ranks + own->size; each++)
        for (int i = 0, count = board_account_count(each); i < count; i++) {
            answers.items = grow(answers.items, answers.count, sizeof *answers.items);
            answers.items[answers.count++] =
                (answer){each, copy_account(&board_of(each)->accounts[i])};
        }
    return answers;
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

static void print_answer(FILE *out, const answer *given)
{
    const hang_account *account = &given->account;
    print_rank(out, given->from);
    fprintf(out, " %s in %s\n%s", account->is_polling ? "polls" : "waits", account->call,
            account->text);
    source_print(out, account->frames, account->frame_count);
}

static void print_job(FILE *out, const job *own)
{
    answer_list answers = gather_answers(own);
    for (size_t i = 0; i < answers.count; i++)
        source_note(answers.items[i].account.frames, answers.items[i].account.frame_count);
    size_t next = 0;
    for (const rank *each = own->ranks; each < own->ranks + own->size; each++) {
        if (next == answers.count || answers.items[next].from != each)
            print_silent_rank(out, each);
        while (next < answers.count && answers.items[next].from == each)
            print_answer(out, &answers.items[next++]);
    }
    causes_print(out, own, &answers);
    source_forget();
    free(answers.items);
}

/* The oldest first. */
static void print_jobs(FILE *out, const job *newest)
{
    if (newest->next)
        print_jobs(out, newest->next);
    print_job(out, newest);
}

void report_print(const char *headline)
{
    /* It goes out at once, since addr2line can take seconds over a large program. */
    char *text = text_of("mpiexec: %s\n", headline);
    output_say(text);
    free(text);

    size_t length;
    FILE *out = checked(open_memstream(&text, &length));
    print_jobs(out, jobs);
    fclose(out);
    output_say(text);
    free(text);
}

void report_print_ending(FILE *out, const hang_ending *ending)
{
    const hang_account place = copy_account(&ending->place);
    if (ending->signal != 0 && place.call[0])
        fprintf(out, "    in %s\n", place.call);
    source_note(place.frames, place.frame_count);
    source_print(out, place.frames, place.frame_count);
    source_forget();
}
