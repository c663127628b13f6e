/* The end of a request whose packets a channel may still be seeing off. */
#include "mpid/request.h"

#include "mpid/memory/registry.h"
#include "mpid/peer.h"

MPID_Link requests_to_notify = LIST_EMPTY_AT(requests_to_notify);
MPID_Link lent_requests = LIST_EMPTY_AT(lent_requests);

void request_finish(MPID_Request *request)
{
    if (request->transfer.loans > 0) {
        request_move(request, STAGE_LENT, &lent_requests);
        return;
    }
    list_remove(&request->queue);
    request_complete(request);
}

void request_borrow(void *lender)
{
    ((MPID_Request *)lender)->transfer.loans++;
}

void request_give_back(void *lender)
{
    MPID_Request *request = lender;
    /* The packet may never have left, and failure_settle may not see the request any more. */
    if (request->kind != KIND_RECEIVE && peer_table[request->peer]->error)
        request->status.error = peer_table[request->peer]->error;
    if (--request->transfer.loans == 0 && request->stage == STAGE_LENT)
        request_finish(request);
}

void *request_memory_handle(const MPID_Request *request)
{
    if (!request->is_persistent)
        return NULL;
    const int rdwt = request->kind == KIND_RECEIVE ? MPID_MEM_WRITE : MPID_MEM_READ;
    return registry_handle(request->comm, request->rank, &request->data, rdwt);
}

void MPID_Request_begin(MPID_Request *request)
{
    request_begin(request);
    request->stage = STAGE_NONE;
    request->comm = NULL;
    request->endpoint = 0;
}

void MPID_Request_complete(MPID_Request *request)
{
    request_complete(request);
}

void MPID_Request_notify(MPID_Request *request, void (*on_done)(MPID_Request *))
{
    request->on_done = on_done;
    if (request->done)
        list_append(&requests_to_notify, &request->queue);
}
