/* A file's size, hints and modes. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "generated/io.h"
#include "mpi/coll/coll.h"
#include "mpi/info/info.h"
#include "mpi/io/file.h"

/* ---- Size ---- */

int MPIR_File_get_size(MPIR_File *fh, MPI_Offset *size)
{
    struct stat facts;
    if (fstat(fh->descriptor, &facts) != 0)
        return MPIR_File_error(errno, "get the size of", fh->path);
    *size = facts.st_size;
    return MPI_SUCCESS;
}

/* These two return an errno. */
static int truncate_to(int descriptor, off_t size)
{
    return ftruncate(descriptor, size) == 0 ? 0 : errno;
}

static int allocate_up_to(int descriptor, off_t size)
{
    return size > 0 ? posix_fallocate(descriptor, 0, size) : 0;
}

/* Rank 0 acts for all, once they are all here. */
static int resize(MPIR_File *file, MPI_Offset size, int (*act)(int, off_t), const char *verb)
{
    TRY(MPIR_File_check_writable(file));
    TRY(MPIR_File_check_seekable(file));
    TRY(MPIR_File_drain(file));
    TRY(MPIR_File_check_same(file->comm, size, "size"));
    if (size < 0)
        return MPIR_Bad_value(MPI_ERR_ARG, "size", -1, size, "must not be negative");
    int cause = 0;
    if (file_rank(file) == 0) {
        const int depth = MPID_Lock_suspend();
        do
            cause = act(file->descriptor, size);
        while (cause == EINTR);
        MPID_Lock_resume(depth);
    }
    const int error = cause ? MPIR_File_error(cause, verb, file->path) : MPI_SUCCESS;
    return MPIR_Comm_share_error(error, 0, file->comm);
}

int MPIR_File_set_size(MPIR_File *fh, MPI_Offset size)
{
    return resize(fh, size, truncate_to, "resize");
}

int MPIR_File_preallocate(MPIR_File *fh, MPI_Offset size)
{
    return resize(fh, size, allocate_up_to, "allocate space for");
}

/* ---- Hints ---- */

enum { LARGEST_WINDOW = 1024 * MIB };

/* A hint that is no positive number is ignored. */
static void take_hint(const MPIR_Info *info, const char *key, size_t most, MPI_Count *value)
{
    const long long number = MPIR_Info_number(info, key, 10);
    if (number > 0)
        *value = (MPI_Count)size_min((size_t)number, most);
}

int MPIR_File_set_info(MPIR_File *fh, MPIR_Info *info)
{
    take_hint(info, "cb_nodes", (size_t)MPIR_Comm_members(fh->comm), &fh->aggregators);
    take_hint(info, "cb_buffer_size", LARGEST_WINDOW, &fh->window_size);
    fh->gathers = MPIR_Info_flag(info, "collective_buffering", fh->gathers);
    return MPI_SUCCESS;
}

static int report_hints(MPIR_Info *info, const void *subject)
{
    const MPIR_File *file = subject;
    if (strlen(file->path) < MPI_MAX_INFO_VAL)
        TRY(MPIR_Info_set(info, "filename", file->path));
    TRY(MPIR_Info_set(info, "collective_buffering", file->gathers ? "true" : "false"));
    TRY(MPIR_Info_set_number(info, "cb_nodes", file->aggregators));
    TRY(MPIR_Info_set_number(info, "cb_buffer_size", file->window_size));
    return MPIR_Info_set_memory_kinds(info);
}

int MPIR_File_get_info(MPIR_File *fh, MPIR_Info **info_used)
{
    return MPIR_Info_make(report_hints, fh, info_used);
}

/* ---- How it was opened ---- */

int MPIR_File_get_group(MPIR_File *fh, MPIR_Group **group)
{
    *group = MPIR_Give(MPIR_Retain(fh->comm->group));
    return MPI_SUCCESS;
}

int MPIR_File_get_amode(MPIR_File *fh, int *amode)
{
    *amode = fh->amode;
    return MPI_SUCCESS;
}

/* ---- Consistency ---- */

int MPIR_File_set_atomicity(MPIR_File *fh, int flag)
{
    TRY(MPIR_File_drain(fh));
    TRY(MPIR_File_check_same(fh->comm, flag != 0, "flag"));
    fh->is_atomic = flag != 0;
    return MPI_SUCCESS;
}

int MPIR_File_get_atomicity(MPIR_File *fh, int *flag)
{
    *flag = fh->is_atomic;
    return MPI_SUCCESS;
}

int MPIR_File_sync(MPIR_File *fh)
{
    TRY(MPIR_File_drain(fh));
    const int depth = MPID_Lock_suspend();
    const int cause = TEMP_FAILURE_RETRY(fsync(fh->descriptor)) == 0 ? 0 : errno;
    MPID_Lock_resume(depth);
    /* EINVAL means a device, such as /dev/null, that has nothing to flush. */
    const bool failed = cause != 0 && cause != EINVAL;
    return MPIR_Coll_agree(fh->comm,
                           failed ? MPIR_File_error(cause, "flush", fh->path) : MPI_SUCCESS);
}
