/* Sluice's extensions to MPI. Test for them with #ifdef MPIX_QOS and #ifdef MPIX_BLOCK_DEFINE. */
#ifndef SLUICE_MPI_EXT_H
#define SLUICE_MPI_EXT_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- GPU buffers ----
 * The macro says that the library can take CUDA's buffers, and the calls whether it can on this
 * machine. They work at any time, and start NVIDIA's driver if there is one. */

#ifndef MPIX_CUDA_AWARE_SUPPORT /* MPICH's programs look in mpi.h, so its ABI has these there */
#define MPIX_CUDA_AWARE_SUPPORT 1
#define MPIX_GPU_SUPPORT_CUDA 0
#define MPIX_GPU_SUPPORT_ZE 1
#define MPIX_GPU_SUPPORT_HIP 2

int MPIX_GPU_query_support(int gpu_type, int *is_supported);
int MPIX_Query_cuda_support(void);
int MPIX_Query_hip_support(void);
int MPIX_Query_ze_support(void);
#endif

#define MPIX_ROCM_AWARE_SUPPORT 0
int MPIX_Query_rocm_support(void);

/* ---- Quality of service ----
 * MPI_Comm_set_attr(comm, MPIX_QOS, MPIX_QOS_LATENCY) says how a rank waits on that communicator.
 * A duplicate inherits it. */

#define MPIX_QOS 4096
#define MPIX_QOS_DEFAULT ((void *)0)    /* spin, then yield, then sleep */
#define MPIX_QOS_LATENCY ((void *)1)    /* never sleep */
#define MPIX_QOS_BACKGROUND ((void *)2) /* sleep at once */

/* ---- Resource blocks ----
 * A block is a name, which the launcher keeps for all its jobs, for a set of resources. The values
 * are those of PMIx_Resource_block. */

#define MPIX_BLOCK_DEFINE 1
#define MPIX_BLOCK_EXTEND 2
#define MPIX_BLOCK_REMOVE 3
#define MPIX_BLOCK_DELETE 4
#define MPIX_BLOCK_EXTERNAL 128 /* up to 255: passed on to the launcher as they are */

#define MPIX_UNIT_GPU 0x2
#define MPIX_UNIT_NETWORK 0x4
#define MPIX_UNIT_MEMORY 0x40 /* counted in bytes */
#define MPIX_UNIT_CORE 0x80
#define MPIX_UNIT_HWT 0x100
#define MPIX_UNIT_CPU 0x200 /* a package */

#define MPIX_MAX_BLOCK_NAME 64
#define MPIX_MAX_UNITS 16

/* The info key that names the block if `name` is NULL. */
#define MPIX_RESOURCE_BLOCK_NAME "pmix.resblkname"

typedef struct MPIX_Unit {
    uint64_t type;
    size_t count;
} MPIX_Unit;

/* One process calls these. Errors go to the handler of MPI_COMM_SELF, and change nothing. The
 * nonblocking form copies its arguments, and its requests take effect in the order of the calls. */
int MPIX_Resource_block(int directive, const char *name, const MPIX_Unit units[], int count,
                        MPI_Info info);
int MPIX_Iresource_block(int directive, const char *name, const MPIX_Unit units[], int count,
                         MPI_Info info, MPI_Request *request);

/* Sets *count to the number of the block's units, and gives at most `max_count` of them. */
int MPIX_Resource_block_query(const char *name, int max_count, MPIX_Unit units[], int *count);
/* The block that this process runs in, or "". `name` has room for MPIX_MAX_BLOCK_NAME bytes. */
int MPIX_Resource_block_get_name(char *name, int *resultlen);

#ifdef __cplusplus
}
#endif

#endif
