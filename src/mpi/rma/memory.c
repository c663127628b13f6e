/* Memory for buffers and windows. */
#include "generated/rma.h"
#include "mpi/info/info.h"
#include "mpi/rma/win.h"

/* As with any hint, a value that makes no sense is ignored. */
size_t MPIR_Alignment_hint(const MPIR_Info *info)
{
    const long long alignment = MPIR_Info_number(info, "mpi_minimum_memory_alignment", 10);
    const bool is_power_of_two = alignment > 0 && (alignment & (alignment - 1)) == 0;
    return is_power_of_two ? (size_t)alignment : 0;
}

int MPIR_Alloc_mem(MPI_Aint size, MPIR_Info *info, void *baseptr)
{
    if (size < 0)
        return MPIR_Bad_value(MPI_ERR_ARG, "size", -1, size, "must not be negative");
    return MPID_Alloc_mem((size_t)size, MPIR_Alignment_hint(info), baseptr);
}

int MPIR_Free_mem(void *base)
{
    if (base)
        MPID_Free_mem(base);
    return MPI_SUCCESS;
}
