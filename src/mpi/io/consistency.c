/* When the ranks see each other's writes, and when the disk does. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "generated/io.h"
#include "mpi/coll/coll.h"
#include "mpi/io/file.h"
#include "util/hash.h"

/* ---- Whether one rank's lock keeps the others out ---- */

/* Rank 0 locks a byte, and the others check that they see the lock. The byte lies beyond any data,
 * and differs from handle to handle. */
static struct flock trial_lock(const MPIR_File *file, short type)
{
    const uint32_t distance = (uint32_t)hash_number(HASH_START, file->comm->device.context);
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = INT64_MAX / 2 - distance, .l_len = 1};
}

static int lock_error(const MPIR_File *file, const char *purpose, const char *fault)
{
    return MPIR_Error(MPI_ERR_UNSUPPORTED_OPERATION,
                      "%s needs locks, which fail on \"%.200s\" as it is mounted: %s", purpose,
                      file->path, fault);
}

/* Somebody else's lock on that byte serves as well. */
static int hold_trial_lock(const MPIR_File *file, const char *purpose)
{
    struct flock lock = trial_lock(file, F_WRLCK);
    if (TEMP_FAILURE_RETRY(fcntl(file->storage.descriptor, F_OFD_SETLK, &lock)) == 0 ||
        errno == EAGAIN || errno == EACCES)
        return MPI_SUCCESS;
    return lock_error(file, purpose, strerror(errno));
}

static int see_trial_lock(const MPIR_File *file, const char *purpose)
{
    struct flock lock = trial_lock(file, F_WRLCK);
    if (TEMP_FAILURE_RETRY(fcntl(file->storage.descriptor, F_OFD_GETLK, &lock)) != 0)
        return lock_error(file, purpose, strerror(errno));
    if (lock.l_type == F_UNLCK)
        return lock_error(file, purpose, "one rank does not see another's");
    return MPI_SUCCESS;
}

/* Collective. With options such as NFS's nolock, every lock is granted and means nothing elsewhere.
 * A device, such as /dev/null, is another one on each node. */
static int require_locks(MPIR_File *file, const char *purpose)
{
    if (file->storage.needs_locks || !file->storage.is_regular || file->amode & MPI_MODE_RDONLY ||
        MPIR_Comm_members(file->comm) == 1)
        return MPI_SUCCESS;
    const bool holds = file_rank(file) == 0;
    int error = MPIR_Coll_agree(file->comm, holds ? hold_trial_lock(file, purpose) : MPI_SUCCESS);
    if (!error)
        error = MPIR_Coll_agree(file->comm, holds ? MPI_SUCCESS : see_trial_lock(file, purpose));
    if (holds) {
        struct flock lock = trial_lock(file, F_UNLCK);
        fcntl(file->storage.descriptor, F_OFD_SETLK, &lock);
    }
    file->storage.needs_locks = !error;
    return error;
}

/* ---- Caches ---- */

/* Ranks with the same number share one cache. */
static MPI_Count cache_of(const MPIR_File *file, const struct statx *facts)
{
    const uint64_t node = MPID_Peer_node(file->comm->device.peers[file_rank(file)]);
    const uint64_t device = makedev(facts->stx_dev_major, facts->stx_dev_minor);
    return (MPI_Count)hash_number(hash_number(HASH_START, node), device);
}

/* Collective. An NFS 3 client misses that a name was given to a new file, if the server's clock has
 * not moved since the directory's last change. NFS numbers a file alike on all clients, which shows
 * that. */
static int check_same_file(MPIR_File *file, const struct statx *facts)
{
    const bool is_nfs = file->storage.is_direct && !file->storage.is_guarded;
    const MPI_Count number = (MPI_Count)facts->stx_ino;
    MPI_Count largest[] = {is_nfs ? number : INT64_MIN, is_nfs ? ~number : INT64_MIN};
    TRY(MPIR_Coll_allreduce(largest, COUNT_OF(largest), MPI_MAX, file->comm));
    if (largest[0] > ~largest[1])
        return MPIR_Error(MPI_ERR_NOT_SAME, "\"%.200s\" is not the same file on all ranks",
                          file->path);
    return MPI_SUCCESS;
}

/* A rank on the server itself sees a coherent file system, but must respect its clients' locks. */
int MPIR_File_agree_on_way(MPIR_File *file, const struct statx *facts)
{
    Storage *storage = &file->storage;
    const MPI_Count cache = cache_of(file, facts);
    /* The largest complement is that of the smallest number. */
    enum { DIRECT, GUARDED, WIDENS, CACHE, CACHE_COMPLEMENT, TERMS };
    MPI_Count largest[TERMS] = {storage->is_direct, storage->is_guarded, storage->widens_writes,
                                cache, ~cache};
    TRY(MPIR_Coll_allreduce(largest, TERMS, MPI_MAX, file->comm));
    if (largest[DIRECT])
        TRY(check_same_file(file, facts));
    storage->is_guarded = largest[GUARDED];
    const bool has_one_cache = largest[CACHE] == ~largest[CACHE_COMPLEMENT];
    if (has_one_cache || !largest[WIDENS])
        return MPI_SUCCESS;
    return require_locks(file, "without the hint sluice_coherent, writing from several clients");
}

/* ---- Atomic mode ---- */

int MPIR_File_set_atomicity(MPIR_File *fh, int flag)
{
    TRY(MPIR_File_drain(fh));
    TRY(MPIR_File_check_same(fh->comm, flag != 0, "flag"));
    if (flag)
        TRY(require_locks(fh, "atomic mode"));
    fh->is_atomic = flag != 0;
    return MPI_SUCCESS;
}

int MPIR_File_get_atomicity(MPIR_File *fh, int *flag)
{
    *flag = fh->is_atomic;
    return MPI_SUCCESS;
}

/* ---- Flushing ---- */

int MPIR_File_flush(MPIR_File *file)
{
    file->is_written = false; /* first, since another thread may write meanwhile */
    const int depth = MPID_Lock_suspend();
    const int cause = MPIR_Storage_flush(&file->storage);
    MPID_Lock_resume(depth);
    if (!cause)
        return MPI_SUCCESS;
    file->is_written = true;
    return MPIR_File_error(cause, "flush", file->path);
}

int MPIR_File_sync(MPIR_File *fh)
{
    TRY(MPIR_File_drain(fh));
    return MPIR_Coll_agree(fh->comm, MPIR_File_flush(fh));
}
