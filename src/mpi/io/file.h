/* Open files. Every rank has a descriptor of its own, and buffers nothing between calls. */
#ifndef SLUICE_MPIR_FILE_H
#define SLUICE_MPIR_FILE_H

#include "mpi/comm/comm.h"
#include "mpi/core/error.h"
#include "mpi/io/shared_pointer.h"
#include "mpi/io/storage.h"

/* Of the messages on a file's communicator. */
enum { FILE_TAG_ADVANCE, FILE_TAG_POSITION, FILE_TAG_RUNS, FILE_TAG_DATA };

/* The variants of reading and writing. */
typedef enum Company { ALONE, TOGETHER } Company;
typedef enum Place { AT_OFFSET, AT_OWN_POINTER, AT_SHARED_POINTER } Place;

/* What the first half of a split collective leaves for the second. */
typedef struct Split_result {
    bool is_pending;
    Direction direction;
    Place place;
    size_t bytes;
} Split_result;

struct MPIR_File {
    MPIR_Object object;
    MPIR_Comm *comm; /* the file's own */
    char *path;
    int amode;
    Storage storage;
    MPI_Offset allocated; /* how far rank 0 has preallocated */
    int directory;        /* where `path` starts, at the rank that is to delete the file; or -1 */
    bool is_atomic;
    bool is_written;                    /* by this rank, since it last flushed */
    bool flushes_on_close;              /* the hint sluice_flush_on_close */
    bool gathers;                       /* the hint collective_buffering */
    MPI_Count aggregators, window_size; /* the hints cb_nodes and cb_buffer_size */

    View view;
    MPI_Offset position; /* the individual file pointer. Both count bytes of the view's stream */
    Shared_pointer shared;

    Split_result split;
    MPID_Link collectives; /* the nonblocking ones under way; only the first is running */
};

static inline int file_rank(const MPIR_File *file)
{
    return file->comm->device.rank;
}

/* ---- errors.c ---- */

/* The error for a system call that failed with the errno `cause`: "cannot VERB PATH". */
MPIR_COLD int MPIR_File_error(int cause, const char *verb, const char *path);
/* Collective: fails unless all ranks pass the same value for the parameter `name`. */
int MPIR_File_check_same(MPIR_Comm *comm, MPI_Count value, const char *name);
int MPIR_File_check_writable(const MPIR_File *file);
/* Fails if the file was opened with MPI_MODE_SEQUENTIAL. */
int MPIR_File_check_seekable(const MPIR_File *file);

/* ---- consistency.c ---- */

/* Collective, once each rank has chosen the way of its storage. */
int MPIR_File_agree_on_way(MPIR_File *file, const struct statx *facts);
/* Sends this rank's writes to the disk. */
int MPIR_File_flush(MPIR_File *file);

/* ---- collective.c ---- */

/* Waits for the file's nonblocking collectives. They start collectives of the communicator as they
 * go, so every call that starts one of its own does this first. */
int MPIR_File_drain(MPIR_File *file);

#endif
