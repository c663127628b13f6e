#include "hang/census.h"

#include <stdlib.h>
#include <string.h>

#include "hang/causes.h"
#include "hang/judge.h"
#include "util/basics.h"

enum { MOST_CHILDREN = 16, MOST_ENTRIES = 64, DEADLOCK_STATUS = 125 };
/* Rank 0 asks only once it has been idle for a while, and seldom while the answers change. */
enum { LEAST_IDLE_NS = 1000000000, PAUSE_NS = 500000000 };

/* A question goes down the tree. Up come any entries, each in pieces, and then the tally. */
typedef struct packet {
    uint32_t question;
    uint16_t kind, offset;
    union {
        hang_tally tally;
        char piece[CENSUS_PACKET_SIZE - 8];
    };
} packet;

enum { QUESTION, PIECE, ENTRY_END, TALLY };

_Static_assert(sizeof(packet) == CENSUS_PACKET_SIZE, "a packet is all head");
_Static_assert(sizeof(hang_entry) <= UINT16_MAX, "an offset fits");

/* The entries of this rank's part of the tree, or a choice of them. */
typedef struct sample {
    int count;
    hang_entry entries[MOST_ENTRIES + 1];
    hang_entry arriving[MOST_CHILDREN];
} sample;

static const pmi_job *job;
static const census_host *host; /* NULL while MPI is not running */

static struct {
    int parent, children[MOST_CHILDREN], child_count; /* ranks */
} tree;

static uint32_t asked; /* the latest question that has come */

/* The round that this rank is adding up. */
static struct {
    uint32_t question;
    bool is_open;
    void *boards;
    int boards_added, children_added;
    hang_tally sum;
    sample *sample; /* NULL unless the question wants accounts, and there is memory */
} current;

static hang_judge judge;

/* Nodes are numbered in the order of their first ranks. */
static void find_place_in_tree(void)
{
    const int own = pmi_node_of(job->rank);
    tree.parent = -1;
    tree.child_count = 0;
    for (int rank = 0, node = 0; node < job->node_count; rank++) {
        if (pmi_node_of(rank) != node)
            continue;
        if (own > 0 && node == (own - 1) / MOST_CHILDREN)
            tree.parent = rank;
        if (node > 0 && own == (node - 1) / MOST_CHILDREN)
            tree.children[tree.child_count++] = rank;
        node++;
    }
}

void census_start(const pmi_job *started, const census_host *device)
{
    job = started;
    host = device;
    find_place_in_tree();
    judge.is_open = false; /* its packets may have been lost when the channel closed */
}

void census_stop(void)
{
    host = NULL;
}

/* ---- Choosing entries ---- */

static bool is_same_place(const hang_account *a, const hang_account *b)
{
    return strcmp(a->call, b->call) == 0 &&
           memcmp(&a->frames[0], &b->frames[0], sizeof a->frames[0]) == 0;
}

/* The last of those that wait where the most do. The rare places are what explains a hang. */
static int least_telling(const sample *all)
{
    int found = 0, most_alike = 0;
    for (int i = 0; i < all->count; i++) {
        int alike = 0;
        for (int before = 0; before < i; before++)
            alike += is_same_place(&all->entries[i].account, &all->entries[before].account);
        if (alike >= most_alike) {
            most_alike = alike;
            found = i;
        }
    }
    return found;
}

/* Keeps them in the order of their ranks. */
static void add_entry(sample *all, const hang_entry *entry)
{
    int at = all->count++;
    for (; at > 0 && all->entries[at - 1].rank > entry->rank; at--)
        all->entries[at] = all->entries[at - 1];
    all->entries[at] = *entry;
    entry_make_safe(&all->entries[at]);
    if (all->count <= MOST_ENTRIES)
        return;
    at = least_telling(all);
    all->count--;
    memmove(&all->entries[at], &all->entries[at + 1], (all->count - at) * sizeof *entry);
}

/* ---- Packets ---- */

/* Most of an entry is zeroes, which need not travel. */
static void send_entry(const hang_entry *entry)
{
    static const packet empty;
    for (size_t offset = 0; offset < sizeof *entry; offset += sizeof empty.piece) {
        packet next = {current.question, PIECE, (uint16_t)offset, .piece = ""};
        memcpy(next.piece, (const char *)entry + offset,
               size_min(sizeof next.piece, sizeof *entry - offset));
        if (memcmp(next.piece, empty.piece, sizeof next.piece) != 0)
            host->send(tree.parent, &next);
    }
    host->send(tree.parent, &(packet){current.question, ENTRY_END, .piece = ""});
}

static void send_answer(void)
{
    packet last = {current.question, TALLY, .piece = ""};
    last.tally = current.sum;
    for (int i = 0; current.sample && i < current.sample->count; i++)
        send_entry(&current.sample->entries[i]);
    host->send(tree.parent, &last);
}

static void take_answer(int child, const packet *came)
{
    hang_entry *arriving = current.sample ? &current.sample->arriving[child] : NULL;
    if (came->kind == TALLY) {
        hang_tally_add(&current.sum, &came->tally);
        current.children_added++;
    } else if (arriving && came->kind == PIECE) {
        memcpy((char *)arriving + came->offset, came->piece,
               size_min(sizeof came->piece, sizeof *arriving - came->offset));
    } else if (arriving) {
        add_entry(current.sample, arriving);
        memset(arriving, 0, sizeof *arriving);
    }
}

bool census_deliver(int from, const void *bytes)
{
    const packet *came = bytes;
    if (!job || came->kind > TALLY || came->offset >= sizeof(hang_entry))
        return false;
    if (came->kind == QUESTION && from == tree.parent) {
        asked = came->question;
        return true;
    }
    for (int child = 0; came->kind != QUESTION && child < tree.child_count; child++) {
        if (tree.children[child] != from)
            continue;
        if (current.is_open && came->question == current.question)
            take_answer(child, came);
        return true;
    }
    return false;
}

/* ---- The report ---- */

static void print_report(FILE *out, hang_verdict verdict)
{
    char headline[128];
    judge_write_headline(&judge, verdict, headline, sizeof headline);
    fprintf(out, "sluice: %s\n", headline);
    const entry_list shown = {current.sample ? current.sample->entries : NULL,
                              current.sample ? current.sample->count : 0, true};
    entries_find_lines(shown.items, shown.count);
    for (size_t i = 0; i < shown.count; i++) {
        fprintf(out, "  rank %d (pid %d)", shown.items[i].rank, shown.items[i].pid);
        entry_print(out, &shown.items[i]);
    }
    if (current.sum.accounts > shown.count)
        fprintf(out, "  %zu more are left out, of those that wait where most do\n",
                current.sum.accounts - shown.count);
    causes_print(out, &shown);
}

/* In one write if it can be, so that other output does not get between. */
static void announce(hang_verdict verdict)
{
    char *text = NULL;
    size_t length;
    FILE *whole = open_memstream(&text, &length);
    print_report(whole ? whole : stderr, verdict);
    if (whole && fclose(whole) == 0 && text)
        fputs(text, stderr);
    free(text);
    if (verdict == VERDICT_DEADLOCK && (current.sum.flags & HANG_KEEPS_DEADLOCK))
        fputs("sluice: the job is kept for a debugger\n", stderr);
    else if (verdict == VERDICT_DEADLOCK)
        pmi_abort(DEADLOCK_STATUS,
                  "sluice: ended the job for its deadlock (SLUICE_KEEP_DEADLOCK=1 would not)");
    fflush(stderr);
}

/* ---- Rounds ---- */

static void end_round(void)
{
    free(current.sample);
    current.sample = NULL;
    current.is_open = false;
}

static void begin_round(void)
{
    end_round();
    memset(&current, 0, sizeof current);
    current.question = asked;
    current.boards = host->boards();
    current.is_open = current.boards != NULL;
    if (!current.is_open)
        return;
    current.sample = hang_wants_accounts(asked) ? calloc(1, sizeof *current.sample) : NULL;
    for (int i = 0; i < job->local_size; i++)
        atomic_store(&hang_board_at(current.boards, i)->question, asked);
    for (int i = 0; i < tree.child_count; i++)
        host->send(tree.children[i], &(packet){asked, QUESTION, .piece = ""});
}

/* Returns whether all have answered. */
static bool add_boards(void)
{
    for (; current.boards_added < job->local_size; current.boards_added++) {
        hang_board *board = hang_board_at(current.boards, current.boards_added);
        if (atomic_load(&board->tallied) != current.question)
            return false;
        hang_tally_add(&current.sum, &board->tally);
        for (int i = 0; current.sample && i < hang_account_count(board, current.question); i++)
            add_entry(current.sample, &(hang_entry){job->local_ranks[current.boards_added],
                                                    atomic_load(&board->pid), board->accounts[i]});
    }
    return true;
}

static void finish_round(uint64_t now)
{
    if (tree.parent >= 0) {
        send_answer();
    } else if (judge.is_open) {
        const hang_verdict verdict = judge_weigh(&judge, &current.sum, now);
        if (verdict != VERDICT_NONE)
            announce(verdict);
    }
    end_round();
}

static bool is_time_to_ask(uint64_t now, uint64_t changes)
{
    static uint64_t known_changes, idle_since;
    if (changes != known_changes || idle_since == 0) {
        known_changes = changes;
        idle_since = now;
    }
    return judge_is_due(&judge, now) && now >= idle_since + LEAST_IDLE_NS &&
           now >= judge.quiet_since + PAUSE_NS;
}

void census_step(uint64_t now, uint64_t changes)
{
    if (!host)
        return;
    if (current.is_open && add_boards() && current.children_added == tree.child_count)
        finish_round(now);
    if (tree.parent < 0 && is_time_to_ask(now, changes)) {
        judge_ask(&judge, false);
        asked = judge.question;
    }
    if (asked != current.question)
        begin_round();
}
