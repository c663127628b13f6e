/* Connecting jobs that were started apart, parting them again, and the name service. */
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "generated/comm.h"
#include "generated/dynamic.h"
#include "mpi/coll/coll.h"
#include "mpi/dynamic/port.h"
#include "mpi/dynamic/socket.h"
#include "mpi/info/info.h"

enum { PATIENCE_SECONDS = 600 };

int MPIR_Port_deadline(const MPIR_Info *info, bool gives_up, uint64_t *deadline)
{
    const char *text = MPIR_Info_value(info, "timeout");
    char *end = NULL;
    const double seconds = text ? strtod(text, &end) : PATIENCE_SECONDS;
    if (text && (end == text || *end || !(seconds >= 0 && seconds <= 1e9)))
        return MPIR_Error(MPI_ERR_INFO_VALUE, "timeout is \"%s\", but must be a number of seconds",
                          text);
    const bool is_limited = text || gives_up;
    *deadline = is_limited ? clock_now_ns() + (uint64_t)(seconds * 1e9) : MPIR_NEVER;
    return MPI_SUCCESS;
}

int MPIR_Port_meet(int error, int fd, int root, MPIR_Comm *comm, MPIR_Comm **intercomm)
{
    MPIR_Socket_link way = MPIR_Socket_link_of(fd, MPIR_NEVER);
    error = MPIR_Comm_share_error(error, root, comm);
    if (!error)
        error = MPIR_Comm_bridge(comm, root, &way.link, intercomm);
    if (fd >= 0)
        close(fd);
    return error;
}

static int meet_at_port(bool is_client, const char *name, const MPIR_Info *info, int root,
                        MPIR_Comm *comm, MPIR_Comm **intercomm)
{
    uint64_t deadline = 0;
    int fd = -1, error = MPI_SUCCESS;
    if (comm->device.rank == root && !(error = MPIR_Port_deadline(info, is_client, &deadline)))
        error = (is_client ? MPIR_Port_connect : MPIR_Port_accept)(name, deadline, &fd);
    TRY(MPIR_Port_meet(error, fd, root, comm, intercomm));
    return MPIR_Comm_give(intercomm, NULL);
}

int MPIR_Comm_accept(const char *name, MPIR_Info *info, int root, MPIR_Comm *comm,
                     MPIR_Comm **intercomm)
{
    return meet_at_port(false, name, info, root, comm, intercomm);
}

int MPIR_Comm_connect(const char *name, MPIR_Info *info, int root, MPIR_Comm *comm,
                      MPIR_Comm **intercomm)
{
    return meet_at_port(true, name, info, root, comm, intercomm);
}

int MPIR_Comm_join(int fd, MPIR_Comm **intercomm)
{
    int type = 0;
    if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0 ||
        type != SOCK_STREAM)
        return MPIR_Bad_value(MPI_ERR_ARG, "fd", -1, fd, "must be a connected stream socket");

    /* MPI_COMM_SELF may not exist, and another thread may be using it. */
    MPIR_Group *group = MPIR_Group_of_range(MPIR_Process.rank, 1, NULL);
    if (!group)
        return MPIR_No_memory("a group");
    MPIR_Comm *alone;
    int error = MPIR_Comm_new(MPID_Context_new(), group, NULL, MPIR_self.object.errhandler, &alone);
    MPIR_Release(group);
    TRY(error);
    MPIR_Socket_link way = MPIR_Socket_link_of(fd, MPIR_NEVER);
    error = MPIR_Comm_bridge(alone, 0, &way.link, intercomm);
    MPIR_Release(alone);
    return error ? error : MPIR_Comm_give(intercomm, NULL);
}

static bool has_no_freed_request(void *comm)
{
    return ((const MPIR_Comm *)comm)->freed_requests == 0;
}

/* The program has completed its own requests. After the barrier, so has the other side. */
int MPIR_Comm_disconnect(MPIR_Comm **comm)
{
    if (MPIR_Is_predefined(*comm))
        return MPIR_Bad_object(MPI_ERR_COMM, "comm", -1, *comm,
                               "is predefined and cannot be disconnected");
    TRY(MPID_Wait_until(has_no_freed_request, *comm, &(*comm)->device));
    /* The others wait in the barrier, however the flush has ended. */
    const int flush_error = MPID_Comm_flush(&(*comm)->device);
    TRY(MPIR_Coll_barrier(*comm));
    TRY(flush_error);
    return MPIR_Comm_free(comm);
}

/* ---- The name service, which the launcher keeps ---- */

int MPIR_Publish_name(const char *service, MPIR_Info *info, const char *port)
{
    (void)info;
    if (strlen(port) >= MPI_MAX_PORT_NAME)
        return MPIR_Error(MPI_ERR_PORT, "port_name has %zu characters, but at most %d fit",
                          strlen(port), MPI_MAX_PORT_NAME - 1);
    return MPID_Publish(service, port);
}

int MPIR_Unpublish_name(const char *service, MPIR_Info *info, const char *port)
{
    (void)info, (void)port;
    return MPID_Unpublish(service);
}

int MPIR_Lookup_name(const char *service, MPIR_Info *info, char *port)
{
    (void)info;
    return MPID_Lookup(service, port, MPI_MAX_PORT_NAME);
}
