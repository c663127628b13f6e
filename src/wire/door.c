#include "wire/door.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/text.h"

enum { NAME_SIZE = sizeof((struct sockaddr_un *)0)->sun_path - 1 };

struct sockaddr_un door_address(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + 1, name, strnlen(name, NAME_SIZE - 1));
    return address;
}

bool door_is_same_user(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
}

static bool take_number(char **rest, int *number)
{
    return text_parse_int(strsep(rest, ","), 0, INT_MAX, number);
}

bool door_parse_caller(const struct sockaddr_un *caller, int *job, int *rank)
{
    char name[NAME_SIZE + 1] = "", *rest = name;
    memcpy(name, caller->sun_path + 1, NAME_SIZE);
    strsep(&rest, ",");
    return take_number(&rest, job) && take_number(&rest, rank);
}

static int call(const char *door, int job, int rank, int *fd)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%.*s,%d,%d,%d", UNIQUE_NAME_SIZE, door, job, rank, getpid());
    const struct sockaddr_un own = door_address(name), other = door_address(door);
    if ((*fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0)
        return errno;
    int error = 0;
    if (bind(*fd, (const struct sockaddr *)&own, sizeof own) != 0 ||
        TEMP_FAILURE_RETRY(connect(*fd, (const struct sockaddr *)&other, sizeof other)) != 0)
        error = errno;
    else if (!door_is_same_user(*fd))
        error = EACCES;
    if (error)
        close(*fd);
    return error;
}

static bool is_socket(int fd, const char *inode)
{
    struct stat file;
    return fstat(fd, &file) == 0 && S_ISSOCK(file.st_mode) &&
           file.st_ino == strtoull(inode, NULL, 10);
}

/* Another launcher that runs under mpiexec passes the variable on, but sets its own PMI_FD. */
int door_connect_if_lost(int given_fd, int *fd, bool *is_lost)
{
    const char *variable = getenv(DOOR_VARIABLE);
    char fields[NAME_SIZE], *rest = fields;
    snprintf(fields, sizeof fields, "%s", variable ? variable : "");
    const char *door = strsep(&rest, ",");
    int job, rank, its_fd;
    *fd = given_fd;
    *is_lost = take_number(&rest, &job) && take_number(&rest, &rank) &&
               take_number(&rest, &its_fd) && rest && its_fd == given_fd &&
               text_parse_int(getenv("PMI_RANK"), rank, rank, &rank) && !is_socket(given_fd, rest);
    return *is_lost ? call(door, job, rank, fd) : 0;
}
