/* Times what bench/run asks for, in standard MPI, so that one source serves every library.
 *
 *     mpiexec -n 2 sweep FOLDER ROOM single|multiple
 *
 * Rank R reads lines "PATTERN BYTES SEND_OFFSET RECEIVE_OFFSET UNTIMED_STEPS" from the pipe
 * FOLDER/R. Rank 0 answers each on the pipe FOLDER/answers with three times in nanoseconds: of one
 * operation, and of a cache line between the ranks' CPUs before and after. Between lines the job
 * sleeps in read(), so the jobs of several libraries can take turns within milliseconds. */
#include "patterns.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, MOST_BATCHES = 5, CROSSINGS = 64, PATIENCE = 4096 };
static const double BATCH_NS = 300e3, ENOUGH_NS = 5e6, TIME_SLICE_NS = 200e3;

static int rank;

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "sweep: %s\n", what);
    MPI_Abort(MPI_COMM_WORLD, 2);
    exit(2);
}

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

/* The ranks count up in turn. The counter guards no other data, so it orders nothing. */
static double crossing_ns(atomic_uint *counter, int crossings)
{
    static unsigned next;
    double start = 0;
    for (int i = -2; i < crossings; i++, next++) {
        if (i == 0)
            start = now_ns();
        if (next % 2 == (unsigned)rank)
            atomic_store_explicit(counter, next + 1, memory_order_relaxed);
        else
            for (int spins = 0; atomic_load_explicit(counter, memory_order_relaxed) == next;)
                if (++spins % PATIENCE == 0)
                    sched_yield();
    }
    return (now_ns() - start) / crossings;
}

/* The least of a few tries, since an interrupt is no distance. */
static double distance_ns(atomic_uint *counter)
{
    double least = crossing_ns(counter, 2);
    MPI_Bcast(&least, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (least > TIME_SLICE_NS) /* Others have our CPUs, so each crossing waits for the scheduler. */
        return least;
    least = TIME_SLICE_NS;
    for (int i = 0; i < 3; i++) {
        const double time = crossing_ns(counter, CROSSINGS);
        least = time < least ? time : least;
    }
    return least;
}

typedef struct {
    double ns; /* on the slower rank */
    long operations;
} Batch;

static Batch run_batch(Pattern *step, Trial *trial, long steps)
{
    Batch batch = {0};
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = now_ns();
    for (long i = 0; i < steps; i++, trial->stamp++)
        batch.operations += step(trial);
    const double elapsed = now_ns() - start;
    MPI_Allreduce(&elapsed, &batch.ns, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return batch;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median over batches. A batch that is too short to count warms up, and the next is longer. */
static double operation_ns(Pattern *step, Trial *trial, long untimed_steps)
{
    double times[MOST_BATCHES], spent = 0;
    int count = 0;
    long steps = 1;
    if (untimed_steps > 0)
        run_batch(step, trial, untimed_steps);
    while (count < MOST_BATCHES && spent < ENOUGH_NS) {
        const Batch batch = run_batch(step, trial, steps);
        if (batch.ns < BATCH_NS) {
            steps *= 2;
            count = 0, spent = 0;
            continue;
        }
        times[count++] = batch.ns / (double)batch.operations;
        spent += batch.ns;
    }
    qsort(times, count, sizeof *times, by_value);
    return times[(count - 1) / 2];
}

/* An untimed step, in which every byte is checked. */
static void verify(Pattern *step, Trial *trial)
{
    trial->is_thorough = true;
    run_batch(step, trial, 1);
    trial->is_thorough = false;
}

/* Does not wait for the other end, so that a job whose driver has gone ends too. */
static FILE *open_pipe(const char *name, bool is_for_writing)
{
    const int fd = open(name, (is_for_writing ? O_WRONLY : O_RDONLY) | O_NONBLOCK);
    require(fd >= 0 && fcntl(fd, F_SETFL, 0) == 0, "cannot open the driver's pipe");
    return fdopen(fd, is_for_writing ? "w" : "r");
}

static atomic_uint *map_counter(void)
{
    const int fd = open("counter", O_RDWR);
    require(fd >= 0, "cannot open the shared counter");
    void *counter = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    require(counter != MAP_FAILED, "cannot map the shared counter");
    close(fd);
    return counter;
}

static unsigned char *new_buffer(size_t room)
{
    void *buffer = NULL;
    require(posix_memalign(&buffer, PAGE, room + PAGE) == 0, "out of memory");
    return memset(buffer, 0, room + PAGE);
}

static void serve(size_t room)
{
    FILE *orders = open_pipe(rank == 0 ? "0" : "1", false), *answers = open_pipe("answers", true);
    atomic_uint *counter = map_counter();
    unsigned char *out = new_buffer(room), *in = new_buffer(room);
    Trial trial = {.rank = rank, .room = room};
    for (char line[128]; fgets(line, sizeof line, orders);) {
        char *rest;
        Pattern *step = pattern_named(strtok_r(line, " ", &rest));
        trial.bytes = strtoul(rest, &rest, 10);
        trial.out = out + strtoul(rest, &rest, 10) % PAGE;
        trial.in = in + strtoul(rest, &rest, 10) % PAGE;
        const long untimed_steps = strtol(rest, &rest, 10);
        require(step && trial.bytes > 0 && trial.bytes <= room / 2, "no such pattern or size");
        verify(step, &trial);
        const double before = distance_ns(counter);
        const double time = operation_ns(step, &trial, untimed_steps);
        const double after = distance_ns(counter);
        if (rank == 0)
            fprintf(answers, "%.2f %.1f %.1f\n", time, before, after), fflush(answers);
    }
    free(out), free(in);
    fclose(orders), fclose(answers);
}

/* A library could leave out its locks until a second thread has called it. */
static void *call_from_second_thread(void *unused)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return unused;
}

int main(int argc, char **argv)
{
    const bool is_multiple = argc == 4 && strcmp(argv[3], "multiple") == 0;
    const int wanted = is_multiple ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    int provided, size;
    MPI_Init_thread(NULL, NULL, wanted, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    require(argc == 4 && size == 2 && chdir(argv[1]) == 0, "start this through bench/run");
    require(provided >= wanted, "the library lacks MPI_THREAD_MULTIPLE");
    if (is_multiple) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, call_from_second_thread, NULL) == 0, "no thread");
        pthread_join(thread, NULL);
    }
    serve(strtoul(argv[2], NULL, 10));
    return MPI_Finalize();
}
