/* Requests that are one send or one receive of the device. */
#ifndef SLUICE_MPIR_PT2PT_TRANSFER_H
#define SLUICE_MPIR_PT2PT_TRANSFER_H

#include "mpi/comm/comm.h"
#include "mpi/core/error.h"
#include "mpi/core/status.h"
#include "mpi/datatype/datatype.h"
#include "mpi/request/request.h"

extern const MPIR_Request_sort MPIR_transfer;

int MPIR_Transfer_cancel(MPIR_Request *request);

/* A send or a receive, as the program names it. */
typedef struct MPIR_Half {
    const void *buffer;
    MPI_Count count;
    MPIR_Datatype *datatype;
    int rank, tag;
} MPIR_Half;

/* MPI_Isendrecv, or its form that replaces, with a mode for the send. */
int MPIR_Exchange_start(MPIR_Half out, MPIR_Half in, bool replaces, MPID_Send_mode mode,
                        MPIR_Comm *comm, MPIR_Request **request);
/* The status of such a request's receive. */
const MPID_Status *MPIR_Exchange_received(const MPIR_Request *request);

static inline void MPIR_Transfer_keep_datatype(MPIR_Request *request, const MPID_Data *data,
                                               MPIR_Datatype *datatype)
{
    if (UNLIKELY(MPID_Data_layout(data))) {
        request->datatype = MPIR_Retain(datatype);
        request->is_bare = false;
    }
}

/* Makes a request that keeps alive what an operation on `data` needs. */
static inline int MPIR_Transfer_new(const MPIR_Request_sort *sort, const MPID_Data *data,
                                    MPIR_Datatype *datatype, MPIR_Comm *comm,
                                    MPIR_Request **request)
{
    *request = MPIR_Request_new(sort, comm);
    if (UNLIKELY(!*request))
        return MPIR_No_memory("a request");
    MPIR_Transfer_keep_datatype(*request, data, datatype);
    return MPI_SUCCESS;
}

#endif
