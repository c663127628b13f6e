/* Statuses, and the wildcards in them, between the ABI's terms and the device's. */
#ifndef SLUICE_MPIR_STATUS_H
#define SLUICE_MPIR_STATUS_H

#include <string.h>

#include "mpi/core/object.h"

static inline int MPIR_Rank_to_device(int rank)
{
    return rank == MPI_ANY_SOURCE ? MPID_ANY_SOURCE : rank == MPI_PROC_NULL ? MPID_PROC_NULL : rank;
}

static inline int MPIR_Rank_from_device(int rank)
{
    return rank == MPID_ANY_SOURCE ? MPI_ANY_SOURCE : rank == MPID_PROC_NULL ? MPI_PROC_NULL : rank;
}

static inline int MPIR_Tag_to_device(int tag)
{
    return tag == MPI_ANY_TAG ? MPID_ANY_TAG : tag;
}

#if MPIR_ABI_IS_OPENMPI

static inline void MPIR_Status_set_hidden(MPI_Status *status, MPI_Count bytes, bool cancelled)
{
    status->_cancelled = cancelled;
    memcpy(status->_ucount, &bytes, sizeof bytes);
}

static inline MPI_Count MPIR_Status_bytes(const MPI_Status *status)
{
    MPI_Count bytes;
    memcpy(&bytes, status->_ucount, sizeof bytes);
    return bytes;
}

static inline bool MPIR_Status_is_cancelled(const MPI_Status *status)
{
    return status->_cancelled;
}

#else

/* The hidden words hold the low half of the byte count, then the high half and the cancel flag. */
static inline void MPIR_Status_set_hidden(MPI_Status *status, MPI_Count bytes, bool cancelled)
{
    status->MPI_internal[0] = (int)(uint32_t)bytes;
    status->MPI_internal[1] = (int)((uint32_t)((uint64_t)bytes >> 32) << 1 | cancelled);
}

static inline MPI_Count MPIR_Status_bytes(const MPI_Status *status)
{
    const uint64_t high = (uint32_t)status->MPI_internal[1] >> 1;
    return (MPI_Count)(high << 32 | (uint32_t)status->MPI_internal[0]);
}

static inline bool MPIR_Status_is_cancelled(const MPI_Status *status)
{
    return status->MPI_internal[1] & 1;
}

#endif

/* Fills all but the error field, which only calls on several requests set. May be ignored. */
static inline void MPIR_Status_from_device(MPI_Status *status, const MPID_Status *from)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    status->MPI_SOURCE = MPIR_Rank_from_device(from->source);
    status->MPI_TAG = from->tag == MPID_ANY_TAG ? MPI_ANY_TAG : from->tag;
    MPIR_Status_set_hidden(status, (MPI_Count)from->bytes, from->cancelled);
}

#endif
