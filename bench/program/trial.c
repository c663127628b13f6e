/* Writing and checking the data of a step. */
#include "trial.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

MPI_Status *const no_statuses = MPI_STATUSES_IGNORE;

void require(bool holds, const char *message)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n", message);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    require(memory, "out of memory");
    return memory;
}

double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

void fill(double *block, int count, double first)
{
    for (int i = 0; i < count; i++)
        block[i] = first + i;
}

/* It compares bits and has no branch, so that it is vectorized and takes little of the time. */
void check(const double *block, int count, double first, double slope)
{
    uint64_t difference = 0;
    for (int i = 0; i < count; i++) {
        uint64_t got, wanted;
        memcpy(&got, &block[i], sizeof got);
        memcpy(&wanted, &(double){first + slope * i}, sizeof wanted);
        difference |= got ^ wanted;
    }
    require(difference == 0, "wrong data");
}

/* The factors are primes, so that a block from another step, sender or offset does not pass. */
double first_of(const Trial *t, int id)
{
    return (double)(t->stamp % 1021 * 7919 + id * 1000003L);
}

void write_block(const Trial *t, double *block, int count, int id)
{
    const double first = first_of(t, id);
    if (t->is.unchanged && t->step > 0)
        block[0] = first, block[count - 1] = first + count - 1;
    else
        fill(block, count, first);
}

void read_block(const Trial *t, const double *block, int count, int id)
{
    const double first = first_of(t, id);
    if (t->is.unchanged && t->step > 0)
        require(block[0] == first && block[count - 1] == first + count - 1, "wrong data");
    else
        check(block, count, first, 1);
}
