/* What the generated entry points are made of. Each has an int `error` and the label `fail`. */
#ifndef SLUICE_MPIR_BINDING_H
#define SLUICE_MPIR_BINDING_H

#include <limits.h>
#include <stdlib.h>

#include "mpi/binding/held.h"
#include "mpi/check/check.h"
#include "mpi/comm/comm.h"
#include "mpi/core/error.h"
#include "mpi/core/narrow.h"
#include "mpi/datatype/check.h"
#include "mpi/errhan/errhan.h"
#include "mpi/init/init.h"
#include "mpi/io/file.h"
#include "mpi/profile/arguments.h"
#include "mpi/pt2pt/message.h"
#include "mpi/request/request.h"
#include "mpi/rma/win.h"
#include "mpi/topo/topology.h"
#include "mpi/watch/watch.h"

#define FAIL_IF(condition, code)   \
    do {                           \
        if (UNLIKELY(condition)) { \
            error = (code);        \
            goto fail;             \
        }                          \
    } while (0)

/* A check that --disable-error-checking leaves out. */
#define REQUIRE(condition, code) FAIL_IF(SLUICE_ERROR_CHECKING && !(condition), code)

/* The first of these two tests is the one that the entry point has just made for the tools. */
#define ENTER_UNLOCKED() FAIL_IF(!MPIR_runs_unwatched && !MPIR_Is_running(), MPIR_Not_running())

#define ENTER()  \
    MPID_Lock(); \
    ENTER_UNLOCKED()

/* The same for a call that holds objects, given MPIR_MOST_HELD handles or zeros. */
#define ENTER_HOLDING(a, b, c, d)                                                              \
    MPIR_Held held;                                                                            \
    if (MPID_threads_enabled)                                                                  \
        MPIR_Lock_and_hold(&held, (intptr_t)(a), (intptr_t)(b), (intptr_t)(c), (intptr_t)(d)); \
    ENTER_UNLOCKED()

#define LEAVE_HOLDING() (MPID_threads_enabled ? MPIR_Let_go_and_unlock(&held) : (void)0)

#define ENTER_ANYTIME() \
    MPID_Lock_always(); \
    MPIR_Set_up()

/* The lock that a call marked `+parallel` takes. request.h and message.h have the others. */
static inline int MPIR_Comm_lock_of(const MPIR_Comm *comm)
{
    return comm->device.endpoint;
}

static inline int MPIR_Win_lock_of(const MPIR_Win *win)
{
    return win->comm->device.endpoint;
}

#define LOOK_UP(object, KIND, handle, name, index)        \
    FAIL_IF(((object) = MPIR_FIND(KIND, handle)) == NULL, \
            MPIR_Bad_handle(MPIR_KIND_##KIND, name, index, (intptr_t)(handle)))

#define HANDLE_OF(Kind, KIND, object) \
    ((object) ? MPIR_HANDLE(MPI_##Kind, object) : MPI_##KIND##_NULL)

/* Room for a converted array: on the stack if it is short. */
typedef struct MPIR_Scratch {
    void *heap;
    uint64_t stack[128];
} MPIR_Scratch;

#define SCRATCH(scratch)  \
    MPIR_Scratch scratch; \
    (scratch).heap = NULL

#define ALLOCATE(array, scratch, length)                               \
    FAIL_IF(((array) = MPIR_Scratch_take(&(scratch), length)) == NULL, \
            MPIR_No_memory("the arguments"))

/* Every converted element is a pointer or a 64-bit integer. */
static inline void *MPIR_Scratch_take(MPIR_Scratch *scratch, MPI_Count length)
{
    if (length <= (MPI_Count)COUNT_OF(scratch->stack))
        return scratch->stack;
    scratch->heap = reallocarray(NULL, (size_t)length, sizeof *scratch->stack);
    return scratch->heap;
}

static inline void MPIR_Scratch_free(MPIR_Scratch *scratch)
{
    if (scratch->heap)
        free(scratch->heap);
}

static inline bool MPIR_Is_intercomm_root(const MPIR_Comm *comm, int root)
{
    return MPIR_Comm_is_inter(comm) && (root == MPI_ROOT || root == MPI_PROC_NULL);
}

/* An error of an I/O call that has no file goes to the handler of MPI_FILE_NULL. */
static inline void MPIR_Blame_null_file(const MPIR_Object *file)
{
    if (!file && MPIR_Is_running())
        MPIR_Blame(&MPIR_null_file);
}

#endif
