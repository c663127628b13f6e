/* For old programs: MPI-1's routines that keep addresses and attributes in default integers, which
 * get the low bits. */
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
