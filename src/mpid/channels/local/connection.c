#include "mpid/channels/local/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { WAKE_FOR_PACKET = 1, WAKE_FOR_ROOM = 2 };

/* The arrays are by side: what that side has asked for, and the ring that it writes. */
typedef struct shared_pair {
    unsigned char listener_secret[LOCAL_SECRET_SIZE];
    struct {
        _Alignas(CACHE_LINE) _Atomic uint32_t reasons;
    } wake[2];
    packet_ring rings[2];
} shared_pair;

typedef struct greeting {
    unsigned char caller_secret[LOCAL_SECRET_SIZE];
    MPID_Name caller;
} greeting;

typedef union one_descriptor {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} one_descriptor;

/* Takes the same time wherever the two differ. */
static bool secrets_match(const unsigned char *a, const unsigned char *b)
{
    unsigned difference = 0;
    for (int i = 0; i < LOCAL_SECRET_SIZE; i++)
        difference |= a[i] ^ b[i];
    return difference == 0;
}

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

/* ---- Calling and answering ---- */

static int map_memory(int memfd, int socket, int side, connection *made)
{
    shared_pair *memory = mmap(NULL, sizeof *memory, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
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

/* Sealed, since to touch a page that the other side has cut off would be fatal. */
static int size_and_seal(int memfd)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(shared_pair))
        return EFBIG; /* the kernel would answer with SIGXFSZ */
    if (ftruncate(memfd, sizeof(shared_pair)) != 0 ||
        fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return errno;
    return 0;
}

static bool is_sized_and_sealed(int memfd)
{
    struct stat file;
    const int seals = fcntl(memfd, F_GET_SEALS);
    return seals >= 0 && (seals & F_SEAL_SHRINK) && fstat(memfd, &file) == 0 &&
           file.st_size == sizeof(shared_pair);
}

static int greet(int socket, const local_address *other, MPID_Name self, int memfd)
{
    greeting hello = {.caller = self};
    memcpy(hello.caller_secret, other->caller_secret, LOCAL_SECRET_SIZE);
    one_descriptor control = {.bytes = {0}};
    control.header.cmsg_len = CMSG_LEN(sizeof memfd);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &memfd, sizeof memfd);
    const struct msghdr message = {.msg_iov = &(struct iovec){&hello, sizeof hello},
                                   .msg_iovlen = 1,
                                   .msg_control = &control,
                                   .msg_controllen = sizeof control};
    if (sendmsg(socket, &message, MSG_NOSIGNAL) >= 0)
        return 0;
    /* The listener has hung up to make room, or this user has too many descriptors under way. */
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
    if (!error && (error = greet(socket, other, self, memfd)))
        munmap(made->memory, sizeof *made->memory);
    close(memfd);
    return error;
}

int connection_call(const local_address *other, MPID_Name self, connection *made)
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

/* `*memfd` stays as it is if no descriptor came, or if there was no free number for it. */
static int hear_greeting(int socket, greeting *hello, int *memfd)
{
    one_descriptor control;
    struct msghdr message = {.msg_iov = &(struct iovec){hello, sizeof *hello},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof *memfd)}; /* no room for a second */
    const ssize_t length = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    if (length < 0)
        return errno == EAGAIN ? EAGAIN : EACCES;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof *memfd))
        memcpy(memfd, CMSG_DATA(header), sizeof *memfd);
    return length == sizeof *hello ? 0 : EACCES;
}

static int take_memory(int memfd, int socket, const local_address *own, connection *made)
{
    if (memfd < 0)
        return EMFILE;
    if (!is_sized_and_sealed(memfd))
        return EPROTO;
    TRY(map_memory(memfd, socket, 1, made));
    memcpy(made->memory->listener_secret, own->listener_secret, LOCAL_SECRET_SIZE);
    return 0;
}

int connection_answer(int socket, const local_address *own, MPID_Name *caller, connection *made)
{
    greeting hello;
    int memfd = -1, error = hear_greeting(socket, &hello, &memfd);
    if (!error && !secrets_match(hello.caller_secret, own->caller_secret))
        error = EACCES;
    if (!error) {
        *caller = hello.caller;
        error = take_memory(memfd, socket, own, made);
    }
    if (memfd >= 0)
        close(memfd);
    return error;
}

void connection_close(connection *both)
{
    shutdown(both->socket, SHUT_RDWR); /* a forked child may have the socket too */
    close(both->socket);
    munmap(both->memory, sizeof *both->memory);
}

/* ---- Packets and wake-ups ----
 * One side stores its reasons and then looks at the rings; the other stores to a ring and then
 * looks at the reasons. All four are sequentially consistent, so one of them sees the other. */

static void wake_for(const connection *both, uint32_t reason)
{
    _Atomic uint32_t *reasons = &both->memory->wake[!both->side].reasons;
    /* If the send fails, the socket is readable already or the other side has gone. */
    if ((atomic_load(reasons) & reason) && atomic_exchange(reasons, 0))
        send(both->socket, "", 1, MSG_NOSIGNAL);
}

ssize_t connection_write(connection *both, const channel_packet *packet)
{
    const ssize_t sent = ring_write(&both->out, packet);
    both->wants_room = sent == CHANNEL_FULL;
    if (sent != CHANNEL_FULL)
        wake_for(both, WAKE_FOR_PACKET);
    return sent;
}

ring_state connection_peek(connection *both, ring_packet *packet)
{
    const ring_state state = ring_peek(&both->in, packet);
    if (state != RING_HAS_PACKET || !both->secret_to_see)
        return state;
    if (!secrets_match(both->memory->listener_secret, both->secret_to_see))
        return RING_GARBLED;
    both->secret_to_see = NULL;
    return state;
}

void connection_has_read(connection *both)
{
    wake_for(both, WAKE_FOR_ROOM);
}

bool connection_ask_for_wakeup(connection *both)
{
    atomic_store(&both->memory->wake[both->side].reasons,
                 WAKE_FOR_PACKET | (both->wants_room ? WAKE_FOR_ROOM : 0));
    if (both->wants_room && ring_has_room(&both->out)) {
        both->wants_room = false;
        return false;
    }
    return ring_is_empty(&both->in);
}

bool connection_take_wakeups(connection *both)
{
    char wakeups[64];
    const ssize_t length = recv(both->socket, wakeups, sizeof wakeups, 0);
    return length > 0 || (length < 0 && errno == EAGAIN);
}
