/* Waiting on sockets, and exchanging bytes over one. */
#include "mpi/dynamic/socket.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "util/list.h"

/* The device cannot sleep on these descriptors, so the two take turns. */
enum { TURN_MS = 1 };

void MPIR_Socket_poll(int fd, short events)
{
    MPID_Progress();
    const int depth = MPID_Lock_suspend();
    poll(&(struct pollfd){fd, events, 0}, 1, TURN_MS);
    MPID_Lock_resume(depth);
}

/* Counts the result of a send or recv into *done. */
static int account(ssize_t moved, size_t *done)
{
    if (moved == 0)
        return MPIR_Error(MPI_ERR_PORT, "the other side closed the connection");
    if (moved < 0 && errno != EAGAIN && errno != EINTR)
        return MPIR_Error(MPI_ERR_PORT, "the connection failed: %s", strerror(errno));
    *done += moved > 0 ? moved : 0;
    return MPI_SUCCESS;
}

/* Both ways at once, because both sides may send more than the socket holds. It reads no byte too
 * many: the socket of MPI_Comm_join goes back to the program. */
static int exchange(MPIR_Link *link, const void *out, size_t out_bytes, void *in, size_t in_bytes)
{
    const MPIR_Socket_link *way = CONTAINER_OF(link, MPIR_Socket_link, link);
    const int flags = MSG_DONTWAIT | MSG_NOSIGNAL;
    for (size_t sent = 0, received = 0;;) {
        if (sent < out_bytes)
            TRY(account(send(way->fd, (const char *)out + sent, out_bytes - sent, flags), &sent));
        if (received < in_bytes)
            TRY(account(recv(way->fd, (char *)in + received, in_bytes - received, flags),
                        &received));
        const short events = (sent < out_bytes ? POLLOUT : 0) | (received < in_bytes ? POLLIN : 0);
        if (!events)
            return MPI_SUCCESS;
        if (clock_now_ns() > way->deadline)
            return MPIR_Error(MPI_ERR_PORT, "the other side did not answer in time");
        MPIR_Socket_poll(way->fd, events);
    }
}

MPIR_Socket_link MPIR_Socket_link_of(int fd, uint64_t deadline)
{
    return (MPIR_Socket_link){{exchange}, fd, deadline};
}
