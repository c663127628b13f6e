/* Opening, closing and deleting files. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "generated/io.h"
#include "mpi/coll/coll.h"
#include "mpi/construct/construct.h"
#include "mpi/errhan/errhan.h"
#include "mpi/info/info.h"
#include "mpi/io/file.h"
#include "util/list.h"

enum { DEFAULT_WINDOW = MIB, DEFAULT_AGGREGATORS = 64 };

/* Programs written for MPICH may name the file system before the path. All are POSIX here. */
static const char *path_of(const char *filename)
{
    static const char *const PREFIXES[] = {"ufs:", "nfs:", "lustre:", "gpfs:"};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (strncmp(filename, PREFIXES[i], strlen(PREFIXES[i])) == 0)
            return filename + strlen(PREFIXES[i]);
    return filename;
}

/* ---- Opening ---- */

static int check_amode(int amode)
{
    const int access = amode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR);
    const int options = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE |
                        MPI_MODE_UNIQUE_OPEN | MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND;
    const char *fault = NULL;
    if (amode & ~(access | options))
        fault = "has bits that are no mode of a file";
    else if (access != MPI_MODE_RDONLY && access != MPI_MODE_WRONLY && access != MPI_MODE_RDWR)
        fault = "must have exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR";
    else if (access == MPI_MODE_RDONLY && amode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
        fault = "must not have MPI_MODE_CREATE or MPI_MODE_EXCL with MPI_MODE_RDONLY";
    else if (access == MPI_MODE_RDWR && amode & MPI_MODE_SEQUENTIAL)
        fault = "must not have MPI_MODE_SEQUENTIAL with MPI_MODE_RDWR";
    return fault ? MPIR_Bad_value(MPI_ERR_AMODE, "amode", -1, amode, fault) : MPI_SUCCESS;
}

static int flags_for(const MPIR_File *file)
{
    const int amode = file->amode;
    int flags = amode & MPI_MODE_RDONLY ? O_RDONLY : amode & MPI_MODE_WRONLY ? O_WRONLY : O_RDWR;
    if (amode & MPI_MODE_CREATE && file_rank(file) == 0)
        flags |= amode & MPI_MODE_EXCL ? O_CREAT | O_EXCL : O_CREAT;
    return flags | O_CLOEXEC;
}

static mode_t permissions_for(const MPIR_Info *info)
{
    const long long bits = MPIR_Info_number(info, "file_perm", 8);
    return bits >= 0 && bits <= ACCESSPERMS ? (mode_t)bits : DEFFILEMODE;
}

/* The other ranks come here only once rank 0 has found or made the file. */
static int open_descriptor(const MPIR_File *file, mode_t permissions)
{
    const int descriptor = (int)TEMP_FAILURE_RETRY(open(file->path, flags_for(file), permissions));
    if (descriptor >= 0 || errno != ENOENT || file_rank(file) == 0)
        return descriptor;
    if (MPIR_Storage_exists_after_all(file->path))
        return (int)TEMP_FAILURE_RETRY(open(file->path, flags_for(file)));
    errno = ENOENT;
    return -1;
}

/* Returns an errno. */
static int open_storage(MPIR_File *file, const MPIR_Info *info, struct statx *facts)
{
    Storage *storage = &file->storage;
    const mode_t permissions = permissions_for(info);
    const bool is_trusted = MPIR_Info_flag(info, "sluice_coherent", false);
    const int depth = MPID_Lock_suspend();
    MPIR_Storage_refresh_path(AT_FDCWD, file->path);
    storage->descriptor = open_descriptor(file, permissions);
    const int cause = storage->descriptor < 0 ? errno : MPIR_Storage_stat(storage, facts);
    storage->is_regular = !cause && S_ISREG(facts->stx_mode);
    if (storage->is_regular && !is_trusted)
        MPIR_Storage_choose_way(storage);
    MPID_Lock_resume(depth);
    return cause;
}

static int open_here(MPIR_File *file, const MPIR_Info *info, struct statx *facts)
{
    const int cause = open_storage(file, info, facts);
    if (cause || S_ISDIR(facts->stx_mode))
        return MPIR_File_error(cause ? cause : EISDIR, "open", file->path);
    if (file->amode & MPI_MODE_APPEND)
        file->position = (MPI_Offset)facts->stx_size;
    /* The program may change its directory before it closes the file. */
    if (file->amode & MPI_MODE_DELETE_ON_CLOSE && file_rank(file) == 0)
        file->directory = open(".", O_PATH | O_CLOEXEC);
    return MPI_SUCCESS;
}

/* Rank 0 goes first, because it alone may create the file. */
static int open_everywhere(MPIR_File *file, MPIR_Info *info)
{
    const bool is_first = file_rank(file) == 0;
    struct statx facts = {0};
    TRY(MPIR_Comm_share_error(is_first ? open_here(file, info, &facts) : MPI_SUCCESS, 0,
                              file->comm));
    TRY(MPIR_Coll_agree(file->comm, is_first ? MPI_SUCCESS : open_here(file, info, &facts)));
    TRY(MPIR_File_agree_on_way(file, &facts));
    TRY(MPIR_File_set_info(file, info));
    return MPIR_Shared_pointer_start(&file->shared, file->comm, file->position);
}

static void destroy(void *object)
{
    MPIR_File *file = object;
    if (file->storage.descriptor >= 0)
        close(file->storage.descriptor);
    if (file->directory >= 0)
        close(file->directory);
    MPIR_View_release(&file->view);
    MPIR_Release(file->comm);
    free(file->path);
}

static int create(MPIR_Comm *comm, const char *path, int amode, MPIR_File **result)
{
    MPIR_File *file = MPIR_Object_new(MPIR_KIND_FILE, sizeof *file, destroy);
    *result = file;
    if (!file)
        return MPIR_No_memory("a file");
    file->object.errhandler = MPIR_Retain(MPIR_null_file.errhandler);
    file->comm = MPIR_Retain(comm);
    file->amode = amode;
    file->storage.descriptor = file->directory = -1;
    file->gathers = file->flushes_on_close = true;
    file->aggregators = (MPI_Count)size_min(MPIR_Comm_members(comm), DEFAULT_AGGREGATORS);
    file->window_size = DEFAULT_WINDOW;
    file->view = MPIR_View_of_bytes();
    list_init(&file->collectives);
    file->path = strdup(path);
    return file->path ? MPI_SUCCESS : MPIR_No_memory("a file");
}

int MPIR_File_open(MPIR_Comm *comm, const char *filename, int amode, MPIR_Info *info,
                   MPIR_File **fh)
{
    TRY(MPIR_File_check_same(comm, amode, "amode"));
    TRY(check_amode(amode));
    MPIR_Comm *own;
    TRY(MPIR_Comm_clone_unplaced(comm, &own));
    MPIR_File *file;
    int error = MPIR_Coll_agree(own, create(own, path_of(filename), amode, &file));
    MPIR_Release(own);
    if (!error)
        error = open_everywhere(file, info);
    if (error)
        MPIR_Release(file);
    else
        *fh = MPIR_Give(file);
    return error;
}

/* ---- Closing and deleting ---- */

static int delete_from(int directory, const char *path)
{
    const int depth = MPID_Lock_suspend();
    const int start = directory < 0 ? AT_FDCWD : directory;
    MPIR_Storage_refresh_path(start, path);
    const int cause = unlinkat(start, path, 0) == 0 ? 0 : errno;
    MPID_Lock_resume(depth);
    return cause ? MPIR_File_error(cause, "delete", path) : MPI_SUCCESS;
}

int MPIR_File_delete(const char *filename, MPIR_Info *info)
{
    (void)info;
    return delete_from(-1, path_of(filename));
}

/* Nothing is worth flushing in a file that is about to be deleted. */
static bool needs_flush(const MPIR_File *file)
{
    return file->is_written && file->flushes_on_close && !(file->amode & MPI_MODE_DELETE_ON_CLOSE);
}

/* Either step may be the first to report that a write has failed. */
static int close_here(MPIR_File *file)
{
    const int error = needs_flush(file) ? MPIR_File_flush(file) : MPI_SUCCESS;
    const int depth = MPID_Lock_suspend();
    const int cause = close(file->storage.descriptor) == 0 || errno == EINTR ? 0 : errno;
    MPID_Lock_resume(depth);
    file->storage.descriptor = -1;
    return cause && !error ? MPIR_File_error(cause, "close", file->path) : error;
}

static int close_everywhere(MPIR_File *file)
{
    const int error = MPIR_Coll_agree(file->comm, close_here(file));
    MPIR_Shared_pointer_end(&file->shared);
    if (error || !(file->amode & MPI_MODE_DELETE_ON_CLOSE))
        return error;
    const int deleted = file_rank(file) == 0 ? delete_from(file->directory, file->path) : error;
    return MPIR_Comm_share_error(deleted, 0, file->comm);
}

int MPIR_File_close(MPIR_File **fh)
{
    MPIR_File *file = *fh;
    TRY(MPIR_File_drain(file));
    TRY(MPIR_Take_back(file, "fh"));
    const int error = close_everywhere(file);
    if (error)
        MPIR_Blame(&file->object);
    MPIR_Release(file);
    *fh = NULL;
    return error;
}
