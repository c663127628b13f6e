#include "mpiexec/hang/causes.h"

#include <stdlib.h>
#include <string.h>

static bool awaits_rank(const hang_account *account, int number)
{
    for (int i = 0; i < account->awaited_count; i++)
        if (account->awaited[i] == number)
            return true;
    return false;
}

static bool awaits_lock_of(const hang_account *account, const hang_account *holder)
{
    for (int i = 0; account->wanted_lock_key && i < HANG_MAX_LOCKS; i++)
        if (holder->held_lock_keys[i] == account->wanted_lock_key)
            return true;
    return false;
}

/* A thread that polls may do anything next, and so waits for nobody. */
static bool awaits(const answer *waiting, const answer *other)
{
    const hang_account *account = &waiting->account;
    return !account->is_polling &&
           (awaits_rank(account, other->from->number) || awaits_lock_of(account, &other->account));
}

/* ---- A cycle, by a search in depth ---- */

typedef struct visit {
    enum { UNSEEN, ON_PATH, DEAD_END } state;
    size_t next; /* on the path */
} visit;

/* Returns an answer from which `next` leads round a cycle, or SIZE_MAX. */
static size_t find_cycle(const answer_list *answers, visit *visits, size_t start)
{
    if (visits[start].state != UNSEEN)
        return visits[start].state == ON_PATH ? start : SIZE_MAX;
    visits[start].state = ON_PATH;
    for (size_t next = 0; next < answers->count; next++) {
        if (!awaits(&answers->items[start], &answers->items[next]))
            continue;
        visits[start].next = next;
        const size_t found = find_cycle(answers, visits, next);
        if (found != SIZE_MAX)
            return found;
    }
    visits[start].state = DEAD_END;
    return SIZE_MAX;
}

static void print_cycle(FILE *out, const answer_list *answers)
{
    visit *visits = allocate(answers->count + 1, sizeof *visits);
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < answers->count && first == SIZE_MAX; i++)
        first = find_cycle(answers, visits, i);
    if (first != SIZE_MAX) {
        size_t at = first;
        fprintf(out, "  cycle: rank %d", answers->items[at].from->number);
        do {
            at = visits[at].next;
            fprintf(out, " -> rank %d", answers->items[at].from->number);
        } while (at != first);
        fputc('\n', out);
    }
    free(visits);
}

/* ---- Likely causes, the first of each kind ---- */

static bool are_mismatched(const hang_account *a, const hang_account *b)
{
    return a->collective_key == b->collective_key && a->collective[0] && b->collective[0] &&
           strcmp(a->collective, b->collective) != 0;
}

static void print_mismatch(FILE *out, const answer_list *answers)
{
    const answer *end = answers->items + answers->count;
    for (const answer *a = answers->items; a < end; a++)
        for (const answer *b = a + 1; b < end; b++)
            if (are_mismatched(&a->account, &b->account)) {
                fprintf(out, "  mismatched collectives: rank %d calls %s where rank %d calls %s\n",
                        a->from->number, a->account.collective, b->from->number,
                        b->account.collective);
                return;
            }
}

static bool is_finalizing(const answer *given)
{
    return strcmp(given->account.call, "MPI_Finalize") == 0;
}

static void print_finalized(FILE *out, const job *own, const answer_list *answers)
{
    for (int number = 0; number < own->size; number++)
        for (size_t i = 0; own->ranks[number].state == RANK_LEFT && i < answers->count; i++)
            if (awaits_rank(&answers->items[i].account, number)) {
                fprintf(out, "  rank %d waits for rank %d, which has finalized\n",
                        answers->items[i].from->number, number);
                return;
            }
}

static void print_finalizing(FILE *out, const answer_list *answers)
{
    const answer *end = answers->items + answers->count;
    for (const answer *early = answers->items; early < end; early++)
        for (const answer *late = answers->items; is_finalizing(early) && late < end; late++)
            if (!is_finalizing(late) && awaits(late, early)) {
                fprintf(out, "  rank %d waits for rank %d, which has called MPI_Finalize\n",
                        late->from->number, early->from->number);
                return;
            }
}

void causes_print(FILE *out, const job *own, const answer_list *answers)
{
    if (answers->count == 0)
        return;
    print_cycle(out, answers);
    print_mismatch(out, answers);
    print_finalizing(out, answers);
    print_finalized(out, own, answers);
}
