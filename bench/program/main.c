/* Times what bench/run asks for.
 *
 *     mpiexec -n N program                                 starts, passes a barrier and ends
 *     mpiexec -n N program FOLDER ROOM single|multiple|gpu ROOM is the bytes of each buffer
 *
 * Each rank reads an order of ORDER_LENGTH bytes from the pipe FOLDER/orders: "BYTES BLOCKS
 * BUDGET_NS KERNEL OPTION...". Rank 0 answers on FOLDER/answers with the nanoseconds of a step,
 * and with 0 when the job is ready. Between orders the job sleeps in read(), so the jobs of several
 * libraries can take turns within milliseconds. */
#include "trial.h"

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ORDER_LENGTH = 128, BATCHES = 3, MOST_GROWTH = 16, MOST_OVERRUN = 4, LONGEST_ORDER_S = 600 };

/* The ranks meet and compare clocks in FOLDER/board. Through MPI, each meeting would take whole
 * time slices with a library that spins while ranks share CPUs. */
static struct {
    atomic_long arrivals;
    struct {
        double start, end;
    } batch[];
} * board;

static int rank, size;

/* A barrier. Its counter, sequentially consistent, orders the rest of the board. It probes because
 * another rank may still need this one's library to make progress. */
static void meet(void)
{
    static long goal;
    goal += size;
    atomic_fetch_add(&board->arrivals, 1);
    for (int found; atomic_load(&board->arrivals) < goal; sched_yield())
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

/* Ranks that have just woken, and a new thread, may all be on one CPU, and Linux takes longer than
 * a sample to spread them. They are not bound afterwards. */
static void spread(int thread)
{
    cpu_set_t allowed, one;
    require(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "cannot get the affinity");
    CPU_ZERO(&one);
    const int cpus = CPU_COUNT(&allowed);
    for (int cpu = 0, skip = (cut(cpus, size, rank) + thread) % cpus; skip >= 0; cpu++)
        if (CPU_ISSET(cpu, &allowed) && skip-- == 0)
            CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

typedef struct {
    _Alignas(128) Trial trial; /* Two threads share no cache line. */
    const Kernel *kernel;
    long steps;
} Work;

static void *run_steps(void *argument)
{
    Work *work = argument;
    for (long i = 0; i < work->steps; i++, work->trial.step++, work->trial.stamp++)
        work->kernel->step(&work->trial);
    return NULL;
}

static void *run_second_thread(void *work)
{
    spread(1);
    return run_steps(work);
}

/* From the first rank's start to the last one's end. */
static double batch_ns(Work work[2], long steps)
{
    const bool has_second = work->trial.is.threads;
    pthread_t second;
    work[0].steps = work[1].steps = steps;
    meet();
    double start = now_ns();
    require(!has_second || pthread_create(&second, NULL, run_second_thread, &work[1]) == 0,
            "no thread");
    if (has_second)
        sched_yield(); /* it may be waiting for this CPU, only to leave it */
    run_steps(&work[0]);
    if (has_second)
        pthread_join(second, NULL);
    double end = now_ns();
    board->batch[rank].start = start, board->batch[rank].end = end;
    meet();
    for (int other = 0; other < size; other++)
        start = fmin(start, board->batch[other].start), end = fmax(end, board->batch[other].end);
    return end - start;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median over batches. A batch that is too short to count warms up, and the next is longer. One
 * that overruns the budget may only have been interrupted, so it gets a second opinion. */
static double step_ns(Work work[2], double budget_ns)
{
    const double aim = budget_ns / BATCHES;
    double times[BATCHES], spent = 0;
    int count = 0;
    long steps = 1;
    batch_ns(work, 1);
    do {
        const double ns = batch_ns(work, steps);
        if (ns < aim / 2) {
            steps = (long)((double)steps * fmin(aim / ns, MOST_GROWTH));
            count = 0, spent = 0;
        } else
            times[count++] = ns / (double)steps, spent += ns;
    } while (count < BATCHES && spent < budget_ns * (count < 2 ? MOST_OVERRUN : 1));
    qsort(times, count, sizeof *times, by_value);
    return times[(count - 1) / 2];
}

static const Kernel *kernel_named(const char *name)
{
    const Kernel *tables[] = {message_kernels, collective_kernels, window_kernels,  file_kernels,
                              cg_kernels,      transpose_kernels,  manager_kernels, gpu_kernels};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        for (const Kernel *kernel = tables[i]; name && kernel->name; kernel++)
            if (strcmp(kernel->name, name) == 0)
                return kernel;
    require(false, "no such kernel");
    return NULL;
}

static Options parse_options(char *words)
{
    Options is = {0};
    for (const char *word; (word = strtok_r(words, " ", &words));) {
        bool is_known = false;
#define X(name)                   \
    if (strcmp(word, #name) == 0) \
        is_known = is.name = true;
        OPTIONS(X)
#undef X
        require(is_known, "no such option");
    }
    return is;
}

/* The second thread, if there is one, has the second half of the blocks. */
enum { GAP = 512 }; /* doubles between the buffers of two threads, which must share no line */

static void prepare(Work work[2])
{
    Trial *t = &work[0].trial, *second = &work[1].trial;
    const size_t bytes = sizeof(double) * t->count * t->blocks;
    if (t->is.alloc_mem) {
        MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &t->out);
        MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &t->in);
    }
    if (t->is.threads)
        t->blocks /= 2;
    work[1] = work[0];
    second->out = block_at(t, t->out, t->blocks) + GAP;
    second->in = block_at(t, t->in, t->blocks) + GAP;
    second->tag++;
    for (int i = 0; t->is.own_comms && i < 2; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &work[i].trial.comm);
    if (work->kernel->prepare)
        work->kernel->prepare(t);
}

static void finish(Work work[2])
{
    Trial *t = &work[0].trial;
    if (work->kernel->finish)
        work->kernel->finish(t);
    for (int i = 0; t->is.own_comms && i < 2; i++)
        MPI_Comm_free(&work[i].trial.comm);
    if (t->is.alloc_mem)
        MPI_Free_mem(t->out), MPI_Free_mem(t->in);
    meet();
}

static double obey(char *order, Trial *job)
{
    Work work[2] = {{.trial = *job}};
    Trial *t = &work[0].trial;
    t->count = (int)(strtoul(order, &order, 10) / sizeof(double));
    t->blocks = (int)strtol(order, &order, 10);
    const double budget_ns = strtod(order, &order);
    work->kernel = kernel_named(strtok_r(order, " ", &order));
    t->is = parse_options(order);
    spread(0);
    prepare(work);
    const double ns = step_ns(work, budget_ns);
    finish(work);
    job->stamp = t->stamp;
    return ns;
}

/* Does not wait for the other end, so that a job whose driver has gone ends too. */
static int open_pipe(const char *name, int mode)
{
    const int fd = open(name, mode | O_NONBLOCK);
    require(fd >= 0 && fcntl(fd, F_SETFL, 0) == 0, "cannot open the driver's pipe");
    return fd;
}

static void map_board(void)
{
    const int fd = open("board", O_RDWR | O_CREAT, 0600);
    const size_t bytes = sizeof *board + size * sizeof *board->batch;
    require(fd >= 0 && ftruncate(fd, (off_t)bytes) == 0, "cannot make the board");
    board = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    require(board != MAP_FAILED, "cannot map the board");
    close(fd);
}

static void serve(size_t room)
{
    const int orders = open_pipe("orders", O_RDONLY), answers = open_pipe("answers", O_WRONLY);
    Trial job = {.comm = MPI_COMM_WORLD, .rank = rank, .size = size, .tag = 1};
    job.left = (rank + size - 1) % size, job.right = (rank + 1) % size;
    room += GAP * sizeof(double);
    job.out = memset(zeroed(room, 1), 1, room), job.in = memset(zeroed(room, 1), 1, room);
    map_board();
    meet();
    char order[ORDER_LENGTH + 1] = "";
    for (double ns = 0;; ns = obey(order, &job)) {
        if (rank == 0)
            dprintf(answers, "%.2f\n", ns);
        alarm(0);
        if (read(orders, order, ORDER_LENGTH) != ORDER_LENGTH)
            break;
        alarm(LONGEST_ORDER_S); /* A rank that hangs must not outlive a driver that was killed. */
    }
    free(job.out), free(job.in);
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
    int provided;
    if (argc == 4 && strcmp(argv[3], "gpu") == 0)
        start_gpu();
    MPI_Init_thread(NULL, NULL, wanted, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    require(argc == 1 || (argc == 4 && chdir(argv[1]) == 0), "start this through bench/run");
    require(provided >= wanted, "the library lacks MPI_THREAD_MULTIPLE");
    if (is_multiple) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, call_from_second_thread, NULL) == 0, "no thread");
        pthread_join(thread, NULL);
    }
    if (argc == 1)
        MPI_Barrier(MPI_COMM_WORLD);
    else
        serve(strtoul(argv[2], NULL, 10));
    return MPI_Finalize();
}
