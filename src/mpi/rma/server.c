/* The target's side of access by messages. It runs inside progress, and so never waits. */
#include <stdlib.h>
#include <string.h>

#include "mpi/rma/bounce.h"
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

static void hook_if_needed(Server *server)
{
    const bool is_needed = server->state == STALLED || server->state == PROBING;
    if (is_needed && !server->is_hooked)
        MPID_Hook_add_parallel(&server->hook, &server->win->comm->device);
    else if (!is_needed && server->is_hooked)
        MPID_Hook_remove(&server->hook);
    server->is_hooked = is_needed;
}

/* ---- Replies, whose length tells the outcome: see packet.h ---- */

/* Returns a zeroed one of so many bytes, with one more to spare; or NULL. */
static MPIR_Transfer *new_reply(MPIR_Win *win, int origin, size_t bytes)
{
    MPIR_Transfer *reply = MPIR_Transfer_new(win, origin, bytes + 1);
    if (reply)
        memset(reply->bytes, 0, reply->size);
    return reply;
}

static void send_reply(MPIR_Transfer *reply, MPIR_Outcome outcome, MPIR_Window_tag tag)
{
    const size_t lengths[] = {[MPIR_SERVED] = reply->size - 1,
                              [MPIR_NOT_ATTACHED] = 0,
                              [MPIR_FAILED_ON_GPU] = reply->size};
    const MPID_Data data = MPID_Data_host(reply->bytes, lengths[outcome]);
    MPIR_Transfer_send(reply, &data, tag);
}

/* The functions that serve a packet return false, having done nothing, if memory is short. */
static bool serve_flush(MPIR_Win *win, int origin)
{
    MPIR_Transfer *reply = new_reply(win, origin, 1);
    if (!reply)
        return false;
    /* Orders the stores that were served before the loads of whoever learns of this reply. */
    atomic_thread_fence(memory_order_seq_cst);
    send_reply(reply, win->targets[origin].outcome, MPIR_TAG_REPLY);
    win->targets[origin].outcome = MPIR_SERVED;
    return true;
}

/* ---- Accesses ---- */

/* An access at its target. If it is refused, its data has no bytes. */
typedef struct Incoming {
    MPIR_Win *win;
    int origin;
    MPIR_Packet *packet;
    MPID_Data data;
    MPID_Layout *layout; /* the reference to that data's layout, or NULL */
} Incoming;

static bool find_data(Incoming *incoming)
{
    const MPIR_Packet *packet = incoming->packet;
    const uintptr_t base = MPIR_Win_self(incoming->win)->base;
    if (packet->span_count == 1) {
        const struct iovec *span = packet->spans;
        incoming->data =
            MPID_Data_classify((void *)(base + (uintptr_t)span->iov_base), span->iov_len, NULL);
        return true;
    }
    /* The layout nests no other, so making and releasing it touches nothing that threads share. */
    MPID_Block blocks[MPIR_PACKET_SPANS];
    size_t bytes = 0;
    for (size_t i = 0; i < packet->span_count; i++) {
        const struct iovec *span = &packet->spans[i];
        blocks[i] = (MPID_Block){(ptrdiff_t)span->iov_base, 1, span->iov_len, NULL};
        bytes += span->iov_len;
    }
    if (MPID_Layout_new(blocks, packet->span_count, 0, &incoming->layout) != MPID_SUCCESS)
        return false;
    incoming->data = MPID_Data_classify((void *)base, bytes, incoming->layout);
    return true;
}

/* Refused data is received into no bytes, and so is truncated. */
static void send_ack(MPIR_Transfer *bulk)
{
    const int error = bulk->device.status.error;
    MPIR_Outcome outcome = MPIR_SERVED;
    if (error)
        outcome =
            MPID_Error_class(error) == MPID_ERR_TRUNCATE ? MPIR_NOT_ATTACHED : MPIR_FAILED_ON_GPU;
    bulk->then = NULL;
    send_reply(bulk, outcome, MPIR_TAG_ACK);
}

/* One transfer receives the data, and then sends the acknowledgement. */
static bool serve_bulk_put(const Incoming *incoming)
{
    MPIR_Transfer *bulk = new_reply(incoming->win, incoming->origin, 1);
    if (!bulk)
        return false;
    bulk->then = send_ack;
    MPIR_Transfer_receive(bulk, &incoming->data, MPIR_TAG_BULK);
    return true;
}

static bool serve_get(Incoming *incoming)
{
    MPIR_Transfer *reply = MPIR_Transfer_new(incoming->win, incoming->origin, 0);
    if (!reply)
        return false;
    reply->layout = incoming->layout;
    incoming->layout = NULL;
    MPIR_Transfer_send(reply, &incoming->data, MPIR_TAG_REPLY);
    return true;
}

/* A copy to or from a GPU may fail. The origin hears only that, and this rank's error handler
 * gets the driver's reason. */
static bool has_succeeded(const Incoming *incoming, int error)
{
    if (UNLIKELY(error))
        MPIR_Raise(error, "a window's progress", &incoming->win->object);
    return !error;
}

static int accumulate(const Incoming *incoming, const MPID_Data *result)
{
    const MPID_Data operand =
        MPID_Data_host(MPIR_Packet_payload(incoming->packet), incoming->data.bytes);
    return MPIR_Accumulate_here(MPIR_Win_self(incoming->win)->accumulate_lock,
                                incoming->packet->arithmetic, &incoming->data, &operand, result);
}

static bool serve_fetching_accumulate(const Incoming *incoming)
{
    const size_t bytes = incoming->data.bytes;
    const char *payload = MPIR_Packet_payload(incoming->packet);
    MPIR_Transfer *reply = new_reply(incoming->win, incoming->origin, bytes);
    if (!reply)
        return false;
    const MPID_Data previous = MPID_Data_host(reply->bytes, bytes);
    int error = MPI_SUCCESS;
    if (incoming->packet->kind == MPIR_PACKET_GET_ACCUMULATE)
        error = accumulate(incoming, &previous);
    else if (bytes > 0)
        error = MPIR_Compare_and_swap_here(MPIR_Win_self(incoming->win)->accumulate_lock,
                                           &incoming->data, payload, reply->bytes);
    /* A refused access has no bytes, and so its reply is empty. */
    send_reply(reply, has_succeeded(incoming, error) ? MPIR_SERVED : MPIR_FAILED_ON_GPU,
               MPIR_TAG_REPLY);
    return true;
}

static int store(const Incoming *incoming)
{
    if (incoming->packet->kind != MPIR_PACKET_PUT)
        return accumulate(incoming, NULL);
    return MPID_Unpack(&incoming->data, 0, MPIR_Packet_payload(incoming->packet),
                       incoming->data.bytes);
}

/* These have no reply, so a failure waits for the origin's next flush. */
static bool serve_store(const Incoming *incoming)
{
    MPIR_Target *origin = &incoming->win->targets[incoming->origin];
    if (incoming->data.bytes == 0)
        origin->outcome = MPIR_NOT_ATTACHED;
    else if (!has_succeeded(incoming, store(incoming)))
        origin->outcome = MPIR_FAILED_ON_GPU;
    return true;
}

static bool carry_out(Incoming *incoming)
{
    switch (incoming->packet->kind) {
    case MPIR_PACKET_RANGE_CHECK:
        return true;
    case MPIR_PACKET_BULK_PUT:
        return serve_bulk_put(incoming);
    case MPIR_PACKET_GET:
        return serve_get(incoming);
    case MPIR_PACKET_GET_ACCUMULATE:
    case MPIR_PACKET_COMPARE_AND_SWAP:
        return serve_fetching_accumulate(incoming);
    default:
        return serve_store(incoming);
    }
}

static bool must_refuse(const Incoming *incoming)
{
    const uint64_t serial = incoming->packet->serial;
    MPIR_Target *origin = &incoming->win->targets[incoming->origin];
    if (MPIR_Win_is_attached(incoming->win, &incoming->data))
        return serial != 0 && serial == origin->refused_serial;
    if (serial != 0)
        origin->refused_serial = serial;
    return true;
}

/* In other flavors of window, the origin has checked the range. */
static bool serve_access(MPIR_Win *win, int origin, MPIR_Packet *packet)
{
    Incoming incoming = {.win = win, .origin = origin, .packet = packet};
    if (!find_data(&incoming))
        return false;
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC && must_refuse(&incoming))
        incoming.data = NOTHING;
    const bool is_served = carry_out(&incoming);
    MPID_Layout_release(incoming.layout);
    return is_served;
}

/* ---- Taking packets ---- */

/* A dead origin's lock passes to the next locker, whom the dead one's late packets would disturb.
 * If the origin was on this node, any neighbour may have abandoned its ticket, and the broken
 * counters are the only sign of that. */
static bool is_from_dead_locker(const MPIR_Win *win, int origin)
{
    return win->targets[origin].has_died_locking ||
           (MPIR_Locks_have_broken_counters(MPIR_Win_self(win)->locks) &&
            MPIR_Win_death_of(win, origin));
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
    case MPIR_PACKET_BOUNCED_PUT:
    case MPIR_PACKET_BOUNCED_GET:
        MPIR_Bounce_serve(server->win, origin, packet);
        return true;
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
    const MPID_Data inbox = MPID_Data_host(server->inbox, inbox_size());
    MPID_Irecv(&inbox, MPID_ANY_SOURCE, MPIR_TAG_PACKET, &server->win->comm->device,
               &server->receive);
    MPID_Request_notify_parallel(&server->receive, on_packet);
}

static void on_packet(MPID_Request *receive)
{
    Server *server = CONTAINER_OF(receive, Server, receive);
    if (server->state == STOPPING) {
        server->state = STOPPED;
    } else if (receive->status.error) {
        server->state = PROBING;
        hook_if_needed(server);
    } else if (serve(server)) {
        listen_for_packet(server);
    } else if (server->state != STALLED) {
        server->state = STALLED;
        hook_if_needed(server);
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

static bool retry(MPID_Hook *hook)
{
    Server *server = CONTAINER_OF(hook, Server, hook);
    if (server->state == STALLED)
        on_packet(&server->receive);
    else if (server->state == PROBING && has_packet(server))
        listen_for_packet(server);
    else
        return false;
    hook_if_needed(server);
    return true;
}

int MPIR_Server_start(MPIR_Win *win)
{
    Server *server = malloc(sizeof *server + inbox_size());
    if (!server)
        return MPIR_No_memory("a window");
    *server = (Server){.win = win, .hook.run = retry};
    MPIR_Lockers_init(&server->lockers, win);
    listen_for_packet(server);
    win->server = server;
    win->always_polls = true;
    return MPI_SUCCESS;
}

static bool has_stopped(void *server)
{
    return ((Server *)server)->state == STOPPED;
}

void MPIR_Server_stop(MPIR_Win *win)
{
    Server *server = win->server;
    if (server->state == LISTENING) {
        server->state = STOPPING;
        MPID_Cancel(&server->receive);
        /* The wait may fail, but the cancelled receive ends all the same. */
        while (!has_stopped(server))
            (void)MPID_Wait_until(has_stopped, server, &win->comm->device);
    }
    if (server->is_hooked)
        MPID_Hook_remove(&server->hook);
    free(server);
    win->server = NULL;
}
