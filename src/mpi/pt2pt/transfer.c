/* Sends and receives, blocking and not. */
#include "mpi/pt2pt/transfer.h"

#include "generated/pt2pt.h"
#include "mpi/pt2pt/buffer.h"

int MPIR_Transfer_cancel(MPIR_Request *request)
{
    MPID_Cancel(&request->device);
    return MPI_SUCCESS;
}

const MPIR_Request_sort MPIR_transfer = {
    .cancel = MPIR_Transfer_cancel, .is_plain = true, .is_parallel = true};

int MPIR_Send(const void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest, int tag,
              MPIR_Comm *comm)
{
    const MPID_Data data = MPIR_Comm_data(comm, buf, count, datatype);
    return MPID_Send(&data, MPIR_Rank_to_device(dest), tag, &comm->device);
}

int MPIR_Ssend(const void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest, int tag,
               MPIR_Comm *comm)
{
    const MPID_Data data = MPIR_Comm_data(comm, buf, count, datatype);
    MPID_Request request;
    MPID_Isend(&data, MPIR_Rank_to_device(dest), tag, &comm->device, MPID_SEND_SYNCHRONOUS,
               &request);
    return MPID_Wait(&request);
}

int MPIR_Bsend(const void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest, int tag,
               MPIR_Comm *comm)
{
    const MPID_Data data = MPIR_Comm_data(comm, buf, count, datatype);
    return MPIR_Buffer_send(&data, dest, tag, comm);
}

int MPIR_Recv(void *buf, MPI_Count count, MPIR_Datatype *datatype, int source, int tag,
              MPIR_Comm *comm, MPI_Status *status)
{
    const MPID_Data data = MPIR_Comm_data(comm, buf, count, datatype);
    MPID_Status received;
    const int error = MPID_Recv(&data, MPIR_Rank_to_device(source), MPIR_Tag_to_device(tag),
                                &comm->device, &received);
    MPIR_Status_from_device(status, &received);
    return error;
}

OUT_OF_LINE static int send_by_request(const MPID_Data *data, MPIR_Datatype *datatype, int rank,
                                       int tag, MPIR_Comm *comm, MPID_Send_mode mode,
                                       MPIR_Request **request)
{
    TRY(MPIR_Transfer_new(&MPIR_transfer, data, datatype, comm, request));
    MPID_Isend(data, rank, tag, &comm->device, mode, &(*request)->device);
    return MPI_SUCCESS;
}

static inline int start_send(const void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest,
                             int tag, MPIR_Comm *comm, MPID_Send_mode mode, MPIR_Request **request)
{
    const MPID_Data data = MPIR_Comm_data(comm, buf, count, datatype);
    const int rank = MPIR_Rank_to_device(dest);
    if (mode == MPID_SEND_STANDARD && MPID_Send_now(&data, rank, tag, &comm->device)) {
        *request = MPIR_always_done;
        return MPI_SUCCESS;
    }
    return send_by_request(&data, datatype, rank, tag, comm, mode, request);
}

int MPIR_Isend(const void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest, int tag,
               MPIR_Comm *comm, MPIR_Request **request)
{
    return start_send(buf, count, datatype, dest, tag, comm, MPID_SEND_STANDARD, request);
}

int MPIR_Issend(const void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest, int tag,
                MPIR_Comm *comm, MPIR_Request **request)
{
    return start_send(buf, count, datatype, dest, tag, comm, MPID_SEND_SYNCHRONOUS, request);
}

int MPIR_Ibsend(const void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest, int tag,
                MPIR_Comm *comm, MPIR_Request **request)
{
    *request = MPIR_always_done;
    return MPIR_Bsend(buf, count, datatype, dest, tag, comm);
}

int MPIR_Irecv(void *buf, MPI_Count count, MPIR_Datatype *datatype, int source, int tag,
               MPIR_Comm *comm, MPIR_Request **request)
{
    const MPID_Data data = MPIR_Comm_data(comm, buf, count, datatype);
    TRY(MPIR_Transfer_new(&MPIR_transfer, &data, datatype, comm, request));
    MPID_Irecv(&data, MPIR_Rank_to_device(source), MPIR_Tag_to_device(tag), &comm->device,
               &(*request)->device);
    return MPI_SUCCESS;
}
