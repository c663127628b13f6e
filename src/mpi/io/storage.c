/* The system calls on an open file. */
#include "mpi/io/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

/* ---- File systems ---- */

static bool is_coherent(uint32_t type)
{
    switch (type) {
    /* Those of one machine. */
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case RAMFS_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
    case MSDOS_SUPER_MAGIC:
    case SQUASHFS_MAGIC:
    case ISOFS_SUPER_MAGIC:
    case 0xe0f5e1e2: /* EROFS */
    case 0x2011bab0: /* exFAT */
    case 0x2fc12fc1: /* ZFS */
    case 0xca451a4e: /* bcachefs */
    /* Those whose clients hold a lock of the file system's own for all that they cache. */
    case 0x0bd00bd0: /* Lustre */
    case 0x47504653: /* GPFS */
    case 0x00c36400: /* CephFS, by the kernel's client */
    case 0x01161970: /* GFS2 */
    case 0x7461636f: /* OCFS2 */
        return true;
    default:
        return false;
    }
}

/* Most other file systems take O_DIRECT only for whole blocks. */
static bool is_direct_at_any_offset(uint32_t type)
{
    return type == NFS_SUPER_MAGIC || type == FUSE_SUPER_MAGIC || type == V9FS_MAGIC;
}

int MPIR_Storage_bypass_cache(int descriptor)
{
    return fcntl(descriptor, F_SETFL, O_DIRECT) == 0 ? 0 : errno;
}

/* NFS has no cache but the kernel's. Going past that takes one exchange with the server where a
 * guard takes four, and is right also where locks are refused. FUSE and 9p need the guard as well,
 * since their servers may have caches of their own. BeeGFS caches, but writes back exactly the
 * bytes that were written; by default its locks reach no other client. */
void MPIR_Storage_choose_way(Storage *storage)
{
    enum { BEEGFS_MAGIC = 0x19830326 };
    struct statfs facts;
    const uint32_t type = fstatfs(storage->descriptor, &facts) == 0 ? (uint32_t)facts.f_type : 0;
    if (is_coherent(type))
        return;
    storage->is_direct =
        is_direct_at_any_offset(type) && MPIR_Storage_bypass_cache(storage->descriptor) == 0;
    storage->is_guarded = type != NFS_SUPER_MAGIC || !storage->is_direct;
    storage->widens_writes = !storage->is_direct && type != BEEGFS_MAGIC;
    /* Reading ahead would fill the cache with bytes that are not locked. */
    posix_fadvise(storage->descriptor, 0, 0, POSIX_FADV_RANDOM);
}

/* NFS 3 remembers that a name is missing until its folder's time changes, and the server's clock
 * may not have ticked since. Trying to create the file makes the client ask the server. Where
 * caches are coherent, as in a node's own /tmp, the file really is missing and nothing is made. */
bool MPIR_Storage_exists_after_all(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    struct statfs folder;
    if (statfs(dirname(copy), &folder) != 0 || is_coherent((uint32_t)folder.f_type))
        return false;
    const int made = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
    if (made < 0)
        return errno == EEXIST;
    close(made);
    unlink(path);
    return false;
}

/* ---- The whole file ---- */

int MPIR_Storage_stat(const Storage *storage, struct statx *facts)
{
    const int result =
        TEMP_FAILURE_RETRY(statx(storage->descriptor, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC,
                                 STATX_TYPE | STATX_INO | STATX_SIZE | STATX_BLOCKS, facts));
    return result == 0 ? 0 : errno;
}

int MPIR_Storage_truncate(const Storage *storage, MPI_Offset size)
{
    /* An NFS client does nothing if it believes that the file has that size. */
    TRY(MPIR_Storage_stat(storage, &(struct statx){0}));
    return TEMP_FAILURE_RETRY(ftruncate(storage->descriptor, size)) == 0 ? 0 : errno;
}

/* A device such as /dev/null has nothing to flush, and some file systems have no way to. */
int MPIR_Storage_flush(const Storage *storage)
{
    const int cause = TEMP_FAILURE_RETRY(fsync(storage->descriptor)) == 0 ? 0 : errno;
    return cause == EINVAL || cause == EOPNOTSUPP ? 0 : cause;
}

/* ---- Reading and writing ---- */

static int move_fully(int descriptor, Direction direction, char *bytes, size_t length,
                      MPI_Offset offset, size_t *moved)
{
    for (*moved = 0; *moved < length;) {
        const off_t at = offset + (off_t)*moved;
        const ssize_t step = direction == READ
                                 ? pread(descriptor, bytes + *moved, length - *moved, at)
                                 : pwrite(descriptor, bytes + *moved, length - *moved, at);
        if (step > 0)
            *moved += (size_t)step;
        else if (step == 0)
            return direction == READ ? 0 : EIO;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* A direct read fills the pages that the buffer had when it began. If another thread forks and then
 * writes to one of them, the process gets a copy of that page and misses the bytes. So the read
 * goes to pages that hold nothing else. */
static int read_direct(int descriptor, char *bytes, size_t length, MPI_Offset offset, size_t *moved)
{
    enum { STAGE_SIZE = 16 * MIB };
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *stage = aligned_alloc(page, size_round_up(size_min(length, STAGE_SIZE), page));
    int cause = stage ? 0 : ENOMEM;
    *moved = 0;
    for (size_t got = STAGE_SIZE; !cause && got == STAGE_SIZE && *moved < length; *moved += got) {
        cause = move_fully(descriptor, READ, stage, size_min(length - *moved, STAGE_SIZE),
                           offset + (MPI_Offset)*moved, &got);
        memcpy(bytes + *moved, stage, got);
    }
    free(stage);
    return cause;
}

int MPIR_Storage_move(const Storage *storage, Direction direction, char *bytes, size_t length,
                      MPI_Offset offset, size_t *moved)
{
    if (storage->is_direct && direction == READ)
        return read_direct(storage->descriptor, bytes, length, offset, moved);
    return move_fully(storage->descriptor, direction, bytes, length, offset, moved);
}

/* ---- Locks and guards ---- */

/* A cache reads and writes whole pages, so a guard locks whole pages of the largest size. */
static File_range widen(File_range range)
{
    enum { UNIT = 2 * MIB };
    const MPI_Offset last = (range.end - 1) | (UNIT - 1);
    return (File_range){range.start - range.start % UNIT, last < INT64_MAX ? last + 1 : last};
}

static int set_lock(const Storage *storage, short type, File_range range)
{
    if (storage->is_guarded)
        range = widen(range);
    struct flock lock = {.l_type = type,
                         .l_whence = SEEK_SET,
                         .l_start = range.start,
                         .l_len = range.end - range.start};
    if (TEMP_FAILURE_RETRY(fcntl(storage->descriptor, F_OFD_SETLKW, &lock)) == 0)
        return 0;
    const bool is_refused =
        errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP || errno == EINVAL;
    return is_refused && !storage->needs_locks ? 0 : errno;
}

int MPIR_Storage_enter(const Storage *storage, Direction direction, File_range range)
{
    TRY(set_lock(storage, direction == READ ? F_RDLCK : F_WRLCK, range));
    if (!storage->is_guarded)
        return 0;
    /* Drops the whole file's cache: dropping a range would keep large pages that overlap it. */
    posix_fadvise(storage->descriptor, 0, 0, POSIX_FADV_DONTNEED);
    return MPIR_Storage_stat(storage, &(struct statx){0});
}

int MPIR_Storage_leave(const Storage *storage, Direction direction, File_range range)
{
    const int cause = storage->is_guarded && direction == WRITE ? MPIR_Storage_flush(storage) : 0;
    const int unlocked = set_lock(storage, F_UNLCK, range);
    return cause ? cause : unlocked;
}
