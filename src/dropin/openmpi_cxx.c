/* libmpi_cxx.so.40: what a C++ program imports just by including Open MPI 4's mpi.h, which still
 * has the classes that MPI 3 removed. The rest of those is not here. */
#include <mpi.h>

#include "generated/fortran/private.h"

/* An object of each class is a pointer to its virtual functions, and a handle. */
typedef struct object {
    const void *methods;
    union {
        MPI_Comm comm;
        MPI_Datatype datatype;
        MPI_Win win;
    };
} object;

void construct_comm(object *self) __asm__("_ZN3MPI4CommC2Ev");
void free_datatype(object *self) __asm__("_ZN3MPI8Datatype4FreeEv");
void free_win(object *self) __asm__("_ZN3MPI3Win4FreeEv");
void ompi_mpi_cxx_op_intercept(void);
void ompi_op_set_cxx_callback(MPI_Op op, MPI_User_function *function);

/* MPI::Comm is abstract, so the constructor that calls this one sets `methods`. */
void construct_comm(object *self)
{
    self->comm = MPI_COMM_NULL;
}

void free_datatype(object *self)
{
    MPI_Type_free(&self->datatype);
}

void free_win(object *self)
{
    MPI_Win_free(&self->win);
}

static void refuse_operation(void)
{
    MPIX_Raise_f(MPI_ERR_UNSUPPORTED_OPERATION, "MPI::Op::Init",
                 "MPI 3 removed the C++ interface; call MPI_Op_create, or run the program on the "
                 "MPI that it was built for");
}

void ompi_op_set_cxx_callback(MPI_Op op, MPI_User_function *function)
{
    (void)op, (void)function;
    refuse_operation();
}

/* Called in a reduction if the program has ignored that error. Its result would be wrong. */
void ompi_mpi_cxx_op_intercept(void)
{
    PMPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    refuse_operation();
}
