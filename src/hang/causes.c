#include "hang/causes.h"

#include <stdlib.h>
#include <string.h>

bool causes_awaits_rank(const hang_entry *entry, int rank)
{
    for (int i = 0; i < entry->account.awaited_count; i++)
        if (entry->account.awaited[i] == rank)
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

static bool awaits(const entry_list *entries, const hang_entry *waiting, const hang_entry *other)
{
    return (entries->polling_is_waiting || !waiting->account.is_polling) &&
           (causes_awaits_rank(waiting, other->rank) ||
            awaits_lock_of(&waiting->account, &other->account));
}

/* ---- A cycle, by a search in depth ---- */

typedef struct visit {
    enum { UNSEEN, ON_PATH, DEAD_END } state;
    size_t next; /* on the path */
} visit;

/* Returns an entry from which `next` leads round a cycle, or SIZE_MAX. */
static size_t find_cycle(const entry_list *entries, visit *visits, size_t start)
{
    if (visits[start].state != UNSEEN)
        return visits[start].state == ON_PATH ? start : SIZE_MAX;
    visits[start].state = ON_PATH;
    for (size_t next = 0; next < entries->count; next++) {
        if (!awaits(entries, &entries->items[start], &entries->items[next]))
            continue;
        visits[start].next = next;
        const size_t found = find_cycle(entries, visits, next);
        if (found != SIZE_MAX)
            return found;
    }
    visits[start].state = DEAD_END;
    return SIZE_MAX;
}

static void print_cycle(FILE *out, const entry_list *entries)
{
    visit *visits = calloc(entries->count, sizeof *visits);
    size_t first = SIZE_MAX;
    for (size_t i = 0; visits && i < entries->count && first == SIZE_MAX; i++)
        first = find_cycle(entries, visits, i);
    if (first != SIZE_MAX) {
        size_t at = first;
        fprintf(out, "  cycle: rank %d", entries->items[at].rank);
        do {
            at = visits[at].next;
            fprintf(out, " -> rank %d", entries->items[at].rank);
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

static void print_mismatch(FILE *out, const entry_list *entries)
{
    const hang_entry *end = entries->items + entries->count;
    for (const hang_entry *a = entries->items; a < end; a++)
        for (const hang_entry *b = a + 1; b < end; b++)
            if (are_mismatched(&a->account, &b->account)) {
                fprintf(out, "  mismatched collectives: rank %d calls %s where rank %d calls %s\n",
                        a->rank, a->account.collective, b->rank, b->account.collective);
                return;
            }
}

static bool is_finalizing(const hang_entry *given)
{
    return strcmp(given->account.call, "MPI_Finalize") == 0;
}

static void print_finalizing(FILE *out, const entry_list *entries)
{
    const hang_entry *end = entries->items + entries->count;
    for (const hang_entry *early = entries->items; early < end; early++)
        for (const hang_entry *late = entries->items; is_finalizing(early) && late < end; late++)
            if (!is_finalizing(late) && awaits(entries, late, early)) {
                fprintf(out, "  rank %d waits for rank %d, which has called MPI_Finalize\n",
                        late->rank, early->rank);
                return;
            }
}

void causes_print(FILE *out, const entry_list *entries)
{
    if (entries->count == 0)
        return;
    print_cycle(out, entries);
    print_mismatch(out, entries);
    print_finalizing(out, entries);
}
