/* Preloaded into mpiexec, it makes each of its time limits SLOW_CLOCK times as long. A test that
 * must act within such a limit then does so on a busy machine too. The ranks keep the true clock.
 */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long long factor = 1;

__attribute__((constructor)) static void read_factor(void)
{
    const char *text = getenv("SLOW_CLOCK");
    factor = text ? strtoll(text, NULL, 10) : 1;
    unsetenv("LD_PRELOAD");
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    const long long billion = 1000000000;
    if (syscall(SYS_clock_gettime, clock, time) != 0)
        return -1;
    if (clock == CLOCK_MONOTONIC) {
        const long long slow = (time->tv_sec * billion + time->tv_nsec) / factor;
        *time = (struct timespec){slow / billion, slow % billion};
    }
    return 0;
}
