#include "hang/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "util/basics.h"
#include "util/thread.h"

/* ---- Threads ---- */

enum { NAME_SIZE = 16 }; /* Linux's */

/* Calls `visit` with the name of each other thread, and the file that holds it. Returns how often
 * that said yes. */
static int visit_threads(bool (*visit)(const char *name, int file))
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return 0;
    int count = 0;
    for (const struct dirent *each; (each = readdir(tasks));) {
        const long thread = strtol(each->d_name, NULL, 10);
        char path[32], name[NAME_SIZE + 1] = "";
        snprintf(path, sizeof path, "%ld/comm", thread);
        const int file = thread == gettid() ? -1 : openat(dirfd(tasks), path, O_RDWR | O_CLOEXEC);
        if (file < 0)
            continue;
        const ssize_t length = read(file, name, NAME_SIZE);
        if (length > 0) {
            name[length - 1] = '\0'; /* the newline */
            count += visit(name, file);
        }
        close(file);
    }
    closedir(tasks);
    return count;
}

static bool is_helper(const char *name, int file)
{
    (void)file;
    return strcmp(name, THREAD_HELPER_NAME) == 0;
}

/* A listing can miss a thread while others come and go, so the total is taken in one step. */
int process_thread_count(void)
{
    struct stat tasks; /* a folder has two links, and one more for each folder in it */
    if (stat("/proc/self/task", &tasks) != 0)
        return -1;
    const int total = (int)tasks.st_nlink - 2;
    return total > 1 ? total - visit_threads(is_helper) : total;
}

/* PMIx's thread has its parent's name, and UCX's is "async". A thread with any other name may be a
 * GPU driver's, and those run functions of the program. */
static bool adopt(const char *name, int file)
{
    char own[NAME_SIZE] = "";
    prctl(PR_GET_NAME, own);
    return (strcmp(name, own) == 0 || strcmp(name, "async") == 0) &&
           write(file, THREAD_HELPER_NAME, strlen(THREAD_HELPER_NAME)) > 0;
}

void process_adopt_threads(void)
{
    if (process_thread_count() > 1)
        visit_threads(adopt);
}

/* ---- Timers ---- */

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

bool process_has_timer(void)
{
    return has_handled_alarm() || has_posix_timer();
}

/* ---- Work ---- */

static _Atomic uint64_t waiting_ns; /* a sum, which orders nothing */

static uint64_t cpu_time_ns(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

void process_note_waiting(uint64_t most_ns)
{
    static THREAD_LOCAL uint64_t noted;
    const uint64_t used = cpu_time_ns(CLOCK_THREAD_CPUTIME_ID);
    atomic_fetch_add_explicit(&waiting_ns, size_min(used - noted, most_ns), memory_order_relaxed);
    noted = used;
}

bool process_has_worked(uint64_t period_ns, uint64_t now)
{
    enum { SHARE = 10 };
    static uint64_t began_at, work_before;
    const uint64_t waited = atomic_load_explicit(&waiting_ns, memory_order_relaxed);
    const uint64_t work = cpu_time_ns(CLOCK_PROCESS_CPUTIME_ID) - waited;
    const bool has_worked = work >= work_before + period_ns / SHARE;
    if (has_worked || now >= began_at + period_ns) {
        began_at = now;
        work_before = work;
    }
    return has_worked;
}
