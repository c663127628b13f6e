/* Calls a collective in any of its six ways: three forms, with int or large counts. */
#ifndef SLUICE_TEST_FORMS_H
#define SLUICE_TEST_FORMS_H

#include "support/check.h"

enum { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

typedef struct Call {
    int form;
    bool is_large;
    MPI_Request request;
} Call;

/* `c` is _c or nothing. The value is the call's error code. */
#define CALL_WITH(call, Name, Iname, c, ...)               \
    ((call)->form == BLOCKING ? MPI_##Name##c(__VA_ARGS__) \
     : (call)->form == NONBLOCKING                         \
         ? MPI_##Iname##c(__VA_ARGS__, &(call)->request)   \
         : MPI_##Name##_init##c(__VA_ARGS__, MPI_INFO_NULL, &(call)->request))

/* For collectives without arrays, whose arguments suit both kinds of count. */
#define CALL(call, Name, Iname, ...)                                  \
    ((call)->is_large ? CALL_WITH(call, Name, Iname, _c, __VA_ARGS__) \
                      : CALL_WITH(call, Name, Iname, , __VA_ARGS__))

/* Carries out what a call has left to do, and returns the first error, which may be the call's. */
static inline int complete(Call *call, int error)
{
    if (error != MPI_SUCCESS || call->form == BLOCKING)
        return error;
    if (call->form == PERSISTENT)
        MPI_Start(&call->request);
    error = MPI_Wait(&call->request, MPI_STATUS_IGNORE);
    if (call->form == PERSISTENT)
        MPI_Request_free(&call->request);
    return error;
}

/* A communicator that has been this busy does its collectives on shared memory. */
static inline void make_busy(MPI_Comm comm)
{
    for (int i = 0; i < 32; i++)
        MPI_Barrier(comm);
}

#endif
