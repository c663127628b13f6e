/* A buffer that has a block for each rank. */
#ifndef SLUICE_COLL_BLOCKS_H
#define SLUICE_COLL_BLOCKS_H

#include "mpi/datatype/datatype.h"

typedef struct Blocks {
    const void *base;
    MPIR_Datatype *type;

    /* Blocks of `count` elements follow each other, and the first `longer` have one more; */
    MPI_Count count;
    int longer;

    /* or each has a count of its own, and starts at so many elements from the base; */
    const MPI_Count *counts;
    const MPI_Aint *displacements;

    /* or also a type of its own, and then displacements are in bytes. */
    MPIR_Datatype *const *types;
} Blocks;

static inline Blocks blocks_even(const void *base, MPI_Count count, MPIR_Datatype *type)
{
    return (Blocks){.base = base, .type = type, .count = count};
}

/* `count` elements, shared out among `ranks` as evenly as they can be. */
static inline Blocks blocks_shared_out(const void *base, MPI_Count count, MPIR_Datatype *type,
                                       int ranks)
{
    return (Blocks){.base = base, .type = type, .count = count / ranks, .longer = count % ranks};
}

static inline Blocks blocks_varied(const void *base, const MPI_Count counts[],
                                   const MPI_Aint displacements[], MPIR_Datatype *type)
{
    return (Blocks){.base = base, .type = type, .counts = counts, .displacements = displacements};
}

static inline Blocks blocks_typed(const void *base, const MPI_Count counts[],
                                  const MPI_Aint displacements[], MPIR_Datatype *const types[])
{
    return (Blocks){.base = base, .counts = counts, .displacements = displacements, .types = types};
}

/* Gives blocks of these counts their displacements, and returns the sum of the counts. */
static inline MPI_Count lay_end_to_end(MPI_Aint displacements[], const MPI_Count counts[],
                                       int ranks)
{
    MPI_Count sum = 0;
    for (int rank = 0; rank < ranks; sum += counts[rank++])
        displacements[rank] = sum;
    return sum;
}

/* Unlike pointer arithmetic, this is defined for MPI_BOTTOM and outside an object. */
static inline void *offset_by(const void *base, MPI_Aint bytes)
{
    return (void *)((uintptr_t)base + (uintptr_t)bytes);
}

static inline MPI_Count block_count(const Blocks *blocks, int rank)
{
    return blocks->counts ? blocks->counts[rank] : blocks->count + (rank < blocks->longer);
}

static inline void *block_address(const Blocks *blocks, int rank)
{
    if (blocks->counts)
        return offset_by(blocks->base,
                         blocks->displacements[rank] * (blocks->types ? 1 : blocks->type->extent));
    const MPI_Count before = rank * blocks->count + (rank < blocks->longer ? rank : blocks->longer);
    return offset_by(blocks->base, before * blocks->type->extent);
}

static inline MPID_Data block_data(const Blocks *blocks, int rank)
{
    return MPIR_Data(block_address(blocks, rank), block_count(blocks, rank),
                     blocks->types ? blocks->types[rank] : blocks->type);
}

/* Of even blocks: `count` in a row, as one. */
static inline MPID_Data blocks_row(const Blocks *blocks, int first, int count)
{
    return MPIR_Data(block_address(blocks, first), count * blocks->count, blocks->type);
}

/* The packed size of the first `ranks` blocks. */
static inline size_t blocks_bytes(const Blocks *blocks, int ranks)
{
    size_t bytes = 0;
    for (int rank = 0; rank < ranks; rank++)
        bytes += block_data(blocks, rank).bytes;
    return bytes;
}

static inline MPIR_Datatype *byte_type(void)
{
    return MPIR_FIND(DATATYPE, MPI_BYTE);
}

static inline MPID_Data bytes_at(const void *base, size_t offset, size_t bytes)
{
    return (MPID_Data){offset_by(base, (MPI_Aint)offset), bytes, NULL};
}

#define NO_DATA ((MPID_Data){NULL, 0, NULL})

static inline bool is_same_data(MPID_Data a, MPID_Data b)
{
    return a.base == b.base && a.layout == b.layout;
}

#endif
