/* A socket on which we listen for ranks whose wrappers have closed PMI_FD. wire/door.h has
 * their side. */
#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mpiexec/job/boards.h"
#include "mpiexec/processes/status.h"
#include "mpiexec/server/request.h"
#include "mpiexec/server/server.h"
#include "mpiexec/streams/loop.h"
#include "wire/door.h"

static int door = -1;
static char door_name[UNIQUE_NAME_SIZE];

/* Few jobs need it, so the others run even if it cannot be made. */
void server_open_door(void)
{
    unique_name(door_name);
    const struct sockaddr_un address = door_address(door_name);
    door = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (bind(door, (const struct sockaddr *)&address, sizeof address) != 0 ||
        listen(door, SOMAXCONN) != 0)
        server_close_door();
}

void server_close_door(void)
{
    if (door >= 0)
        close(door);
    door = -1;
}

void server_describe_door(const rank *client, int wire, int its_number, strings *variables)
{
    struct stat socket;
    if (door >= 0 && fstat(wire, &socket) == 0)
        strings_add(variables, DOOR_VARIABLE "=" DOOR_FORMAT, door_name, client->job->number,
                    client->number, its_number, (unsigned long long)socket.st_ino);
}

static rank *rank_of(const struct sockaddr_un *caller)
{
    int job_number, number;
    if (door_parse_caller(caller, &job_number, &number))
        for (job *each = jobs; each; each = each->next)
            if (each->number == job_number && number < each->size)
                return &each->ranks[number];
    return NULL;
}

/* A program that a rank's MPI program runs has the same variables, and must not speak as it. */
static int check_caller(rank *client, int fd)
{
    if (!client || client->pid == 0)
        return refuse(PMI_ERR_UNREACH, "the rank that PMI_RANK names has ended");
    catch_up_with(client);
    struct ucred caller = {0};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &caller, &(socklen_t){sizeof caller});
    const pid_t last = board_member(client);
    if (client->state == RANK_JOINED || (client->connection && client->connection->by_door) ||
        (last > 0 && last != caller.pid && !status_is_dying(last)))
        return refuse(PMI_ERR_UNREACH,
                      "another process is %s; a program that a rank runs on its own needs the PMI_ "
                      "variables unset",
                      rank_title(client));
    return PMI_OK;
}

static void admit(rank *client, int fd)
{
    const int status = check_caller(client, fd);
    wire_writer answer = wire_begin("enter");
    add_outcome(&answer, status);
    if (wire_send(&answer, fd, NULL) != 0 || status != PMI_OK) {
        close(fd);
        return;
    }
    connection *given = client->connection;
    server_connect(client, fd);
    client->connection->by_door = true;
    client->connection->covered = given;
}

static void on_caller(void *unused)
{
    (void)unused;
    struct sockaddr_un caller = {0};
    const int fd =
        accept4(door, (struct sockaddr *)&caller, &(socklen_t){sizeof caller}, SOCK_CLOEXEC);
    if (fd >= 0 && door_is_same_user(fd))
        admit(rank_of(&caller), fd);
    else if (fd >= 0)
        close(fd);
    else if (errno == EMFILE || errno == ENFILE)
        server_close_door(); /* which fails the caller, who would otherwise wait for ever */
}

void door_watch(void)
{
    if (door >= 0)
        loop_watch(door, POLLIN, on_caller, NULL);
}
