/* Buffered sends. The attached buffer sets the budget, but the copies come from the heap: so the
 * budget is never lost to fragments, and the buffer's own pages need never be touched. */
#include "mpi/pt2pt/buffer.h"

#include <stdlib.h>

#include "generated/pt2pt.h"
#include "generated/request.h"
#include "mpi/pt2pt/transfer.h"
#include "util/list.h"

enum { LARGE_MESSAGE = 64 * KIB };

struct MPIR_Buffer {
    MPIR_Object object;
    void *memory;
    MPI_Count size;
    size_t used;
    int error;         /* of a message that was lost after its call had returned, until a flush */
    MPID_Link entries; /* oldest first; each has a reference to the buffer */
};

/* A message, or a flush that waits for the messages before it. */
typedef struct entry {
    MPID_Link link;
    MPIR_Buffer *buffer;
    MPIR_Request *flush;
    MPIR_Comm *comm;
    MPID_Request send;
    size_t bytes;
    char copy[];
} entry;

MPIR_Buffer *MPIR_process_buffer;

static entry *entry_new(MPIR_Buffer *buffer, size_t bytes)
{
    entry *added = malloc(sizeof *added + bytes);
    if (!added)
        return NULL;
    *added = (entry){.buffer = MPIR_Retain(buffer), .bytes = bytes};
    buffer->used += bytes;
    list_append(&buffer->entries, &added->link);
    return added;
}

static void entry_free(entry *done)
{
    list_remove(&done->link);
    done->buffer->used -= done->bytes;
    MPIR_Release(done->buffer);
    MPIR_Release(done->comm);
    free(done);
}

static void complete_flush(MPIR_Request *flush, MPIR_Buffer *buffer)
{
    if (buffer) {
        flush->device.status.error = buffer->error;
        buffer->error = MPI_SUCCESS;
    }
    MPID_Request_complete(&flush->device);
}

static void complete_flushes(MPIR_Buffer *buffer)
{
    LIST_FOR_EACH (link, &buffer->entries) {
        entry *first = CONTAINER_OF(link, entry, link);
        if (!first->flush)
            break;
        complete_flush(first->flush, buffer);
        entry_free(first);
    }
}

static void on_sent(MPID_Request *send)
{
    entry *done = CONTAINER_OF(send, entry, send);
    MPIR_Buffer *buffer = MPIR_Retain(done->buffer);
    if (send->status.error)
        buffer->error = send->status.error;
    entry_free(done);
    complete_flushes(buffer);
    MPIR_Release(buffer);
}

static bool has_room(const MPIR_Buffer *buffer, size_t bytes)
{
    return buffer->memory == MPI_BUFFER_AUTOMATIC || buffer->used + bytes <= (size_t)buffer->size;
}

static MPIR_Buffer *buffer_for(const MPIR_Comm *comm)
{
    if (comm->buffer)
        return comm->buffer;
    return comm->session_buffer && *comm->session_buffer ? *comm->session_buffer
                                                         : MPIR_process_buffer;
}

/* A large message to this very process waits in the copy that we have, and is not copied again. */
static MPID_Send_mode mode_for(const MPID_Data *data, int dest, const MPIR_Comm *comm)
{
    const bool is_to_self = comm->device.peers[dest] == MPIR_Process.rank;
    return is_to_self && data->bytes > LARGE_MESSAGE ? MPID_SEND_SYNCHRONOUS : MPID_SEND_STANDARD;
}

int MPIR_Buffer_send(const MPID_Data *data, int dest, int tag, MPIR_Comm *comm)
{
    if (dest == MPI_PROC_NULL)
        return MPI_SUCCESS;
    MPIR_Buffer *buffer = buffer_for(comm);
    if (buffer && !list_is_empty(&buffer->entries))
        MPID_Progress();
    if (!(buffer = buffer_for(comm)))
        return MPIR_Error(MPI_ERR_BUFFER, "no buffer is attached for a message of %zu bytes",
                          data->bytes);
    if (!has_room(buffer, data->bytes))
        return MPIR_Error(MPI_ERR_BUFFER,
                          "a message of %zu bytes does not fit the attached buffer "
                          "of %lld, of which %zu are in use",
                          data->bytes, (long long)buffer->size, buffer->used);
    entry *message = entry_new(buffer, data->bytes);
    if (!message)
        return MPIR_No_memory("the copy of a buffered message");
    message->comm = MPIR_Retain(comm);
    int error = MPID_Pack(data, 0, message->copy, data->bytes);
    if (!error) {
        const MPID_Data copy = MPID_Data_host(message->copy, data->bytes);
        MPID_Isend(&copy, dest, tag, &comm->device, mode_for(data, dest, comm), &message->send);
        if (!message->send.done) {
            MPID_Request_notify(&message->send, on_sent);
            return MPI_SUCCESS;
        }
        error = message->send.status.error;
    }
    entry_free(message);
    return error;
}

int MPIR_Slot_attach(MPIR_Buffer **slot, void *memory, MPI_Count size)
{
    const bool is_automatic = memory == MPI_BUFFER_AUTOMATIC;
    if (*slot)
        return MPIR_Error(MPI_ERR_BUFFER, "a buffer (%p) is already attached", (*slot)->memory);
    if (size < 0 && !is_automatic)
        return MPIR_Bad_value(MPI_ERR_ARG, "size", -1, size, "must not be negative");
    if (!memory && size > 0)
        return MPIR_Error(MPI_ERR_BUFFER, "buffer is NULL, but size is %lld", (long long)size);
    MPIR_Buffer *buffer = MPIR_Object_new(MPIR_KIND_PART, sizeof *buffer, NULL);
    if (!buffer)
        return MPIR_No_memory("a buffer's record");
    buffer->memory = memory;
    buffer->size = is_automatic ? 0 : size;
    list_init(&buffer->entries);
    *slot = buffer;
    return MPI_SUCCESS;
}

int MPIR_Slot_iflush(MPIR_Buffer **slot, void *owner, MPIR_Request **request)
{
    static const MPIR_Request_sort flushing = {0};
    if (!(*request = MPIR_Request_new(&flushing, owner)))
        return MPIR_No_memory("a request");
    MPID_Request_begin(&(*request)->device);
    if (!*slot || list_is_empty(&(*slot)->entries)) {
        complete_flush(*request, *slot);
        return MPI_SUCCESS;
    }
    entry *marker = entry_new(*slot, 0);
    if (!marker) {
        MPIR_Request_destroy(*request);
        return MPIR_No_memory("a request");
    }
    marker->flush = *request;
    return MPI_SUCCESS;
}

int MPIR_Slot_flush(MPIR_Buffer **slot)
{
    MPIR_Request *request;
    TRY(MPIR_Slot_iflush(slot, NULL, &request));
    return MPIR_Wait(&request, MPI_STATUS_IGNORE);
}

/* Libraries detach whatever the program has, to attach their own, so having none is no error. A
 * buffer is detached even if some of its messages were lost. */
int MPIR_Slot_detach(MPIR_Buffer **slot, void *memory_address, MPI_Count *size)
{
    *(void **)memory_address = *slot ? (*slot)->memory : NULL;
    *size = *slot ? (*slot)->size : 0;
    const int error = *slot ? MPIR_Slot_flush(slot) : MPI_SUCCESS;
    MPIR_Release(*slot);
    *slot = NULL;
    return error;
}

/* For MPI_Comm_free, MPI_Finalize and the like. A message that a dead receiver has lost is no error
 * here: the call must go on, since other ranks wait for it. */
int MPIR_Slot_clear(MPIR_Buffer **slot)
{
    void *memory;
    MPI_Count size;
    const int error = MPIR_Slot_detach(slot, &memory, &size);
    return MPID_Error_class(error) == MPID_ERR_PROC_ABORTED ? MPI_SUCCESS : error;
}

int MPIR_Buffer_attach(void *buffer, MPI_Count size)
{
    return MPIR_Slot_attach(&MPIR_process_buffer, buffer, size);
}

int MPIR_Buffer_detach(void *buffer_addr, MPI_Count *size)
{
    return MPIR_Slot_detach(&MPIR_process_buffer, buffer_addr, size);
}

int MPIR_Buffer_flush(void)
{
    return MPIR_Slot_flush(&MPIR_process_buffer);
}

int MPIR_Buffer_iflush(MPIR_Request **request)
{
    return MPIR_Slot_iflush(&MPIR_process_buffer, NULL, request);
}

int MPIR_Comm_attach_buffer(MPIR_Comm *comm, void *buffer, MPI_Count size)
{
    return MPIR_Slot_attach(&comm->buffer, buffer, size);
}

int MPIR_Comm_detach_buffer(MPIR_Comm *comm, void *buffer_addr, MPI_Count *size)
{
    return MPIR_Slot_detach(&comm->buffer, buffer_addr, size);
}

int MPIR_Comm_flush_buffer(MPIR_Comm *comm)
{
    return MPIR_Slot_flush(&comm->buffer);
}

int MPIR_Comm_iflush_buffer(MPIR_Comm *comm, MPIR_Request **request)
{
    return MPIR_Slot_iflush(&comm->buffer, comm, request);
}
