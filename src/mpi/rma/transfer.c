/* A window's messages, and the requests that wait for some of them. */
#include "mpi/rma/transfer.h"

#include <stdlib.h>

#include "mpi/request/request.h"
#include "util/list.h"

/* A request's state is the number of holds on it. */
static uintptr_t add_holds(MPIR_Request *request, int change)
{
    request->state = (void *)((uintptr_t)request->state + (uintptr_t)change);
    return (uintptr_t)request->state;
}

MPIR_Request *MPIR_Access_request_new(MPIR_Win *win)
{
    static const MPIR_Request_sort one_sided = {.is_parallel = true};
    MPIR_Request *request = MPIR_Request_new(&one_sided, win);
    if (request) {
        request->state = NULL;
        add_holds(request, 1);
        MPID_Request_begin_on(&request->device, &win->comm->device);
    }
    return request;
}

void MPIR_Access_request_drop(MPIR_Request *request, int error)
{
    request->device.status.error = MPIR_First_error(request->device.status.error, error);
    if (add_holds(request, -1) == 0)
        MPID_Request_complete(&request->device);
}

MPIR_Transfer *MPIR_Transfer_new(MPIR_Win *win, int rank, size_t size)
{
    MPIR_Transfer *transfer = malloc(sizeof *transfer + size);
    if (transfer) {
        *transfer = (MPIR_Transfer){.win = win, .rank = rank, .size = size};
        win->transfer_bytes += sizeof *transfer + size;
    }
    return transfer;
}

void MPIR_Transfer_free(MPIR_Transfer *transfer)
{
    if (!transfer)
        return;
    transfer->win->transfer_bytes -= sizeof *transfer + transfer->size;
    MPID_Layout_release(transfer->layout);
    /* Last, because destroying a datatype takes MPID_Lock, which may let other threads in. */
    MPIR_Release(transfer->datatype);
    free(transfer);
}

static int outcome_of(const MPIR_Transfer *transfer)
{
    const MPID_Status *status = &transfer->device.status;
    if (!status->error && transfer->refusal && status->bytes == 0)
        return transfer->refusal(transfer->rank);
    if (status->error && transfer->overrun && MPID_Error_class(status->error) == MPID_ERR_TRUNCATE)
        return transfer->overrun(transfer->rank);
    return status->error;
}

static void finish(MPID_Request *device)
{
    MPIR_Transfer *transfer = CONTAINER_OF(device, MPIR_Transfer, device);
    if (transfer->then) {
        transfer->then(transfer);
        return;
    }
    int error = outcome_of(transfer);
    if (!error && transfer->destination.layout)
        error = MPID_Unpack(&transfer->destination, transfer->destination_offset, transfer->bytes,
                            transfer->size);
    if (transfer->request)
        MPIR_Access_request_drop(transfer->request, error);
    else if (error && transfer->pending)
        transfer->pending->error = MPIR_First_error(transfer->pending->error, error);
    if (transfer->pending)
        transfer->pending->count--;
    MPIR_Transfer_free(transfer);
}

static void follow(MPIR_Transfer *transfer)
{
    if (transfer->pending)
        transfer->pending->count++;
    if (transfer->request)
        add_holds(transfer->request, 1);
    if (transfer->device.done)
        finish(&transfer->device);
    else
        MPID_Request_notify_parallel(&transfer->device, finish);
}

void MPIR_Transfer_send(MPIR_Transfer *transfer, const MPID_Data *data, MPIR_Window_tag tag)
{
    const MPID_Data own = MPID_Data_host(transfer->bytes, transfer->size);
    MPID_Isend(data ? data : &own, transfer->rank, tag, &transfer->win->comm->device,
               MPID_SEND_STANDARD, &transfer->device);
    follow(transfer);
}

void MPIR_Transfer_receive(MPIR_Transfer *transfer, const MPID_Data *data, MPIR_Window_tag tag)
{
    const MPID_Data own = MPID_Data_host(transfer->bytes, transfer->size);
    MPID_Irecv(data ? data : &own, transfer->rank, tag, &transfer->win->comm->device,
               &transfer->device);
    follow(transfer);
}
