/* Goes between the ranks' parcels and the file, by way of an image of the window in memory. */
#include "mpi/io/window.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool MPIR_File_make_room(File_transfer *transfer, Room *room, size_t size)
{
    if (size <= room->size)
        return true;
    size = size_max(size, room->size * 2);
    void *larger = realloc(room->memory, size);
    if (larger)
        *room = (Room){larger, size};
    else
        MPIR_File_fail(transfer, ENOMEM);
    return larger != NULL;
}

typedef struct Image {
    MPI_Offset start;
    size_t size;
    char *bytes;
    uint64_t *filled; /* when writing: a bit for each byte, set if a rank has supplied it */
} Image;

/* ---- Which bytes are filled ---- */

enum { WORD_BITS = 64 };

static void mark_filled(Image *image, size_t start, size_t length)
{
    const size_t last = start + length - 1;
    uint64_t *word = &image->filled[start / WORD_BITS];
    uint64_t bits = UINT64_MAX << start % WORD_BITS;
    for (; word < &image->filled[last / WORD_BITS]; bits = UINT64_MAX)
        *word++ |= bits;
    *word |= bits & UINT64_MAX >> (WORD_BITS - 1 - last % WORD_BITS);
}

/* The first byte from `start` on that is filled, or that is not; or the image's size. */
static size_t find(const Image *image, size_t start, bool is_filled)
{
    const uint64_t flip = is_filled ? 0 : UINT64_MAX;
    for (; start < image->size; start += WORD_BITS - start % WORD_BITS) {
        const uint64_t bits = (image->filled[start / WORD_BITS] ^ flip) >> start % WORD_BITS;
        if (bits)
            return size_min(start + (size_t)__builtin_ctzll(bits), image->size);
    }
    return image->size;
}

/* ---- Between parcels and the image ---- */

/* A single value is the commonest small piece, and is copied without a call. */
static void copy_piece(char *to, const char *from, size_t length)
{
    if (length == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else if (length == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else
        memcpy(to, from, length);
}

static void copy_parcel(Image *image, const Parcel *parcel, Direction direction)
{
    char *packed = parcel->bytes;
    for (size_t r = 0; r < parcel->run_count; r++) {
        const Run run = parcel->runs[r];
        size_t at = (size_t)(run.offset - image->start);
        for (size_t i = 0; i < run.count; i++, at += (size_t)run.stride, packed += run.length)
            if (direction == READ) {
                copy_piece(packed, image->bytes + at, run.length);
            } else {
                copy_piece(image->bytes + at, packed, run.length);
                mark_filled(image, at, run.length);
            }
    }
}

/* ---- Between the image and the file ---- */

/* Holes are left as they are, so each stretch between two is a write of its own. */
static void write_filled(File_transfer *transfer, const Image *image)
{
    for (size_t start = 0; start < image->size;) {
        const size_t end = find(image, start, false);
        MPIR_File_move(transfer, image->bytes + start, end - start,
                       image->start + (MPI_Offset)start);
        start = find(image, end, true);
    }
}

/* Nobody asks for more than the file had, so a short read means that it has shrunk since. */
static void move_whole(File_transfer *transfer, char *bytes, size_t length, MPI_Offset offset)
{
    if (MPIR_File_move(transfer, bytes, length, offset) < length)
        MPIR_File_fail(transfer, ENODATA);
}

static File_range hull_of(const Parcel parcels[], int count)
{
    File_range hull = {INT64_MAX, 0};
    for (const Parcel *parcel = parcels; parcel < parcels + count; parcel++)
        for (size_t r = 0; r < parcel->run_count; r++) {
            const Run *run = &parcel->runs[r];
            const MPI_Offset end = run_end(run);
            hull.start = run->offset < hull.start ? run->offset : hull.start;
            hull.end = end > hull.end ? end : hull.end;
        }
    return hull;
}

static void serve_by_image(File_transfer *transfer, const Parcel parcels[], int count,
                           File_range hull, Room *room)
{
    const size_t size = (size_t)(hull.end - hull.start);
    const size_t map_size = size_round_up(size / 8 + 1, CACHE_LINE);
    if (!MPIR_File_make_room(transfer, room, map_size + size))
        return;
    Image image = {hull.start, size, (char *)room->memory + map_size, room->memory};

    if (transfer->direction == READ)
        move_whole(transfer, image.bytes, size, image.start);
    else
        memset(image.filled, 0, map_size);
    for (int i = 0; i < count && !transfer->error; i++)
        copy_parcel(&image, &parcels[i], transfer->direction);
    if (transfer->direction == WRITE)
        write_filled(transfer, &image);
}

/* ---- A window that is nearly empty needs no image ---- */

static size_t cost_by_piece(const Parcel parcels[], int count, Direction direction)
{
    size_t cost = 0;
    for (const Parcel *parcel = parcels; parcel < parcels + count; parcel++)
        for (size_t r = 0; r < parcel->run_count; r++)
            cost += parcel->runs[r].count * (parcel->runs[r].length + piece_cost(direction));
    return cost;
}

static void serve_by_piece(File_transfer *transfer, const Parcel *parcel)
{
    char *packed = parcel->bytes;
    for (size_t r = 0; r < parcel->run_count; r++) {
        const Run run = parcel->runs[r];
        for (size_t i = 0; i < run.count; i++, packed += run.length)
            move_whole(transfer, packed, run.length, run.offset + (MPI_Offset)i * run.stride);
    }
}

void MPIR_File_serve_window(File_transfer *transfer, const Parcel parcels[], int count, Room *room)
{
    const File_range hull = hull_of(parcels, count);
    if (hull.start >= hull.end)
        return;
    MPIR_File_enter(transfer, hull);
    if (cost_by_piece(parcels, count, transfer->direction) >= (size_t)(hull.end - hull.start))
        serve_by_image(transfer, parcels, count, hull, room);
    else
        for (int i = 0; i < count; i++)
            serve_by_piece(transfer, &parcels[i]);
    MPIR_File_leave(transfer, hull);
}
