/* An application: a manager hands tasks of uneven length to whichever worker is free. A task is a
 * run of numbers, and its answer the length of each one's Collatz sequence. */
#include "trial.h"

#include <stdint.h>
#include <string.h>

enum { TASKS = 512, LONGEST = 32, STOP = -1, FIRST_TAG = 1 };

static int known[TASKS][LONGEST];

static int length_of(int task)
{
    return 1 + task * 13 % LONGEST;
}

static void compute(int task, int answer[LONGEST])
{
    for (int i = 0; i < length_of(task); i++) {
        answer[i] = 0;
        for (uint64_t n = 1 + task * LONGEST + i; n > 1; answer[i]++)
            n = n % 2 ? 3 * n + 1 : n / 2;
    }
}

static void prepare(Trial *t)
{
    for (int task = 0; t->rank == 0 && task < TASKS; task++)
        compute(task, known[task]);
}

/* Returns the worker that answered. The tag says which task it was. */
static int collect(const Trial *t)
{
    MPI_Status status;
    int answer[LONGEST], count;
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, t->comm, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    const int task = status.MPI_TAG - FIRST_TAG;
    require(task >= 0 && task < TASKS && count == length_of(task), "a wrong envelope");
    MPI_Recv(answer, count, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, t->comm, &status);
    require(memcmp(answer, known[task], count * sizeof *answer) == 0, "a wrong answer");
    return status.MPI_SOURCE;
}

static void manage(const Trial *t)
{
    int task = 0, busy = 0;
    for (; task < TASKS; task++)
        MPI_Send(&task, 1, MPI_INT, busy < t->size - 1 ? ++busy : collect(t), 0, t->comm);
    while (busy-- > 0)
        collect(t);
    for (int worker = 1; worker < t->size; worker++)
        MPI_Send(&(int){STOP}, 1, MPI_INT, worker, 0, t->comm);
}

static void work(const Trial *t)
{
    for (int task, answer[LONGEST];;) {
        MPI_Recv(&task, 1, MPI_INT, 0, 0, t->comm, MPI_STATUS_IGNORE);
        if (task == STOP)
            return;
        compute(task, answer);
        MPI_Send(answer, length_of(task), MPI_INT, 0, FIRST_TAG + task, t->comm);
    }
}

static void farm(Trial *t)
{
    (t->rank == 0 ? manage : work)(t);
}

const Kernel manager_kernels[] = {{"manager", farm, prepare, NULL}, {0}};
