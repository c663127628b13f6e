/* The calls that MPI-3.0 removed, and that MPICH's and Open MPI's ABIs still have. */
#include <stdlib.h>

#include "generated/datatype.h"
#include "mpi/core/error.h"
#include "mpi/datatype/datatype.h"

#if !MPIR_ABI_IS_STANDARD

int MPIR_Address(void *location, MPI_Aint *address)
{
    return MPIR_Get_address(location, address);
}

int MPIR_Type_extent(MPIR_Datatype *datatype, MPI_Aint *extent)
{
    *extent = datatype->extent;
    return MPI_SUCCESS;
}

int MPIR_Type_lb(MPIR_Datatype *datatype, MPI_Aint *displacement)
{
    *displacement = datatype->lb;
    return MPI_SUCCESS;
}

int MPIR_Type_ub(MPIR_Datatype *datatype, MPI_Aint *displacement)
{
    *displacement = datatype->lb + datatype->extent;
    return MPI_SUCCESS;
}

int MPIR_Type_hvector(int count, int blocklength, MPI_Aint stride, MPIR_Datatype *oldtype,
                      MPIR_Datatype **newtype)
{
    return MPIR_Type_create_hvector(count, blocklength, stride, oldtype, newtype, false);
}

/* The lengths and then the displacements, in one array that the caller frees; or NULL. */
static MPI_Count *widen(int count, const int blocklengths[], const MPI_Aint displacements[])
{
    MPI_Count *wide = calloc(2 * (size_t)count + 1, sizeof *wide);
    for (int i = 0; wide && i < count; i++) {
        wide[i] = blocklengths[i];
        wide[(size_t)count + i] = displacements[i];
    }
    return wide;
}

int MPIR_Type_hindexed(int count, const int blocklengths[], const MPI_Aint displacements[],
                       MPIR_Datatype *oldtype, MPIR_Datatype **newtype)
{
    MPI_Count *wide = widen(count, blocklengths, displacements);
    if (!wide)
        return MPIR_No_memory("the arguments");
    const int error = MPIR_Type_create_hindexed(count, wide, wide + count, oldtype, newtype, false);
    free(wide);
    return error;
}

int MPIR_Type_struct(int count, const int blocklengths[], const MPI_Aint displacements[],
                     MPIR_Datatype *const types[], MPIR_Datatype **newtype)
{
    MPI_Count *wide = widen(count, blocklengths, displacements);
    if (!wide)
        return MPIR_No_memory("the arguments");
    const int error = MPIR_Type_create_struct(count, wide, wide + count, types, newtype, false);
    free(wide);
    return error;
}

#endif
