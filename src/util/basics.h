/* Small things that every layer uses. */
#ifndef SLUICE_BASICS_H
#define SLUICE_BASICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* Marks where the short way of a small message ends: all before it becomes one function. */
#define OUT_OF_LINE __attribute__((noinline))
/* Reached without a call, as a variable of the program would be. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Returns from the calling function if `call` gives an error. */
#define TRY(call)                        \
    do {                                 \
        const int tried_error_ = (call); \
        if (UNLIKELY(tried_error_ != 0)) \
            return tried_error_;         \
    } while (0)

enum { CACHE_LINE = 64, KIB = 1024, MIB = 1024 * KIB };

static inline size_t size_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t size_round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static inline uint64_t clock_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Starts to take a cache line from the cores that have it. */
static inline void cpu_prefetch_for_writing(const void *line)
{
#ifdef __x86_64__
    /* Without -mprfchw, __builtin_prefetch would fetch the line only for reading. */
    __asm__("prefetchw %0" : : "m"(*(const char *)line));
#else
    __builtin_prefetch(line, 1);
#endif
}

/* One turn of a spinning loop. */
static inline void cpu_relax(void)
{
#if defined __x86_64__ || defined __i386__
    __builtin_ia32_pause();
#elif defined __aarch64__
    __asm__ volatile("yield");
#endif
}

#endif
