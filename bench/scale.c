/* Times what must not get worse in a crowd. It builds with any MPI.
 *
 *     mpiexec -n 64 ./scale pair      8 bytes between ranks 0 and 1, while any others wait in MPI
 *     mpiexec -n 2 ./scale idle       the share of a CPU that a wait of 2 seconds takes
 *     mpiexec -n 8 ./scale barrier    a barrier; run it beside a busy process
 *     mpiexec -n 2 ./scale queues     matching in the worst order, with longer and longer queues */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
enum { SAMPLES = 21, TRIPS = 20000, BARRIERS = 100, LONGEST_QUEUE = 1000000 };

static int rank, size;

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_time(void (*step)(void), int steps)
{
    double samples[SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++) {
        const double start = MPI_Wtime();
        for (int i = 0; i < steps; i++)
            step();
        samples[sample] = (MPI_Wtime() - start) / steps;
    }
    qsort(samples, SAMPLES, sizeof *samples, by_value);
    return samples[SAMPLES / 2];
}

static void round_trip(void)
{
    double value = 0;
    for (int turn = 0; turn < 2; turn++)
        if (turn == rank)
            MPI_Send(&value, 1, MPI_DOUBLE, 1 - rank, 0, WORLD);
        else
            MPI_Recv(&value, 1, MPI_DOUBLE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

/* The pair has heard from all the others, so that it has their rings to ignore. */
static void pair(void)
{
    for (int other = 2; other < size && rank < 2; other++)
        MPI_Recv(NULL, 0, MPI_BYTE, other, 0, WORLD, MPI_STATUS_IGNORE);
    for (int member = 0; member < 2 && rank >= 2; member++)
        MPI_Send(NULL, 0, MPI_BYTE, member, 0, WORLD);
    const double time = rank < 2 ? median_time(round_trip, TRIPS) / 2 : 0;
    if (rank == 0)
        printf("%.0f ns one way, beside %d idle ranks\n", time * 1e9, size - 2);
}

static void idle(void)
{
    const clock_t start = clock();
    if (rank == 1)
        sleep(2);
    MPI_Barrier(WORLD);
    if (rank == 0)
        printf("%.2f%% of a CPU\n", 100.0 * (double)(clock() - start) / CLOCKS_PER_SEC / 2);
}

/* The mean counts, since the harm comes in rare and long waits. */
static void barrier(void)
{
    const double start = MPI_Wtime();
    long count = 0;
    for (int goes_on = 1; goes_on; count += BARRIERS) {
        for (int i = 0; i < BARRIERS; i++)
            MPI_Barrier(WORLD);
        goes_on = MPI_Wtime() - start < 2;
        MPI_Bcast(&goes_on, 1, MPI_INT, 0, WORLD);
    }
    if (rank == 0)
        printf("%.1f us a barrier\n", (MPI_Wtime() - start) / (double)count * 1e6);
}

/* Each message has a tag of its own, and the side that comes second goes through them backwards. */
static double time_a_match(int count, int first, MPI_Request *requests)
{
    const double start = MPI_Wtime();
    if (rank != first)
        MPI_Barrier(WORLD);
    for (int step = 0; step < count && rank < 2; step++) {
        const int tag = rank == first ? step : count - 1 - step;
        if (rank == 0)
            MPI_Isend(NULL, 0, MPI_BYTE, 1, tag, WORLD, &requests[step]);
        else
            MPI_Irecv(NULL, 0, MPI_BYTE, 0, tag, WORLD, &requests[step]);
    }
    if (rank == first)
        MPI_Barrier(WORLD);
    MPI_Waitall(rank < 2 ? count : 0, requests, MPI_STATUSES_IGNORE);
    MPI_Barrier(WORLD);
    return (MPI_Wtime() - start) / count;
}

static void queues(void)
{
    static MPI_Request requests[LONGEST_QUEUE];
    for (int count = LONGEST_QUEUE / 100; count <= LONGEST_QUEUE; count *= 10) {
        const double posted = time_a_match(count, 1, requests);
        const double unexpected = time_a_match(count, 0, requests);
        if (rank == 0)
            printf("%7d in a queue: %.0f ns a posted receive, %.0f ns an unexpected message\n",
                   count, posted * 1e9, unexpected * 1e9);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"pair", pair}, {"idle", idle}, {"barrier", barrier}, {"queues", queues}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (argc == 2 && size >= 2 && strcmp(argv[1], cases[i].name) == 0) {
            MPI_Barrier(WORLD);
            cases[i].run();
            MPI_Barrier(WORLD);
            return MPI_Finalize();
        }
    if (rank == 0)
        fprintf(stderr, "usage, with two ranks or more: scale pair|idle|barrier|queues\n");
    MPI_Finalize();
    return 2;
}
