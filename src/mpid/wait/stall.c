/* The whole lock guards all that is here. The board's words are sequentially consistent: they order
 * a rank's last stores before the question, that before the last look, and accounts before counts.
 */
#include "mpid/wait/stall.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "mpid/channels/network.h"
#include "mpid/protocol/credit.h"
#include "mpid/protocol/direct.h"
#include "mpid/wait/account.h"
#include "mpid/wait/death.h"
#include "mpid/wait/progress.h"
#include "pmi/pmi.h"

static hang_board unread_board;
hang_board *stall_board = &unread_board;

static int stalled_waits, outside_work;
static int answering_threads; /* for the question that the board has `answered` */
static THREAD_LOCAL uint32_t answered_here;

void stall_start(void)
{
    if (pmi_hang_board())
        stall_board = pmi_hang_board();
    atomic_store(&stall_board->pid, getpid());
}

void MPID_Outside_work(int change)
{
    outside_work += change;
}

/* ---- Being stuck ---- */

/* The threads that may call MPI while this one is in it, and this one; or -1 if it is not known. */
static int thread_count(void)
{
    struct stat tasks; /* a folder has two links, and one more for each folder in it */
    if (!MPID_threads_enabled)
        return 1;
    return stat("/proc/self/task", &tasks) == 0 ? (int)tasks.st_nlink - 2 : -1;
}

static bool has_handled_alarm(void)
{
    struct itimerval timer;
    struct sigaction action;
    return getitimer(ITIMER_REAL, &timer) == 0 && timerisset(&timer.it_value) &&
           sigaction(SIGALRM, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN;
}

static bool has_posix_timer(void)
{
    const int list = open("/proc/self/timers", O_RDONLY | O_CLOEXEC);
    if (list < 0)
        return false;
    char first;
    const bool has_any = read(list, &first, 1) == 1;
    close(list);
    return has_any;
}

/* A program that has set a timer may mean to get out of the wait when that goes off. */
static bool only_peers_can_help(void)
{
    FOR_EACH_ENDPOINT (each)
        if (direct_has_work(each) || credit_is_wanted(each))
            return false;
    return !network_is_open() && outside_work == 0 && stalled_waits == thread_count() &&
           !has_handled_alarm() && !has_posix_timer();
}

static bool is_stuck(void)
{
    return hang_is_stuck(atomic_load(&stall_board->changes));
}

static void set_stuck(bool stuck)
{
    if (stuck != is_stuck())
        atomic_fetch_add(&stall_board->changes, 1);
}

static void stall_begin(waiter *wait)
{
    wait->is_stalled = true;
    stalled_waits++;
    set_stuck(false); /* if the rank seemed so, this wait is inside another's callback */
}

void stall_end(waiter *wait)
{
    wait->is_stalled = false;
    stalled_waits--;
    set_stuck(false);
}

/* ---- Answering ---- */

/* One that this thread has not answered, or 0. */
static uint32_t open_question(void)
{
    const uint32_t question = atomic_load(&stall_board->question);
    return question == answered_here ? 0 : question;
}

/* `wait` is NULL for a thread that polls. */
static void answer(uint32_t question, const waiter *wait)
{
    hang_board *board = stall_board;
    set_stuck(wait && wait->is_stalled && only_peers_can_help());
    answered_here = question;
    if (atomic_load(&board->answered) != question) {
        answering_threads = 0;
        atomic_store(&board->account_count, 0);
        atomic_store(&board->is_complete, false);
        atomic_store(&board->answered, question);
    }
    const uint32_t count = atomic_load(&board->account_count);
    if (count < HANG_MAX_ACCOUNTS && !progress_thread_is_caller()) {
        account_give(wait, &board->accounts[count]);
        atomic_store(&board->account_count, count + 1);
    }
    if (++answering_threads == thread_count())
        atomic_store(&board->is_complete, true);
}

OUT_OF_LINE void stall_answer_polling(void)
{
    const uint32_t question = open_question();
    if (!question)
        return;
    MPID_Lock();
    answer(question, NULL);
    MPID_Unlock();
}

static bool finds_work(waiter *wait)
{
    progress_watch_all();
    return progress_poll() || waiter_is_over(wait);
}

/* In one write, so that the ranks' reports do not mix. */
static void print_report(const waiter *wait)
{
    static hang_account account;
    static char text[sizeof account + KIB];
    account_give(wait, &account);
    int length =
        sprintf(text, "sluice: rank %d (pid %d) has waited for %d s in %s\n%s", MPIR_Process.rank,
                getpid(), settings.stall_report, account.call, account.text);
    for (int i = 0; i < account.frame_count; i++)
        length += sprintf(text + length, "    %s %s+%#llx\n", i == 0 ? "at" : "from",
                          account.frames[i].file, (unsigned long long)account.frames[i].address);
    fputs(text, stderr);
    fflush(stderr);
}

static bool is_report_due(const waiter *wait, uint64_t now)
{
    return settings.stall_report > 0 && !wait->is_reported && !progress_thread_is_caller() &&
           (now - wait->began_at) / 1000000000 >= (uint64_t)settings.stall_report;
}

OUT_OF_LINE bool stall_check(waiter *wait, uint64_t now, uint64_t idle_ns)
{
    wait->checked_at = now;
    death_look();
    if (is_report_due(wait, now)) {
        wait->is_reported = true;
        print_report(wait);
    }
    if (!wait->is_stalled && idle_ns >= STALL_CHECK_NS)
        stall_begin(wait);
    if (wait->is_stalled && !is_stuck())
        set_stuck(only_peers_can_help());

    const uint32_t question = open_question();
    if (!question)
        return false;
    if (wait->is_stalled && finds_work(wait))
        return true;
    answer(question, wait);
    return false;
}
