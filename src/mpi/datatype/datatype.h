/* Datatypes. */
#ifndef SLUICE_MPIR_DATATYPE_H
#define SLUICE_MPIR_DATATYPE_H

#include "mpi/core/object.h"
#include "mpi/op/kernels.h"

/* The standard's classes of predefined datatypes, which decide what operations they take. */
typedef enum MPIR_Family {
    MPIR_FAMILY_NONE = 0,
    MPIR_FAMILY_INTEGER = 1,
    MPIR_FAMILY_FLOATING = 2,
    MPIR_FAMILY_COMPLEX = 4,
    MPIR_FAMILY_LOGICAL = 8,
    MPIR_FAMILY_BYTE = 16,
    MPIR_FAMILY_PAIR = 32
} MPIR_Family;

struct MPIR_Datatype {
    MPIR_Object object;
    bool committed;
    MPI_Count size;
    MPI_Count contiguous_up_to; /* the most elements that are one run of bytes from true_lb */
    MPI_Aint lb, extent, true_lb, true_extent;
    MPID_Layout *layout;
    MPID_Attr *attributes;

    /* A predefined datatype has these, and so have its duplicates. */
    MPIR_Family family;
    MPIR_Format format;

    char name[MPI_MAX_OBJECT_NAME];
};

/* Sets up the predefined datatypes. MPIR_FIND(DATATYPE, MPI_BYTE) then gives one's object. */
void MPIR_Datatype_set_up(void);

/* For messages: its name, or "a derived datatype". */
const char *MPIR_Datatype_describe(const MPIR_Datatype *type);

/* A buffer in the device's terms. It is valid while the datatype lives. */
static inline MPID_Data MPIR_Data(const void *buffer, MPI_Count count, const MPIR_Datatype *type)
{
    const size_t bytes = (size_t)count * (size_t)type->size;
    if (LIKELY(count <= type->contiguous_up_to))
        return (MPID_Data){(void *)((uintptr_t)buffer + (uintptr_t)type->true_lb), bytes, NULL};
    return (MPID_Data){(void *)buffer, bytes, type->layout};
}

#endif
