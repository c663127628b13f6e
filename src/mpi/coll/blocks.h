/* A buffer that has a block for each rank. */
#ifndef SLUICE_COLL_BLOCKS_H
#define SLUICE_COLL_BLOCKS_H

#include "include/mpid.h"
#include "mpi/datatype/datatype.h"

typedef struct Blocks {
    enum { BLOCKS_EVEN, BLOCKS_VARIED, BLOCKS_TYPED } kind;
    const void *base;
    MPIR_Datatype *type;

    /* Even blocks of `count` elements follow each other, and the first `longer` have one more. */
    MPI_Count count;
    int longer;

    /* Varied blocks have counts of their own, and start at so many elements from the base. */
    const MPI_Count *counts;
    const MPI_Aint *displacements;

    /* Typed blocks also have types of their own, and their displacements are in bytes. */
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
    return (Blocks){.kind = BLOCKS_VARIED,
                    .base = base,
                    .type = type,
                    .counts = counts,
                    .displacements = displacements};
}

static inline Blocks blocks_typed(const void *base, const MPI_Count counts[],
                                  const MPI_Aint displacements[], MPIR_Datatype *const types[])
{
    return (Blocks){.kind = BLOCKS_TYPED,
                    .base = base,
                    .counts = counts,
                    .displacements = displacements,
                    .types = types};
}

/* The same blocks in another buffer. */
static inline Blocks blocks_moved(const Blocks *blocks, const void *base)
{
    Blocks moved = *blocks;
    moved.base = base;
    return moved;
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
    return blocks->kind == BLOCKS_EVEN ? blocks->count + (rank < blocks->longer)
                                       : blocks->counts[rank];
}

static inline MPIR_Datatype *block_type(const Blocks *blocks, int rank)
{
    return blocks->kind == BLOCKS_TYPED ? blocks->types[rank] : blocks->type;
}

static inline void *block_address(const Blocks *blocks, int rank)
{
    if (blocks->kind == BLOCKS_TYPED)
        return offset_by(blocks->base, blocks->displacements[rank]);
    if (blocks->kind == BLOCKS_VARIED)
        return offset_by(blocks->base, blocks->displacements[rank] * blocks->type->extent);
    const MPI_Count before = rank * blocks->count + (rank < blocks->longer ? rank : blocks->longer);
    return offset_by(blocks->base, before * blocks->type->extent);
}

static inline MPID_Data block_data(const Blocks *blocks, int rank)
{
    return MPIR_Data(block_address(blocks, rank), block_count(blocks, rank),
                     block_type(blocks, rank));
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

static inline size_t blocks_longest(const Blocks *blocks, int ranks)
{
    size_t bytes = block_data(blocks, 0).bytes;
    for (int rank = 1; blocks->kind != BLOCKS_EVEN && rank < ranks; rank++)
        bytes = size_max(bytes, block_data(blocks, rank).bytes);
    return bytes;
}

static inline MPIR_Datatype *byte_type(void)
{
    return (MPIR_Datatype *)*MPIR_Predefined_slot((intptr_t)MPI_BYTE);
}

/* Part of the library's own memory. */
static inline MPID_Data bytes_at(const void *base, size_t offset, size_t bytes)
{
    return MPID_Data_host(offset_by(base, (MPI_Aint)offset), bytes);
}

#define NO_DATA MPID_Data_host(NULL, 0)

static inline bool is_same_data(MPID_Data a, MPID_Data b)
{
    return a.base == b.base && a.layout == b.layout;
}

#endif
