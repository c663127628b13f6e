#include "mpi/check/note.h"

#include <stdlib.h>
#include <string.h>

#include "mpi/coll/context.h"

MPID_Comm notes_of(const MPIR_Comm *comm, Note_use use)
{
    MPID_Comm notes = comm->device;
    notes.context = context_of_collective(comm, CONTEXT_FORM_OF_NOTES, use);
    return notes;
}

bool notes_reach(const MPIR_Comm *comm, int rank)
{
    return rank >= 0 && comm->device.peers[rank] < MPIR_Process.size;
}

static bool is_of_this_job(const MPIR_Group *group)
{
    for (int rank = 0; group && rank < group->size; rank++)
        if (group->peers[rank] >= MPIR_Process.size)
            return false;
    return true;
}

bool notes_reach_all(MPIR_Comm *comm)
{
    if (!comm->checked.is_of_one_job)
        comm->checked.is_of_one_job =
            is_of_this_job(comm->group) && is_of_this_job(comm->remote_group);
    return comm->checked.is_of_one_job;
}

typedef struct Outgoing {
    MPID_Request request; /* first, so that it points to the whole */
    MPID_Comm notes;
    MPIR_Comm *comm; /* a reference, for the ranks that `notes` points to */
    char bytes[];
} Outgoing;

static void on_sent(MPID_Request *request)
{
    Outgoing *sent = (Outgoing *)request;
    MPIR_Release_guarded(sent->comm);
    free(sent);
}

void note_send(MPIR_Comm *comm, Note_use use, int rank, int tag, const void *bytes, size_t length)
{
    const MPID_Comm notes = notes_of(comm, use);
    MPID_Data data = MPID_Data_host(bytes, length);
    if (MPID_Send_now(&data, rank, tag, &notes))
        return;
    Outgoing *copy = check_allocate(NULL, 1, sizeof *copy + length);
    *copy = (Outgoing){.notes = notes, .comm = MPIR_Retain_guarded(comm)};
    data = MPID_Data_host(memcpy(copy->bytes, bytes, length), length);
    MPID_Isend(&data, rank, tag, &copy->notes, MPID_SEND_STANDARD, &copy->request);
    MPID_Request_notify(&copy->request, on_sent);
}
