/* The predefined callbacks, and those that C cannot call as they are. Reductions and error handlers
 * need nothing here, since C too passes their arguments by address. In Open MPI's ABI their entry
 * points mark them, and libmpi then gives them Fortran's handles. */
#include "fortran/fortran.h"

/* ---- Attributes ---- */

static void copy_nothing(MPI_Fint *object, MPI_Fint *keyval, void *state, void *in, void *out,
                         MPI_Fint *flag, MPI_Fint *ierror)
{
    (void)object, (void)keyval, (void)state, (void)in, (void)out;
    *flag = false;
    *ierror = MPI_SUCCESS;
}

static void copy_address(MPI_Fint *object, MPI_Fint *keyval, void *state, MPI_Aint *in,
                         MPI_Aint *out, MPI_Fint *flag, MPI_Fint *ierror)
{
    (void)object, (void)keyval, (void)state;
    *out = *in;
    *flag = true;
    *ierror = MPI_SUCCESS;
}

static void copy_integer(MPI_Fint *object, MPI_Fint *keyval, void *state, MPI_Fint *in,
                         MPI_Fint *out, MPI_Fint *flag, MPI_Fint *ierror)
{
    (void)object, (void)keyval, (void)state;
    *out = *in;
    *flag = true;
    *ierror = MPI_SUCCESS;
}

static void delete_nothing(MPI_Fint *object, MPI_Fint *keyval, void *value, void *state,
                           MPI_Fint *ierror)
{
    (void)object, (void)keyval, (void)value, (void)state;
    *ierror = MPI_SUCCESS;
}

EXPORT(dup_fn, copy_integer);
EXPORT(null_copy_fn, copy_nothing);
EXPORT(null_delete_fn, delete_nothing);

/* MPICH's and Open MPI's mpi_f08 have these in a module of the same name. */
#define CALLBACK(name, function) \
    EXPORT(name, function);      \
    EXPORT_PROCEDURE(mpi_f08_callbacks, mpi_##name, function)
#define CALLBACKS(kind)                          \
    CALLBACK(kind##_dup_fn, copy_address);       \
    CALLBACK(kind##_null_copy_fn, copy_nothing); \
    CALLBACK(kind##_null_delete_fn, delete_nothing)

CALLBACKS(comm);
CALLBACKS(type);
CALLBACKS(win);

/* ---- Generalized requests ---- */

typedef void query_subroutine(MPI_Aint *state, MPI_Status *status, MPI_Fint *ierror);
typedef void free_subroutine(MPI_Aint *state, MPI_Fint *ierror);
typedef void cancel_subroutine(MPI_Aint *state, MPI_Fint *complete, MPI_Fint *ierror);

typedef struct request_callbacks {
    query_subroutine *query;
    free_subroutine *free;
    cancel_subroutine *cancel;
    MPI_Aint *state; /* the program's own variable: programs count on seeing it change */
} request_callbacks;

static int query_request(void *callbacks, MPI_Status *status)
{
    const request_callbacks *user = callbacks;
    MPI_Fint error = MPI_SUCCESS;
    user->query(user->state, status, &error);
    return error;
}

static int free_request(void *callbacks)
{
    const request_callbacks *user = callbacks;
    MPI_Fint error = MPI_SUCCESS;
    user->free(user->state, &error);
    free(callbacks);
    return error;
}

static int cancel_request(void *callbacks, int complete)
{
    const request_callbacks *user = callbacks;
    MPI_Fint error = MPI_SUCCESS;
    user->cancel(user->state, &(MPI_Fint){complete != 0}, &error);
    return error;
}

int fortran_grequest_start(MPI_Grequest_query_function *query_fn,
                           MPI_Grequest_free_function *free_fn,
                           MPI_Grequest_cancel_function *cancel_fn, MPI_Aint *extra_state,
                           MPI_Request *request)
{
    request_callbacks *user = malloc(sizeof *user);
    if (!user)
        return fortran_no_memory("MPI_Grequest_start");
    *user = (request_callbacks){(query_subroutine *)(any_function *)query_fn,
                                (free_subroutine *)(any_function *)free_fn,
                                (cancel_subroutine *)(any_function *)cancel_fn, extra_state};
    const int error =
        MPI_Grequest_start(query_request, free_request, cancel_request, user, request);
    if (error)
        free(user);
    return error;
}
