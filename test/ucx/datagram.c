/* The least that a channel can be: each packet is one datagram on a Unix socket, whose name the
 * kernel chooses. It trusts whoever writes to that socket, so it is for tests only. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "mpid/channel.h"

enum { PIECE = 16384 };

typedef struct header {
    MPID_Name sender;
    uint64_t kind;
    char head[CHANNEL_HEAD_MAX];
} header;

typedef struct link {
    struct link *next;
    int peer;
    bool has_failed, is_lost;
    struct sockaddr_un address;
    socklen_t address_length;
} link_to_peer;

static const channel_host *host;
static int own_socket;
static link_to_peer *links;
static bool has_been_full;

static int datagram_open(const channel_host *device, const void **address, size_t *length)
{
    static struct sockaddr_un name = {.sun_family = AF_UNIX};
    socklen_t name_length = sizeof name;
    host = device;
    own_socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (own_socket < 0 || bind(own_socket, (struct sockaddr *)&name, sizeof name.sun_family) != 0 ||
        getsockname(own_socket, (struct sockaddr *)&name, &name_length) != 0)
        return host->error(MPID_ERR_OTHER, "cannot make a socket: %s", strerror(errno));
    *address = &name;
    *length = name_length;
    return 0;
}

static int datagram_connect(int peer, const void *address, size_t length, void **link)
{
    link_to_peer *made = malloc(sizeof *made);
    if (!made)
        return host->error(MPID_ERR_NO_MEM, "out of memory for a link");
    *made = (link_to_peer){.next = links, .peer = peer, .address_length = (socklen_t)length};
    memcpy(&made->address, address, length);
    *link = links = made;
    return 0;
}

static ssize_t datagram_send(void *link, const channel_packet *packet)
{
    link_to_peer *to = link;
    header first = {.sender = host->self, .kind = packet->kind};
    if (packet->head_size > 0)
        memcpy(first.head, packet->head, packet->head_size);
    const size_t length = packet->length < PIECE ? packet->length : PIECE;
    struct iovec parts[] = {{&first, sizeof first}, {(void *)packet->data, length}};
    const struct msghdr message = {&to->address, to->address_length, parts, .msg_iovlen = 2};
    if (sendmsg(own_socket, &message, 0) >= 0)
        return (ssize_t)length;
    to->has_failed |= errno != EAGAIN;
    has_been_full = true;
    return CHANNEL_FULL;
}

static bool datagram_poll(void)
{
    for (link_to_peer *link = links; link; link = link->next) {
        if (link->has_failed && !link->is_lost) {
            link->is_lost = true;
            host->lost(link->peer, "its socket is gone");
        }
    }
    has_been_full = false;
    static struct {
        header first;
        char data[PIECE];
    } arrived;
    const ssize_t size = recv(own_socket, &arrived, sizeof arrived, 0);
    if (size < (ssize_t)sizeof(header))
        return false;
    host->deliver(host->find_peer(arrived.first.sender), (uint8_t)arrived.first.kind,
                  arrived.first.head, arrived.data, (size_t)size - sizeof(header));
    return true;
}

/* Nothing tells when a peer has room again, so a rank that waits for that stays awake. */
static bool datagram_arm(int *descriptor)
{
    *descriptor = own_socket;
    return !has_been_full;
}

static void datagram_close(int (*fence)(void))
{
    fence();
    close(own_socket);
    while (links) {
        link_to_peer *next = links->next;
        free(links);
        links = next;
    }
}

const channel sluice_channel_1 = {
    .name = "datagram",
    .pack_piece = PIECE,
    .open = datagram_open,
    .connect = datagram_connect,
    .send = datagram_send,
    .poll = datagram_poll,
    .arm = datagram_arm,
    .close = datagram_close,
};
