/* The links to peers, and progress on them.
 *
 * Whichever of two peers first needs the other connects to it, and both use that connection. If
 * they connect at the same time there are two: each writes to its own, and reads both.
 *
 * Only the rings of recent senders are polled. The others have asked for a wake-up on their socket,
 * so an idle peer costs no time. */
#include "mpid/channels/local/local.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "mpid/channels/local/listener.h"
#include "util/list.h"
#include "util/table.h"

/* Checking the sockets is a system call, which takes under 1% of CHECK_EVERY_NS. */
enum { CHECK_EVERY_NS = 50000, IDLE_AFTER_NS = 2000000, RETRY_AFTER_NS = 1000000 };

typedef struct local_link {
    int peer;
    local_address address;
    struct local_path *out; /* the one that we write to, or NULL */
    MPID_Link paths;
    MPID_Link queued; /* among `retrying` or `ending`; otherwise linked to itself */
    int fault;        /* the errno that ends it */
} local_link;

/* A connection of a link. */
typedef struct local_path {
    connection connection;
    local_link *link;
    MPID_Link sibling;
    MPID_Link activity; /* among `polled`; otherwise linked to itself */
    bool was_used;      /* since the last search for idle ones */
} local_path;

static struct {
    const channel_host *host;
    int epoll;
    pointer_table links; /* by peer */
    MPID_Link polled;
    MPID_Link retrying; /* links that have to connect again */
    MPID_Link ending;   /* links whose fault the host has yet to hear of */
    uint64_t next_check, next_idle_search, next_retry;
    bool has_failed;
} local;

static void leave_list(MPID_Link *node)
{
    list_remove(node);
    list_init(node);
}

/* ---- Links ---- */

/* NULL if memory has run out. */
static local_link *link_of(int peer)
{
    if (!table_reserve(&local.links, (size_t)peer))
        return NULL;
    local_link *link = local.links.items[peer];
    if (link || !(link = calloc(1, sizeof *link)))
        return link;
    link->peer = peer;
    list_init(&link->paths);
    list_init(&link->queued);
    return local.links.items[peer] = link;
}

static void fail_link(local_link *link, int fault)
{
    if (link->fault)
        return;
    link->fault = fault;
    list_remove(&link->queued);
    list_append(&local.ending, &link->queued);
}

static void start_polling(local_path *path)
{
    path->was_used = true;
    if (list_is_empty(&path->activity))
        list_append(&local.polled, &path->activity);
}

/* Takes the connection over. */
static void add_path(local_link *link, connection *made)
{
    local_path *path = malloc(sizeof *path);
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = path};
    if (!path || epoll_ctl(local.epoll, EPOLL_CTL_ADD, made->socket, &event) != 0) {
        fail_link(link, errno);
        connection_close(made, true);
        free(path);
        return;
    }
    *path = (local_path){.connection = *made, .link = link};
    list_append(&link->paths, &path->sibling);
    list_init(&path->activity);
    start_polling(path);
    if (!link->out)
        link->out = path;
    if (!link->fault)
        leave_list(&link->queued);
}

static void close_link(local_link *link)
{
    LIST_FOR_EACH (node, &link->paths) {
        local_path *path = CONTAINER_OF(node, local_path, sibling);
        /* Closing would not end the watch if a forked child has the socket too. */
        epoll_ctl(local.epoll, EPOLL_CTL_DEL, path->connection.socket, NULL);
        connection_close(&path->connection, link->fault != 0);
        list_remove(&path->activity);
        free(path);
    }
    list_init(&link->paths);
    link->out = NULL;
    leave_list(&link->queued);
}

/* Whether it has a fault, and the host knows. */
static bool is_given_up(const local_link *link)
{
    return link->fault && list_is_empty(&link->queued);
}

static void local_sever(void *opaque_link)
{
    local_link *link = opaque_link;
    fail_link(link, ECANCELED);
    close_link(link);
}

/* ---- Connecting ---- */

/* We do not know which peer we have missed, so no link can be trusted. */
static void fail_channel(int error)
{
    if (local.has_failed)
        return;
    local.has_failed = true;
    local.host->fail(local.host->error(MPID_ERR_OTHER, "cannot answer a process of another job: %s",
                                       strerror(error)));
}

static void on_client(MPID_Name client, connection *made, int error)
{
    const int peer = local.host->find_peer(client);
    local_link *link = peer < 0 ? NULL : link_of(peer);
    if (peer >= 0 && !link)
        fail_channel(ENOMEM);
    if (link && error)
        fail_link(link, error);
    else if (link && !is_given_up(link))
        add_path(link, made);
    else if (made)
        connection_close(made, true);
}

static void accept_clients(void)
{
    const int error = listener_accept();
    if (error)
        fail_channel(error);
}

static void try_connect(local_link *link)
{
    connection made;
    const int error = connection_connect(&link->address, local.host->self, &made);
    if (!error)
        add_path(link, &made);
    else if (error != EAGAIN)
        fail_link(link, error == ECONNREFUSED ? ECONNRESET : error);
    else if (list_is_empty(&link->queued))
        list_append(&local.retrying, &link->queued);
}

static int local_connect(int peer, const void *address, size_t length, void **result)
{
    static const channel_traits traits = {.sever = local_sever};
    if (length != sizeof(local_address))
        return local.host->error(MPID_ERR_OTHER,
                                 "a peer's address is of another version of Sluice");
    local_link *link = link_of(peer);
    if (!link)
        return local.host->error(MPID_ERR_NO_MEM, "out of memory for another peer");
    memcpy(&link->address, address, length);
    if (!link->out)
        accept_clients(); /* it may have connected first */
    if (!link->out && !link->fault)
        try_connect(link);
    local.host->set_traits(peer, &traits);
    *result = link;
    return 0;
}

/* ---- Packets ---- */

static ssize_t local_send(void *opaque_link, const channel_packet *packet)
{
    const local_link *link = opaque_link;
    if (!link->out)
        return CHANNEL_FULL;
    start_polling(link->out); /* for the answer, or for room */
    return connection_write(&link->out->connection, packet);
}

/* Delivers at most a ring's worth, and less if `may_stop` and the host has what it waits for. */
static bool deliver_from(local_path *path, bool may_stop)
{
    connection *pair = &path->connection;
    ring_packet packet;
    ring_state state;
    size_t bytes = 0;
    while (bytes < RING_SIZE && (state = connection_peek(pair, &packet)) != RING_EMPTY) {
        if (state == RING_GARBLED) {
            fail_link(path->link, EPROTO);
            break;
        }
        const bool has_enough = local.host->deliver(path->link->peer, (uint8_t)packet.record.kind,
                                                    packet.head, packet.data, packet.record.length);
        ring_consume(&pair->in, &packet);
        bytes += sizeof packet.record + packet.record.length;
        if (has_enough && may_stop)
            break;
    }
    if (bytes == 0)
        return false;
    connection_has_read(pair);
    path->was_used = true;
    return true;
}

/* What the peer sent before it went still arrives, even if we had yet to accept it. */
static void end_link(local_link *link)
{
    accept_clients();
    LIST_FOR_EACH (node, &link->paths)
        deliver_from(CONTAINER_OF(node, local_path, sibling), false);
    close_link(link);
    const int peer = link->peer;
    if (link->fault == ECONNRESET)
        local.host->lost(peer, "its process has ended, or has left MPI");
    else if (link->fault == ECONNABORTED)
        local.host->closed(peer, "it has had a fault of its own");
    else if (link->fault == EPROTO)
        local.host->rejected(peer, "its shared memory holds something else than packets");
    else if (link->fault == EFBIG)
        local.host->broken(peer, "shared memory for it is over the limit on file size (ulimit -f)");
    else
        local.host->broken(peer, strerror(link->fault));
}

/* ---- Progress ---- */

static bool stop_polling(local_path *path)
{
    if (!connection_ask_for_wakeup(&path->connection))
        return false;
    leave_list(&path->activity);
    return true;
}

static void stop_polling_idle_paths(void)
{
    LIST_FOR_EACH (node, &local.polled) {
        local_path *path = CONTAINER_OF(node, local_path, activity);
        if (!path->was_used)
            stop_polling(path);
        path->was_used = false;
    }
}

/* Returns whether there may be more. */
static bool handle_events(void)
{
    struct epoll_event events[64];
    const int count = epoll_wait(local.epoll, events, COUNT_OF(events), 0);
    for (int i = 0; i < count; i++) {
        local_path *path = events[i].data.ptr;
        const int fault = path ? connection_read_socket(&path->connection) : 0;
        if (!path)
            accept_clients();
        else if (fault)
            fail_link(path->link, fault);
        else
            start_polling(path);
    }
    return count == COUNT_OF(events);
}

static void check_sockets(uint64_t now)
{
    local.next_check = handle_events() ? now : now + CHECK_EVERY_NS;
    if (now >= local.next_retry) {
        local.next_retry = now + RETRY_AFTER_NS;
        LIST_FOR_EACH (node, &local.retrying)
            try_connect(CONTAINER_OF(node, local_link, queued));
    }
    if (now >= local.next_idle_search) {
        local.next_idle_search = now + IDLE_AFTER_NS;
        stop_polling_idle_paths();
    }
}

static bool local_poll(void)
{
    const uint64_t now = clock_now_ns();
    if (now >= local.next_check)
        check_sockets(now);
    bool has_moved = !list_is_empty(&local.ending);
    LIST_FOR_EACH (node, &local.polled)
        has_moved |= deliver_from(CONTAINER_OF(node, local_path, activity), true);
    while (!list_is_empty(&local.ending))
        end_link(CONTAINER_OF(local.ending.next, local_link, queued));
    return has_moved;
}

/* A link that has to connect again waits until the rank's sleep times out. */
static bool local_arm(int *descriptor)
{
    *descriptor = local.epoll;
    local.next_check = 0;
    LIST_FOR_EACH (node, &local.polled)
        if (!stop_polling(CONTAINER_OF(node, local_path, activity)))
            return false;
    return list_is_empty(&local.ending);
}

/* ---- Start and end ---- */

static int local_open(const channel_host *host, const void **address, size_t *length)
{
    const local_address *own = NULL;
    local.host = host;
    list_init(&local.polled);
    list_init(&local.retrying);
    list_init(&local.ending);
    local.epoll = epoll_create1(EPOLL_CLOEXEC);
    const int error = local.epoll < 0 ? errno : listener_open(local.epoll, on_client, &own);
    if (error && local.epoll >= 0)
        close(local.epoll);
    if (error)
        return host->error(MPID_ERR_OTHER, "cannot listen for other jobs: %s", strerror(error));
    *address = own;
    *length = sizeof *own;
    return 0;
}

/* What we have written stays in memory that the peers hold, so there is nothing to wait for. */
static void local_close(int (*fence)(void))
{
    (void)fence;
    listener_close();
    for (size_t peer = 0; peer < local.links.capacity; peer++) {
        if (local.links.items[peer])
            close_link(local.links.items[peer]);
        free(local.links.items[peer]);
    }
    free(local.links.items);
    local.links = (pointer_table){0};
    close(local.epoll);
}

bool local_forget_if_ended(int peer, const void *address, size_t length)
{
    local_link *link = table_get(&local.links, (size_t)peer);
    if (!link)
        return length == sizeof(local_address) && connection_is_refused(address);
    if (!is_given_up(link))
        return false;
    free(link);
    local.links.items[peer] = NULL;
    return true;
}

const channel local_channel = {
    .name = "local",
    .pack_piece = RING_PIECE,
    .open = local_open,
    .connect = local_connect,
    .send = local_send,
    .poll = local_poll,
    .arm = local_arm,
    .close = local_close,
};
