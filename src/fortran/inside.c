/* The part of the Fortran bindings that is inside libmpi: errors, the requests of collectives on
 * array sections, and attributes, which C and Fortran share. */
#include <stdlib.h>

#include "generated/attr.h"
#include "generated/fortran.h"
#include "generated/rma.h"
#include "mpi/attr/attr.h"
#include "mpi/comm/comm.h"
#include "mpi/datatype/datatype.h"
#include "mpi/errhan/errhan.h"
#include "mpi/op/op.h"
#include "mpi/request/request.h"
#include "mpi/rma/win.h"
#include "mpi/topo/topology.h"

int MPIR_Raise_f(int error_class, const char *call, const char *cause)
{
    MPID_Lock_always();
    const int error = MPIR_Raise(MPIR_Error(error_class, "%s", cause), call, NULL);
    MPID_Unlock_always();
    return error;
}

#if MPIR_ABI_IS_OPENMPI
int MPIR_Op_mark_f(MPIR_Op *op)
{
    op->object.calls_fortran = true;
    return MPI_SUCCESS;
}

int MPIR_Errhandler_mark_f(MPIR_Errhandler *handler)
{
    ((MPIR_Object *)handler)->calls_fortran = true;
    return MPI_SUCCESS;
}

int MPIR_Comm_lengths_f(MPIR_Comm *comm, int *peers, int *indegree, int *outdegree)
{
    *peers = MPIR_Comm_peers(comm);
    *indegree = MPIR_Comm_indegree(comm);
    *outdegree = MPIR_Comm_outdegree(comm);
    return MPI_SUCCESS;
}
#endif

/* ---- Requests ---- */

#if MPIR_ABI_IS_MPICH
/* A collective's sort of request, with a callback before three of its steps. */
typedef struct watched_sort {
    MPIR_Request_sort sort; /* first, so that the request points to the whole */
    const MPIR_Request_sort *original;
    MPI_Grequest_free_function *on_start, *on_done, *on_free;
    void *state;
} watched_sort;

static int start_watched(MPIR_Request *request)
{
    const watched_sort *watched = (const watched_sort *)request->sort;
    watched->on_start(watched->state);
    return watched->original->start(request);
}

/* The original has a `query` under --check, which stops watching the buffers there. */
static int query_watched(MPIR_Request *request, MPI_Status *status)
{
    const watched_sort *watched = (const watched_sort *)request->sort;
    const MPIR_Request_sort *original = watched->original;
    const int error =
        original->query ? original->query(request, status) : request->device.status.error;
    watched->on_done(watched->state);
    return error;
}

static void destroy_watched(MPIR_Request *request)
{
    watched_sort *watched = (watched_sort *)request->sort;
    request->sort = watched->original;
    request->sort->destroy(request); /* first, since it may have registered the copies */
    watched->on_free(watched->state);
    free(watched);
}

int MPIR_Request_watch_f(MPIR_Request *request, MPI_Grequest_free_function *on_start,
                         MPI_Grequest_free_function *on_done, MPI_Grequest_free_function *on_free,
                         void *state)
{
    watched_sort *watched = malloc(sizeof *watched);
    if (!watched)
        return MPIR_No_memory("an array section");
    *watched = (watched_sort){*request->sort, request->sort, on_start, on_done, on_free, state};
    watched->sort.start = request->sort->start ? start_watched : NULL;
    watched->sort.query = query_watched;
    watched->sort.destroy = destroy_watched;
    watched->sort.is_parallel = false; /* the callbacks call MPI */
    request->sort = &watched->sort;
    return MPI_SUCCESS;
}
#endif

/* ---- Keyvals ---- */

/* MPI-1's callbacks take default integers, and the later ones take address-sized integers. */
typedef union integer {
    MPI_Fint narrow;
    MPI_Aint wide;
} integer;

typedef void any_function(void);
typedef void copy_subroutine(MPI_Fint *object, MPI_Fint *keyval, integer *extra_state, integer *in,
                             integer *out, MPI_Fint *flag, MPI_Fint *ierror);
typedef void delete_subroutine(MPI_Fint *object, MPI_Fint *keyval, integer *value,
                               integer *extra_state, MPI_Fint *ierror);

typedef struct callbacks {
    any_function *on_copy, *on_delete;
    integer extra_state;
    bool is_narrow;
} callbacks;

static integer to_integer(const callbacks *user, const void *value)
{
    const MPI_Aint wide = (MPI_Aint)value;
    return user->is_narrow ? (integer){.narrow = (MPI_Fint)wide} : (integer){.wide = wide};
}

static int call_copy(void *object, int keyval, void *state, void **value, bool *is_copied)
{
    callbacks *user = state;
    MPI_Fint handle = MPIR_Handle_to_int(((MPIR_Object *)object)->handle);
    MPI_Fint key = keyval, flag = 0, code = MPI_SUCCESS;
    integer in = to_integer(user, *value), out = {.wide = 0};
    const int depth = MPID_Lock_suspend();
    ((copy_subroutine *)user->on_copy)(&handle, &key, &user->extra_state, &in, &out, &flag, &code);
    MPID_Lock_resume(depth);
    *value = (void *)(user->is_narrow ? out.narrow : out.wide);
    *is_copied = flag;
    return MPIR_Keyval_outcome(code, "copy", keyval);
}

static int call_delete(void *object, int keyval, void *state, void *value)
{
    callbacks *user = state;
    MPI_Fint handle = MPIR_Handle_to_int(((MPIR_Object *)object)->handle);
    MPI_Fint key = keyval, code = MPI_SUCCESS;
    integer in = to_integer(user, value);
    const int depth = MPID_Lock_suspend();
    ((delete_subroutine *)user->on_delete)(&handle, &key, &in, &user->extra_state, &code);
    MPID_Lock_resume(depth);
    return MPIR_Keyval_outcome(code, "delete", keyval);
}

static int create(MPID_Attr_kind kind, callbacks user, int *keyval)
{
    TRY(MPID_Keyval_create(kind, call_copy, call_delete, &user, sizeof user, keyval));
    MPID_Keyval_use_integers(*keyval);
    return MPI_SUCCESS;
}

#define CALLBACKS(on_copy, on_delete, ...) \
    ((callbacks){(any_function *)(on_copy), (any_function *)(on_delete), __VA_ARGS__})

int MPIR_Keyval_create_f(MPI_Copy_function *on_copy, MPI_Delete_function *on_delete, int *keyval,
                         int state)
{
    return create(MPID_ATTR_COMM, CALLBACKS(on_copy, on_delete, {.narrow = state}, true), keyval);
}

int MPIR_Comm_create_keyval_f(MPI_Comm_copy_attr_function *on_copy,
                              MPI_Comm_delete_attr_function *on_delete, int *keyval, MPI_Aint state)
{
    return create(MPID_ATTR_COMM, CALLBACKS(on_copy, on_delete, {.wide = state}, false), keyval);
}

int MPIR_Type_create_keyval_f(MPI_Type_copy_attr_function *on_copy,
                              MPI_Type_delete_attr_function *on_delete, int *keyval, MPI_Aint state)
{
    return create(MPID_ATTR_DATATYPE, CALLBACKS(on_copy, on_delete, {.wide = state}, false),
                  keyval);
}

int MPIR_Win_create_keyval_f(MPI_Win_copy_attr_function *on_copy,
                             MPI_Win_delete_attr_function *on_delete, int *keyval, MPI_Aint state)
{
    return create(MPID_ATTR_WIN, CALLBACKS(on_copy, on_delete, {.wide = state}, false), keyval);
}

/* ---- Setting ---- */

int MPIR_Comm_set_attr_f(MPIR_Comm *comm, int keyval, MPI_Aint value)
{
    TRY(MPIR_Comm_set_attr(comm, keyval, (void *)value));
    MPID_Attr_mark_integer(comm->device.attributes, keyval);
    return MPI_SUCCESS;
}

int MPIR_Type_set_attr_f(MPIR_Datatype *type, int keyval, MPI_Aint value)
{
    TRY(MPIR_Type_set_attr(type, keyval, (void *)value));
    MPID_Attr_mark_integer(type->attributes, keyval);
    return MPI_SUCCESS;
}

int MPIR_Win_set_attr_f(MPIR_Win *win, int keyval, MPI_Aint value)
{
    TRY(MPIR_Win_set_attr(win, keyval, (void *)value));
    MPID_Attr_mark_integer(win->attributes, keyval);
    return MPI_SUCCESS;
}

/* ---- Reading ---- */

/* In MPICH's mpif.h, a predefined keyval is one more than in C. */
static int c_keyval(int keyval)
{
    return MPIR_ABI_IS_MPICH && keyval > 0 && MPIR_Keyval_is_predefined(keyval - 1) ? keyval - 1
                                                                                    : keyval;
}

/* Given what C has read. Where that is the address of an integer, Fortran gets the integer. */
static MPI_Aint fortran_value(const MPID_Attr *list, int keyval, const void *in_c)
{
    if (keyval == MPI_WIN_SIZE || MPID_Attr_is_integer(list, keyval))
        return *(const MPI_Aint *)in_c;
    if (keyval != MPI_WIN_BASE && MPIR_Keyval_is_predefined(keyval))
        return *(const int *)in_c;
    return (MPI_Aint)in_c;
}

int MPIR_Comm_get_attr_f(MPIR_Comm *comm, int keyval, MPI_Aint *value, int *flag)
{
    void *in_c;
    TRY(MPIR_Comm_get_attr(comm, c_keyval(keyval), &in_c, flag));
    if (*flag)
        *value = fortran_value(comm->device.attributes, c_keyval(keyval), in_c);
    return MPI_SUCCESS;
}

int MPIR_Type_get_attr_f(MPIR_Datatype *type, int keyval, MPI_Aint *value, int *flag)
{
    void *in_c;
    TRY(MPIR_Type_get_attr(type, keyval, &in_c, flag));
    if (*flag)
        *value = fortran_value(type->attributes, keyval, in_c);
    return MPI_SUCCESS;
}

int MPIR_Win_get_attr_f(MPIR_Win *win, int keyval, MPI_Aint *value, int *flag)
{
    void *in_c;
    TRY(MPIR_Win_get_attr(win, c_keyval(keyval), &in_c, flag));
    if (*flag)
        *value = fortran_value(win->attributes, c_keyval(keyval), in_c);
    return MPI_SUCCESS;
}
