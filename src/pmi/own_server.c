#include "pmi/own_server.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pmi/client.h"
#include "util/basics.h"
#include "util/module.h"
#include "wire/singleton.h"

#ifndef BINDIR_FROM_LIBDIR
#define BINDIR_FROM_LIBDIR "../bin"
#endif

typedef struct launch {
    char *file;
    char **environment;
    posix_spawn_file_actions_t descriptors;
    posix_spawnattr_t attributes;
} launch;

/* mpiexec takes this process for the one rank of its first job, so it never runs that program. */
static int run_mpiexec(void *argument)
{
    const launch *plan = argument;
    char *const argv[] = {plan->file, "-n", "1", plan->file, NULL};
    return posix_spawn(NULL, plan->file, &plan->descriptors, &plan->attributes, argv,
                       plan->environment);
}

/* glibc's other name for clone. ThreadSanitizer takes a call by the usual one for a fork, and then
 * ends the program when that next starts a thread. */
extern __typeof__(clone) unwatched_clone __asm__("__clone");

/* A go-between starts mpiexec and exits at once. It is cloned without an exit signal, so the
 * program gets no SIGCHLD, and its wait() sees nothing. Returns 0 or an errno. */
static int run_detached(launch *plan)
{
    _Alignas(16) char stack[64 * KIB];
    sigset_t all, given;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &given); /* no handler may run on our memory there */
    int how = 0;
    const pid_t pid =
        unwatched_clone(run_mpiexec, stack + sizeof stack, CLONE_VM | CLONE_VFORK, plan);
    const int error = pid < 0 || waitpid(pid, &how, __WALL) < 0 ? errno : WEXITSTATUS(how);
    pthread_sigmask(SIG_SETMASK, &given, NULL);
    return error;
}

/* In its own session, mpiexec is spared a Ctrl-C that the program means to survive. */
static int describe_process(launch *plan, int socket)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(&plan->attributes, &none);
    posix_spawnattr_setsigdefault(&plan->attributes, &all);
    TRY(posix_spawnattr_setflags(&plan->attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
                                                        POSIX_SPAWN_SETSIGDEF));
    TRY(posix_spawn_file_actions_adddup2(&plan->descriptors, socket, OWN_SERVER_FD));
    return posix_spawn_file_actions_addopen(&plan->descriptors, STDIN_FILENO, "/dev/null", O_RDONLY,
                                            0);
}

/* Ours with one more variable, or NULL. The caller frees the list. */
static char **environment_with(char *variable)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **list = calloc(count + 2, sizeof *list);
    for (size_t i = 0; list && i <= count; i++)
        list[i] = i == 0 ? variable : environ[i - 1];
    return list;
}

static int start(char *file, int socket)
{
    char variable[64];
    snprintf(variable, sizeof variable, OWN_SERVER_VARIABLE "=%d", getpid());
    launch plan = {.file = file, .environment = environment_with(variable)};
    posix_spawn_file_actions_init(&plan.descriptors);
    posix_spawnattr_init(&plan.attributes);
    int error = plan.environment ? describe_process(&plan, socket) : ENOMEM;
    if (!error)
        error = run_detached(&plan);
    posix_spawnattr_destroy(&plan.attributes);
    posix_spawn_file_actions_destroy(&plan.descriptors);
    free(plan.environment);
    return error;
}

int own_server_start(int *fd)
{
    char directory[PATH_MAX], file[PATH_MAX + sizeof BINDIR_FROM_LIBDIR + 16];
    if (!module_own_directory(directory))
        return pmi_fail(PMI_ERR_UNREACH, "cannot spawn: cannot find the directory of the library, "
                                         "near which mpiexec is");
    snprintf(file, sizeof file, "%s/" BINDIR_FROM_LIBDIR "/mpiexec", directory);

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return pmi_fail(PMI_ERR_OUT_OF_RESOURCE, "cannot spawn: cannot make a socket: %s",
                        strerror(errno));
    const int error = start(file, ends[1]);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return pmi_fail(PMI_ERR_UNREACH, "cannot spawn: cannot run %s: %s", file, strerror(error));
    }
    *fd = ends[0];
    return PMI_OK;
}

void own_server_await_end(int fd)
{
    if (shutdown(fd, SHUT_WR) != 0)
        return;
    while (poll(&(struct pollfd){fd, POLLRDHUP, 0}, 1, -1) < 0 && errno == EINTR)
        continue;
}
