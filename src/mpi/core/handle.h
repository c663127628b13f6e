/* What a handle is in each ABI. One that is not predefined is the int
 *
 *     | 1 1 | generation: 4 | index: 26 |
 *
 * which no ABI uses, widened with its sign where handles are pointers. A predefined one has the
 * ABI's value, and a perfect hash gives it a slot of its own. */
#ifndef SLUICE_MPIR_HANDLE_H
#define SLUICE_MPIR_HANDLE_H

#include <stdbool.h>
#include <stddef.h>

#include "mpir_abi.h"

typedef enum MPIR_Kind {
    MPIR_KIND_PART, /* counted like the others, but without a handle */
    MPIR_KIND_COMM,
    MPIR_KIND_DATATYPE,
    MPIR_KIND_ERRHANDLER,
    MPIR_KIND_FILE,
    MPIR_KIND_GROUP,
    MPIR_KIND_INFO,
    MPIR_KIND_MESSAGE,
    MPIR_KIND_OP,
    MPIR_KIND_REQUEST,
    MPIR_KIND_SESSION,
    MPIR_KIND_WIN
} MPIR_Kind;

enum { MPIR_INDEX_BITS = 26 };
#define MPIR_HANDLE_MARK 0xc0000000U

#if MPIR_ABI_IS_OPENMPI

/* A predefined handle is the address of an exported object, which the loader may have copied into
 * the program. So src/dropin/openmpi.c finds the hash when the library is loaded. */
typedef intptr_t MPIR_Handle;
extern uint64_t MPIR_predefined_multiplier;

static inline bool MPIR_Handle_is_predefined(intptr_t handle)
{
    return handle >= 0;
}

static inline size_t MPIR_Handle_hash(intptr_t handle)
{
    return (uint64_t)handle * MPIR_predefined_multiplier >> (64 - MPIR_PREDEFINED_BITS);
}

/* To Fortran's handle and back. What is no handle gives -1, or NULL. */
int MPIR_Handle_to_int(intptr_t handle);
intptr_t MPIR_Handle_from_int(MPIR_Kind kind, int number);

#else

typedef int MPIR_Handle;

static inline bool MPIR_Handle_is_predefined(intptr_t handle)
{
    return (uint32_t)handle < MPIR_HANDLE_MARK;
}

static inline size_t MPIR_Handle_hash(intptr_t handle)
{
    return (uint32_t)handle * MPIR_PREDEFINED_MULTIPLIER >> (32 - MPIR_PREDEFINED_BITS);
}

static inline int MPIR_Handle_to_int(intptr_t handle)
{
    return (int)handle;
}

static inline intptr_t MPIR_Handle_from_int(MPIR_Kind kind, int number)
{
    (void)kind;
    return number;
}

#endif

#endif
