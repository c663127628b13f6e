/* The node's memory where the launcher provides none. The node's first rank makes it, and hands
 * the descriptor out over an abstract Unix socket, which leaves no file behind. Anyone on the
 * machine can connect to such a socket, so both ends check that the other is the same user. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "pmi/client.h"
#include "wire/door.h"
#include "wire/message.h"
#include "wire/unique.h"

#define SOCKET_KEY "memory"

enum { CHECK_LAUNCHER_MS = 200 };

static int fail(const char *what)
{
    return pmi_fail(PMI_ERROR, "cannot %s the node's shared memory: %s", what, strerror(errno));
}

static int serve_ranks(int listener, int memory, int waiting)
{
    while (waiting > 0) {
        TRY(pmi_check_launcher());
        if (poll(&(struct pollfd){listener, POLLIN, 0}, 1, CHECK_LAUNCHER_MS) <= 0)
            continue;
        int connection = (int)TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
        if (connection < 0)
            return fail("hand out");
        if (door_is_same_user(connection) &&
            wire_send_bytes(connection, "", 1, &(wire_descriptors){1, {memory}}) == 1)
            waiting--;
        close(connection);
    }
    return PMI_OK;
}

static int offer(int listener, int memory, int other_ranks)
{
    char name[UNIQUE_NAME_SIZE] = "";
    unique_name(name);
    struct sockaddr_un address = door_address(name);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0)
        return fail("offer");
    TRY(pmi_put(SOCKET_KEY, name, sizeof name));
    TRY(pmi_fence(NULL));
    return serve_ranks(listener, memory, other_ranks);
}

static int create(const pmi_job *job, int listener, int *fd)
{
    int memory = memfd_create("sluice", MFD_CLOEXEC);
    if (memory < 0)
        return fail("create");
    int status = job->size > 1 ? offer(listener, memory, job->local_size - 1) : PMI_OK;
    if (status == PMI_OK)
        *fd = memory;
    else
        close(memory);
    return status;
}

static int fetch(int first_rank, int connection, int *fd)
{
    void *name = NULL;
    size_t length;
    TRY(pmi_fence(NULL));
    TRY(pmi_get(first_rank, SOCKET_KEY, &name, &length));
    struct sockaddr_un address = door_address(name);
    free(name);

    if (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, sizeof address)) != 0)
        return fail("reach the rank that holds");
    if (!door_is_same_user(connection))
        return pmi_fail(PMI_ERROR, "rank %d runs as another user", first_rank);
    char byte;
    wire_descriptors passed = {0};
    errno = ECONNRESET;
    if (wire_receive_bytes(connection, &byte, 1, 0, &passed) == 1 && passed.count == 0)
        errno = EMFILE; /* the kernel drops a descriptor that does not fit */
    if (passed.count != 1)
        return fail("receive");
    *fd = passed.fds[0];
    return PMI_OK;
}

int pmi_share_node_memory(const pmi_job *job, int *fd)
{
    int local = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (local < 0)
        return fail("make a socket for");
    int first_rank = job->local_ranks[0];
    int status = job->rank == first_rank ? create(job, local, fd) : fetch(first_rank, local, fd);
    close(local);
    return status;
}
