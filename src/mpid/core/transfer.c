#include "mpid/core/transfer.h"

#include <stdlib.h>

/* ---- Ids ----
 * An id is | serial number: 36 | slot + 1: 28 |. The slot finds the transfer, and the serial number
 * tells it from those that had the slot before. */

enum { SLOT_BITS = 28, SLOT_MASK = (1 << SLOT_BITS) - 1, FIRST_CAPACITY = 64 };

typedef struct id_slot {
    transfer *owner;    /* NULL if it is free */
    uint32_t next_free; /* the table's capacity stands for none */
} id_slot;

static uint32_t slot_of(uint64_t id)
{
    return (uint32_t)(id & SLOT_MASK) - 1;
}

static bool grow_ids(endpoint *home)
{
    const uint32_t old = home->ids.capacity, capacity = old ? 2 * old : FIRST_CAPACITY;
    id_slot *slots =
        capacity < SLOT_MASK ? reallocarray(home->ids.slots, capacity, sizeof *slots) : NULL;
    if (!slots)
        return false;
    for (uint32_t i = old; i < capacity; i++)
        slots[i] = (id_slot){NULL, i + 1};
    home->ids.slots = slots;
    home->ids.capacity = capacity;
    return true;
}

bool transfer_take_id(transfer *part)
{
    endpoint *home = part->peer->endpoint;
    const uint32_t slot = home->ids.first_free;
    if (slot == home->ids.capacity && !grow_ids(home))
        return false;
    home->ids.first_free = home->ids.slots[slot].next_free;
    home->ids.slots[slot].owner = part;
    part->id = home->ids.issued++ << SLOT_BITS | (slot + 1);
    return true;
}

static void return_id(transfer *part)
{
    endpoint *home = part->peer->endpoint;
    const uint32_t slot = slot_of(part->id);
    home->ids.slots[slot] = (id_slot){NULL, home->ids.first_free};
    home->ids.first_free = slot;
    part->id = NO_ID;
}

transfer *transfer_with_id(const endpoint *home, uint64_t id)
{
    const uint32_t slot = slot_of(id);
    transfer *owner = slot < home->ids.capacity ? home->ids.slots[slot].owner : NULL;
    return owner && owner->id == id ? owner : NULL;
}

static bool may_have_issued(const endpoint *home, uint64_t id)
{
    return slot_of(id) < home->ids.capacity && id >> SLOT_BITS < home->ids.issued;
}

transfer *transfer_find(peer *from, uint64_t id, bool is_receive)
{
    transfer *owner = transfer_with_id(from->endpoint, id);
    if (owner && owner->peer == from && (owner->kind == KIND_RECEIVE) == is_receive)
        return owner;
    if (owner || !may_have_issued(from->endpoint, id))
        peer_reject(from, "it names a request that is not its partner");
    return NULL;
}

/* ---- Ending ---- */

OUT_OF_LINE void transfer_queue_callback(transfer *part)
{
    endpoint *home = transfer_endpoint(part);
    callbacks *queue = part->notifies_in_parallel ? &home->parallel : &home->exclusive;
    list_append(&queue->requests, &part->queue);
    home->has_callbacks = true;
}

void transfer_finish(transfer *part)
{
    if (UNLIKELY(part->holding))
        part->holding->end(part);
    if (part->id != NO_ID)
        return_id(part);
    if (part->loans > 0) {
        transfer_move(part, STAGE_LENT);
        return;
    }
    list_remove(&part->queue);
    transfer_complete(part);
}

void transfer_lend(void *lender)
{
    ((transfer *)lender)->loans++;
}

void transfer_end_loan(void *lender)
{
    transfer *part = lender;
    /* The packet may never have left, and failure_settle may not see the send any more. */
    if (part->kind != KIND_RECEIVE && part->peer->error)
        status_of(part)->error = part->peer->error;
    if (--part->loans == 0 && part->stage == STAGE_LENT)
        transfer_finish(part);
}

static void visit_list(MPID_Link *list, void (*visit)(transfer *, void *), void *argument)
{
    LIST_FOR_EACH (link, list)
        visit(transfer_at(link), argument);
}

/* A visit may move a transfer to STAGE_LENT. That list comes first, so none is visited twice. */
void transfers_visit(endpoint *home, void (*visit)(transfer *, void *), void *argument)
{
    visit_list(&home->transfers[STAGE_LENT], visit, argument);
    for (stage each = STAGE_POSTED; each < STAGE_LENT; each++)
        visit_list(&home->transfers[each], visit, argument);
    LIST_FOR_EACH (link, &home->backlog) {
        peer *to = CONTAINER_OF(link, peer, backlog);
        visit_list(&to->sends, visit, argument);
        visit_list(&to->pushes, visit, argument);
    }
}

/* ---- Requests that the layer above carries out ---- */

static void begin_request(MPID_Request *request, int endpoint_number)
{
    transfer_begin(transfer_of(request));
    transfer_of(request)->stage = STAGE_NONE;
    request->endpoint = (uint8_t)endpoint_number;
    request->comm = NULL;
}

void MPID_Request_begin(MPID_Request *request)
{
    begin_request(request, 0);
}

void MPID_Request_begin_on(MPID_Request *request, const MPID_Comm *comm)
{
    begin_request(request, comm->endpoint);
}

void MPID_Request_complete(MPID_Request *request)
{
    transfer_complete(transfer_of(request));
}

static void notify(MPID_Request *request, void (*on_done)(MPID_Request *), bool in_parallel)
{
    transfer *part = transfer_of(request);
    part->on_done = on_done;
    part->notifies_in_parallel = in_parallel;
    if (request->done)
        transfer_queue_callback(part);
}

void MPID_Request_notify(MPID_Request *request, void (*on_done)(MPID_Request *))
{
    notify(request, on_done, false);
}

void MPID_Request_notify_parallel(MPID_Request *request, void (*on_done)(MPID_Request *))
{
    notify(request, on_done, true);
}
