/* One rank's descriptor of a file, and what it takes to be right on its file system.
 *
 * The client of a network's file system may keep old bytes and sizes in its cache, and may write
 * back a whole page of which another client has changed a part. So there are three ways:
 *
 *     plain     where the file system is known to keep its caches coherent
 *     direct    with O_DIRECT, where that is known to move exactly the bytes that are asked for
 *     guarded   lock, forget what is cached, read or write, flush, unlock
 *
 * These functions return an errno, and touch nothing that the library's lock protects. */
#ifndef SLUICE_MPIR_STORAGE_H
#define SLUICE_MPIR_STORAGE_H

#include <sys/stat.h>

#include "mpi/io/view.h"

typedef enum Direction { READ, WRITE } Direction;

typedef struct Storage {
    int descriptor;
    bool is_regular, is_direct, is_guarded;
    bool widens_writes; /* its cache may write back bytes around those that were written */
    bool needs_locks;   /* if not, a lock that the file system refuses is no error */
} Storage;

/* ---- storage.c ---- */

/* Chooses the way for the descriptor of a regular file. */
void MPIR_Storage_choose_way(Storage *storage);
int MPIR_Storage_bypass_cache(int descriptor);
/* For a path that `open` has not found, though another rank has. */
bool MPIR_Storage_exists_after_all(const char *path);

/* The type, number, size and blocks as the server has them now. */
int MPIR_Storage_stat(const Storage *storage, struct statx *facts);
/* Moves fewer than `length` bytes only at the file's end, or if it fails. */
int MPIR_Storage_move(const Storage *storage, Direction direction, char *bytes, size_t length,
                      MPI_Offset offset, size_t *moved);
int MPIR_Storage_truncate(const Storage *storage, MPI_Offset size);
int MPIR_Storage_flush(const Storage *storage);

/* These go around an access that is guarded or atomic; leave even if entering failed. The lock is
 * the descriptor's, so the caller must keep its other threads out meanwhile. */
int MPIR_Storage_enter(const Storage *storage, Direction direction, File_range range);
int MPIR_Storage_leave(const Storage *storage, Direction direction, File_range range);

/* ---- allocate.c ---- */

/* Has the first `size` bytes take up space, of which the first `known` do already. */
int MPIR_Storage_allocate(const Storage *storage, MPI_Offset known, MPI_Offset size);

/* ---- lookup.c ---- */

/* Has the system check what it remembers of the names in a path, which starts at `directory`. */
void MPIR_Storage_refresh_path(int directory, const char *path);

#endif
