/* Moves one rank's bytes between memory and the file.
 *
 * A read takes close pieces in one system call, and drops what lies between them. A write never
 * does the like: putting those bytes back could undo another process's write. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/io/transfer.h"

enum {
    STAGE_SIZE = MIB,      /* for memory that is scattered, or a GPU's */
    SIEVE_SIZE = 256 * KIB /* for a read of several pieces */
};

/* ---- System calls ---- */

void MPIR_File_fail(File_transfer *transfer, int cause)
{
    if (transfer->error || !cause)
        return;
    transfer->cause = cause;
    transfer->error = MPIR_File_error(cause, transfer->direction == READ ? "read" : "write",
                                      transfer->file->path);
}

size_t MPIR_File_move(File_transfer *transfer, char *bytes, size_t length, MPI_Offset offset)
{
    if (transfer->error)
        return 0;
    MPIR_File *file = transfer->file;
    size_t moved;
    const int depth = transfer->keeps_lock ? 0 : MPID_Lock_suspend();
    const int cause =
        MPIR_Storage_move(&file->storage, transfer->direction, bytes, length, offset, &moved);
    if (!transfer->keeps_lock)
        MPID_Lock_resume(depth);
    file->is_written |= transfer->direction == WRITE;
    MPIR_File_fail(transfer, cause);
    return moved;
}

void MPIR_File_enter(File_transfer *transfer, File_range range)
{
    if (file_locks_ranges(transfer->file))
        MPIR_File_fail(transfer,
                       MPIR_Storage_enter(&transfer->file->storage, transfer->direction, range));
}

void MPIR_File_leave(File_transfer *transfer, File_range range)
{
    if (file_locks_ranges(transfer->file))
        MPIR_File_fail(transfer,
                       MPIR_Storage_leave(&transfer->file->storage, transfer->direction, range));
}

/* ---- Contiguous memory. Each of these returns how many bytes it moved. ---- */

/* How many of the spans from `first` on are worth reading as one. Each saves a system call, but
 * its gap is read in vain, and it is copied twice. */
static size_t count_close(const struct iovec *first, const struct iovec *end)
{
    const struct iovec *span = first + 1;
    for (; span < end; span++) {
        const MPI_Offset gap = span_start(span) - span_end(span - 1);
        if (gap < 0 || (size_t)gap + span->iov_len > CALL_COST ||
            span_end(span) - span_start(first) > SIEVE_SIZE)
            break;
    }
    return (size_t)(span - first);
}

static size_t sift(File_transfer *transfer, char *bytes, const struct iovec *spans, size_t count)
{
    const MPI_Offset start = span_start(spans);
    const size_t length = (size_t)(span_end(&spans[count - 1]) - start);
    char *sieve = malloc(length);
    if (!sieve) {
        MPIR_File_fail(transfer, ENOMEM);
        return 0;
    }
    const size_t got = MPIR_File_move(transfer, sieve, length, start);
    size_t moved = 0;
    for (const struct iovec *span = spans; span < spans + count; span++) {
        const size_t at = size_min((size_t)(span_start(span) - start), got);
        const size_t size = size_min(span->iov_len, got - at);
        memcpy(bytes + moved, sieve + at, size);
        moved += size;
    }
    free(sieve);
    return moved;
}

static size_t move_spans(File_transfer *transfer, char *bytes, const File_spans *spans)
{
    size_t moved = 0, wanted = 0;
    const struct iovec *span = spans->list, *end = span + spans->count;
    while (span < end && moved == wanted) {
        const size_t count = transfer->direction == READ ? count_close(span, end) : 1;
        moved += count > 1
                     ? sift(transfer, bytes + moved, span, count)
                     : MPIR_File_move(transfer, bytes + moved, span->iov_len, span_start(span));
        for (size_t i = 0; i < count; i++)
            wanted += span++->iov_len;
    }
    return moved;
}

/* Moves the transfer's next `length` bytes. */
static size_t move_next(File_transfer *transfer, char *bytes, size_t length)
{
    File_spans spans;
    size_t moved = 0;
    for (size_t wanted = 0; moved == wanted && moved < length; wanted += spans.bytes) {
        const MPI_Offset position = transfer->position + (MPI_Offset)(transfer->moved + moved);
        MPIR_View_spans(&transfer->file->view, position, length - moved, &spans);
        moved += move_spans(transfer, bytes + moved, &spans);
    }
    return moved;
}

/* ---- Any memory ---- */

static void move_in_stages(File_transfer *transfer, size_t length)
{
    const MPID_Data *memory = &transfer->memory;
    char *stage = malloc(size_min(length, STAGE_SIZE));
    if (!stage) {
        MPIR_File_fail(transfer, ENOMEM);
        return;
    }
    const size_t end = transfer->moved + length;
    for (size_t done = transfer->moved; transfer->moved == done && done < end; done += STAGE_SIZE) {
        const size_t step = size_min(end - done, STAGE_SIZE);
        if (transfer->direction == WRITE)
            MPIR_File_check(transfer, MPID_Pack(memory, done, stage, step));
        const size_t moved = move_next(transfer, stage, step);
        if (transfer->direction == READ &&
            !MPIR_File_check(transfer, MPID_Unpack(memory, done, stage, moved)))
            break;
        transfer->moved += moved;
    }
    free(stage);
}

void MPIR_File_transfer_alone(File_transfer *transfer, size_t length)
{
    if (length == 0)
        return;
    const MPID_Data *memory = &transfer->memory;
    const MPI_Offset position = transfer->position + (MPI_Offset)transfer->moved;
    const File_range hull = MPIR_View_hull(&transfer->file->view, position, length);
    MPIR_File_enter(transfer, hull);
    char *address = MPID_Data_address(memory);
    if (MPID_Data_is_addressable(memory))
        transfer->moved += move_next(transfer, address + transfer->moved, length);
    else
        move_in_stages(transfer, length);
    MPIR_File_leave(transfer, hull);
}
