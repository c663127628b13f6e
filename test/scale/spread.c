/* For spread.sh. The ranks keep crowding onto one of their two CPUs, until the library moves some.
 * With "off" it must move none. */
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/check.h"

enum { ROUNDS_WHEN_OFF = 2000 };

static int library_calls;

static int set_affinity(const cpu_set_t *set)
{
    return (int)syscall(SYS_sched_setaffinity, 0, sizeof *set, set);
}

int sched_setaffinity(pid_t pid, size_t cpusetsize, const cpu_set_t *cpuset)
{
    library_calls++;
    return (int)syscall(SYS_sched_setaffinity, pid, cpusetsize, cpuset);
}

static cpu_set_t first_cpus(int count)
{
    cpu_set_t set;
    CHECK(sched_getaffinity(0, sizeof set, &set) == 0);
    for (int cpu = CPU_SETSIZE - 1; CPU_COUNT(&set) > count; cpu--)
        CPU_CLR(cpu, &set);
    return set;
}

/* Tests, since no rank moves while another sleeps. */
static int ranks_that_moved(void)
{
    int count = library_calls > 0;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    for (int is_done = 0; !is_done;)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    return count;
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    const bool is_on = strcmp(argv[1], "on") == 0;
    const cpu_set_t one = first_cpus(1), two = first_cpus(2);
    CHECK_EQ(CPU_COUNT(&two), 2);
    MPI_Init(NULL, NULL);
    library_calls = 0;
    int moved = 0;
    for (int round = 0; is_on ? moved == 0 : round < ROUNDS_WHEN_OFF; round++) {
        CHECK(set_affinity(&one) == 0 && set_affinity(&two) == 0);
        moved = ranks_that_moved();
        const cpu_set_t now = first_cpus(CPU_SETSIZE);
        CHECK(CPU_EQUAL(&now, &two));
    }
    CHECK_EQ(moved > 0, is_on);
    return MPI_Finalize();
}
