/* GPUs. Buffers in their memory go wherever others do, as mpid_buffer.h says; these calls are for
 * the rest. They need neither MPID_Init nor the lock. */
#ifndef SLUICE_MPID_GPU_H
#define SLUICE_MPID_GPU_H

#include "mpid_types.h"

/* ---- For MPID_Data_classify ---- */

enum { MPID_GPU_MARK = 1 };

/* Points at a word that is NULL for as long as the program is known to have no GPU's driver. */
extern void *const volatile *volatile MPID_gpu_watch;

static inline bool MPID_Gpu_may_be_in_use(void)
{
    return *MPID_gpu_watch != NULL;
}

/* Returns `layout`, with the mark if the buffer is a GPU's. */
const MPID_Layout *MPID_Gpu_mark(const void *base, size_t bytes, const MPID_Layout *layout);

/* ---- Queries ---- */

/* Whether the program has loaded a GPU's driver. It never loads one. */
bool MPID_Gpu_is_in_use(void);
/* Whether it has, or the machine runs one that it could load. This starts none either. */
bool MPID_Gpu_has_driver(void);
/* How many NVIDIA GPUs this process can pass buffers of. It loads and starts the driver if there is
 * one, which takes long and fixes the visible GPUs, so call it only when the program asks. */
int MPID_Gpu_count(void);
/* Writes a line for people about that GPU; or, for any other number, about the driver or why there
 * is none. It starts the driver too. */
void MPID_Gpu_describe(int number, char *text, size_t size);

/* ---- Scratch memory ---- */

/* Memory on the GPU that has `beside`, to be described with MPID_Data_classify. Freed blocks are
 * kept for reuse, within a bound, so both calls are mostly cheap. */
int MPID_Gpu_alloc(size_t bytes, const MPID_Data *beside, void **memory);
void MPID_Gpu_free(void *memory);

/* ---- Reducing ---- */

/* out[i] = left[i] op right[i], on arrays in host memory. `out` may be `left` or `right`. */
typedef void (*MPID_Kernel)(const void *left, const void *right, void *out, size_t count);

typedef enum MPID_Operation {
    MPID_OP_OTHER,
    MPID_OP_SUM,
    MPID_OP_PROD,
    MPID_OP_MIN,
    MPID_OP_MAX,
    MPID_OP_LAND,
    MPID_OP_LOR,
    MPID_OP_LXOR,
    MPID_OP_BAND,
    MPID_OP_BOR,
    MPID_OP_BXOR,
    MPID_OP_MINLOC,
    MPID_OP_MAXLOC
} MPID_Operation;

/* The operands that a GPU reduces itself. The pairs are C's structures of a value and an index. */
typedef enum MPID_Format {
    MPID_FORMAT_OTHER,
    MPID_INT8,
    MPID_INT16,
    MPID_INT32,
    MPID_INT64,
    MPID_UINT8,
    MPID_UINT16,
    MPID_UINT32,
    MPID_UINT64,
    MPID_FLOAT,
    MPID_DOUBLE,
    MPID_FLOAT_COMPLEX,
    MPID_DOUBLE_COMPLEX,
    MPID_SHORT_INT,
    MPID_INT_INT,
    MPID_LONG_INT,
    MPID_FLOAT_INT,
    MPID_DOUBLE_INT,
    MPID_FLOAT_FLOAT,
    MPID_DOUBLE_DOUBLE
} MPID_Format;

typedef struct MPID_Reduction {
    MPID_Kernel kernel; /* the same on the host, for what the GPU does not do */
    MPID_Operation operation;
    MPID_Format format;
    size_t extent, true_extent; /* of an element: with the padding at its end, and without */
} MPID_Reduction;

/* As MPID_Reduce, with the same bits, if any of the three buffers is on a GPU. */
int MPID_Gpu_reduce(const MPID_Reduction *reduction, const MPID_Data *left, const MPID_Data *right,
                    const MPID_Data *out, size_t count);

#endif
