/* Copies between a buffer and its packed form. */
#include <string.h>

#include "machine/copy.h"
#include "mpid/buffer/gpu/gpu.h"
#include "mpid/buffer/layout.h"

/* For functions that are fast only because some of their arguments are constants. */
#define SPECIALIZED static inline __attribute__((always_inline))

/* So much is copied at a time by passes that count on finding it in the nearest cache. */
enum { BATCH = 4 * KIB };

typedef enum Direction { PACKING, UNPACKING } Direction;

/* Blocks at equal distances. */
typedef struct Column {
    uintptr_t address;
    ptrdiff_t stride;
} Column;

/* As memcpy, but a short run costs no call. */
SPECIALIZED void copy_run(char *to, const char *from, size_t size)
{
    if (size == 8)
        memcpy(to, from, 8);
    else if (size >= 16 && size <= 32)
        copy_ends(to, from, size, 16);
    else if (size > 64)
        memcpy(to, from, size);
    else if (size > 32)
        copy_ends(to, from, size, 32);
    else if (size > 8)
        copy_ends(to, from, size, 8);
    else if (size >= 4)
        copy_ends(to, from, size, 4);
    else if (size >= 2)
        copy_ends(to, from, size, 2);
    else
        *to = *from;
}

SPECIALIZED void copy_block(Column to, Column from, ptrdiff_t block, size_t size)
{
    memcpy((void *)(to.address + block * to.stride),
           (const void *)(from.address + block * from.stride), size);
}

SPECIALIZED void copy_blocks_of(Column to, Column from, size_t count, size_t size)
{
    /* Unrolled by hand, since link-time optimization drops the pragma. */
    for (; count >= 4; count -= 4, to.address += 4 * to.stride, from.address += 4 * from.stride) {
        copy_block(to, from, 0, size);
        copy_block(to, from, 1, size);
        copy_block(to, from, 2, size);
        copy_block(to, from, 3, size);
    }
    for (ptrdiff_t block = 0; block < (ptrdiff_t)count; block++)
        copy_block(to, from, block, size);
}

SPECIALIZED void copy_blocks_by_ends(Column to, Column from, size_t count, size_t size,
                                     size_t width)
{
    for (; count > 0; count--, to.address += to.stride, from.address += from.stride)
        copy_ends((char *)to.address, (const char *)from.address, size, width);
}

/* Chooses the moves once for the whole column. */
static void copy_column(Column to, Column from, size_t count, size_t size)
{
    if (size == 8)
        copy_blocks_of(to, from, count, 8);
    else if (size == 4)
        copy_blocks_of(to, from, count, 4);
    else if (size == 16)
        copy_blocks_of(to, from, count, 16);
    else if (size == 1)
        copy_blocks_of(to, from, count, 1);
    else if (size == 2)
        copy_blocks_of(to, from, count, 2);
    else if (size < 4)
        copy_blocks_by_ends(to, from, count, size, 2);
    else if (size < 8)
        copy_blocks_by_ends(to, from, count, size, 4);
    else if (size < 16)
        copy_blocks_by_ends(to, from, count, size, 8);
    else if (size <= 32)
        copy_blocks_by_ends(to, from, count, size, 16);
    else if (size <= 64)
        copy_blocks_by_ends(to, from, count, size, 32);
    else if (size <= 128)
        copy_blocks_by_ends(to, from, count, size, 64);
    else
        copy_blocks_of(to, from, count, size);
}

/* One run at a time over many turns, so that each inner loop has a fixed size. */
SPECIALIZED void move_by_columns(const Stretch *stretch, uintptr_t packed, Direction direction)
{
    const Part *first = stretch->runs, *end = first + stretch->run_count;
    for (const Part *run = first; run < end; run++) {
        const Column loose = {stretch->base + (uintptr_t)run->offset, stretch->stride};
        const Column tight = {packed + run->start - first->start, (ptrdiff_t)stretch->turn_size};
        if (direction == PACKING)
            copy_column(tight, loose, stretch->turns, part_size(run));
        else
            copy_column(loose, tight, stretch->turns, part_size(run));
    }
}

SPECIALIZED void move_by_rows(const Stretch *stretch, uintptr_t packed, Direction direction)
{
    const Part *first = stretch->runs, *end = first + stretch->run_count;
    uintptr_t base = stretch->base;
    for (size_t turns = stretch->turns; turns > 0; turns--, base += (uintptr_t)stretch->stride)
        for (const Part *run = first; run < end; run++) {
            char *loose = (char *)(base + (uintptr_t)run->offset);
            const size_t size = part_size(run);
            if (direction == PACKING)
                copy_run((char *)packed, loose, size);
            else
                copy_run(loose, (const char *)packed, size);
            packed += size;
        }
}

static void cut_to_batch(Stretch *stretch)
{
    const size_t most_turns = BATCH / stretch->turn_size + 1;
    if (stretch->turns > most_turns) {
        stretch->turns = most_turns;
        stretch->rounds = 1;
    }
}

SPECIALIZED void move(const MPID_Data *data, size_t offset, uintptr_t packed, size_t length,
                      Direction direction)
{
    for (size_t moved = 0; moved < length;) {
        Stretch stretch;
        layout_seek(data, offset + moved, length - moved, &stretch);
        const bool suits_columns = stretch.turns >= 4 && stretch.run_count <= FEW_PARTS;
        if (suits_columns && stretch.run_count > 1)
            cut_to_batch(&stretch);
        for (; stretch.rounds > 0; stretch.rounds--) {
            if (suits_columns)
                move_by_columns(&stretch, packed + moved, direction);
            else
                move_by_rows(&stretch, packed + moved, direction);
            moved += stretch.turns * stretch.turn_size;
            stretch.base += (uintptr_t)stretch.round_stride;
        }
    }
}

/* Out of line, so that the two calls below are small enough to inline for contiguous data. */
OUT_OF_LINE static int gather(const MPID_Data *from, size_t offset, void *to, size_t length)
{
    if (MPID_Data_is_on_gpu(from))
        return gpu_pack(from, offset, to, length);
    move(from, offset, (uintptr_t)to, length, PACKING);
    return MPID_SUCCESS;
}

OUT_OF_LINE static int scatter(const MPID_Data *to, size_t offset, const void *from, size_t length)
{
    if (MPID_Data_is_on_gpu(to))
        return gpu_unpack(to, offset, from, length);
    move(to, offset, (uintptr_t)from, length, UNPACKING);
    return MPID_SUCCESS;
}

int MPID_Pack(const MPID_Data *from, size_t offset, void *to, size_t length)
{
    if (from->layout)
        return gather(from, offset, to, length);
    if (length > 0)
        copy_bytes(to, (const char *)from->base + offset, length);
    return MPID_SUCCESS;
}

int MPID_Unpack(const MPID_Data *to, size_t offset, const void *from, size_t length)
{
    if (to->layout)
        return scatter(to, offset, from, length);
    if (length > 0)
        copy_bytes((char *)to->base + offset, from, length);
    return MPID_SUCCESS;
}

OUT_OF_LINE static void copy_in_batches(const MPID_Data *to, const MPID_Data *from, size_t length)
{
    _Alignas(CACHE_LINE) char batch[BATCH];
    for (size_t offset = 0; offset < length; offset += BATCH) {
        const size_t size = size_min(length - offset, BATCH);
        MPID_Pack(from, offset, batch, size);
        MPID_Unpack(to, offset, batch, size);
    }
}

static bool overlap(const void *a, const void *b, size_t length)
{
    return (uintptr_t)a - (uintptr_t)b < length || (uintptr_t)b - (uintptr_t)a < length;
}

int MPID_Copy(const MPID_Data *to, const MPID_Data *from, size_t length)
{
    if (UNLIKELY(MPID_Data_is_on_gpu(to) || MPID_Data_is_on_gpu(from)))
        return gpu_copy(to, from, length);
    if (to->layout && from->layout)
        copy_in_batches(to, from, length);
    else if (to->layout)
        MPID_Unpack(to, 0, from->base, length);
    else if (from->layout)
        MPID_Pack(from, 0, to->base, length);
    else if (overlap(to->base, from->base, length))
        memmove(to->base, from->base, length);
    else
        copy_bytes(to->base, from->base, length);
    return MPID_SUCCESS;
}
