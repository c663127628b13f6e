/* Datatypes. */
#ifndef SLUICE_MPIR_DATATYPE_H
#define SLUICE_MPIR_DATATYPE_H

#include "mpi/core/object.h"

struct MPIR_Datatype {
    MPIR_Object object;
    bool committed;
    MPI_Count size;
    MPI_Count contiguous_up_to; /* the most elements that are one run of bytes from true_lb */
    MPI_Aint lb, extent, true_lb, true_extent;
    MPID_Layout *layout; /* once committed */
    MPID_Attr *attributes;
};

/* Sets up the predefined datatypes. */
void MPIR_Datatype_set_up(void);

/* A buffer in the device's terms. It is valid while the datatype lives. */
static inline MPID_Data MPIR_Data(const void *buffer, MPI_Count count, const MPIR_Datatype *type)
{
    const size_t bytes = (size_t)count * (size_t)type->size;
    if (LIKELY(count <= type->contiguous_up_to))
        return (MPID_Data){(void *)((uintptr_t)buffer + (uintptr_t)type->true_lb), bytes, NULL};
    return (MPID_Data){(void *)buffer, bytes, type->layout};
}

#endif
