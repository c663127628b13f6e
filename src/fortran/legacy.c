/* For old programs: MPI-1's routines that keep addresses and attributes in default integers, which
 * get the low bits; and the procedures behind MPI_SIZEOF in MPICH's module mpi. */
#include "fortran/fortran.h"

int fortran_attr_get(MPI_Comm comm, int keyval, int *value, int *flag)
{
    MPI_Aint wide;
    const int error = MPIX_Comm_get_attr_f(comm, keyval, &wide, flag);
    if (!error && *flag)
        *value = (int)wide;
    return error;
}

int fortran_address(const void *location, int *address)
{
    MPI_Aint wide = 0;
    const int error = MPI_Get_address(location, &wide);
    *address = (int)wide;
    return error;
}

static int ask(int (*question)(MPI_Datatype, MPI_Aint *), MPI_Datatype datatype, int *answer)
{
    MPI_Aint wide = 0;
    const int error = question(datatype, &wide);
    *answer = (int)wide;
    return error;
}

int fortran_type_extent(MPI_Datatype datatype, int *extent)
{
    return ask(MPI_Type_extent, datatype, extent);
}

int fortran_type_lb(MPI_Datatype datatype, int *displacement)
{
    return ask(MPI_Type_lb, datatype, displacement);
}

int fortran_type_ub(MPI_Datatype datatype, int *displacement)
{
    return ask(MPI_Type_ub, datatype, displacement);
}

static MPI_Aint *widen(const int displacements[], int count)
{
    MPI_Aint *wide = calloc(count > 0 ? count : 1, sizeof *wide);
    for (int i = 0; wide && i < count; i++)
        wide[i] = displacements[i];
    return wide;
}

int fortran_type_hindexed(int count, const int lengths[], const int displacements[],
                          MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    MPI_Aint *wide = widen(displacements, count);
    const int error = wide ? MPI_Type_hindexed(count, lengths, wide, oldtype, newtype)
                           : fortran_no_memory("MPI_Type_hindexed");
    free(wide);
    return error;
}

int fortran_type_struct(int count, const int lengths[], const int displacements[],
                        const MPI_Datatype types[], MPI_Datatype *newtype)
{
    MPI_Aint *wide = widen(displacements, count);
    const int error = wide ? MPI_Type_struct(count, lengths, wide, types, newtype)
                           : fortran_no_memory("MPI_Type_struct");
    free(wide);
    return error;
}

/* MPICH has one procedure for a scalar of each type, and one for a vector. */
#define SIZEOF(type, bytes)                                                        \
    static void size_of_##type(const void *x, MPI_Fint *size, MPI_Fint *ierror)    \
    {                                                                              \
        (void)x;                                                                   \
        *size = (bytes);                                                           \
        *ierror = MPI_SUCCESS;                                                     \
    }                                                                              \
    extern __typeof__(size_of_##type) scalar_##type __asm__(SIZEOF_NAME #type)     \
        __attribute__((alias("size_of_" #type)));                                  \
    extern __typeof__(size_of_##type) vector_##type __asm__(SIZEOF_NAME #type "v") \
        __attribute__((alias("size_of_" #type)))
#define SIZEOF_NAME "__mpi_sizeofs_MOD_mpi_sizeof_"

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
