/* Making error codes. An implementation returns one, and its binding calls the error handler.
 *
 * A code from MPID_Error has a message; one below 128 is a bare class.
 * A message gives the cause only: the name of the call and the rank are added when it is raised. */
#ifndef SLUICE_MPIR_ERROR_H
#define SLUICE_MPIR_ERROR_H

#include "mpi/core/object.h"

#define MPIR_COLD __attribute__((cold, noinline))

/* Tells compilers and analyzers that the result is never MPI_SUCCESS. */
static inline int MPIR_Failure(int code)
{
    if (code == MPI_SUCCESS)
        __builtin_unreachable();
    return code;
}

/* MPIR_Error(MPI_ERR_ARG, "format", ...) makes a code of that class. */
#define MPIR_Error(error_class, ...) \
    MPIR_Failure(MPID_Error(MPIR_Class_to_device(error_class), __VA_ARGS__))
#define MPIR_No_memory(what) MPIR_Error(MPI_ERR_NO_MEM, "out of memory for %s", what)

MPIR_COLD int MPIR_Class_to_device(int error_class);
int MPIR_Class_from_device(int device_class);
int MPIR_Kind_error_class(MPIR_Kind kind);

/* Complaints about the parameter `name`, or about its element `index` unless that is -1. */
MPIR_COLD int MPIR_Bad_null(const char *name);
MPIR_COLD int MPIR_Bad_value(int error_class, const char *name, MPI_Count index, MPI_Count value,
                             const char *expectation);
MPIR_COLD int MPIR_Bad_rank(int error_class, const char *name, int rank, int size);
MPIR_COLD int MPIR_Bad_handle(MPIR_Kind kind, const char *name, MPI_Count index, intptr_t handle);
MPIR_COLD int MPIR_Bad_object(int error_class, const char *name, MPI_Count index,
                              const void *object, const char *fault);
MPIR_COLD int MPIR_Bad_in_place(const char *name);

/* Calls the error handler of `owner`, and returns the code that `call` is to return. Without an
 * owner, the one given to MPIR_Blame serves, or else the default handler. It takes MPID_Lock. */
MPIR_COLD int MPIR_Raise(int code, const char *call, MPIR_Object *owner);
/* For calls that have no communicator, window, file or session among their parameters: names the
 * object whose handler gets the error that is about to be returned. It is kept alive until then. */
MPIR_COLD void MPIR_Blame(MPIR_Object *owner);
/* The same for a constructor without a parent: the handler that was meant for the new communicator
 * or session, unless it is NULL, is called with the null handle. */
MPIR_COLD void MPIR_Blame_handler(MPIR_Errhandler *errhandler, MPIR_Kind kind);

#endif
