/* A collective transfer is a chain of steps, each of which starts messages and names the next:
 *
 *     propose -> choose -+-> plan -> send -> serve -> finish_round -+-> report -> conclude
 *                        |    ^-----------------------------------' |
 *                        |    '----- resume <- go_alone <---------' |
 *                        '------------- each rank alone ------------'
 *
 * The blocking form waits between the steps. Progress takes those of the nonblocking form. */
#include <errno.h>
#include <stdlib.h>

#include "generated/coll.h"
#include "mpi/io/rounds.h"
#include "mpi/request/request.h"
#include "util/list.h"

/* From these sizes on, a system call for each piece costs less than passing it to another rank. */
static const size_t LARGE_PIECE[] = {[READ] = (size_t)4 * KIB, [WRITE] = (size_t)32 * KIB};

/* Each rank proposes these, and the largest counts. */
enum { WANTS_ROUNDS, FORBIDS_ROUNDS, MINUS_START, FILE_END, AGGREGATORS, WINDOW_SIZE, TERMS };

typedef struct Collective Collective;
struct Collective {
    File_transfer *transfer;
    void (*next_step)(Collective *); /* NULL at the end */
    MPI_Count terms[TERMS];
    MPI_Count failure; /* 0, or an errno in the high half and its rank in the low */
    Rounds rounds;

    /* The nonblocking form only. */
    MPIR_Coll_call call; /* that started it */
    MPID_Request *done;
    MPIR_Request *pending; /* a collective of the communicator */
    MPID_Hook hook;
    MPID_Link queue;
};

/* ---- Collectives of the communicator, in the same form as this one ---- */

static MPIR_Form form_of(Collective *collective)
{
    return (MPIR_Form){.kind = collective->done ? MPIR_NONBLOCKING : MPIR_BLOCKING,
                       .call = collective->call,
                       .request = &collective->pending};
}

/* Without its communicator the transfer cannot go on. A death fails such a collective on all the
 * other ranks or on none, so they stop together. */
static void end_if(Collective *collective, int error)
{
    if (!error)
        return;
    collective->transfer->error = error;
    collective->next_step = NULL;
}

static void find_largest(Collective *collective, MPI_Count values[], int count)
{
    MPIR_Form form = form_of(collective);
    end_if(collective,
           MPIR_Allreduce(MPI_IN_PLACE, values, count, MPIR_FIND(DATATYPE, MPI_COUNT),
                          MPIR_FIND(OP, MPI_MAX), collective->transfer->file->comm, &form));
}

static void exchange_notices(Collective *collective)
{
    MPIR_Form form = form_of(collective);
    MPIR_Datatype *byte = MPIR_FIND(DATATYPE, MPI_BYTE);
    Rounds *rounds = &collective->rounds;
    end_if(collective, MPIR_Alltoall(rounds->told, sizeof(Notice), byte, rounds->heard,
                                     sizeof(Notice), byte, rounds->transfer->file->comm, &form));
}

/* ---- The steps, last first ---- */

static void conclude(Collective *collective)
{
    File_transfer *transfer = collective->transfer;
    collective->next_step = NULL;
    if (!collective->failure)
        return;
    transfer->moved = 0;
    const int cause = (int)(collective->failure >> 32), rank = (int)(uint32_t)collective->failure;
    if (cause != ECANCELED)
        MPIR_File_fail(transfer, cause);
    else if (!transfer->error)
        transfer->error = MPIR_Error(MPI_ERR_IO, "the call on \"%s\" failed at the file's rank %d",
                                     transfer->file->path, rank);
}

static void report(Collective *collective)
{
    const File_transfer *transfer = collective->transfer;
    const MPI_Count cause = transfer->cause ? transfer->cause : ECANCELED;
    collective->failure = transfer->error ? cause << 32 | file_rank(transfer->file) : 0;
    collective->next_step = conclude;
    find_largest(collective, &collective->failure, 1);
}

static void plan(Collective *collective);

static void resume(Collective *collective)
{
    collective->rounds.terms.start = -collective->terms[MINUS_START];
    collective->next_step = collective->rounds.terms.start == NOTHING_LEFT ? report : plan;
}

static void go_alone(Collective *collective)
{
    collective->terms[MINUS_START] = -MPIR_Rounds_go_alone(&collective->rounds);
    collective->next_step = resume;
    find_largest(collective, &collective->terms[MINUS_START], 1);
}

static void finish_round(Collective *collective)
{
    Rounds *rounds = &collective->rounds;
    MPIR_Round_finish(rounds);
    if (rounds->terms.start == NOTHING_LEFT)
        collective->next_step = report;
    else
        collective->next_step = rounds->lone_pieces > 0 ? go_alone : plan;
}

static void serve(Collective *collective)
{
    MPIR_Round_serve(&collective->rounds);
    collective->next_step = finish_round;
}

static void send(Collective *collective)
{
    MPIR_Round_send(&collective->rounds);
    collective->next_step = serve;
}

static void plan(Collective *collective)
{
    MPIR_Round_plan(&collective->rounds);
    collective->next_step = send;
    exchange_notices(collective);
}

static void choose(Collective *collective)
{
    const MPI_Count *terms = collective->terms;
    if (terms[WANTS_ROUNDS] && !terms[FORBIDS_ROUNDS]) {
        collective->rounds.terms = (Round_terms){-terms[MINUS_START], terms[FILE_END],
                                                 terms[AGGREGATORS], terms[WINDOW_SIZE]};
        collective->next_step = plan;
    } else {
        MPIR_File_transfer_alone(collective->transfer, collective->transfer->memory.bytes);
        collective->next_step = report;
    }
}

/* Judges by the first pieces. */
static void propose_start(const File_transfer *transfer, MPI_Count terms[])
{
    File_spans spans;
    MPIR_View_spans(&transfer->file->view, transfer->position, transfer->memory.bytes, &spans);
    terms[MINUS_START] = spans.count > 0 ? -span_start(spans.list) : -NOTHING_LEFT;
    terms[WANTS_ROUNDS] =
        spans.count > 1 && spans.bytes / spans.count < LARGE_PIECE[transfer->direction];
}

/* Rounds that read must know beforehand where the file ends, which a device does not tell. */
static bool propose_end(const File_transfer *transfer, MPI_Count terms[])
{
    const Storage *storage = &transfer->file->storage;
    struct statx facts;
    if (transfer->direction == WRITE)
        terms[FILE_END] = INT64_MAX;
    else if (storage->is_regular && MPIR_Storage_stat(storage, &facts) == 0)
        terms[FILE_END] = (MPI_Count)facts.stx_size;
    else
        return false;
    return true;
}

static void propose(Collective *collective)
{
    File_transfer *transfer = collective->transfer;
    const MPIR_File *file = transfer->file;
    MPI_Count *terms = collective->terms;
    const bool allows_rounds = file->gathers && !file->is_atomic &&
                               MPIR_Comm_members(file->comm) > 1 && propose_end(transfer, terms) &&
                               MPIR_Rounds_init(&collective->rounds, transfer);
    if (allows_rounds)
        propose_start(transfer, terms);
    terms[FORBIDS_ROUNDS] = !allows_rounds;
    terms[AGGREGATORS] = file->aggregators;
    terms[WINDOW_SIZE] = file->window_size;
    collective->next_step = choose;
    find_largest(collective, terms, TERMS);
}

/* ---- Blocking ---- */

static bool is_drained(void *file)
{
    return list_is_empty(&((MPIR_File *)file)->collectives);
}

int MPIR_File_drain(MPIR_File *file)
{
    return is_drained(file) ? MPI_SUCCESS : MPID_Wait_until(is_drained, file, NULL);
}

static bool has_no_messages(void *rounds)
{
    return !MPIR_Round_awaited(rounds);
}

void MPIR_File_transfer_together(File_transfer *transfer)
{
    Collective collective = {.transfer = transfer, .next_step = propose};
    end_if(&collective, MPIR_File_drain(transfer->file));
    while (collective.next_step) {
        collective.next_step(&collective);
        if (!has_no_messages(&collective.rounds))
            end_if(&collective, MPID_Wait_until(has_no_messages, &collective.rounds, NULL));
    }
    MPIR_Rounds_end(&collective.rounds);
}

/* ---- Nonblocking ---- */

static bool is_ready(Collective *collective)
{
    MPIR_Request *pending = collective->pending;
    if (pending && pending->device.done) {
        end_if(collective, pending->device.status.error);
        MPIR_Request_destroy(pending);
        collective->pending = NULL;
    }
    return !collective->pending && has_no_messages(&collective->rounds);
}

static bool take_step(MPID_Hook *hook);

static void run_first(MPIR_File *file)
{
    Collective *first = CONTAINER_OF(file->collectives.next, Collective, queue);
    first->hook.run = take_step;
    MPID_Hook_add(&first->hook);
}

static void retire(Collective *collective)
{
    MPIR_File *file = collective->transfer->file;
    MPID_Hook_remove(&collective->hook);
    list_remove(&collective->queue);
    MPIR_Rounds_end(&collective->rounds);
    MPID_Request_complete(collective->done);
    free(collective);
    if (!is_drained(file))
        run_first(file);
}

static bool take_step(MPID_Hook *hook)
{
    Collective *collective = CONTAINER_OF(hook, Collective, hook);
    if (!is_ready(collective))
        return false;
    if (collective->next_step)
        collective->next_step(collective);
    else
        retire(collective);
    return true;
}

int MPIR_File_start_together(File_transfer *transfer, MPID_Request *done)
{
    Collective *collective = malloc(sizeof *collective);
    if (!collective)
        return MPIR_No_memory("a request");
    *collective = (Collective){
        .transfer = transfer, .next_step = propose, .call = MPIR_current_call, .done = done};
    transfer->keeps_lock = true;
    MPID_Request_begin(done);
    const bool is_first = is_drained(transfer->file);
    list_append(&transfer->file->collectives, &collective->queue);
    if (is_first)
        run_first(transfer->file);
    return MPI_SUCCESS;
}
