/* A file's size, hints and mode. */
#include <string.h>

#include "generated/io.h"
#include "mpi/coll/coll.h"
#include "mpi/info/info.h"
#include "mpi/io/file.h"

/* ---- Size ---- */

int MPIR_File_get_size(MPIR_File *fh, MPI_Offset *size)
{
    struct statx facts;
    const int cause = MPIR_Storage_stat(&fh->storage, &facts);
    if (cause)
        return MPIR_File_error(cause, "get the size of", fh->path);
    *size = (MPI_Offset)facts.stx_size;
    return MPI_SUCCESS;
}

/* These two return an errno. */
static int truncate_to(MPIR_File *file, MPI_Offset size)
{
    const int depth = MPID_Lock_suspend();
    const int cause = MPIR_Storage_truncate(&file->storage, size);
    MPID_Lock_resume(depth);
    file->allocated = size < file->allocated ? size : file->allocated;
    return cause;
}

static int allocate_up_to(MPIR_File *file, MPI_Offset size)
{
    const bool keeps_lock = file->storage.is_guarded;
    const int depth = keeps_lock ? 0 : MPID_Lock_suspend();
    const int cause = MPIR_Storage_allocate(&file->storage, file->allocated, size);
    if (!keeps_lock)
        MPID_Lock_resume(depth);
    if (!cause && size > file->allocated)
        file->allocated = size;
    return cause;
}

/* Rank 0 acts for all, once they are all here. */
static int resize(MPIR_File *file, MPI_Offset size, int (*act)(MPIR_File *, MPI_Offset),
                  const char *verb)
{
    TRY(MPIR_File_check_writable(file));
    TRY(MPIR_File_check_seekable(file));
    TRY(MPIR_File_drain(file));
    TRY(MPIR_File_check_same(file->comm, size, "size"));
    if (size < 0)
        return MPIR_Bad_value(MPI_ERR_ARG, "size", -1, size, "must not be negative");
    int cause = 0;
    if (file_rank(file) == 0) {
        cause = act(file, size);
        file->is_written = true;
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
    fh->flushes_on_close = MPIR_Info_flag(info, "sluice_flush_on_close", fh->flushes_on_close);
    return MPI_SUCCESS;
}

static int report_flag(MPIR_Info *info, const char *key, bool value)
{
    return MPIR_Info_set(info, key, value ? "true" : "false");
}

static int report_hints(MPIR_Info *info, const void *subject)
{
    const MPIR_File *file = subject;
    if (strlen(file->path) < MPI_MAX_INFO_VAL)
        TRY(MPIR_Info_set(info, "filename", file->path));
    TRY(report_flag(info, "collective_buffering", file->gathers));
    TRY(report_flag(info, "sluice_flush_on_close", file->flushes_on_close));
    TRY(report_flag(info, "sluice_coherent",
                    !file->storage.is_direct && !file->storage.is_guarded));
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
