#include "mpid/wait/ending.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "include/mpid.h"
#include "mpid/core/error.h"
#include "mpid/wait/caller.h"
#include "pmi/pmi.h"
#include "util/basics.h"

enum { SEARCH_PATIENCE_S = 2, HANDLER_STACK_SIZE = 128 * KIB };

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

static pid_t owner; /* a forked child has no part in it */
static char handler_stack[HANDLER_STACK_SIZE];

/* Only the first thread that fails gets it. */
static hang_ending *begin_ending(int signal)
{
    static hang_ending unread;
    static atomic_flag is_taken = ATOMIC_FLAG_INIT; /* orders nothing */
    if ((owner != 0 && getpid() != owner) ||
        atomic_flag_test_and_set_explicit(&is_taken, memory_order_relaxed))
        return NULL;
    hang_ending *ending = pmi_hang_board() ? &pmi_hang_board()->ending : &unread;
    ending->signal = signal;
    ending->at_ns = clock_now_ns();
    return ending;
}

static void append_frames(char *text, size_t size, const hang_account *place)
{
    for (int i = 0; i < place->frame_count; i++) {
        const size_t used = strlen(text);
        const hang_frame *frame = &place->frames[i];
        /* With no digits asked for, an address of 0 prints nothing. */
        snprintf(text + used, size - used, "\n    %s %s%s%#.0llx", i == 0 ? "at" : "from",
                 frame->file, frame->address ? "+" : "", (unsigned long long)frame->address);
    }
}

/* Only a fatal error gets a place: a call of MPI_Abort is the program's own doing. */
void ending_note_abort(char *message, size_t size)
{
    hang_ending *ending = begin_ending(0);
    if (!ending)
        return;
    caller_find(&ending->place, NULL);
    if (strcmp(ending->place.call, "MPI_Abort") == 0)
        ending->place.frame_count = 0;
    if (!pmi_hang_board())
        append_frames(message, size, &ending->place);
}

/* ---- Crashes ---- */

static void print_crash(const hang_ending *ending)
{
    static char text[sizeof ending->place.frames + KIB];
    snprintf(text, sizeof text, "sluice: rank %d (pid %d) got signal %d%s%s", MPIR_Process.rank,
             owner, ending->signal, ending->place.call[0] ? " in " : "", ending->place.call);
    append_frames(text, sizeof text, &ending->place);
    dprintf(STDERR_FILENO, "%s\n", text);
}

static void give_up(int signal)
{
    (void)signal;
    _exit(1);
}

/* Walking the stack loads a library and allocates, which may hang or crash in a damaged process.
 * So a copy does it, and the core file shows the process as it was. fork would take malloc's locks
 * and run the program's handlers. */
static void find_place_in_copy(hang_ending *ending, const void *signal_return)
{
    const long copy = syscall(SYS_clone, 0L, NULL, NULL, NULL, NULL);
    if (copy > 0)
        waitpid((pid_t)copy, NULL, __WALL);
    if (copy != 0)
        return;
    sigset_t none;
    sigemptyset(&none);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        signal(crash_signals[i], give_up);
    signal(SIGALRM, give_up);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(SEARCH_PATIENCE_S);
    caller_find(&ending->place, signal_return);
    if (!pmi_hang_board())
        print_crash(ending);
    _exit(0);
}

static void on_crash(int number, siginfo_t *details, void *context)
{
    (void)context;
    hang_ending *ending = begin_ending(number);
    if (ending)
        find_place_in_copy(ending, __builtin_return_address(0));
    else if (getpid() == owner)
        sleep(SEARCH_PATIENCE_S + 1); /* the thread that failed first ends the process */
    /* A fault comes again as we return, in the place where it came first; a signal that was sent
     * does not. There are no details if the program has put us back with signal(), or calls us from
     * a handler of its own. */
    struct sigaction was;
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &was);
    const bool has_details = (was.sa_flags & SA_SIGINFO) && was.sa_sigaction == on_crash;
    if (!has_details || details->si_code <= 0)
        raise(number);
}

static bool has_handler(int number, bool ours)
{
    struct sigaction given;
    return sigaction(number, NULL, &given) == 0 &&
           (ours ? given.sa_sigaction == on_crash : given.sa_handler != SIG_DFL);
}

/* The thread that starts MPI gets a second stack, so that an overflow of its own is told too. */
void ending_watch(void)
{
    if (owner != 0)
        return;
    owner = getpid();
    if (pmi_hang_board())
        error_flag_deaths(&pmi_hang_board()->ending.saw_death);
    stack_t given;
    if (sigaltstack(NULL, &given) == 0 && (given.ss_flags & SS_DISABLE) &&
        !has_handler(SIGSEGV, false))
        sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        if (!has_handler(crash_signals[i], false))
            sigaction(crash_signals[i], &action, NULL);
}

/* The library may be unloaded before the process ends. */
__attribute__((destructor)) static void stop_watching(void)
{
    stack_t given;
    if (owner == 0)
        return;
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        if (has_handler(crash_signals[i], true))
            signal(crash_signals[i], SIG_DFL);
    if (sigaltstack(NULL, &given) == 0 && given.ss_sp == handler_stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}
