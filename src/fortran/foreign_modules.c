/* The procedures of MPICH's and Open MPI's modules, for binaries that were built with them. */
#include "fortran/fortran.h"

/* ---- MPI_SIZEOF ---- */

#define SIZE_FUNCTION(bytes)                                                     \
    static void size_is_##bytes(const void *x, MPI_Fint *size, MPI_Fint *ierror) \
    {                                                                            \
        (void)x;                                                                 \
        *size = (bytes);                                                         \
        fortran_return(ierror, MPI_SUCCESS);                                     \
    }

SIZE_FUNCTION(1)
SIZE_FUNCTION(2)
SIZE_FUNCTION(4)
SIZE_FUNCTION(8)
SIZE_FUNCTION(16)
SIZE_FUNCTION(32)

#ifdef OPEN_MPI
/* There is one for each type and rank. */
#define RANK(type, rank, bytes) EXPORT(sizeof_##type##_##rank, size_is_##bytes)
#define RANKS(type, a, b, c, d, bytes) \
    RANK(type, a, bytes);              \
    RANK(type, b, bytes);              \
    RANK(type, c, bytes);              \
    RANK(type, d, bytes)
#define ANY_RANK(type, bytes)               \
    RANKS(type, scalar, r1, r2, r3, bytes); \
    RANKS(type, r4, r5, r6, r7, bytes);     \
    RANKS(type, r8, r9, r10, r11, bytes);   \
    RANKS(type, r12, r13, r14, r15, bytes)
#define NUMBER ANY_RANK
#else
#define ANY_RANK(type, bytes) EXPORT_PROCEDURE(mpi_f08_types, mpi_sizeof_##type, size_is_##bytes)
#define NUMBER(type, bytes) ANY_RANK(x##type, bytes)

/* The module mpi has one for a scalar of each type, and one for a vector. */
#define SIZEOF(type, bytes)                                            \
    EXPORT_PROCEDURE(mpi_sizeofs, mpi_sizeof_##type, size_is_##bytes); \
    EXPORT_PROCEDURE(mpi_sizeofs, mpi_sizeof_##type##v, size_is_##bytes)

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
#endif

ANY_RANK(character, 1);
ANY_RANK(logical, 4);
NUMBER(int8, 1);
NUMBER(int16, 2);
NUMBER(int32, 4);
NUMBER(int64, 8);
NUMBER(real32, 4);
NUMBER(real64, 8);
NUMBER(real128, 16);
NUMBER(complex32, 8);
NUMBER(complex64, 16);
NUMBER(complex128, 32);

/* ---- The operators == and /= of TYPE(MPI_Comm) and its kin ---- */

static MPI_Fint are_same(const MPI_Fint *a, const MPI_Fint *b)
{
    return *a == *b;
}

static MPI_Fint are_different(const MPI_Fint *a, const MPI_Fint *b)
{
    return *a != *b;
}

#define OPERATORS(module, equal, unequal)      \
    EXPORT_PROCEDURE(module, equal, are_same); \
    EXPORT_PROCEDURE(module, unequal, are_different)

#ifdef OPEN_MPI
/* Version 5 moved them to another module. */
#define COMPARISONS(kind)                                               \
    OPERATORS(mpi_f08_types, ompi_##kind##_op_eq, ompi_##kind##_op_ne); \
    OPERATORS(mpi_types, ompi_##kind##_op_eq, ompi_##kind##_op_ne)
#else
/* In mpi_f08 either side may also be an integer. */
#define COMPARISONS(kind)                                                    \
    OPERATORS(mpi_constants, kind##eq, kind##neq);                           \
    OPERATORS(mpi_f08_types, mpi_##kind##_eq, mpi_##kind##_neq);             \
    OPERATORS(mpi_f08_types, mpi_##kind##_f08_eq_f, mpi_##kind##_f08_neq_f); \
    OPERATORS(mpi_f08_types, mpi_##kind##_f_eq_f08, mpi_##kind##_f_neq_f08)
#endif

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

#ifndef OPEN_MPI
/* ---- The conversions of a status, which MPICH's mpi_f08 has among its types ---- */

static void copy_status(const MPI_Status *from, MPI_Status *to, MPI_Fint *ierror)
{
    *to = *from;
    fortran_return(ierror, MPI_SUCCESS);
}

EXPORT_PROCEDURE(mpi_f08_types, mpi_status_f2f08, copy_status);
EXPORT_PROCEDURE(mpi_f08_types, mpi_status_f082f, copy_status);
#endif
