#include "mpiexec/run/session.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mpiexec/hang/watch.h"
#include "mpiexec/options/options.h"
#include "mpiexec/run/loop.h"
#include "mpiexec/run/orphans.h"
#include "mpiexec/run/output.h"
#include "mpiexec/run/process.h"
#include "mpiexec/run/tree.h"
#include "mpiexec/server/server.h"
#include "mpiexec/server/singleton.h"
#include "util/cgroup.h"

enum {
    GRACE_MS = 500,            /* from SIGTERM to SIGKILL */
    SIGNALLED_GRACE_MS = 5000, /* for ranks that are handling the user's own signal */
    ECHO_MS = 200,   /* a signal that comes again so soon went to both us and our process group */
    LINGER_MS = 200, /* for the output of what ranks left running in the background */
};

static struct {
    int status;
    char message[2048];
    bool ending, timed_out;
    milliseconds kill_at; /* 0 if no kill is due */
    int signal;           /* the first that asked us to end, or 0 */
    milliseconds signalled_at;
} session;

static int signals;

/* ---- Failures ---- */

static void end_ranks(void)
{
    if (session.ending)
        return;
    session.ending = true;
    session.kill_at = loop_now() + (session.signal ? SIGNALLED_GRACE_MS : GRACE_MS);
    if (!session.signal)
        jobs_signal(SIGTERM);
}

void session_fail(int status, const char *format, ...)
{
    if (session.status == 0) {
        session.status = status;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(session.message, sizeof session.message, format, arguments);
        va_end(arguments);
    }
    end_ranks();
}

bool session_is_ending(void)
{
    return session.ending;
}

/* Past a cgroup's limit no allocation fails: the kernel kills a process. */
static const char *memory_remark(void)
{
    static char remark[96];
    const size_t limit = cgroup_memory_limit();
    snprintf(remark, sizeof remark,
             "; it may have run out of memory, which the cgroup limits to %zu MiB", limit / MIB);
    return limit == SIZE_MAX ? "; it may have run out of memory" : remark;
}

static void judge_signal(const rank *gone, int number, bool dumped_core)
{
    if (number == session.signal)
        session_fail(EXIT_SIGNAL + number, "ended by signal %d (%s)", number, strsignal(number));
    else
        session_fail(EXIT_SIGNAL + number, "%s was killed by signal %d (%s%s)%s", rank_title(gone),
                     number, strsignal(number), dumped_core ? ", core dumped" : "",
                     number == SIGKILL ? memory_remark() : "");
}

static void judge_exit(const rank *gone, int status)
{
    if (gone->state == RANK_JOINED) {
        session_fail(status != 0 ? status : EXIT_FAILURE,
                     "%s exited with status %d without calling MPI_Finalize", rank_title(gone),
                     status);
    } else if (status != 0 && gone->state == RANK_OUTSIDE) {
        session_fail(status, "%s exited with status %d", rank_title(gone), status);
    } else if (status != 0 && session.status == 0) {
        /* Nobody waits for it, and others may be writing their results: let them finish. */
        session.status = status;
        snprintf(session.message, sizeof session.message, "%s exited with status %d",
                 rank_title(gone), status);
    }
}

static void reap(void)
{
    int how;
    for (pid_t pid; (pid = waitpid(-1, &how, WNOHANG)) > 0;) {
        rank *gone = jobs_find_rank(pid);
        if (!gone)
            continue;
        rank_ended(gone);
        server_disconnect(gone);
        if (gone->job->abandoned)
            continue;
        if (WIFSIGNALED(how))
            judge_signal(gone, WTERMSIG(how), WCOREDUMP(how));
        else
            judge_exit(gone, WEXITSTATUS(how));
        server_check_absent(gone->job);
    }
    jobs_sweep();
}

/* ---- Signals ---- */

/* The ranks decide what a first request to end means, since they may have state to save. */
static void pass_on(const struct signalfd_siginfo *received)
{
    int number = (int)received->ssi_signo;
    bool ends = number != SIGUSR2;
    if (ends && session.signal && loop_now() < session.signalled_at + ECHO_MS)
        return;
    if (ends && jobs_running_ranks() == 0)
        _exit(EXIT_SIGNAL + number); /* only output that nobody reads keeps us here */
    if (ends && session.signal) {
        session_fail(EXIT_SIGNAL + number, "killed the ranks on a second signal");
        session.kill_at = loop_now();
        return;
    }
    if (ends) {
        session.signal = number;
        session.signalled_at = loop_now();
    }
    bool from_keyboard = received->ssi_code == SI_KERNEL && number != SIGHUP;
    if (!from_keyboard) /* the terminal has sent it to the ranks already */
        jobs_signal(number);
}

/* A program may have a use of its own for SIGUSR1, but asking for a report must not end it. */
static void report_on_signal(void)
{
    hang_request_report();
    jobs_signal_expectant(SIGUSR1);
}

static void take_signals(void *unused)
{
    (void)unused;
    struct signalfd_siginfo received;
    while (read(signals, &received, sizeof received) == sizeof received)
        if (received.ssi_signo == SIGUSR1)
            report_on_signal();
        else if (received.ssi_signo != SIGCHLD && received.ssi_signo != SIGPIPE)
            pass_on(&received);
    reap();
}

static void set_up_signals(void)
{
    static const int passed_on[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    sigset_t handled;
    sigemptyset(&handled);
    sigaddset(&handled, SIGCHLD);
    sigaddset(&handled, SIGPIPE);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
        struct sigaction given;
        if (sigaction(passed_on[i], NULL, &given) == 0 && given.sa_handler != SIG_IGN) /* nohup */
            sigaddset(&handled, passed_on[i]);
    }
    signal(SIGCHLD, SIG_DFL); /* were it ignored, exit statuses would be lost */
    process_setup(&handled);
    orphans_adopt();
    if ((signals = signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC)) < 0) {
        refuse_errno("watch for signals");
        die(EXIT_FAILURE, "%s", refusal());
    }
}

/* ---- The life of the session ---- */

/* When the reader of a pipe has gone, end as any program would: at once, and without a word. */
static void check_output(void)
{
    if (output_error() == EPIPE)
        session_fail(EXIT_SIGNAL + SIGPIPE, "%s", "");
}

/* The ranks are ended only once they have said what they are doing. */
static void time_out(void)
{
    session.timed_out = true;
    if (session.status == 0) {
        session.status = EXIT_TIMEOUT;
        snprintf(session.message, sizeof session.message, "the job timed out after %d s",
                 options.timeout_s);
    }
    hang_request_report();
}

static void check_clocks(milliseconds started)
{
    if (options.timeout_s > 0 && !session.ending && !session.timed_out &&
        loop_is_past(started + 1000 * (milliseconds)options.timeout_s))
        time_out();
    hang_watch();
    if (session.timed_out && !hang_report_is_pending())
        end_ranks();
    if (session.kill_at && loop_is_past(session.kill_at)) {
        session.kill_at = 0;
        jobs_signal(SIGKILL);
    }
}

static void serve_ranks(void)
{
    milliseconds started = loop_now();
    while (jobs_running_ranks() > 0 || singleton_is_connected()) {
        output_watch();
        check_output();
        check_clocks(started);
        server_watch();
        singleton_watch();
        loop_watch(signals, POLLIN, take_signals, NULL); /* last, since it frees what others use */
        loop_turn();
    }
}

static void drain_output(void)
{
    milliseconds linger_until = loop_now() + LINGER_MS;
    for (;;) {
        if (loop_is_past(linger_until))
            output_stop_waiting();
        output_watch();
        if (output_is_drained())
            break;
        loop_watch(signals, POLLIN, take_signals, NULL);
        loop_turn();
    }
    check_output();
    if (output_error())
        session_fail(EXIT_FAILURE, "cannot write the job's output: %s", strerror(output_error()));
}

int session_run(job *first)
{
    set_up_signals();
    output_setup();
    if (!singleton_adopt(first) && job_start(first) != PMI_OK)
        session_fail(EXIT_CANNOT_RUN, "%s", refusal());
    serve_ranks();
    if (session.ending || session.timed_out || session.signal)
        orphans_kill();
    drain_output();
    if (session.message[0]) {
        output_end_line();
        fprintf(stderr, "mpiexec: %s\n", session.message);
    }
    return session.status;
}
