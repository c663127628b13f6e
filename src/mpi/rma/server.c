/* The target's side of access by messages. It runs inside progress, and so never waits. */
#include <stdlib.h>

#include "mpi/rma/lockers.h"
#include "mpi/rma/transfer.h"
#include "util/list.h"

typedef struct MPIR_Server {
    MPIR_Win *win;
    MPID_Request receive;
    enum {
        LISTENING,
        STALLED, /* there was no memory to serve the packet in the inbox */
        PROBING, /* a receive from any source fails, since a rank has died */
        STOPPING,
        STOPPED
    } state;
    MPIR_Lockers lockers;
    MPID_Hook hook; /* active only while it is stalled or probing */
    bool is_hooked;
    _Alignas(max_align_t) char inbox[];
} Server;

static const MPID_Data NOTHING = {0};

static size_t inbox_size(void)
{
    return MPIR_Packet_size(MPIR_PACKET_SPANS, MPIR_PACKET_PAYLOAD);
}

static void keep_watch(Server *server)
{
    const bool is_needed = server->state == STALLED || server->state == PROBING;
    if (is_needed && !server->is_hooked)
        MPID_Hook_add(&server->hook);
    else if (!is_needed && server->is_hooked)
        MPID_Hook_remove(&server->hook);
    server->is_hooked = is_needed;
}

/* The functions that serve a packet return false, having done nothing, if memory is short. */
static bool serve_flush(MPIR_Win *win, int origin)
{
    MPIR_Transfer *reply = MPIR_Transfer_new(win, origin, 1);
    if (!reply)
        return false;
    reply->bytes[0] = 0;
    /* Orders the stores that were served before the loads of whoever learns of this reply. */
    atomic_thread_fence(memory_order_seq_cst);
    MPIR_Transfer_send(reply, win->targets[origin].was_refused ? &NOTHING : NULL, MPIR_TAG_REPLY);
    win->targets[origin].was_refused = false;
    return true;
}

/* ---- Accesses ---- */

/* An access at its target. If it is refused, its place has no bytes. */
typedef struct Visit {
    MPIR_Win *win;
    int origin;
    MPIR_Packet *packet;
    MPID_Data place;
    MPID_Layout *layout; /* the reference for that place, or NULL */
} Visit;

static bool find_place(Visit *visit)
{
    const MPIR_Packet *packet = visit->packet;
    const uintptr_t base = MPIR_Win_self(visit->win)->base;
    if (packet->span_count == 1) {
        const struct iovec *span = packet->spans;
        visit->place = (MPID_Data){(void *)(base + (uintptr_t)span->iov_base), span->iov_len, NULL};
        return true;
    }
    MPID_Block blocks[MPIR_PACKET_SPANS];
    size_t bytes = 0;
    for (size_t i = 0; i < packet->span_count; i++) {
        const struct iovec *span = &packet->spans[i];
        blocks[i] = (MPID_Block){(ptrdiff_t)span->iov_base, 1, span->iov_len, NULL};
        bytes += span->iov_len;
    }
    if (MPID_Layout_new(blocks, packet->span_count, 0, &visit->layout) != MPID_SUCCESS)
        return false;
    visit->place = (MPID_Data){(void *)base, bytes, visit->layout};
    return true;
}

static void send_receipt(MPIR_Transfer *bulk)
{
    const MPID_Status *status = &bulk->device.status;
    bulk->then = NULL;
    bulk->bytes[0] = 0;
    MPIR_Transfer_send(bulk, status->error ? &NOTHING : NULL, MPIR_TAG_RECEIPT);
}

/* Refused data is received too, into no bytes, and the truncation makes the receipt a refusal. */
static bool serve_bulk_put(const Visit *visit)
{
    MPIR_Transfer *bulk = MPIR_Transfer_new(visit->win, visit->origin, 1);
    if (!bulk)
        return false;
    bulk->then = send_receipt;
    MPIR_Transfer_receive(bulk, &visit->place, MPIR_TAG_BULK);
    return true;
}

static bool serve_get(Visit *visit)
{
    MPIR_Transfer *reply = MPIR_Transfer_new(visit->win, visit->origin, 0);
    if (!reply)
        return false;
    reply->layout = visit->layout;
    visit->layout = NULL;
    MPIR_Transfer_send(reply, &visit->place, MPIR_TAG_REPLY);
    return true;
}

static void accumulate(const Visit *visit, const MPID_Data *result)
{
    const MPID_Data operand = {MPIR_Packet_payload(visit->packet), visit->place.bytes, NULL};
    MPIR_Accumulate_here(MPIR_Win_self(visit->win)->guard, visit->packet->arithmetic, &visit->place,
                         &operand, result);
}

static bool serve_fetching_update(const Visit *visit)
{
    const size_t bytes = visit->place.bytes;
    const char *payload = MPIR_Packet_payload(visit->packet);
    MPIR_Transfer *reply = MPIR_Transfer_new(visit->win, visit->origin, bytes);
    if (!reply)
        return false;
    if (visit->packet->kind == MPIR_PACKET_GET_ACCUMULATE)
        accumulate(visit, &(MPID_Data){reply->bytes, bytes, NULL});
    else if (bytes > 0)
        MPIR_Compare_and_swap_here(MPIR_Win_self(visit->win)->guard, visit->place.base, bytes,
                                   payload, payload + bytes, reply->bytes);
    MPIR_Transfer_send(reply, NULL, MPIR_TAG_REPLY);
    return true;
}

/* These have no answer, so a refusal waits for the origin's next flush. */
static bool serve_store(const Visit *visit)
{
    if (visit->place.bytes == 0)
        visit->win->targets[visit->origin].was_refused = true;
    else if (visit->packet->kind == MPIR_PACKET_PUT)
        MPID_Unpack(&visit->place, 0, MPIR_Packet_payload(visit->packet), visit->place.bytes);
    else
        accumulate(visit, NULL);
    return true;
}

static bool carry_out(Visit *visit)
{
    switch (visit->packet->kind) {
    case MPIR_PACKET_SURVEY:
        return true;
    case MPIR_PACKET_BULK_PUT:
        return serve_bulk_put(visit);
    case MPIR_PACKET_GET:
        return serve_get(visit);
    case MPIR_PACKET_GET_ACCUMULATE:
    case MPIR_PACKET_COMPARE_AND_SWAP:
        return serve_fetching_update(visit);
    default:
        return serve_store(visit);
    }
}

static bool must_refuse(const Visit *visit)
{
    const uint64_t serial = visit->packet->serial;
    MPIR_Target *origin = &visit->win->targets[visit->origin];
    if (MPIR_Win_is_attached(visit->win, &visit->place))
        return serial != 0 && serial == origin->refused_serial;
    if (serial != 0)
        origin->refused_serial = serial;
    return true;
}

/* In other flavors of window, the origin has checked the range. */
static bool serve_access(MPIR_Win *win, int origin, MPIR_Packet *packet)
{
    Visit visit = {.win = win, .origin = origin, .packet = packet};
    if (!find_place(&visit))
        return false;
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC && must_refuse(&visit))
        visit.place = NOTHING;
    const bool is_served = carry_out(&visit);
    MPID_Layout_release(visit.layout);
    return is_served;
}

/* ---- Taking packets ---- */

/* Once a dead origin's lock has passed on, its late packets would disturb the next holder. Any
 * neighbour may give up the lock of one on this node, and then only the guard tells of it. */
static bool is_from_dead_locker(const MPIR_Win *win, int origin)
{
    return win->targets[origin].has_lost_lock ||
           (MPIR_Guard_has_lost_count(MPIR_Win_self(win)->guard) && MPIR_Win_death_of(win, origin));
}

static bool serve(Server *server)
{
    MPIR_Packet *packet = (MPIR_Packet *)server->inbox;
    const int origin = server->receive.status.source;
    if (is_from_dead_locker(server->win, origin))
        return true;
    switch (packet->kind) {
    case MPIR_PACKET_FLUSH:
        return serve_flush(server->win, origin);
    case MPIR_PACKET_LOCK:
        return MPIR_Lockers_add(&server->lockers, origin, packet->is_exclusive);
    case MPIR_PACKET_UNLOCK:
        MPIR_Lockers_release(&server->lockers, origin);
        return true;
    default:
        return serve_access(server->win, origin, packet);
    }
}

static void on_packet(MPID_Request *receive);

static void listen_for_packet(Server *server)
{
    server->state = LISTENING;
    MPID_Irecv(&(MPID_Data){server->inbox, inbox_size(), NULL}, MPID_ANY_SOURCE, MPIR_TAG_PACKET,
               &server->win->comm->device, &server->receive);
    MPID_Request_notify(&server->receive, on_packet);
}

static void on_packet(MPID_Request *receive)
{
    Server *server = CONTAINER_OF(receive, Server, receive);
    if (server->state == STOPPING) {
        server->state = STOPPED;
    } else if (receive->status.error) {
        server->state = PROBING;
        keep_watch(server);
    } else if (serve(server)) {
        listen_for_packet(server);
    } else if (server->state != STALLED) {
        server->state = STALLED;
        keep_watch(server);
        /* No call of this rank would return the error. If the handler returns, we keep trying. */
        MPIR_Raise(MPIR_No_memory("another rank's access"), "a window's progress",
                   &server->win->object);
    }
}

static bool has_packet(Server *server)
{
    MPID_Status status;
    return MPID_Probe(MPID_ANY_SOURCE, MPIR_TAG_PACKET, &server->win->comm->device, &status,
                      NULL) &&
           !status.error;
}

static bool watch(MPID_Hook *hook)
{
    Server *server = CONTAINER_OF(hook, Server, hook);
    if (server->state == STALLED)
        on_packet(&server->receive);
    else if (server->state == PROBING && has_packet(server))
        listen_for_packet(server);
    else
        return false;
    keep_watch(server);
    return true;
}

int MPIR_Server_start(MPIR_Win *win)
{
    Server *server = malloc(sizeof *server + inbox_size());
    if (!server)
        return MPIR_No_memory("a window");
    *server = (Server){.win = win, .hook.run = watch};
    MPIR_Lockers_init(&server->lockers, win);
    listen_for_packet(server);
    win->server = server;
    win->always_polls = true;
    return MPI_SUCCESS;
}

void MPIR_Server_stop(MPIR_Win *win)
{
    Server *server = win->server;
    if (server->state == LISTENING) {
        server->state = STOPPING;
        MPID_Cancel(&server->receive);
        while (server->state != STOPPED)
            MPID_Progress();
    }
    if (server->is_hooked)
        MPID_Hook_remove(&server->hook);
    free(server);
    win->server = NULL;
}
