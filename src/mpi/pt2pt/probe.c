/* Probing for a message, and receiving one that a probe has claimed. */
#include "generated/pt2pt.h"
#include "generated/request.h"
#include "include/mpid.h"
#include "mpi/pt2pt/message.h"
#include "mpi/pt2pt/transfer.h"

static MPIR_Message no_process;

void MPIR_Message_set_up(void)
{
    MPIR_Object_predefine(&no_process, MPIR_KIND_MESSAGE, (intptr_t)MPI_MESSAGE_NO_PROC);
}

typedef struct search {
    int source, tag;
    MPIR_Comm *comm;
    bool claims;
    MPIR_Message *message;
    MPID_Status status;
} search;

/* The handle is made before the message is claimed, so that none is lost for lack of memory. */
static void claim(search *wanted)
{
    MPIR_Request *request = MPIR_Request_new(&MPIR_transfer, wanted->comm);
    if (!request) {
        wanted->status.error = MPIR_No_memory("a message's handle");
        return;
    }
    MPID_Message *claimed;
    MPID_Probe(wanted->source, wanted->tag, &wanted->comm->device, &wanted->status, &claimed);
    request->object.kind = MPIR_KIND_MESSAGE;
    request->device.endpoint = (uint8_t)wanted->comm->device.endpoint;
    request->state = claimed;
    wanted->message = (MPIR_Message *)request;
}

static bool finds(void *argument)
{
    search *wanted = argument;
    if (wanted->source == MPID_PROC_NULL) {
        wanted->status = (MPID_Status){.source = MPID_PROC_NULL, .tag = MPID_ANY_TAG};
        wanted->message = &no_process;
        return true;
    }
    if (!MPID_Probe(wanted->source, wanted->tag, &wanted->comm->device, &wanted->status, NULL))
        return false;
    if (wanted->claims && wanted->status.error == MPI_SUCCESS)
        claim(wanted);
    return true;
}

static void explain(void *argument)
{
    const search *wanted = argument;
    MPID_Explain(MPID_NEED_MESSAGE, &wanted->comm->device, wanted->source, wanted->tag);
}

/* Blocks unless there is a `flag`, and claims the message if there is a place for it. */
static int probe(int source, int tag, MPIR_Comm *comm, int *flag, MPIR_Message **message,
                 MPI_Status *status)
{
    search wanted = {MPIR_Rank_to_device(source), MPIR_Tag_to_device(tag), comm,
                     .claims = message != NULL};
    if (!flag) {
        TRY(MPID_Wait_for(finds, explain, &wanted, &comm->device));
    } else if (!(*flag = finds(&wanted))) {
        MPID_Progress_for(explain, &wanted);
        if (!(*flag = finds(&wanted)))
            return MPI_SUCCESS;
    }
    if (message)
        *message = wanted.message;
    MPIR_Status_from_device(status, &wanted.status);
    return wanted.status.error;
}

int MPIR_Probe(int source, int tag, MPIR_Comm *comm, MPI_Status *status)
{
    return probe(source, tag, comm, NULL, NULL, status);
}

int MPIR_Iprobe(int source, int tag, MPIR_Comm *comm, int *flag, MPI_Status *status)
{
    return probe(source, tag, comm, flag, NULL, status);
}

int MPIR_Mprobe(int source, int tag, MPIR_Comm *comm, MPIR_Message **message, MPI_Status *status)
{
    return probe(source, tag, comm, NULL, message, status);
}

int MPIR_Improbe(int source, int tag, MPIR_Comm *comm, int *flag, MPIR_Message **message,
                 MPI_Status *status)
{
    return probe(source, tag, comm, flag, message, status);
}

static int receive_nothing(MPIR_Request **request)
{
    if (!(*request = MPIR_Request_new(&MPIR_transfer, NULL)))
        return MPIR_No_memory("a request");
    MPID_Request *device = &(*request)->device;
    MPID_Request_begin(device);
    device->status.source = MPID_PROC_NULL;
    MPID_Request_complete(device);
    return MPI_SUCCESS;
}

int MPIR_Imrecv(void *buf, MPI_Count count, MPIR_Datatype *datatype, MPIR_Message **message,
                MPIR_Request **request)
{
    if (*message == &no_process) {
        TRY(receive_nothing(request));
    } else {
        const MPID_Data data = MPIR_Data(buf, count, datatype);
        *request = &(*message)->request;
        MPIR_Object_renew(&(*request)->object);
        (*request)->object.kind = MPIR_KIND_REQUEST;
        MPIR_Transfer_keep_datatype(*request, &data, datatype);
        MPID_Imrecv(&data, (*request)->state, &(*request)->device);
    }
    *message = NULL;
    return MPI_SUCCESS;
}

int MPIR_Mrecv(void *buf, MPI_Count count, MPIR_Datatype *datatype, MPIR_Message **message,
               MPI_Status *status)
{
    MPIR_Request *request;
    TRY(MPIR_Imrecv(buf, count, datatype, message, &request));
    return MPIR_Wait(&request, status);
}
