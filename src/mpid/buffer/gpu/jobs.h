/* What a GPU is asked to do. The kernels include this too. */
#ifndef SLUICE_GPU_JOBS_H
#define SLUICE_GPU_JOBS_H

#include <stdint.h>

/* A copy of `rows` runs of `width` bytes. On each side a row starts a pitch after the last. */
typedef struct gpu_strip {
    uint64_t to, from;
    int64_t to_pitch, from_pitch;
    uint64_t width, rows;
} gpu_strip;

typedef enum gpu_number { GPU_SIGNED, GPU_UNSIGNED, GPU_REAL, GPU_COMPLEX } gpu_number;

/* out[i] = left[i] op right[i], on arrays that are aligned to `size`, and to 4 for pairs. */
typedef struct gpu_reduce_job {
    uint64_t left, right, out, count;
    uint32_t operation;                /* an MPID_Operation */
    uint32_t number, size;             /* of a value; the size of a complex one is that of a part */
    uint32_t index_number, index_size; /* of a pair */
} gpu_reduce_job;

#endif
