#include "mpiexec/run/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "mpiexec/failure/ending.h"
#include "mpiexec/hang/watch.h"
#include "mpiexec/job/sheets.h"
#include "mpiexec/options/options.h"
#include "mpiexec/processes/signals.h"
#include "mpiexec/processes/tree.h"
#include "mpiexec/run/aftermath.h"
#include "mpiexec/run/process.h"
#include "mpiexec/run/reaping.h"
#include "mpiexec/server/server.h"
#include "mpiexec/server/singleton.h"
#include "mpiexec/streams/destination.h"
#include "mpiexec/streams/input.h"
#include "mpiexec/streams/output.h"

enum {
    ECHO_MS = 200, /* a signal that comes again so soon went to both us and our process group */
};

static struct {
    bool timed_out;
    milliseconds started;
    milliseconds signalled_at;
    sigset_t passed_on;
} session;

static int signals;

/* ---- Signals ---- */

/* The ranks decide what a first request to end means, since they may have state to save. */
static void ask_to_end(int number, bool is_from_keyboard)
{
    if (ending.signal && loop_now() < session.signalled_at + ECHO_MS)
        return;
    if (jobs_running_ranks() == 0) { /* only what the ranks have left behind keeps us here */
        tree_kill();
        _exit(EXIT_SIGNAL + number);
    }
    if (ending.signal) {
        session_fail(EXIT_SIGNAL + number, "killed the ranks on a second signal");
        ending.kill_at = loop_now();
        return;
    }
    ending.signal = number;
    session.signalled_at = loop_now();
    signals_pass_on(number, is_from_keyboard);
}

/* A program may have a use of its own for SIGUSR1, but asking for a report must not end it. */
static void take_signal(const struct signalfd_siginfo *received)
{
    const int number = (int)received->ssi_signo;
    sigaddset(&session.passed_on, number);
    if (number == SIGUSR1)
        hang_request_report();
    if (number == SIGUSR1 || number == SIGUSR2)
        signals_offer(number, number == SIGUSR2);
    else
        ask_to_end(number, received->ssi_code == SI_KERNEL && number != SIGHUP);
}

static void take_signals(void *unused)
{
    (void)unused;
    struct signalfd_siginfo received;
    while (read(signals, &received, sizeof received) == sizeof received)
        if (received.ssi_signo != SIGCHLD && received.ssi_signo != SIGPIPE)
            take_signal(&received);
    reap_ranks(&session.passed_on);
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
    tree_setup();
    sigemptyset(&session.passed_on);
    if ((signals = signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC)) < 0) {
        refuse_errno("watch for signals");
        die(EXIT_FAILURE, "%s", refusal());
    }
}

/* ---- The life of the session ---- */

/* When the reader of a pipe has gone, end as any program would: at once, and without a word. */
static void check_output(void)
{
    if (standard_out->sink.error == EPIPE)
        session_fail(EXIT_SIGNAL + SIGPIPE, "%s", "");
}

static bool has_timed_out(void)
{
    if (options.timeout_s == 0 || ending.has_begun || session.timed_out ||
        !loop_is_past(session.started + 1000 * (milliseconds)options.timeout_s))
        return false;
    char *message = text_of("the job timed out after %d s", options.timeout_s);
    verdict_note(EXIT_TIMEOUT, message);
    free(message);
    return session.timed_out = true;
}

/* After a timeout the ranks are ended only once they have said what they are doing. */
static void check_clocks(void)
{
    if (has_timed_out())
        hang_request_report();
    if (!ending.has_begun && hang_watch())
        session_fail(EXIT_DEADLOCK, "ended the job for its deadlock (--keep-deadlock would not)");
    if (session.timed_out && !hang_report_is_pending())
        ending_begin();
    if (ending.has_begun && !ending.has_killed && loop_is_past(ending.kill_at)) {
        ending.has_killed = true;
        signals_end(SIGKILL, NULL);
    }
}

static void turn(void)
{
    loop_watch(signals, POLLIN, take_signals, NULL); /* last, since it frees what others use */
    loop_turn();
}

static void serve_ranks(void)
{
    session.started = loop_now();
    while (jobs_running_ranks() > 0 || singleton_is_connected()) {
        output_watch();
        check_output();
        check_clocks();
        input_watch();
        server_watch();
        singleton_watch();
        turn();
    }
    input_close();
    server_close_door();
}

static bool is_cut_short(void)
{
    check_output();
    has_timed_out();
    return ending.has_begun || session.timed_out || ending.signal;
}

static void see_the_rest_out(void)
{
    aftermath_wait(turn, is_cut_short);
    if (is_cut_short()) {
        ending_begin();
        aftermath_clear(turn, ending.signal ? ending.signal : SIGTERM, ending.kill_at);
    }
    aftermath_drain(turn);
    check_output();
    const destination *failed = destinations_failed();
    if (failed)
        session_fail(EXIT_FAILURE, "cannot write the job's output%s%s: %s",
                     failed->path ? " to " : "", failed->path ? failed->path : "",
                     strerror(failed->sink.error));
    if (!ending.has_begun)
        aftermath_keep_carrying();
}

int session_run(job *first)
{
    set_up_signals();
    destinations_setup();
    input_setup(first);
    server_set_starter(job_start);
    server_open_door();
    sheets_prepare(first);
    if (!singleton_adopt(first) && job_start(first) != PMI_OK)
        session_fail(EXIT_CANNOT_RUN, "%s", refusal());
    serve_ranks();
    sheets_stop_clock();
    see_the_rest_out();
    if (options.keeps_sheets)
        output_end_line();
    if (!sheets_report())
        verdict_note(EXIT_FAILURE, "");
    return verdict_announce();
}
