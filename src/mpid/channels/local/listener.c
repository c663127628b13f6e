/* Callers wait side by side until they have greeted, so a silent one holds up nobody. */
#include "mpid/channels/local/listener.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LOBBY_SIZE = 16 };

static struct {
    local_address address;
    int socket, epoll;
    listener_callback *on_caller;
    int lobby[LOBBY_SIZE], waiting; /* oldest first */
} listener;

static int watch(int socket)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = NULL};
    return epoll_ctl(listener.epoll, EPOLL_CTL_ADD, socket, &event) == 0 ? 0 : errno;
}

int listener_open(int epoll, listener_callback *on_caller, const local_address **own)
{
    listener.epoll = epoll;
    listener.on_caller = on_caller;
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

/* Unless the caller has yet to greet, takes it out of the lobby and returns true. */
static bool hear(int index)
{
    const int socket = listener.lobby[index];
    MPID_Name caller;
    connection made;
    const int error = connection_answer(socket, &listener.address, &caller, &made);
    if (error == EAGAIN)
        return false;
    epoll_ctl(listener.epoll, EPOLL_CTL_DEL, socket, NULL);
    listener.waiting--;
    memmove(&listener.lobby[index], &listener.lobby[index + 1],
            (listener.waiting - index) * sizeof socket);
    if (error)
        close(socket);
    if (error != EACCES)
        listener.on_caller(caller, error ? NULL : &made, error);
    return true;
}

/* After the shutdown the greeting is either here or fails to be sent, and then the caller tries
 * again. So no packet is lost. */
static void make_room_in_lobby(void)
{
    shutdown(listener.lobby[0], SHUT_RD);
    while (!hear(0))
        continue;
}

static int admit_caller(void)
{
    const int socket = accept4(listener.socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0)
        return errno;
    const int error = watch(socket);
    if (error) {
        close(socket);
        return error;
    }
    if (listener.waiting == LOBBY_SIZE)
        make_room_in_lobby();
    listener.lobby[listener.waiting++] = socket;
    hear(listener.waiting - 1);
    return 0;
}

static bool has_caller(void)
{
    return poll(&(struct pollfd){listener.socket, POLLIN, 0}, 1, 0) > 0;
}

int listener_answer(void)
{
    for (int i = 0; i < listener.waiting;)
        i += !hear(i);
    /* No more can have been waiting when we began, and a flood must not keep us here. */
    for (int i = 0; i <= SOMAXCONN && has_caller(); i++)
        TRY(admit_caller());
    return 0;
}

void listener_close(void)
{
    while (listener.waiting > 0)
        close(listener.lobby[--listener.waiting]);
    shutdown(listener.socket, SHUT_RDWR); /* a forked child may have the socket too */
    close(listener.socket);
}
