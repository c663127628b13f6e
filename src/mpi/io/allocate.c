/* Reserves space for a file. Without fallocate that takes writing zeros, where the file reads as
 * zeros already. The C library's posix_fallocate does the like, but fails on a write-only file and
 * makes two system calls for each block. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpi/io/storage.h"

enum {
    CHUNK = 4 * MIB,
    SECTOR = 512 /* the smallest hole, and the unit in which a file's blocks are counted */
};

/* Where the sectors from `start` on stop being all zeros, or stop being otherwise. */
static size_t skip_sectors(const char *bytes, size_t start, size_t length, bool are_zeros)
{
    static const char ZEROS[SECTOR];
    while (start < length &&
           (memcmp(bytes + start, ZEROS, size_min(SECTOR, length - start)) == 0) == are_zeros)
        start += SECTOR;
    return size_min(start, length);
}

static int rewrite_zeros(const Storage *storage, char *bytes, size_t length, MPI_Offset offset)
{
    for (size_t end = 0, moved; end < length;) {
        const size_t start = skip_sectors(bytes, end, length, false);
        end = skip_sectors(bytes, start, length, true);
        TRY(MPIR_Storage_move(storage, WRITE, bytes + start, end - start,
                              offset + (MPI_Offset)start, &moved));
    }
    return 0;
}

/* Without a `reader`, `chunk` holds zeros. */
static int fill(const Storage *storage, const Storage *reader, File_range range, char *chunk)
{
    for (MPI_Offset at = range.start; at < range.end; at += CHUNK) {
        size_t length = size_min((size_t)(range.end - at), CHUNK);
        if (reader)
            TRY(MPIR_Storage_move(reader, READ, chunk, length, at, &length));
        TRY(rewrite_zeros(storage, chunk, length, at));
    }
    return 0;
}

/* Only reading finds holes: the file systems that lack fallocate lack SEEK_HOLE too. */
static int fill_holes(const Storage *storage, File_range range, char *chunk)
{
    if ((fcntl(storage->descriptor, F_GETFL) & O_ACCMODE) == O_RDWR)
        return fill(storage, storage, range, chunk);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", storage->descriptor);
    Storage reader = *storage;
    reader.descriptor = (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC));
    if (reader.descriptor < 0)
        return errno;
    int cause = reader.is_direct ? MPIR_Storage_bypass_cache(reader.descriptor) : 0;
    if (!cause)
        cause = fill(storage, &reader, range, chunk);
    close(reader.descriptor);
    return cause;
}

static int allocate_by_writing(const Storage *storage, MPI_Offset known, MPI_Offset size)
{
    struct statx facts;
    TRY(MPIR_Storage_stat(storage, &facts));
    char *chunk = calloc(1, CHUNK);
    if (!chunk)
        return ENOMEM;
    const MPI_Offset old_size = (MPI_Offset)facts.stx_size;
    const File_range old = {known - known % SECTOR, old_size < size ? old_size : size};
    int cause = fill(storage, NULL, (File_range){old_size, size}, chunk);
    if (!cause && known < old.end && facts.stx_blocks * SECTOR < facts.stx_size)
        cause = fill_holes(storage, old, chunk);
    free(chunk);
    return cause;
}

int MPIR_Storage_allocate(const Storage *storage, MPI_Offset known, MPI_Offset size)
{
    if (size == 0 || TEMP_FAILURE_RETRY(fallocate(storage->descriptor, 0, 0, size)) == 0)
        return 0;
    if (errno != EOPNOTSUPP && errno != ENOSYS)
        return errno;
    if (!storage->is_guarded)
        return allocate_by_writing(storage, known, size);
    const File_range range = {0, size};
    int cause = MPIR_Storage_enter(storage, WRITE, range);
    if (!cause)
        cause = allocate_by_writing(storage, known, size);
    const int left = MPIR_Storage_leave(storage, WRITE, range);
    return cause ? cause : left;
}
