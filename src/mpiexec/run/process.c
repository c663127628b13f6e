#include "mpiexec/run/process.h"

#include <errno.h>
#include <fcntl.h>
#include <hwloc/glibc-sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mpiexec/placement/placement.h"
#include "mpiexec/run/environment.h"
#include "mpiexec/server/server.h"
#include "mpiexec/streams/input.h"
#include "mpiexec/streams/output.h"

enum { MAX_CPUS = 8192, FIRST_WIRE_NUMBER = 40 };

/* All that the child needs, made beforehand: it borrows our memory, and may not allocate. */
typedef struct launch {
    const program *app;
    char **environment;
    int in, out, err, wire;
    bool bound;
    cpu_set_t cpus[MAX_CPUS / CPU_SETSIZE];
    pid_t parent;
    const char *volatile failed; /* set by the child: what it could not do */
    volatile int error;
} launch;

static sigset_t given_mask;
static struct rlimit given_file_limit;
static int no_input = -1;
static int wire_number; /* every rank's PMI_FD, which we keep for that */

void process_setup(const sigset_t *handled)
{
    /* A standard descriptor that is closed would be taken by the next that we open. */
    do
        no_input = open("/dev/null", O_RDWR);
    while (no_input >= 0 && no_input <= STDERR_FILENO);
    fcntl(no_input, F_SETFD, FD_CLOEXEC);

    sigprocmask(SIG_BLOCK, handled, &given_mask);
    getrlimit(RLIMIT_NOFILE, &given_file_limit);
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){given_file_limit.rlim_max, given_file_limit.rlim_max});
    /* Scripts open files of their own under the low numbers. */
    if ((wire_number = fcntl(no_input, F_DUPFD_CLOEXEC, FIRST_WIRE_NUMBER)) < 0)
        wire_number = fcntl(no_input, F_DUPFD_CLOEXEC, 0);
}

/* Runs in the child. Returns only if it fails, with what it could not do. */
static const char *become_rank(const launch *plan)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != plan->parent)
        return "tie to mpiexec";
    if ((plan->in >= 0 && dup2(plan->in, STDIN_FILENO) < 0) || dup2(plan->out, STDOUT_FILENO) < 0 ||
        dup2(plan->err, STDERR_FILENO) < 0 || dup2(plan->wire, wire_number) < 0)
        return "pass descriptors to";
    if (plan->app->directory && chdir(plan->app->directory) != 0)
        return "change directory for";
    if (plan->bound && sched_setaffinity(0, sizeof plan->cpus, plan->cpus) != 0)
        return "bind";
    setrlimit(RLIMIT_NOFILE, &given_file_limit);
    sigprocmask(SIG_SETMASK, &given_mask, NULL);
    execvpe(plan->app->file, plan->app->argv.items, plan->environment);
    return "run";
}

/* vfork costs half of what fork does, and posix_spawn can neither bind nor ask for a signal when
 * the parent dies. */
static pid_t fork_rank(launch *plan)
{
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t pid = vfork();
    if (pid == 0) {
        plan->failed = become_rank(plan);
        plan->error = errno;
        _exit(EXIT_CANNOT_RUN);
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    return pid;
}

/* A child inherits our memory policy, so we take on its own for the moment. A kernel without NUMA
 * refuses, and has nothing to bind. Without HWLOC_MEMBIND_STRICT the nodes are only preferred. */
static pid_t fork_rank_near_memory(launch *plan, const rank *starting)
{
    hwloc_nodeset_t wanted = placement_memory_nodes(starting);
    if (!wanted)
        return fork_rank(plan);
    const int flags = HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET;
    hwloc_topology_t topology = machine_topology();
    hwloc_nodeset_t given = bitmap_new();
    hwloc_membind_policy_t given_policy;
    bool changed = hwloc_get_membind(topology, given, &given_policy, flags) == 0 &&
                   hwloc_set_membind(topology, wanted, HWLOC_MEMBIND_BIND, flags) == 0;
    pid_t pid = fork_rank(plan);
    int error = errno;
    if (changed)
        hwloc_set_membind(topology, given, given_policy, flags);
    hwloc_bitmap_free(wanted);
    hwloc_bitmap_free(given);
    errno = error;
    return pid;
}

static int execute(rank *starting, launch *plan)
{
    plan->bound = starting->cpus && hwloc_topology_is_thissystem(machine_topology());
    if (plan->bound)
        hwloc_cpuset_to_glibc_sched_affinity(machine_topology(), starting->cpus, plan->cpus,
                                             sizeof plan->cpus);
    strings own_variables = {0};
    server_describe_door(starting, plan->wire, wire_number, &own_variables);
    plan->environment = environment_for(starting, wire_number, &own_variables);

    pid_t pid = fork_rank_near_memory(plan, starting);
    int status = pid < 0 ? refuse_errno("start a process") : PMI_OK;
    if (plan->failed) {
        waitpid(pid, NULL, 0);
        status = refuse(PMI_ERROR, "cannot %s '%s': %s%s", plan->failed, plan->app->argv.items[0],
                        strerror(plan->error),
                        plan->error == ENOENT ? " (is its interpreter missing?)" : "");
    }
    if (status == PMI_OK)
        starting->pid = pid;
    free(plan->environment);
    strings_free(&own_variables);
    return status;
}

static int process_start(rank *starting)
{
    int wire[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, wire) != 0)
        return refuse_errno("make a socket for a rank");
    launch plan = {.app = starting->app,
                   .in = input_is_inherited_by(starting) ? -1 : no_input,
                   .wire = wire[1],
                   .parent = getpid()};
    int status = output_open(starting, &plan.out, &plan.err);
    int copied_input = -1;
    if (status == PMI_OK)
        status = input_open_copy(starting, &copied_input);
    if (copied_input >= 0)
        plan.in = copied_input;
    if (status == PMI_OK)
        status = execute(starting, &plan);
    if (status == PMI_OK)
        server_connect(starting, wire[0]);
    else
        close(wire[0]);

    close(wire[1]);
    if (copied_input >= 0)
        close(copied_input);
    if (plan.out >= 0)
        close(plan.out);
    if (plan.err >= 0 && plan.err != plan.out)
        close(plan.err);
    return status;
}

static void signal_job(const job *target, int number)
{
    for (int i = 0; i < target->size; i++)
        if (target->ranks[i].pid > 0)
            kill(target->ranks[i].pid, number);
}

int job_start(job *created)
{
    int status = PMI_OK;
    while (status == PMI_OK && created->running < created->size) {
        status = process_start(&created->ranks[created->running]);
        created->running += status == PMI_OK;
    }
    if (status != PMI_OK) {
        created->abandoned = true;
        signal_job(created, SIGKILL);
        for (int i = created->running; i < created->size; i++)
            rank_leave_block(&created->ranks[i]);
    }
    return status;
}
