/* Turns a call into a transfer, and the transfer's outcome into a status. */
#include <stdlib.h>

#include "generated/coll.h"
#include "mpi/coll/coll.h"
#include "mpi/core/status.h"
#include "mpi/io/transfer.h"
#include "mpi/request/request.h"

typedef struct Access {
    File_transfer transfer;
    Conversion conversion; /* has no encoded bytes in the native representation */
} Access;

/* ---- Before the transfer ---- */

static int check_mode(const File_call *call)
{
    const MPIR_File *file = call->file;
    if (call->place != AT_SHARED_POINTER)
        TRY(MPIR_File_check_seekable(file));
    if (call->direction == WRITE)
        return MPIR_File_check_writable(file);
    if (file->amode & MPI_MODE_WRONLY)
        return MPIR_Error(MPI_ERR_ACCESS, "\"%s\" was opened with MPI_MODE_WRONLY", file->path);
    return MPI_SUCCESS;
}

/* How many bytes of the stream the call takes. */
static int measure(const File_call *call, Conversion *conversion, MPI_Count *bytes)
{
    const View *view = &call->file->view;
    TRY(MPIR_Datarep_size(view->datarep, call->type, &conversion->size_in_file));
    if (__builtin_mul_overflow(call->count, conversion->size_in_file, bytes))
        return MPIR_Bad_value(MPI_ERR_COUNT, "count", -1, call->count, "makes too many bytes");
    if (*bytes % view->unit != 0)
        return MPIR_Error(MPI_ERR_TYPE, "%lld bytes are not a whole number of etypes of %lld",
                          (long long)*bytes, (long long)view->unit);
    if (view->tile->size > 0)
        return MPI_SUCCESS;
    if (call->direction == WRITE && *bytes > 0)
        return MPIR_Error(MPI_ERR_TYPE, "the view's filetype is empty, so nothing can be written");
    *bytes = 0;
    return MPI_SUCCESS;
}

static int find_memory(const File_call *call, Conversion *conversion, MPID_Data *memory)
{
    MPI_Count bytes;
    TRY(measure(call, conversion, &bytes));
    if (bytes == 0)
        return MPI_SUCCESS;
    if (conversion->datarep->kind == DATAREP_NATIVE) {
        *memory = MPIR_Data(call->buffer, call->count, call->type);
        return MPI_SUCCESS;
    }
    conversion->encoded = malloc((size_t)bytes);
    if (!conversion->encoded)
        return MPIR_No_memory("the values in the file's representation");
    if (call->direction == WRITE)
        TRY(MPIR_Datarep_encode(conversion));
    *memory = MPID_Data_host(conversion->encoded, (size_t)bytes);
    return MPI_SUCCESS;
}

/* Collective. The last rank learns the sum, and advances the shared pointer for all. A scan fails
 * only above a dead rank, so every rank goes on to hear from the last. */
static int take_in_rank_order(MPIR_File *file, MPI_Offset bytes, MPI_Offset *position)
{
    const int last = MPIR_Comm_members(file->comm) - 1;
    MPI_Offset up_to_here, start = -1;
    TRY(MPIR_File_drain(file));
    int error = MPIR_Scan(&bytes, &up_to_here, 1, MPIR_FIND(DATATYPE, MPI_OFFSET),
                          MPIR_FIND(OP, MPI_SUM), file->comm, &(MPIR_Form){.kind = MPIR_BLOCKING});
    if (!error && file_rank(file) == last)
        error = MPIR_Shared_pointer_advance(&file->shared, up_to_here, &start);
    const int heard = MPIR_Coll_bcast(&start, sizeof start, last, file->comm);
    if (error || heard)
        return error ? error : heard;
    if (start < 0)
        return MPIR_Error(MPI_ERR_PROC_ABORTED,
                          "a process that is needed to move the shared pointer is lost");
    *position = start + up_to_here - bytes;
    return MPI_SUCCESS;
}

/* A file pointer moves past all that is asked for, even if the file ends sooner. */
static int find_position(const File_call *call, MPI_Offset bytes, MPI_Offset *position)
{
    MPIR_File *file = call->file;
    if (call->place == AT_OFFSET)
        TRY(MPIR_View_position(&file->view, 0, call->offset, position));
    else if (call->place == AT_OWN_POINTER)
        *position = file->position;
    else if (call->company == TOGETHER)
        TRY(take_in_rank_order(file, bytes, position));
    else
        TRY(MPIR_Shared_pointer_advance(&file->shared, bytes, position));
    TRY(MPIR_View_check_range(&file->view, *position, bytes));
    if (call->place == AT_OWN_POINTER)
        file->position += bytes;
    return MPI_SUCCESS;
}

/* After a failure the transfer is empty, and can still take part in a collective. */
static void prepare(Access *access, const File_call *call)
{
    MPIR_File *file = call->file;
    *access = (Access){
        .transfer = {.file = file,
                     .direction = call->direction,
                     .keeps_lock = file_locks_ranges(file)},
        .conversion = {file->view.datarep, call->buffer, call->count, call->type, 0, NULL}};
    File_transfer *transfer = &access->transfer;
    const int memory_error = find_memory(call, &access->conversion, &transfer->memory);
    const int error = find_position(call, (MPI_Offset)transfer->memory.bytes, &transfer->position);
    transfer->error = memory_error ? memory_error : error;
    if (transfer->error)
        transfer->memory.bytes = 0;
}

/* ---- After it ---- */

/* Leaves in `moved` the bytes of the program's buffer. Only the first call does anything. */
static void convert_back(Access *access)
{
    File_transfer *transfer = &access->transfer;
    Conversion *conversion = &access->conversion;
    if (!conversion->encoded)
        return;
    if (transfer->error)
        transfer->moved = 0;
    else if (transfer->direction == READ)
        transfer->error = MPIR_Datarep_decode(conversion, &transfer->moved);
    else
        transfer->moved = (size_t)(conversion->count * conversion->type->size);
    free(conversion->encoded);
    conversion->encoded = NULL;
}

static void set_status(MPI_Status *status, size_t bytes)
{
    MPIR_Status_from_device(
        status, &(MPID_Status){.source = MPID_ANY_SOURCE, .tag = MPID_ANY_TAG, .bytes = bytes});
}

static int conclude(Access *access, MPI_Status *status)
{
    convert_back(access);
    set_status(status, access->transfer.moved);
    return access->transfer.error;
}

/* ---- Blocking ---- */

int MPIR_File_access(const File_call *call, MPI_Status *status)
{
    TRY(check_mode(call));
    MPIR_Retain(call->type); /* another thread may free it meanwhile */
    Access access;
    prepare(&access, call);
    if (call->company == TOGETHER)
        MPIR_File_transfer_together(&access.transfer);
    else
        MPIR_File_transfer_alone(&access.transfer, access.transfer.memory.bytes);
    const int error = conclude(&access, status);
    MPIR_Release(call->type);
    return error;
}

/* ---- Nonblocking: an independent transfer is over by the time it has a request ---- */

static int query(MPIR_Request *request, MPI_Status *status)
{
    return conclude(request->state, status);
}

static void destroy(MPIR_Request *request)
{
    Access *access = request->state;
    if (access)
        free(access->conversion.encoded);
    free(access);
}

/* Cancelling always comes too late, which the standard allows. */
static const MPIR_Request_sort SORTS[] = {
    [ALONE] = {.query = query, .destroy = destroy, .cancel = MPIR_Request_go_on},
    [TOGETHER] = {.query = query, .destroy = destroy, .must_complete = true}};

static int start(const File_call *call, MPIR_Request *request)
{
    Access *access = malloc(sizeof *access);
    if (!access)
        return MPIR_No_memory("a request");
    request->state = access;
    request->datatype = MPIR_Retain(call->type);
    prepare(access, call);
    if (call->company == TOGETHER)
        return MPIR_File_start_together(&access->transfer, &request->device);
    TRY(access->transfer.error);
    MPIR_File_transfer_alone(&access->transfer, access->transfer.memory.bytes);
    convert_back(access);
    MPID_Request_begin(&request->device);
    MPID_Request_complete(&request->device);
    return MPI_SUCCESS;
}

int MPIR_File_start_access(const File_call *call, MPIR_Request **request)
{
    TRY(check_mode(call));
    MPIR_Request *started = MPIR_Request_new(&SORTS[call->company], call->file);
    if (!started)
        return MPIR_No_memory("a request");
    const int error = start(call, started);
    if (error)
        MPIR_Request_destroy(started);
    else
        *request = started;
    return error;
}

/* ---- Split: the first half does it all ---- */

int MPIR_File_begin_split(const File_call *call)
{
    Split_result *split = &call->file->split;
    if (split->is_pending)
        return MPIR_Error(MPI_ERR_IO, "the last split collective on \"%s\" has not been ended",
                          call->file->path);
    MPI_Status status = {0};
    TRY(MPIR_File_access(call, &status));
    *split = (Split_result){true, call->direction, call->place, (size_t)MPIR_Status_bytes(&status)};
    return MPI_SUCCESS;
}

int MPIR_File_end_split(MPIR_File *file, Direction direction, Place place, const void *buffer,
                        MPI_Status *status)
{
    (void)buffer;
    Split_result *split = &file->split;
    if (!split->is_pending || split->direction != direction || split->place != place)
        return MPIR_Error(MPI_ERR_IO, "no split collective of this kind has begun on \"%s\"",
                          file->path);
    split->is_pending = false;
    set_status(status, split->bytes);
    return MPI_SUCCESS;
}
