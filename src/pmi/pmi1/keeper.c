/* A process that exits in order says "finalize" itself. For the other ways there is the keeper, a
 * shell that holds the server's socket too. On a second socket we send it a line whenever we leave,
 * rejoin or finalize. That socket closes when this process ends or execs, and if the last line was
 * "left", the keeper says "finalize" for us. A fork would do, but would copy the program's memory.
 */
#include "pmi/pmi1/keeper.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pmi/pmi1/link.h"
#include "util/text.h"

/* Its input is our lines, and its output is the server's socket, where it also awaits the answer.
 * It goes to the background, so that the program finds no child that it did not start. */
static char script[] = "exec 3<&0; { while read -r line <&3; do state=$line; done; "
                       "[ \"$state\" = left ] && echo cmd=finalize && read -r line <&1; } &";

static int keeper = -1;
static pid_t leaver; /* 0 while joined; a forked child has no part in it */

/* If the keeper held a pipe of the program, the reader would not see the program close it. */
static void add_closing_the_rest(posix_spawn_file_actions_t *actions)
{
    DIR *list = opendir("/proc/self/fd");
    if (!list)
        return;
    int fd;
    for (const struct dirent *each; (each = readdir(list));)
        if (text_parse_int(each->d_name, STDERR_FILENO + 1, INT_MAX, &fd))
            posix_spawn_file_actions_addclose(actions, fd);
    closedir(list);
}

/* In a session of its own it gets none of the signals that are meant for the program. */
static void run_shell(int states)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, states, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, the_link.fd, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    add_closing_the_rest(&actions);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    pid_t shell;
    char *argv[] = {(char[]){"sluice-keeper"}, (char[]){"-c"}, script, NULL};
    if (posix_spawn(&shell, "/bin/sh", &actions, &attributes, argv, (char *[]){NULL}) == 0)
        TEMP_FAILURE_RETRY(waitpid(shell, NULL, 0));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
}

static void tell(const char *state)
{
    wire_send_bytes(keeper, state, strlen(state), NULL);
}

/* A process that can have no keeper still exits in order, so nothing here is an error. */
int keeper_leave(void)
{
    int ends[2];
    if (keeper < 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
        run_shell(ends[1]);
        close(ends[1]);
        keeper = ends[0];
    }
    leaver = getpid();
    tell("left\n");
    return PMI_OK;
}

int keeper_rejoin(void)
{
    leaver = 0;
    tell("joined\n");
    return PMI_OK;
}

/* This runs after the program's exit handlers and destructors, which may use MPI. */
__attribute__((destructor)) static void finalize_at_exit(void)
{
    if (leaver != getpid())
        return;
    wire_writer request = wire_begin("finalize");
    if (pmi1_ask(&request, NULL, PMI_ERROR) == PMI_OK)
        tell("finalized\n");
}
