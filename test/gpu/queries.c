/* What programs ask to learn whether MPI takes GPU buffers. With the argument "gpu", from
 * mpi_layer.sh, the machine has one; otherwise it has none, or none is visible. */
// test: ranks=1 env=CUDA_VISIBLE_DEVICES=-1 abis=mpich,standard,openmpi
#include "support/check.h"

/* PyTorch includes only mpi.h, unless that is Open MPI's. */
#if defined(MPIX_CUDA_AWARE_SUPPORT)
enum { MPI_H_HAS_MACRO = true };
#else
enum { MPI_H_HAS_MACRO = false };
#endif

#include <mpi-ext.h>

_Static_assert(MPIX_CUDA_AWARE_SUPPORT == 1 && MPIX_ROCM_AWARE_SUPPORT == 0, "the macros");

#define ASSERTION "mpi_assert_memory_alloc_kinds"

static void check_calls(bool has_gpu)
{
    int flag;
    CHECK_EQ(MPIX_Query_cuda_support(), has_gpu);
    CHECK_EQ(MPIX_Query_hip_support() + MPIX_Query_rocm_support() + MPIX_Query_ze_support(), 0);
    CHECK(MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &flag) == MPI_SUCCESS && flag == has_gpu);
    CHECK(MPIX_GPU_query_support(MPIX_GPU_SUPPORT_ZE, &flag) == MPI_SUCCESS && !flag);
    CHECK(MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &flag) == MPI_SUCCESS && !flag);
}

/* Frees the info. The value is "" if the key is not set. */
static const char *value_in(MPI_Info info, const char *key)
{
    static char value[MPI_MAX_INFO_VAL];
    int flag;
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &flag);
    MPI_Info_free(&info);
    return flag ? value : "";
}

static void check_lists_cuda(MPI_Info info)
{
    CHECK(!strcmp(value_in(info, "mpi_memory_alloc_kinds"),
                  "mpi,system,cuda,cuda:host,cuda:device,cuda:managed"));
}

static void all_objects_list_cuda(void)
{
    MPI_Info info;
    MPI_Session session;
    MPI_Win win;
    MPI_File file;
    MPI_Info_dup(MPI_INFO_ENV, &info);
    check_lists_cuda(info);
    MPI_Comm_get_info(MPI_COMM_WORLD, &info);
    check_lists_cuda(info);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_get_info(session, &info);
    check_lists_cuda(info);
    MPI_Session_finalize(&session);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &win);
    MPI_Win_get_info(win, &info);
    check_lists_cuda(info);
    MPI_Win_free(&win);
    CHECK(!MPI_File_open(MPI_COMM_SELF, "file", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                         &file));
    MPI_File_get_info(file, &info);
    check_lists_cuda(info);
    MPI_File_close(&file);
}

static bool keeps_assertion(const char *kinds)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, ASSERTION, kinds);
    MPI_Comm_set_info(MPI_COMM_SELF, info);
    MPI_Info_free(&info);
    MPI_Comm_get_info(MPI_COMM_SELF, &info);
    const char *kept = value_in(info, ASSERTION);
    CHECK(!*kept || !strcmp(kept, kinds));
    return *kept;
}

int main(int argc, char **argv)
{
    const bool has_gpu = argc > 1 && !strcmp(argv[1], "gpu");
    check_calls(has_gpu);
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    check_calls(has_gpu);
    CHECK_ERROR(MPIX_GPU_query_support(3, &(int){0}), MPI_ERR_ARG, "gpu_type");
    CHECK(keeps_assertion("system,mpi:alloc_mem"));
    CHECK(!keeps_assertion("system,rocm") && !keeps_assertion("cudas"));
    if (has_gpu) {
        all_objects_list_cuda();
        CHECK(keeps_assertion("cuda:host") && keeps_assertion("system,cuda:device"));
        /* The script builds for MPICH's ABI, on which LAMMPS looks for this. */
        const char *enabled = getenv("MPICH_GPU_SUPPORT_ENABLED");
        CHECK(MPI_H_HAS_MACRO && enabled && !strcmp(enabled, "1"));
    }
    MPI_Finalize();
    check_calls(has_gpu);
    return 0;
}
