/* Where the shared file pointer lives, and how other nodes reach it. */
#include "mpi/io/shared_pointer.h"

#include "mpi/coll/coll.h"
#include "mpi/io/file.h"
#include "util/list.h"

/* The counter's atomics order nothing else: it only deals out ranges of the file. */
static MPI_Offset add(Shared_pointer *pointer, MPI_Offset bytes)
{
    return atomic_fetch_add_explicit(pointer->counter, bytes, memory_order_relaxed);
}

MPI_Offset MPIR_Shared_pointer_swap(Shared_pointer *pointer, MPI_Offset position)
{
    return atomic_exchange_explicit(pointer->counter, position, memory_order_relaxed);
}

static MPID_Data data_of(MPI_Offset *number)
{
    return MPID_Data_host(number, sizeof *number);
}

/* ---- Between nodes ---- */

static void answer(MPID_Request *message);

static void await_question(MPID_Request *message)
{
    Shared_pointer *pointer = CONTAINER_OF(message, Shared_pointer, message);
    pointer->is_serving = !pointer->is_ending;
    if (!pointer->is_serving)
        return;
    const MPID_Data data = data_of(&pointer->number);
    MPID_Irecv(&data, MPID_ANY_SOURCE, FILE_TAG_ADVANCE, &pointer->comm->device, message);
    MPID_Request_notify(message, answer);
}

static void stop_probing(Shared_pointer *pointer)
{
    MPID_Hook_remove(&pointer->hook);
    pointer->is_probing = false;
    await_question(&pointer->message);
}

static bool probe(MPID_Hook *hook)
{
    Shared_pointer *pointer = CONTAINER_OF(hook, Shared_pointer, hook);
    MPID_Status status;
    if (!MPID_Probe(MPID_ANY_SOURCE, FILE_TAG_ADVANCE, &pointer->comm->device, &status, NULL) ||
        status.error)
        return false;
    stop_probing(pointer);
    return true;
}

/* Once a rank has died, a receive from any source fails unless its message is there already. The
 * other ranks still need their answers, so from then on each question is probed for first. */
static void answer(MPID_Request *message)
{
    Shared_pointer *pointer = CONTAINER_OF(message, Shared_pointer, message);
    if (message->status.error && !pointer->is_ending) {
        pointer->is_probing = true;
        pointer->hook.run = probe;
        MPID_Hook_add(&pointer->hook);
        return;
    }
    pointer->is_serving = !message->status.cancelled && !message->status.error;
    if (!pointer->is_serving)
        return;
    pointer->number = add(pointer, pointer->number);
    const MPID_Data data = data_of(&pointer->number);
    MPID_Isend(&data, message->status.source, FILE_TAG_POSITION, &pointer->comm->device,
               MPID_SEND_STANDARD, message);
    MPID_Request_notify(message, await_question);
}

/* Both messages start before either waits, so that threads get their own answers. */
static int ask(Shared_pointer *pointer, MPI_Offset bytes, MPI_Offset *position)
{
    MPID_Comm *comm = &pointer->comm->device;
    const MPID_Data in = data_of(position), out = data_of(&bytes);
    MPID_Request question, reply;
    MPID_Irecv(&in, 0, FILE_TAG_POSITION, comm, &reply);
    MPID_Isend(&out, 0, FILE_TAG_ADVANCE, comm, MPID_SEND_STANDARD, &question);
    const int error = MPID_Wait(&question);
    if (error && !reply.done)
        MPID_Cancel(&reply);
    const int reply_error = MPID_Wait(&reply);
    return error ? error : reply_error;
}

int MPIR_Shared_pointer_advance(Shared_pointer *pointer, MPI_Offset bytes, MPI_Offset *position)
{
    if (!pointer->counter)
        return ask(pointer, bytes, position);
    /* A rank 0 that loops here must not starve those who ask it. */
    if (pointer->is_serving)
        MPID_Progress();
    *position = add(pointer, bytes);
    return MPI_SUCCESS;
}

/* ---- Start and end ---- */

static bool is_near(const MPIR_Comm *comm, int rank)
{
    return MPID_Peer_node(comm->device.peers[rank]) == MPID_Peer_node(comm->device.peers[0]);
}

static int make_counter(Shared_pointer *pointer, MPI_Offset position)
{
    int near = 0;
    for (int rank = 0; rank < MPIR_Comm_members(pointer->comm); rank++)
        near += is_near(pointer->comm, rank);
    void *memory = (void *)&pointer->unshared;
    if (near > 1)
        TRY(MPID_Shared_alloc(sizeof *pointer->counter, &memory, &pointer->key));
    pointer->counter = memory;
    MPIR_Shared_pointer_swap(pointer, position);
    if (near < MPIR_Comm_members(pointer->comm))
        await_question(&pointer->message);
    return MPI_SUCCESS;
}

static int map_counter(Shared_pointer *pointer)
{
    void *memory;
    TRY(MPID_Shared_map(pointer->key, sizeof *pointer->counter, &memory));
    pointer->counter = memory;
    return MPI_SUCCESS;
}

static int share_counter(Shared_pointer *pointer, MPI_Offset position)
{
    MPIR_Comm *comm = pointer->comm;
    const int rank = comm->device.rank;
    TRY(MPIR_Comm_share_error(rank == 0 ? make_counter(pointer, position) : MPI_SUCCESS, 0, comm));
    TRY(MPIR_Coll_bcast(&pointer->key, sizeof pointer->key, 0, comm));
    const bool maps = rank > 0 && is_near(comm, rank);
    return MPIR_Coll_agree(comm, maps ? map_counter(pointer) : MPI_SUCCESS);
}

int MPIR_Shared_pointer_start(Shared_pointer *pointer, MPIR_Comm *comm, MPI_Offset position)
{
    pointer->comm = comm;
    const int error = share_counter(pointer, position);
    if (error)
        MPIR_Shared_pointer_end(pointer);
    return error;
}

static bool has_stopped_serving(void *pointer)
{
    return !((Shared_pointer *)pointer)->is_serving;
}

void MPIR_Shared_pointer_end(Shared_pointer *pointer)
{
    pointer->is_ending = true;
    if (pointer->is_probing)
        stop_probing(pointer);
    if (pointer->is_serving && !pointer->message.done)
        MPID_Cancel(&pointer->message);
    MPID_Wait_until(has_stopped_serving, pointer, NULL);
    if (!pointer->counter || pointer->counter == &pointer->unshared)
        return;
    if (pointer->comm->device.rank == 0)
        MPID_Shared_free((void *)pointer->counter, sizeof *pointer->counter, pointer->key);
    else
        MPID_Shared_unmap((void *)pointer->counter, sizeof *pointer->counter);
}
