#include "mpiexec/server/singleton.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "mpiexec/failure/ending.h"
#include "mpiexec/server/request.h"
#include "mpiexec/server/server.h"
#include "mpiexec/streams/loop.h"
#include "util/text.h"
#include "wire/singleton.h"

static int pid; /* 0 if there is no such process, or no longer */
static int pidfd = -1;
static rank *client;

bool singleton_detect(void)
{
    if (!text_parse_int(getenv(OWN_SERVER_VARIABLE), 1, INT_MAX, &pid))
        return false;
    /* A pipe or socket of the program must close when the program closes it. */
    syscall(SYS_close_range, OWN_SERVER_FD + 1, UINT_MAX, 0);
    fcntl(OWN_SERVER_FD, F_SETFD, FD_CLOEXEC);
    /* The socket alone would not tell of its death if a forked child has that too. */
    pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    return true;
}

/* The server gets a copy of the socket, since it closes that at the end of the requests. */
bool singleton_adopt(job *first)
{
    if (pid == 0)
        return false;
    client = &first->ranks[0];
    server_connect(client, fcntl(OWN_SERVER_FD, F_DUPFD_CLOEXEC, OWN_SERVER_FD));
    client->connection->ours = true;
    return true;
}

bool singleton_is_connected(void)
{
    return pid != 0 && client->connection && !session_is_ending();
}

static void on_end(void *unused)
{
    (void)unused;
    if (pid != 0 && jobs_running_ranks() > 0)
        session_fail(EXIT_FAILURE, "ended the spawned ranks, because their parent (pid %d) is gone",
                     pid);
    pid = 0;
}

void singleton_watch(void)
{
    if (pid == 0)
        return;
    loop_watch(OWN_SERVER_FD, 0, on_end, NULL); /* it hangs up only when closed both ways */
    loop_watch(pidfd, POLLIN, on_end, NULL);
}
