/* How programs ask whether they may pass GPU buffers. The names are MPICH's and Open MPI's. */
#include "generated/init.h"
#include "mpi/core/error.h"

int MPIR_Query_cuda_support(void)
{
    return MPID_Gpu_count() > 0;
}

int MPIR_Query_other_gpu_support(void)
{
    return false;
}

int MPIR_GPU_query_support(int gpu_type, int *is_supported)
{
    if (gpu_type < MPIX_GPU_SUPPORT_CUDA || gpu_type > MPIX_GPU_SUPPORT_HIP)
        return MPIR_Bad_value(MPI_ERR_ARG, "gpu_type", -1, gpu_type,
                              "must be one of the MPIX_GPU_SUPPORT_ constants");
    *is_supported = gpu_type == MPIX_GPU_SUPPORT_CUDA && MPIR_Query_cuda_support();
    return MPI_SUCCESS;
}
