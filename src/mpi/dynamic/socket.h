/* Stream sockets, on which the leaders of two jobs first meet. No call here blocks the library:
 * while one waits, other threads get in and messages move. */
#ifndef SLUICE_MPIR_SOCKET_H
#define SLUICE_MPIR_SOCKET_H

#include <poll.h>

#include "mpi/construct/construct.h"

/* A deadline is a time of clock_now_ns. */
#define MPIR_NEVER UINT64_MAX

/* Makes progress, and then polls for a moment. */
void MPIR_Socket_poll(int fd, short events);

/* A link over a connected socket, which stays the caller's. */
typedef struct MPIR_Socket_link {
    MPIR_Link link;
    int fd;
    uint64_t deadline;
} MPIR_Socket_link;

MPIR_Socket_link MPIR_Socket_link_of(int fd, uint64_t deadline);

#endif
