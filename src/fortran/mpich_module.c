/* The procedures of MPICH's module mpi, by gfortran's names, for binaries that were built with it.
 */
#include "fortran/fortran.h"

#define EXPORT_PROCEDURE(module, name, function)                                    \
    extern __typeof__(function) module##_##name __asm__("__" #module "_MOD_" #name) \
        __attribute__((alias(#function)))

/* MPI_SIZEOF has one for a scalar of each type, and one for a vector. */
#define SIZEOF(type, bytes)                                                     \
    static void size_of_##type(const void *x, MPI_Fint *size, MPI_Fint *ierror) \
    {                                                                           \
        (void)x;                                                                \
        *size = (bytes);                                                        \
        *ierror = MPI_SUCCESS;                                                  \
    }                                                                           \
    EXPORT_PROCEDURE(mpi_sizeofs, mpi_sizeof_##type, size_of_##type);           \
    EXPORT_PROCEDURE(mpi_sizeofs, mpi_sizeof_##type##v, size_of_##type)

SIZEOF(ch, 1);
SIZEOF(ch1, 1);
SIZEOF(cx, 8);
SIZEOF(cx8, 8);
SIZEOF(cx16, 16);
SIZEOF(d, 8);
SIZEOF(i, 4);
SIZEOF(i1, 1);
SIZEOF(i2, 2);
SIZEOF(i4, 4);
SIZEOF(i8, 8);
SIZEOF(l, 4);
SIZEOF(l4, 4);
SIZEOF(r, 4);
SIZEOF(r4, 4);
SIZEOF(r8, 8);

/* The operators == and /= of TYPE(MPI_Comm) and its kin. */
static MPI_Fint are_same(const MPI_Fint *a, const MPI_Fint *b)
{
    return *a == *b;
}

static MPI_Fint are_different(const MPI_Fint *a, const MPI_Fint *b)
{
    return *a != *b;
}

#define COMPARISONS(handle)                                \
    EXPORT_PROCEDURE(mpi_constants, handle##eq, are_same); \
    EXPORT_PROCEDURE(mpi_constants, handle##neq, are_different)

COMPARISONS(comm);
COMPARISONS(datatype);
COMPARISONS(errhandler);
COMPARISONS(file);
COMPARISONS(group);
COMPARISONS(info);
COMPARISONS(message);
COMPARISONS(op);
COMPARISONS(request);
COMPARISONS(session);
COMPARISONS(win);
