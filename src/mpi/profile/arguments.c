#include "mpi/profile/arguments.h"

#include <pthread.h>

#include "mpi/comm/comm.h"
#include "mpi/datatype/datatype.h"
#include "mpi/profile/messages.h"
#include "mpi/request/request.h"
#include "mpi/topo/topology.h"

uint64_t MPIR_Profile_size(MPI_Count count, MPI_Datatype datatype)
{
    const MPIR_Datatype *type = MPIR_FIND(DATATYPE, datatype);
    return type && count > 0 ? (uint64_t)count * (uint64_t)type->size : 0;
}

int MPIR_Profile_blocks(MPI_Comm comm, MPIR_Blocks blocks)
{
    const MPIR_Comm *found = MPIR_FIND(COMM, comm);
    if (!found)
        return 0;
    if (blocks == MPIR_OF_OUTDEGREE)
        return MPIR_Comm_outdegree(found);
    return blocks == MPIR_OF_PEERS ? MPIR_Comm_peers(found) : MPIR_Comm_members(found);
}

/* ---- Sending ---- */

static uint64_t envelope_to(int dest, int tag, MPI_Comm comm)
{
    const MPIR_Comm *found = MPIR_tools.trace && dest >= 0 ? MPIR_FIND(COMM, comm) : NULL;
    return found ? messages_envelope_to(&found->device, dest, tag) : 0;
}

void MPIR_Profile_moved(uint64_t bytes, int dest, int tag, MPI_Comm comm)
{
    timing_add_bytes(bytes);
    messages_note_sent(envelope_to(dest, tag, comm));
}

void MPIR_Profile_prepared(MPI_Request request, uint64_t bytes, int dest, int tag, MPI_Comm comm)
{
    messages_prepare(MPIR_FIND(REQUEST, request), bytes, envelope_to(dest, tag, comm));
}

void MPIR_Profile_started(int count, const MPI_Request requests[])
{
    for (int i = 0; i < count; i++)
        messages_note_started(MPIR_FIND(REQUEST, requests[i]));
}

/* ---- Receiving ---- */

/* The name of this thread's last blocking receive. One may use a request, and is noted only once.
 */
static THREAD_LOCAL const char *blocking_call;

MPI_Status *MPIR_Profile_status(MPI_Status *status, MPI_Status *spare)
{
    blocking_call = MPIR_watched_call.name;
    return MPIR_tools.trace && status == MPI_STATUS_IGNORE ? spare : status;
}

void MPIR_Profile_received(MPI_Comm comm, const MPI_Status *status)
{
    const MPIR_Comm *found = MPIR_tools.trace ? MPIR_FIND(COMM, comm) : NULL;
    if (found)
        messages_note_received(&found->device, status->MPI_SOURCE, status->MPI_TAG);
}

/* Only a receive has a source. A partitioned one, which must be completed, has no arrow. */
void MPIR_Profile_concluded(const MPIR_Request *request)
{
    const MPID_Status *status = &request->device.status;
    if (request->owner && request->owner->kind == MPIR_KIND_COMM && !status->cancelled &&
        !request->sort->must_complete && MPIR_watched_call.name != blocking_call)
        messages_note_received(&((MPIR_Comm *)request->owner)->device, status->source, status->tag);
}

/* Persistent receives are all of one sort. */
static const MPIR_Request_sort *observed_copy_of(const MPIR_Request_sort *persistent)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static MPIR_Request_sort copy;
    pthread_mutex_lock(&mutex);
    if (!copy.start) {
        copy = *persistent;
        copy.is_plain = false;
    }
    pthread_mutex_unlock(&mutex);
    return &copy;
}

/* The observer sees all but plain requests, so the request must cease to be one. That needs no
 * lock: progress reads neither field, and the program does not have the handle yet. */
void MPIR_Profile_follow(MPIR_Kind kind, intptr_t handle)
{
    const bool is_followed = MPIR_tools.trace && !MPIR_Handle_is_predefined(handle);
    MPIR_Request *request = is_followed ? MPIR_Object_find(kind, handle) : NULL;
    if (!request)
        return;
    request->is_bare = false;
    if (request->sort->is_plain && request->sort->start)
        request->sort = observed_copy_of(request->sort);
}
