/* Heat spreading through a square plate whose edges are kept at zero.
 *
 * Each rank has a strip of rows, and trades its outermost rows with its neighbours at every step.
 * The plate starts as a sum of two sine waves. The scheme shrinks each such wave by a known factor
 * a step, so the program can check every point of its answer. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 240, STEPS = 1500, PICTURE_WIDTH = 60, PICTURE_HEIGHT = 20 };
static const double RATE = 0.2, PI = 3.14159265358979323846;

typedef double row[SIDE + 2]; /* with the edge at both ends */

static double wave(int down, int across, int y, int x, int step)
{
    const double a = down * PI / (SIDE + 1), b = across * PI / (SIDE + 1);
    return pow(1 - 2 * RATE * (2 - cos(a) - cos(b)), step) * sin(a * y) * sin(b * x);
}

static double exact(int y, int x, int step)
{
    return 0.6 * wave(1, 1, y, x, step) + wave(3, 3, y, x, step);
}

static int rows_before(int rank, int size)
{
    return SIDE * rank / size;
}

/* Rows 0 and `rows` + 1 are the halo: copies of the neighbours' rows. */
static void exchange_halo(row *strip, int rows, int above, int below)
{
    MPI_Request requests[4];
    MPI_Irecv(strip[0], SIDE + 2, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(strip[rows + 1], SIDE + 2, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(strip[1], SIDE + 2, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(strip[rows], SIDE + 2, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void advance(row *now, row *next, int rows)
{
    for (int y = 1; y <= rows; y++)
        for (int x = 1; x <= SIDE; x++)
            next[y][x] = now[y][x] + RATE * (now[y - 1][x] + now[y + 1][x] + now[y][x - 1] +
                                             now[y][x + 1] - 4 * now[y][x]);
}

static void draw(row *strip, int rows, int first, int rank)
{
    static const char shades[] = " .:-=+*#%@";
    unsigned char own[PICTURE_HEIGHT][PICTURE_WIDTH] = {{0}}, all[PICTURE_HEIGHT][PICTURE_WIDTH];
    for (int i = 0; i < PICTURE_HEIGHT; i++) {
        const int y = (2 * i + 1) * SIDE / (2 * PICTURE_HEIGHT) + 1 - first;
        for (int j = 0; y >= 1 && y <= rows && j < PICTURE_WIDTH; j++) {
            const double heat = strip[y][(2 * j + 1) * SIDE / (2 * PICTURE_WIDTH) + 1];
            own[i][j] = shades[(int)fmin(9, fmax(0, 7 * heat + 1.5))];
        }
    }
    MPI_Reduce(own, all, sizeof own, MPI_UNSIGNED_CHAR, MPI_MAX, 0, MPI_COMM_WORLD);
    for (int i = 0; rank == 0 && i < PICTURE_HEIGHT; i++)
        printf("  %.*s\n", PICTURE_WIDTH, (const char *)all[i]);
}

int main(int argc, char **argv)
{
    static row strips[2][SIDE + 2];
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > SIDE) {
        fprintf(stderr, "heat: the plate has rows for only %d ranks\n", SIDE);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    const int first = rows_before(rank, size), rows = rows_before(rank + 1, size) - first;
    const int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    const int below = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
    for (int y = 1; y <= rows; y++)
        for (int x = 1; x <= SIDE; x++)
            strips[0][y][x] = exact(first + y, x, 0);

    const double start = MPI_Wtime();
    for (int step = 0; step < STEPS; step++) {
        exchange_halo(strips[step % 2], rows, above, below);
        advance(strips[step % 2], strips[1 - step % 2], rows);
    }
    const double seconds = MPI_Wtime() - start;

    double error = 0;
    for (int y = 1; y <= rows; y++)
        for (int x = 1; x <= SIDE; x++)
            error += fabs(strips[STEPS % 2][y][x] - exact(first + y, x, STEPS)) / (SIDE * SIDE);
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    const int is_right = error < 1e-11;
    draw(strips[STEPS % 2], rows, first, rank);
    if (rank == 0)
        printf("%d steps on %d x %d points and %d ranks took %.0f ms.\n"
               "The answer is %s: on average it is %.1e from the exact one.\n",
               STEPS, SIDE, SIDE, size, 1e3 * seconds, is_right ? "right" : "WRONG", error);
    MPI_Finalize();
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
