/* Accepted sockets are pending until their hello arrives, so a silent client holds up no other. */
#include "mpid/channels/local/listener.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_PENDING = 16 };

static struct {
    local_address address;
    int socket, epoll;
    listener_callback *on_client;
    int pending[MOST_PENDING], pending_count; /* oldest first */
} listener;

static int watch(int socket)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = NULL};
    return epoll_ctl(listener.epoll, EPOLL_CTL_ADD, socket, &event) == 0 ? 0 : errno;
}

int listener_open(int epoll, listener_callback *on_client, const local_address **own)
{
    listener.epoll = epoll;
    listener.on_client = on_client;
    if (getentropy(&listener.address, sizeof listener.address) != 0)
        return errno;
    TRY(connection_listen(&listener.address, &listener.socket));
    const int error = watch(listener.socket);
    if (error)
        close(listener.socket);
    else
        *own = &listener.address;
    return error;
}

/* Returns false if that pending socket's hello has yet to arrive. */
static bool try_hello(int index)
{
    const int socket = listener.pending[index];
    MPID_Name client;
    connection made;
    const int error = connection_accept(socket, &listener.address, &client, &made);
    if (error == EAGAIN)
        return false;
    epoll_ctl(listener.epoll, EPOLL_CTL_DEL, socket, NULL);
    listener.pending_count--;
    memmove(&listener.pending[index], &listener.pending[index + 1],
            (listener.pending_count - index) * sizeof socket);
    if (error)
        close(socket);
    if (error != EACCES)
        listener.on_client(client, error ? NULL : &made, error);
    return true;
}

/* After the shutdown the hello has either arrived, or cannot be sent and the client connects again.
 * So no packet is lost. */
static void drop_oldest_pending(void)
{
    shutdown(listener.pending[0], SHUT_RD);
    while (!try_hello(0))
        continue;
}

static int accept_client(void)
{
    const int socket = accept4(listener.socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0)
        return errno;
    const int error = watch(socket);
    if (error) {
        close(socket);
        return error;
    }
    if (listener.pending_count == MOST_PENDING)
        drop_oldest_pending();
    listener.pending[listener.pending_count++] = socket;
    try_hello(listener.pending_count - 1);
    return 0;
}

static bool has_client(void)
{
    return poll(&(struct pollfd){listener.socket, POLLIN, 0}, 1, 0) > 0;
}

int listener_accept(void)
{
    for (int i = 0; i < listener.pending_count;)
        i += !try_hello(i);
    /* The kernel's queue holds no more than this, and a flood of new clients must not keep us. */
    for (int i = 0; i <= SOMAXCONN && has_client(); i++)
        TRY(accept_client());
    return 0;
}

void listener_close(void)
{
    while (listener.pending_count > 0)
        close(listener.pending[--listener.pending_count]);
    shutdown(listener.socket, SHUT_RDWR); /* a forked child may have the socket too */
    close(listener.socket);
}
