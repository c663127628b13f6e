/* Messages that a matched probe has claimed. */
#ifndef SLUICE_MPIR_MESSAGE_H
#define SLUICE_MPIR_MESSAGE_H

#include "mpi/request/request.h"

/* It is the request that will receive it, with a handle of another kind until then. So it comes
 * from its endpoint's cache of requests. The request's `state` is the device's message. */
struct MPIR_Message {
    MPIR_Request request;
};

/* Sets up MPI_MESSAGE_NO_PROC. */
void MPIR_Message_set_up(void);

static inline int MPIR_Message_lock_of(const MPIR_Message *message)
{
    return message->request.device.endpoint;
}

#endif
