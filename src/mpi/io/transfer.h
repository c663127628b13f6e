/* Reading and writing. A call goes down through these files:
 *
 *     calls.c         says which of the standard's variants it is
 *     access.c        finds its position and converts its values, which makes it a transfer
 *     collective.c    has the ranks choose between the next two, and agree on the outcome
 *     rounds.c        gathers the ranks' small pieces into large reads or writes
 *     independent.c   moves one rank's bytes
 *     storage.c       makes the system calls
 */
#ifndef SLUICE_MPIR_FILE_TRANSFER_H
#define SLUICE_MPIR_FILE_TRANSFER_H

#include "mpi/io/file.h"

/* So many bytes take as long to copy as a system call does. */
enum { CALL_COST = 4 * KIB };

typedef struct File_call {
    MPIR_File *file;
    Direction direction;
    Company company;
    Place place;
    MPI_Offset offset; /* in etypes, for AT_OFFSET */
    void *buffer;
    MPI_Count count;
    MPIR_Datatype *type;
} File_call;

/* Bytes in the file's representation, on their way between memory and the view's stream. */
typedef struct File_transfer {
    MPIR_File *file;
    Direction direction;
    MPID_Data memory;
    MPI_Offset position;
    /* It keeps the library's lock during system calls. It must inside progress, and if it locks
     * ranges of the file, since those locks do not keep out this process's other threads. */
    bool keeps_lock;

    size_t moved;
    int cause; /* the errno of the first failure, or 0 */
    int error; /* the outcome: that failure, one before the transfer, or another rank's */
} File_transfer;

static inline bool file_locks_ranges(const MPIR_File *file)
{
    return file->is_atomic || file->storage.is_guarded;
}

/* Notes the error of a copy, which can fail only on a GPU. Returns whether the copy succeeded. */
static inline bool MPIR_File_check(File_transfer *transfer, int error)
{
    if (UNLIKELY(error) && !transfer->error)
        transfer->error = error;
    return !error;
}

/* ---- access.c ---- */

int MPIR_File_access(const File_call *call, MPI_Status *status);
int MPIR_File_start_access(const File_call *call, MPIR_Request **request);
int MPIR_File_begin_split(const File_call *call);
int MPIR_File_end_split(MPIR_File *file, Direction direction, Place place, const void *buffer,
                        MPI_Status *status);

/* ---- collective.c ---- */

void MPIR_File_transfer_together(File_transfer *transfer);
/* The same without waiting. Unless it fails, it completes `done` at the end. */
int MPIR_File_start_together(File_transfer *transfer, MPID_Request *done);

/* ---- independent.c ---- */

/* Moves the transfer's next `length` bytes. */
void MPIR_File_transfer_alone(File_transfer *transfer, size_t length);
/* These two go around all moves in a range of the file. */
void MPIR_File_enter(File_transfer *transfer, File_range range);
void MPIR_File_leave(File_transfer *transfer, File_range range);
/* Reads or writes a stretch of the file, unless the transfer has failed. Returns how many bytes it
 * moved: fewer than `length` only at the file's end, or if the transfer fails. */
size_t MPIR_File_move(File_transfer *transfer, char *bytes, size_t length, MPI_Offset offset);
/* Notes an errno, unless it is 0 or the transfer has failed before. */
void MPIR_File_fail(File_transfer *transfer, int cause);

#endif
