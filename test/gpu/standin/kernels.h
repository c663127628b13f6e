/* What the C from translate.py gives and needs. */
#ifndef SLUICE_TEST_GPU_STANDIN_KERNELS_H
#define SLUICE_TEST_GPU_STANDIN_KERNELS_H

#include <stdint.h>
#include <string.h>

#pragma GCC visibility push(hidden)

typedef struct Triple {
    uint32_t x, y, z;
} Triple;

/* PTX's special registers. */
typedef struct Thread {
    Triple tid, ntid, ctaid, nctaid;
} Thread;

typedef struct Kernel {
    const char *name;
    void (*run)(const Thread *thread, const char *parameter);
    size_t parameter_bytes;
} Kernel;

extern const Kernel KERNELS[]; /* ends with an empty one */

/* The last few stretches that the running kernel was allowed, which spare it most searches. */
typedef struct Allowed {
    uint64_t start, end, shift;
} Allowed;

enum { REMEMBERED = 4 };
extern Allowed allowed[REMEMBERED];

char *checked_access(uint64_t address, size_t bytes);

/* Where the host finds the bytes. It ends the process if a GPU would fault on them. */
static inline char *kernel_access(uint64_t address, size_t bytes)
{
    for (int i = 0; address % bytes == 0 && i < REMEMBERED; i++)
        if (address >= allowed[i].start && address + bytes <= allowed[i].end)
            return (char *)(address + allowed[i].shift);
    return checked_access(address, bytes);
}

static inline float as_f32(uint32_t bits)
{
    return *(float *)memcpy(&(float){0}, &bits, sizeof bits);
}

static inline double as_f64(uint64_t bits)
{
    return *(double *)memcpy(&(double){0}, &bits, sizeof bits);
}

/* The result of arithmetic, which on a GPU has one NaN in single precision. */
static inline uint32_t of_f32(float value)
{
    return value != value ? INT32_MAX : *(uint32_t *)memcpy(&(uint32_t){0}, &value, sizeof value);
}

static inline uint64_t of_f64(double value)
{
    return *(uint64_t *)memcpy(&(uint64_t){0}, &value, sizeof value);
}

#pragma GCC visibility pop

#endif
