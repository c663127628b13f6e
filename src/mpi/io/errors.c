/* What can go wrong with a file, and how all its ranks come to know. */
#include <errno.h>
#include <string.h>

#include "mpi/coll/coll.h"
#include "mpi/io/file.h"

static int class_of(int cause)
{
    switch (cause) {
    case ENOENT:
        return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
        return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
        return MPI_ERR_ACCESS;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case ENOSPC:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case EBUSY:
    case ETXTBSY:
        return MPI_ERR_FILE_IN_USE;
    case ENAMETOOLONG:
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
        return MPI_ERR_BAD_FILE;
    case ENOMEM:
        return MPI_ERR_NO_MEM;
    default:
        return MPI_ERR_IO;
    }
}

/* Of a long path only the end is shown, so that the cause always fits the message. */
int MPIR_File_error(int cause, const char *verb, const char *path)
{
    enum { MOST_SHOWN = 256 };
    const size_t length = strlen(path), hidden = length - size_min(length, MOST_SHOWN);
    return MPIR_Error(class_of(cause), "cannot %s \"%s%s\": %s", verb, hidden > 0 ? "..." : "",
                      path + hidden, strerror(cause));
}

int MPIR_File_check_same(MPIR_Comm *comm, MPI_Count value, const char *name)
{
    MPI_Count largest[] = {value, ~value};
    TRY(MPIR_Coll_allreduce(largest, COUNT_OF(largest), MPI_MAX, comm));
    if (largest[0] != ~largest[1])
        return MPIR_Error(MPI_ERR_NOT_SAME, "%s is %lld on one rank and %lld on another", name,
                          (long long)~largest[1], (long long)largest[0]);
    return MPI_SUCCESS;
}

int MPIR_File_check_writable(const MPIR_File *file)
{
    if (file->amode & MPI_MODE_RDONLY)
        return MPIR_Error(MPI_ERR_READ_ONLY, "\"%s\" was opened with MPI_MODE_RDONLY", file->path);
    return MPI_SUCCESS;
}

int MPIR_File_check_seekable(const MPIR_File *file)
{
    if (file->amode & MPI_MODE_SEQUENTIAL)
        return MPIR_Error(MPI_ERR_UNSUPPORTED_OPERATION,
                          "\"%s\" was opened with MPI_MODE_SEQUENTIAL", file->path);
    return MPI_SUCCESS;
}
