/* On an intracommunicator the terms go round as in a dissemination barrier: in round k, to the rank
 * 2^k further on. Progress runs the rounds, so the same code serves all three forms. */
#include "mpi/check/agreement.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/check/lone.h"
#include "mpi/check/note.h"
#include "mpi/coll/collective.h"
#include "util/hash.h"
#include "util/list.h"

typedef struct Note {
    Terms terms;
    Caller caller; /* last, since only its used part is sent */
} Note;

/* A note that is awaited, or that has yet to leave. */
typedef struct Letter {
    MPID_Request request; /* first, so that it points to the whole */
    MPID_Link link;
    Agreement *agreement;
    int rank;
    bool is_outgoing, is_of_round;
    Signature expected;
    Note note;
} Letter;

struct Agreement {
    MPIR_Comm *comm; /* a reference */
    MPID_Comm rounds, pairs;
    int form, tag, number;
    int distance; /* of the next round */
    MPID_Link letters;
    bool is_let_go;
    void (*on_over)(void *);
    void *argument; /* of that */

    pthread_t thread;
    MPID_Link in_call; /* in `running`, while that thread is in the call */

    size_t note_bytes;
    Note own;
};

static MPID_Link running = LIST_EMPTY_AT(running);

/* ---- Judging ---- */

static phrase phrase_of_root(int root)
{
    if (root == MPI_ROOT || root == MPI_PROC_NULL)
        return phrase_of("the root %s", root == MPI_ROOT ? "MPI_ROOT" : "MPI_PROC_NULL");
    return phrase_of("the root %d", root);
}

static bool roots_agree(const MPIR_Comm *comm, int own, int rank, int theirs)
{
    if (!MPIR_Comm_is_inter(comm) || own == MPIR_NO_ROOT)
        return own == theirs;
    return (own >= 0) != (theirs >= 0) && (own == MPI_ROOT) == (theirs == comm->device.rank) &&
           (theirs == MPI_ROOT) == (own == rank);
}

static void accuse(const Letter *letter, const char *difference, phrase own, phrase theirs)
{
    const Agreement *agreement = letter->agreement;
    const Caller *callers[] = {&agreement->own.caller, &letter->note.caller};
    const phrase *words[] = {&own, &theirs};
    Report report;
    report_begin(&report, "ranks differ in %s, on %s", difference,
                 phrase_of_comm(agreement->comm).text);
    for (int i = 0; i < 2; i++) {
        const int which = i ^ (callers[0]->rank > callers[1]->rank);
        report_caller(&report, callers[which], "%s%s", words[which]->text[0] ? " with " : "",
                      words[which]->text);
    }
    report_end(&report, TOPIC_COLLECTIVES);
}

static void compare_terms(const Letter *letter)
{
    const Terms *own = &letter->agreement->own.terms, *theirs = &letter->note.terms;
    if (own->call != theirs->call)
        accuse(letter, "their collective call", (phrase){""}, (phrase){""});
    if (!roots_agree(letter->agreement->comm, own->root, letter->rank, theirs->root))
        accuse(letter, "the root of a collective", phrase_of_root(own->root),
               phrase_of_root(theirs->root));
    if (own->op[0] && theirs->op[0] && strcmp(own->op, theirs->op) != 0)
        accuse(letter, "the operation of a reduction", phrase_of("%s", own->op),
               phrase_of("%s", theirs->op));
    if (own->digest != theirs->digest || strcmp(own->detail, theirs->detail) != 0)
        accuse(letter, "an argument of a collective", phrase_of("%s", own->detail),
               phrase_of("%s", theirs->detail));
}

static void compare_data(const Letter *letter)
{
    const Signature *own = &letter->expected, *theirs = &letter->note.terms.block;
    if (signatures_match(own, theirs))
        return;
    phrase expected = phrase_of_signature(own), sent = phrase_of_signature(theirs);
    if (!letter->is_of_round) {
        expected = phrase_of("%s from rank %d", expected.text, letter->note.caller.rank);
        sent = phrase_of("%s for rank %d", sent.text, MPIR_Process.rank);
    }
    accuse(letter, "the type signature of a collective", expected, sent);
}

/* ---- Notes ---- */

static void next_round(Agreement *agreement);

static void free_if_unused(Agreement *agreement)
{
    if (!agreement->is_let_go || !list_is_empty(&agreement->letters))
        return;
    MPIR_Comm *comm = agreement->comm;
    free(agreement);
    MPIR_Release_guarded(comm);
}

/* If the sender has died, the collective itself will say so. */
static void on_done(MPID_Request *request)
{
    Letter *letter = (Letter *)request;
    Agreement *agreement = letter->agreement;
    if (request->status.error == MPID_SUCCESS && !letter->is_outgoing &&
        is_checked(TOPIC_COLLECTIVES)) {
        compare_terms(letter);
        compare_data(letter);
    }
    list_remove(&letter->link);
    if (letter->is_of_round)
        next_round(agreement);
    free(letter);
    if (agreement->on_over && !agreement->is_let_go && agreement_is_over(agreement))
        agreement->on_over(agreement->argument);
    free_if_unused(agreement);
}

static Letter *add_letter(Agreement *agreement, int rank)
{
    Letter *letter = check_allocate(NULL, 1, sizeof *letter);
    letter->agreement = agreement;
    letter->rank = rank;
    letter->is_outgoing = letter->is_of_round = false;
    list_append(&agreement->letters, &letter->link);
    return letter;
}

/* The agreement is not over while a note needs this rank's progress to leave. */
static void tell(Agreement *agreement, int rank, const Note *note, MPID_Comm *notes)
{
    MPID_Data data = MPID_Data_host(note, agreement->note_bytes);
    if (MPID_Send_now(&data, rank, agreement->tag, notes))
        return;
    Letter *letter = add_letter(agreement, rank);
    letter->is_outgoing = true;
    letter->note = *note;
    data = MPID_Data_host(&letter->note, agreement->note_bytes);
    MPID_Isend(&data, rank, agreement->tag, notes, MPID_SEND_STANDARD, &letter->request);
    MPID_Request_notify(&letter->request, on_done);
}

static void expect(Agreement *agreement, int rank, const Signature *signature, bool is_of_round)
{
    Letter *letter = add_letter(agreement, rank);
    letter->is_of_round = is_of_round;
    letter->expected = *signature;
    const MPID_Data data = MPID_Data_host(&letter->note, sizeof letter->note);
    MPID_Irecv(&data, rank, agreement->tag, is_of_round ? &agreement->rounds : &agreement->pairs,
               &letter->request);
    MPID_Request_notify(&letter->request, on_done);
}

static void next_round(Agreement *agreement)
{
    const int64_t size = MPIR_Comm_peers(agreement->comm), rank = agreement->comm->device.rank;
    const int distance = agreement->distance;
    if (distance >= size)
        return;
    agreement->distance = distance > INT_MAX / 2 ? INT_MAX : 2 * distance;
    tell(agreement, (int)((rank + distance) % size), &agreement->own, &agreement->rounds);
    expect(agreement, (int)((rank + size - distance) % size), &agreement->own.terms.block, true);
}

void agreement_send(Agreement *agreement, int rank, const Signature *signature)
{
    if (!agreement)
        return;
    Note note = agreement->own;
    note.terms.block = *signature;
    tell(agreement, rank, &note, &agreement->pairs);
}

void agreement_expect(Agreement *agreement, int rank, const Signature *signature)
{
    if (agreement)
        expect(agreement, rank, signature, false);
}

/* ---- The life of an agreement ---- */

static void check_alone(const Agreement *agreement)
{
    LIST_FOR_EACH (link, &running) {
        const Agreement *other = CONTAINER_OF(link, Agreement, in_call);
        if (other->comm != agreement->comm || pthread_equal(other->thread, agreement->thread))
            continue;
        Report report;
        report_begin(&report, "two threads are in collectives at once, on %s",
                     phrase_of_comm(agreement->comm).text);
        report_caller(&report, &other->own.caller, " in one thread");
        report_caller(&report, &agreement->own.caller, " in another");
        report_end(&report, TOPIC_THREADS);
    }
}

/* Each form is counted apart, as collectives themselves are: see coll/context.h. */
Agreement *agreement_begin(MPIR_Comm *comm, int form, const Terms *terms)
{
    if (!notes_reach_all(comm))
        return NULL;
    Agreement *agreement = check_allocate(NULL, 1, sizeof *agreement);
    const uint64_t serial = comm->checked.agreements[form]++;
    *agreement = (Agreement){.comm = MPIR_Retain_guarded(comm),
                             .rounds = notes_of(comm, NOTES_IN_ROUNDS),
                             .pairs = notes_of(comm, NOTES_IN_PAIRS),
                             .form = form,
                             .tag = (int)((serial << 2 | (uint64_t)form) & INT_MAX),
                             .number = collective_number(comm) + 1,
                             .distance = 1,
                             .thread = pthread_self(),
                             .own.terms = *terms};
    agreement->note_bytes =
        offsetof(Note, caller) + caller_fill(&agreement->own.caller, call_now());
    list_init(&agreement->letters);
    if (is_checked(TOPIC_THREADS))
        check_alone(agreement);
    list_append(&running, &agreement->in_call);
    if (form == MPIR_BLOCKING)
        lone_note_collective(hash_number(comm->device.context, serial));
    if (!MPIR_Comm_is_inter(comm))
        next_round(agreement);
    return agreement;
}

/* Starts of different requests may come in any order, so each keeps the tag of its first agreement.
 * That is still under way only after a failure. */
void agreement_repeat(Agreement *agreement)
{
    if (!agreement_is_over(agreement))
        return;
    agreement->distance = 1;
    if (!MPIR_Comm_is_inter(agreement->comm)) {
        next_round(agreement);
        return;
    }
    for (int rank = 0; rank < MPIR_Comm_peers(agreement->comm); rank++) {
        agreement_send(agreement, rank, &agreement->own.terms.block);
        agreement_expect(agreement, rank, &agreement->own.terms.block);
    }
}

MPIR_Comm *agreement_comm(const Agreement *agreement)
{
    return agreement->comm;
}

void agreement_notify(Agreement *agreement, void (*on_over)(void *), void *argument)
{
    agreement->on_over = on_over;
    agreement->argument = argument;
}

bool agreement_is_over(void *agreement)
{
    return list_is_empty(&((Agreement *)agreement)->letters);
}

void agreement_explain(void *argument)
{
    const Agreement *agreement = argument;
    LIST_FOR_EACH (link, &agreement->letters)
        MPID_Explain(MPID_NEED_MEMBER, &agreement->comm->device,
                     CONTAINER_OF(link, Letter, link)->rank, agreement->number);
    if (!list_is_empty(&agreement->letters))
        MPID_Explain_collective(MPIR_Coll_call_name(agreement->own.terms.call));
}

void agreement_submit(Agreement *agreement)
{
    if (agreement && agreement->form != MPIR_NONBLOCKING && is_checked(TOPIC_BUFFERING))
        (void)MPID_Wait_for(agreement_is_over, agreement_explain, agreement,
                            &agreement->comm->device);
}

void agreement_leave_call(Agreement *agreement)
{
    if (agreement)
        list_remove(&agreement->in_call);
}

void agreement_let_go(Agreement *agreement)
{
    if (!agreement)
        return;
    agreement->is_let_go = true;
    free_if_unused(agreement);
}
