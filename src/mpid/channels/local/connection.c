#include "mpid/channels/local/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "util/limit.h"
#include "util/secret.h"
#include "wire/message.h"

enum { WAKE_FOR_PACKET = 1, WAKE_FOR_ROOM = 2 };
enum { WAKEUP_BYTE, FAREWELL_BYTE };

/* The arrays are by side: what that side has asked for, and the ring that it writes. */
typedef struct shared_memory {
    unsigned char listener_secret[LOCAL_SECRET_SIZE];
    struct {
        _Alignas(CACHE_LINE) _Atomic uint32_t reasons;
    } wake[2];
    packet_ring rings[2];
} shared_memory;

typedef struct hello_message {
    unsigned char client_secret[LOCAL_SECRET_SIZE];
    MPID_Name client;
} hello_message;

/* ---- Sockets ---- */

static int open_socket(const local_address *address, bool listens, int *result)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 +
                           snprintf(name.sun_path + 1, sizeof name.sun_path - 1,
                                    "sluice-%016" PRIx64, address->socket_name);
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return errno;
    if (listens ? bind(fd, (struct sockaddr *)&name, size) != 0 || listen(fd, SOMAXCONN) != 0
                : connect(fd, (struct sockaddr *)&name, size) != 0) {
        const int error = errno;
        close(fd);
        return error;
    }
    *result = fd;
    return 0;
}

int connection_listen(const local_address *own, int *listener)
{
    return open_socket(own, true, listener);
}

bool connection_is_refused(const local_address *other)
{
    int fd = -1;
    const int error = open_socket(other, false, &fd);
    if (!error)
        close(fd);
    return error == ECONNREFUSED;
}

/* ---- Connecting and accepting ---- */

static int map_memory(int memfd, int socket, int side, connection *made)
{
    shared_memory *memory =
        mmap(NULL, sizeof *memory, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
    if (memory == MAP_FAILED)
        return errno;
    madvise(memory, sizeof *memory, MADV_DONTDUMP); /* a core dump would fill in every page */
    *made = (connection){.socket = socket,
                         .memory = memory,
                         .side = side,
                         .out.ring = &memory->rings[side],
                         .in.ring = &memory->rings[!side]};
    return 0;
}

/* Without the seal the other side could truncate the file, and we would get SIGBUS. */
static int size_and_seal(int memfd)
{
    if (!limit_allows_file(sizeof(shared_memory)))
        return EFBIG;
    if (ftruncate(memfd, sizeof(shared_memory)) != 0 ||
        fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return errno;
    return 0;
}

static bool is_sized_and_sealed(int memfd)
{
    struct stat file;
    const int seals = fcntl(memfd, F_GET_SEALS);
    return seals >= 0 && (seals & F_SEAL_SHRINK) && fstat(memfd, &file) == 0 &&
           file.st_size == sizeof(shared_memory);
}

static int send_hello(int socket, const local_address *other, MPID_Name self, int memfd)
{
    hello_message hello = {.client = self};
    memcpy(hello.client_secret, other->client_secret, LOCAL_SECRET_SIZE);
    if (wire_send_bytes(socket, &hello, sizeof hello, &(wire_descriptors){1, {memfd}}) >= 0)
        return 0;
    /* The listener has closed the socket to make room, or too many descriptors are in flight. */
    return errno == EPIPE || errno == ECONNRESET || errno == ETOOMANYREFS ? EAGAIN : errno;
}

static int share_memory(int socket, const local_address *other, MPID_Name self, connection *made)
{
    const int memfd = memfd_create("sluice-pair", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (memfd < 0)
        return errno;
    int error = size_and_seal(memfd);
    if (!error)
        error = map_memory(memfd, socket, 0, made);
    if (!error && (error = send_hello(socket, other, self, memfd)))
        munmap(made->memory, sizeof *made->memory);
    close(memfd);
    return error;
}

int connection_connect(const local_address *other, MPID_Name self, connection *made)
{
    int socket = -1;
    TRY(open_socket(other, false, &socket));
    const int error = share_memory(socket, other, self, made);
    if (error)
        close(socket);
    else
        made->secret_to_see = other->listener_secret;
    return error;
}

static void say_farewell(int socket)
{
    send(socket, &(char){FAREWELL_BYTE}, 1, MSG_NOSIGNAL);
}

static int take_memory(int memfd, int socket, const local_address *own, connection *made)
{
    if (!is_sized_and_sealed(memfd))
        return EPROTO;
    TRY(map_memory(memfd, socket, 1, made));
    memcpy(made->memory->listener_secret, own->listener_secret, LOCAL_SECRET_SIZE);
    return 0;
}

int connection_accept(int socket, const local_address *own, MPID_Name *client, connection *made)
{
    hello_message hello;
    wire_descriptors passed = {0};
    const long length = wire_receive_bytes(socket, &hello, sizeof hello, 0, &passed);
    int error = length < 0 && errno == EAGAIN ? EAGAIN : EACCES;
    if (length == sizeof hello &&
        secrets_match(hello.client_secret, own->client_secret, LOCAL_SECRET_SIZE)) {
        *client = hello.client;
        /* The kernel drops a descriptor for which there is no free number. */
        error = passed.count == 0 ? EMFILE : take_memory(passed.fds[0], socket, own, made);
        if (error)
            say_farewell(socket);
    }
    while (passed.count > 0)
        close(passed.fds[--passed.count]);
    return error;
}

void connection_close(connection *pair, bool says_farewell)
{
    if (says_farewell)
        say_farewell(pair->socket);
    shutdown(pair->socket, SHUT_RDWR); /* a forked child may have the socket too */
    close(pair->socket);
    munmap(pair->memory, sizeof *pair->memory);
}

/* ---- Packets and wake-ups ----
 * One side stores its reasons and then looks at the rings; the other stores to a ring and then
 * looks at the reasons. All four are sequentially consistent, so one of them sees the other. */

static void wake_for(const connection *pair, uint32_t reason)
{
    _Atomic uint32_t *reasons = &pair->memory->wake[!pair->side].reasons;
    /* If the send fails, the socket is readable already or the other side has gone. */
    if ((atomic_load(reasons) & reason) && atomic_exchange(reasons, 0))
        send(pair->socket, &(char){WAKEUP_BYTE}, 1, MSG_NOSIGNAL);
}

ssize_t connection_write(connection *pair, const channel_packet *packet)
{
    const ssize_t sent = ring_write(&pair->out, packet);
    pair->wants_room = sent == CHANNEL_FULL;
    if (sent != CHANNEL_FULL)
        wake_for(pair, WAKE_FOR_PACKET);
    return sent;
}

ring_state connection_peek(connection *pair, ring_packet *packet)
{
    const ring_state state = ring_peek(&pair->in, packet);
    if (state != RING_HAS_PACKET || !pair->secret_to_see)
        return state;
    if (!secrets_match(pair->memory->listener_secret, pair->secret_to_see, LOCAL_SECRET_SIZE))
        return RING_GARBLED;
    pair->secret_to_see = NULL;
    return state;
}

void connection_has_read(connection *pair)
{
    wake_for(pair, WAKE_FOR_ROOM);
}

bool connection_ask_for_wakeup(connection *pair)
{
    atomic_store(&pair->memory->wake[pair->side].reasons,
                 WAKE_FOR_PACKET | (pair->wants_room ? WAKE_FOR_ROOM : 0));
    if (pair->wants_room && ring_has_room(&pair->out)) {
        pair->wants_room = false;
        return false;
    }
    return ring_is_empty(&pair->in);
}

int connection_read_socket(connection *pair)
{
    char bytes[64];
    const ssize_t length = recv(pair->socket, bytes, sizeof bytes, 0);
    if (length > 0)
        return bytes[length - 1] == FAREWELL_BYTE ? ECONNABORTED : 0;
    return length < 0 && errno == EAGAIN ? 0 : ECONNRESET;
}
