#include "mpiexec/run/reaping.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "mpiexec/failure/ending.h"
#include "mpiexec/job/boards.h"
#include "mpiexec/processes/tree.h"
#include "mpiexec/server/server.h"
#include "util/cgroup.h"

/* Past a cgroup's limit no allocation fails: the kernel kills a process. */
static const char *memory_remark(void)
{
    static char remark[96];
    const size_t limit = cgroup_memory_limit();
    snprintf(remark, sizeof remark,
             "; it may have run out of memory, which the cgroup limits to %zu MiB", limit / MIB);
    return limit == SIZE_MAX ? "; it may have run out of memory" : remark;
}

/* Sets the status, and lets the other ranks finish. */
static void note_end(const rank *gone, int how)
{
    char *message =
        WIFSIGNALED(how)
            ? text_of("ended by signal %d (%s)", WTERMSIG(how), strsignal(WTERMSIG(how)))
            : text_of("%s exited with status %d", rank_title(gone), WEXITSTATUS(how));
    verdict_note(WIFSIGNALED(how) ? EXIT_SIGNAL + WTERMSIG(how) : WEXITSTATUS(how), message);
    free(message);
}

static void blame_signal(const rank *gone, int number, bool dumped_core)
{
    session_blame(gone, FAILED_BY_SIGNAL, EXIT_SIGNAL + number, "was killed by signal %d (%s%s)%s",
                  number, strsignal(number), dumped_core ? ", core dumped" : "",
                  number == SIGKILL ? memory_remark() : "");
}

/* `how` is from waitpid. A crash that the library has noted on the rank's board comes first, since
 * a wrapper's status or our own SIGKILL may hide it. */
static void judge(const rank *gone, int how, bool is_wrapper)
{
    const int crash = board_ending(gone).signal, number = WIFSIGNALED(how) ? WTERMSIG(how) : 0;
    const int status = WIFEXITED(how) ? WEXITSTATUS(how) : 0;
    if (crash > 0 && crash < NSIG && (how != 0 || gone->state == RANK_JOINED)) {
        blame_signal(gone, crash, number == crash && WCOREDUMP(how));
    } else if (number != 0 && number == ending.signal) {
        note_end(gone, how);
        ending_begin();
    } else if (number == SIGKILL && is_wrapper && ending.has_killed) {
        session_blame(gone, FAILED_BY_EXIT, EXIT_FAILURE,
                      "ran a program that ended without calling MPI_Finalize");
    } else if (number != 0) {
        blame_signal(gone, number, WCOREDUMP(how));
    } else if (gone->state == RANK_JOINED) {
        session_blame(gone, FAILED_BY_EXIT, status != 0 ? status : EXIT_FAILURE,
                      "exited with status %d without calling MPI_Finalize", status);
    } else if (status != 0 && gone->state == RANK_OUTSIDE) {
        session_blame(gone, FAILED_BY_EXIT, status, "exited with status %d", status);
    } else if (status != 0) {
        note_end(gone, how); /* nobody waits for it, and others may be writing their results */
    }
}

/* When a user's signal ends a wrapper, the MPI program behind it may still be writing a checkpoint.
 * That process then counts as the rank. Returns whether there is one. */
static bool hand_down(rank *wrapped, int how, const sigset_t *passed_on)
{
    if (!ending.signal && !(WIFSIGNALED(how) && sigismember(passed_on, WTERMSIG(how))))
        return false;
    const pid_t heir = tree_top_of(board_member(wrapped));
    if (heir == 0 || jobs_find_rank(heir)) /* a number from another PID namespace may be anyone's */
        return false;
    if (how != 0)
        note_end(wrapped, how);
    wrapped->pid = heir;
    return true;
}

void reap_ranks(const sigset_t *passed_on)
{
    int how;
    for (pid_t pid; (pid = waitpid(-1, &how, WNOHANG)) > 0;) {
        rank *gone = jobs_find_rank(pid);
        if (!gone || hand_down(gone, how, passed_on))
            continue;
        rank_ended(gone);
        server_disconnect(gone);
        if (gone->job->abandoned)
            continue;
        judge(gone, how, board_member(gone) != 0 && board_member(gone) != pid);
        server_check_absent(gone->job);
    }
    jobs_sweep();
}
