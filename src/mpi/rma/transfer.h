/* A transfer is one send or receive on a window's communicator. It frees itself when it is done. */
#ifndef SLUICE_MPIR_TRANSFER_H
#define SLUICE_MPIR_TRANSFER_H

#include "mpi/rma/packet.h"

typedef struct MPIR_Transfer MPIR_Transfer;
struct MPIR_Transfer {
    MPID_Request device;
    MPIR_Win *win;
    int rank;

    /* Any of these may be set before it starts. */
    int (*refusal)(int rank);      /* makes the error that an empty message stands for */
    int (*overrun)(int rank);      /* the same for a message that is too long */
    MPIR_Pending *pending;         /* counts it while it is under way */
    MPIR_Request *request;         /* is not done before it is */
    MPIR_Datatype *datatype;       /* a reference, released at the end */
    MPID_Layout *layout;           /* the same */
    MPID_Data destination;         /* gets `bytes` unpacked into it at the end, */
    size_t destination_offset;     /* from here on */
    void (*then)(MPIR_Transfer *); /* gets it when done, to restart or free it */

    size_t size;
    _Alignas(max_align_t) char bytes[];
};

/* Returns one with room for `size` bytes, or NULL. */
MPIR_Transfer *MPIR_Transfer_new(MPIR_Win *win, int rank, size_t size);
/* For one that is not under way. Accepts NULL. */
void MPIR_Transfer_free(MPIR_Transfer *transfer);

/* Start it on `data`, or on its own bytes if that is NULL. It is no longer the caller's. */
void MPIR_Transfer_send(MPIR_Transfer *transfer, const MPID_Data *data, MPIR_Window_tag tag);
void MPIR_Transfer_receive(MPIR_Transfer *transfer, const MPID_Data *data, MPIR_Window_tag tag);

/* The request of MPI_Rput or its kin, or NULL. It is done once every hold on it has been dropped:
 * the caller's, and those of its transfers. */
MPIR_Request *MPIR_Access_request_new(MPIR_Win *win);
void MPIR_Access_request_drop(MPIR_Request *request, int error);

#endif
