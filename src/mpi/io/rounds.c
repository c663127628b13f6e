/* The steps of a round: who sends which pieces to whom. */
#include "mpi/io/rounds.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool MPIR_Rounds_init(Rounds *rounds, File_transfer *transfer)
{
    enum { MESSAGES_A_RANK = 4 }; /* runs and bytes, each way */
    const size_t ranks = (size_t)MPIR_Comm_members(transfer->file->comm);
    rounds->transfer = transfer;
    rounds->ranks = (int)ranks;
    rounds->told = calloc(ranks, sizeof(Notice));
    rounds->heard = calloc(ranks, sizeof(Notice));
    rounds->own = calloc(ranks, sizeof(Parcel));
    rounds->served = calloc(ranks, sizeof(Parcel));
    rounds->messages = reallocarray(NULL, MESSAGES_A_RANK * ranks, sizeof(MPID_Request));
    if (rounds->told && rounds->heard && rounds->own && rounds->served && rounds->messages)
        return true;
    MPIR_File_fail(transfer, ENOMEM);
    return false;
}

void MPIR_Rounds_end(Rounds *rounds)
{
    free(rounds->told);
    free(rounds->heard);
    free(rounds->own);
    free(rounds->served);
    free(rounds->messages);
    free(rounds->own_runs.memory);
    free(rounds->own_bytes.memory);
    free(rounds->served_parcels.memory);
    free(rounds->image.memory);
}

/* ---- Planning: which of this rank's next bytes go to which aggregator ---- */

typedef struct Planner {
    Rounds *rounds;
    MPI_Offset first_window;
    File_range window; /* the one that is being filled */
    Parcel *parcel;    /* for its aggregator */
    size_t run_count;  /* in all parcels, whose runs follow each other in `own_runs` */
    MPI_Offset next;
} Planner;

/* Moves on to the window of `offset`, unless that is behind or belongs to a later round. */
static bool enter_window(Planner *planner, MPI_Offset offset)
{
    const Rounds *rounds = planner->rounds;
    const MPI_Count size = rounds->terms.window_size, aggregators = rounds->terms.aggregators;
    const MPI_Count nth = (offset - planner->first_window) / size;
    if (offset < planner->window.start || nth >= aggregators)
        return false;
    const MPI_Offset start = planner->first_window + nth * size;
    const MPI_Offset end = (MPI_Offset)size_min((size_t)start + size, rounds->terms.file_end);
    planner->window = (File_range){start, end};
    planner->parcel = &rounds->own[nth * rounds->ranks / aggregators];
    return true;
}

static bool extend_run(Run *run, MPI_Offset offset, size_t length)
{
    if (run->count == 1)
        run->stride = offset > run->offset ? offset - run->offset : 0;
    if (length != run->length || offset - run->offset != (MPI_Offset)run->count * run->stride)
        return false;
    run->count++;
    return true;
}

static bool add_piece(Planner *planner, MPI_Offset offset, size_t length)
{
    Rounds *rounds = planner->rounds;
    Room *room = &rounds->own_runs;
    const size_t count = planner->run_count;
    if (planner->parcel->run_count == 0 ||
        !extend_run((Run *)room->memory + count - 1, offset, length)) {
        if (!MPIR_File_make_room(rounds->transfer, room, (count + 1) * sizeof(Run)))
            return false;
        ((Run *)room->memory)[planner->run_count++] = (Run){offset, 0, length, 1};
        planner->parcel->run_count++;
    }
    planner->parcel->size += length;
    rounds->batch += length;
    return true;
}

/* Returns false once this rank has no more for this round. */
static bool add_span(Planner *planner, MPI_Offset start, MPI_Offset end)
{
    while (start < end) {
        if (UNLIKELY(start < planner->window.start || start >= planner->window.end)) {
            if (start >= planner->rounds->terms.file_end)
                return false;
            if (!enter_window(planner, start)) {
                planner->next = start;
                return false;
            }
        }
        const MPI_Offset stop = end < planner->window.end ? end : planner->window.end;
        if (!add_piece(planner, start, (size_t)(stop - start)))
            return false;
        start = stop;
    }
    return true;
}

/* Fills in the sizes of `own`, and returns where this rank's first byte after them lies. */
static MPI_Offset list_runs(Rounds *rounds)
{
    const File_transfer *transfer = rounds->transfer;
    const MPI_Offset first = rounds->terms.start - rounds->terms.start % rounds->terms.window_size;
    Planner planner = {rounds, first, {first, first}, rounds->own, 0, NOTHING_LEFT};
    File_spans spans;
    for (size_t done = transfer->moved; done < transfer->memory.bytes; done += spans.bytes) {
        MPIR_View_spans(&transfer->file->view, transfer->position + (MPI_Offset)done,
                        transfer->memory.bytes - done, &spans);
        for (const struct iovec *span = spans.list; span < spans.list + spans.count; span++)
            if (!add_span(&planner, span_start(span), span_end(span)))
                return planner.next;
    }
    return NOTHING_LEFT;
}

/* Where the round's bytes lie packed: in the program's own buffer, if that is addressable. */
static char *stage_batch(Rounds *rounds)
{
    File_transfer *transfer = rounds->transfer;
    if (MPID_Data_is_addressable(&transfer->memory))
        return (char *)MPID_Data_address(&transfer->memory) + transfer->moved;
    if (!MPIR_File_make_room(transfer, &rounds->own_bytes, rounds->batch))
        return NULL;
    if (transfer->direction == WRITE)
        MPIR_File_check(transfer, MPID_Pack(&transfer->memory, transfer->moved,
                                            rounds->own_bytes.memory, rounds->batch));
    return rounds->own_bytes.memory;
}

/* Gives parcels that have their sizes their places, one after the other. */
static void lay_out(Parcel parcels[], int count, Run *runs, char *bytes)
{
    for (Parcel *parcel = parcels; parcel < parcels + count; parcel++)
        if (parcel->size > 0) {
            parcel->runs = runs;
            parcel->bytes = bytes;
            runs += parcel->run_count;
            bytes += parcel->size;
        }
}

static void empty(Parcel parcels[], int count)
{
    memset(parcels, 0, (size_t)count * sizeof *parcels);
}

/* A read takes close pieces in one system call, gaps and all. */
static size_t cost_of_gap(Direction direction, MPI_Offset gap)
{
    return direction == READ && gap >= 0 && gap < CALL_COST ? (size_t)gap : piece_cost(direction);
}

static size_t cost_alone(const Parcel *parcel, Direction direction)
{
    size_t cost = parcel->size;
    MPI_Offset end = 0;
    for (size_t r = 0; r < parcel->run_count; r++) {
        const Run *run = &parcel->runs[r];
        cost += cost_of_gap(direction, r > 0 ? run->offset - end : CALL_COST) +
                (run->count - 1) * cost_of_gap(direction, run->stride - (MPI_Offset)run->length);
        end = run_end(run);
    }
    return cost;
}

void MPIR_Round_plan(Rounds *rounds)
{
    const File_transfer *transfer = rounds->transfer;
    empty(rounds->own, rounds->ranks);
    rounds->batch = 0;
    const MPI_Offset next = transfer->error ? NOTHING_LEFT : list_runs(rounds);
    char *bytes = rounds->batch > 0 ? stage_batch(rounds) : NULL;
    if (bytes && !transfer->error)
        lay_out(rounds->own, rounds->ranks, rounds->own_runs.memory, bytes);
    else
        empty(rounds->own, rounds->ranks);
    size_t saving = 0;
    for (int rank = 0; rank < rounds->ranks; rank++)
        saving += cost_alone(&rounds->own[rank], transfer->direction);
    for (int rank = 0; rank < rounds->ranks; rank++)
        rounds->told[rank] =
            (Notice){rounds->own[rank].run_count, rounds->own[rank].size, next, saving};
}

/* ---- Messages ---- */

/* Starts a message with each other rank whose notice has a parcel. A parcel that is empty, because
 * of a failure, still gets its message, so that nobody is left waiting. */
static void exchange(Rounds *rounds, const Notice notices[], const Parcel parcels[], int tag,
                     bool sends)
{
    MPID_Comm *comm = &rounds->transfer->file->comm->device;
    for (int distance = 1; distance < rounds->ranks; distance++) {
        const int rank = (comm->rank + distance) % rounds->ranks;
        if (notices[rank].size == 0)
            continue;
        const Parcel *parcel = &parcels[rank];
        const MPID_Data data = tag == FILE_TAG_RUNS
                                   ? MPID_Data_host(parcel->runs, parcel->run_count * sizeof(Run))
                                   : MPID_Data_host(parcel->bytes, parcel->size);
        MPID_Request *message = &rounds->messages[rounds->message_count++];
        if (sends)
            MPID_Isend(&data, rank, tag, comm, MPID_SEND_STANDARD, message);
        else
            MPID_Irecv(&data, rank, tag, comm, message);
    }
}

static void exchange_runs(Rounds *rounds)
{
    exchange(rounds, rounds->heard, rounds->served, FILE_TAG_RUNS, false);
    exchange(rounds, rounds->told, rounds->own, FILE_TAG_RUNS, true);
}

static void exchange_bytes(Rounds *rounds)
{
    const bool is_write = rounds->transfer->direction == WRITE;
    exchange(rounds, rounds->heard, rounds->served, FILE_TAG_DATA, !is_write);
    exchange(rounds, rounds->told, rounds->own, FILE_TAG_DATA, is_write);
}

MPID_Request *MPIR_Round_awaited(Rounds *rounds)
{
    for (; rounds->message_count > 0; rounds->message_count--) {
        MPID_Request *message = &rounds->messages[rounds->message_count - 1];
        if (!message->done)
            return message;
        if (!rounds->transfer->error)
            rounds->transfer->error = message->status.error;
    }
    return NULL;
}

/* ---- The other steps ---- */

/* This rank's parcel for itself stays where it is. */
static void make_room_to_serve(Rounds *rounds)
{
    const int self = file_rank(rounds->transfer->file);
    size_t run_count = 0, size = 0;
    for (int rank = 0; rank < rounds->ranks; rank++) {
        const Notice notice = rank == self ? (Notice){0} : rounds->heard[rank];
        rounds->served[rank] = (Parcel){.run_count = notice.run_count, .size = notice.size};
        run_count += notice.run_count;
        size += notice.size;
    }
    Room *room = &rounds->served_parcels;
    if (size > 0 && MPIR_File_make_room(rounds->transfer, room, run_count * sizeof(Run) + size))
        lay_out(rounds->served, rounds->ranks, room->memory,
                (char *)room->memory + run_count * sizeof(Run));
    else
        empty(rounds->served, rounds->ranks);
    rounds->served[self] = rounds->own[self];
}

void MPIR_Round_send(Rounds *rounds)
{
    make_room_to_serve(rounds);
    exchange_runs(rounds);
    if (rounds->transfer->direction == WRITE)
        exchange_bytes(rounds);
}

void MPIR_Round_serve(Rounds *rounds)
{
    File_transfer *transfer = rounds->transfer;
    if (!transfer->error)
        MPIR_File_serve_window(transfer, rounds->served, rounds->ranks, &rounds->image);
    if (transfer->error)
        empty(rounds->served, rounds->ranks);
    if (transfer->direction == READ)
        exchange_bytes(rounds);
}

/* A round costs each rank about as much as copying half a MiB. Windows that are smaller than that
 * were asked for, and count as full when half full. */
static bool is_thin(const Rounds *rounds)
{
    size_t saving = 0;
    for (int rank = 0; rank < rounds->ranks; rank++)
        saving += rounds->heard[rank].saving;
    const size_t capacity = (size_t)(rounds->terms.aggregators * rounds->terms.window_size);
    return saving < size_min(capacity, (size_t)rounds->ranks * MIB) / 2;
}

void MPIR_Round_finish(Rounds *rounds)
{
    File_transfer *transfer = rounds->transfer;
    if (transfer->direction == READ && !MPID_Data_is_addressable(&transfer->memory) &&
        !transfer->error)
        MPIR_File_check(transfer, MPID_Unpack(&transfer->memory, transfer->moved,
                                              rounds->own_bytes.memory, rounds->batch));
    transfer->moved += rounds->batch;
    rounds->terms.start = NOTHING_LEFT;
    for (int rank = 0; rank < rounds->ranks; rank++)
        if (rounds->heard[rank].next < rounds->terms.start)
            rounds->terms.start = rounds->heard[rank].next;
    enum { FIRST_LONE_PIECES = 16 };
    rounds->lone_pieces =
        is_thin(rounds) ? size_max(4 * rounds->lone_pieces, FIRST_LONE_PIECES) : 0;
}

/* ---- Between rounds ---- */

static size_t bytes_in_next(const File_transfer *transfer, size_t pieces)
{
    File_spans spans;
    size_t done = transfer->moved;
    while (pieces > 0 && done < transfer->memory.bytes) {
        MPIR_View_spans(&transfer->file->view, transfer->position + (MPI_Offset)done,
                        transfer->memory.bytes - done, &spans);
        for (size_t i = 0; i < spans.count && pieces > 0; i++, pieces--)
            done += spans.list[i].iov_len;
    }
    return done - transfer->moved;
}

MPI_Offset MPIR_Rounds_go_alone(Rounds *rounds)
{
    File_transfer *transfer = rounds->transfer;
    if (!transfer->error)
        MPIR_File_transfer_alone(transfer, bytes_in_next(transfer, rounds->lone_pieces));
    if (transfer->error || transfer->moved == transfer->memory.bytes)
        return NOTHING_LEFT;
    const MPI_Offset next =
        MPIR_View_offset(&transfer->file->view, transfer->position + (MPI_Offset)transfer->moved);
    return next < rounds->terms.file_end ? next : NOTHING_LEFT;
}
