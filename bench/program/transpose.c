/* An application: the transpose of a 3-D array between slabs of x and slabs of y, as in a parallel
 * FFT. a[x][y][z] becomes b[y][x][z]. */
#include "trial.h"

#include <stdlib.h>
#include <string.h>

enum { SIDE = 64 };

static double *a, *b, *packed, *received;
static int *counts, *starts, first, planes;

static void prepare(Trial *t)
{
    first = cut(SIDE, t->size, t->rank), planes = cut(SIDE, t->size, t->rank + 1) - first;
    const size_t slab = (size_t)planes * SIDE * SIDE;
    a = zeroed(4 * slab, sizeof *a), b = a + slab, packed = b + slab, received = packed + slab;
    counts = zeroed(t->size, sizeof *counts), starts = zeroed(t->size, sizeof *starts);
    for (int other = 0; other < t->size; other++) {
        starts[other] = cut(SIDE, t->size, other) * planes * SIDE;
        counts[other] = cut(SIDE, t->size, other + 1) * planes * SIDE - starts[other];
    }
}

static double *line(double *array, int outer, int inner, int inner_count)
{
    return array + ((size_t)outer * inner_count + inner) * SIDE;
}

static void transpose(Trial *t)
{
    const double base = first_of(t, 0);
    fill(a, planes * SIDE * SIDE, base + first * SIDE * SIDE);
    for (int x = 0; x < planes; x++)
        for (int y = 0; y < SIDE; y++)
            memcpy(line(packed, y, x, planes), line(a, x, y, SIDE), SIDE * sizeof *a);
    MPI_Alltoallv(packed, counts, starts, MPI_DOUBLE, received, counts, starts, MPI_DOUBLE,
                  t->comm);
    for (int other = 0; other < t->size; other++) {
        const int x = cut(SIDE, t->size, other), lines = cut(SIDE, t->size, other + 1) - x;
        for (int y = 0; y < planes; y++)
            memcpy(line(b, y, x, SIDE), line(received + starts[other], y, 0, lines),
                   sizeof *b * lines * SIDE);
    }
    for (int y = 0; y < planes; y++)
        for (int x = 0; x < SIDE; x++)
            check(line(b, y, x, SIDE), SIDE, base + (x * SIDE + first + y) * SIDE, 1);
}

static void finish(Trial *t)
{
    (void)t;
    free(a), free(counts), free(starts);
}

const Kernel transpose_kernels[] = {{"transpose", transpose, prepare, finish}, {0}};
