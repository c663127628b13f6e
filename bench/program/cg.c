/* An application: one implicit step of the heat equation on a square, by conjugate gradients. The
 * ranks form a grid, and each has a tile with a halo one cell wide. */
#include "trial.h"

#include <math.h>
#include <stdlib.h>

enum { SIDE = 192, MOST_ITERATIONS = 500 };
static const double DIAGONAL = 4.1, TOLERANCE = 1e-8;

static MPI_Comm grid;
static MPI_Datatype column;
static int rows, columns, width, cells; /* `width` and `cells` count the halo too */
static int first_row, first_column, up, down, left, right;
static double *b, *x, *r, *p, *q;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares i. */
#define EACH_CELL(i)                      \
    for (int row = 1; row <= rows; row++) \
        for (int i = row * width + 1; i <= row * width + columns; i++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The answer, at a cell of the tile or its halo. It is zero outside the square. */
static double solution(int cell)
{
    const int i = first_row + cell / width - 1, j = first_column + cell % width - 1;
    return i < 0 || i >= SIDE || j < 0 || j >= SIDE ? 0 : 1 + (i * 7 + j * j) % 11;
}

static void multiply(const double *restrict in, double *restrict out)
{
    EACH_CELL (i)
        out[i] = DIAGONAL * in[i] - in[i - 1] - in[i + 1] - in[i - width] - in[i + width];
}

static void prepare(Trial *t)
{
    int sides[2] = {0, 0}, place[2];
    MPI_Dims_create(t->size, 2, sides);
    MPI_Cart_create(t->comm, 2, sides, (int[]){0, 0}, 0, &grid);
    MPI_Cart_coords(grid, t->rank, 2, place);
    MPI_Cart_shift(grid, 0, 1, &up, &down), MPI_Cart_shift(grid, 1, 1, &left, &right);
    first_row = cut(SIDE, sides[0], place[0]), first_column = cut(SIDE, sides[1], place[1]);
    rows = cut(SIDE, sides[0], place[0] + 1) - first_row;
    columns = cut(SIDE, sides[1], place[1] + 1) - first_column;
    width = columns + 2, cells = (rows + 2) * width;
    MPI_Type_vector(rows, 1, width, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    b = zeroed(5 * (size_t)cells, sizeof *b);
    x = b + cells, r = x + cells, p = r + cells, q = p + cells;
    for (int i = 0; i < cells; i++)
        x[i] = solution(i);
    multiply(x, b);
}

static void exchange_halos(double *v)
{
    MPI_Request requests[8];
    double *top = v + width + 1, *bottom = v + rows * width + 1;
    MPI_Irecv(top - width, columns, MPI_DOUBLE, up, 0, grid, &requests[0]);
    MPI_Irecv(bottom + width, columns, MPI_DOUBLE, down, 0, grid, &requests[1]);
    MPI_Irecv(top - 1, 1, column, left, 0, grid, &requests[2]);
    MPI_Irecv(top + columns, 1, column, right, 0, grid, &requests[3]);
    MPI_Isend(top, columns, MPI_DOUBLE, up, 0, grid, &requests[4]);
    MPI_Isend(bottom, columns, MPI_DOUBLE, down, 0, grid, &requests[5]);
    MPI_Isend(top, 1, column, left, 0, grid, &requests[6]);
    MPI_Isend(top + columns - 1, 1, column, right, 0, grid, &requests[7]);
    MPI_Waitall(8, requests, no_statuses);
}

static double dot(const double *u, const double *v)
{
    double sum = 0;
    EACH_CELL (i)
        sum += u[i] * v[i];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, grid);
    return sum;
}

static void solve(Trial *t)
{
    (void)t;
    EACH_CELL (i)
        x[i] = 0, r[i] = p[i] = b[i];
    double norm = dot(r, r);
    const double goal = norm * TOLERANCE * TOLERANCE;
    for (int iteration = 0; iteration < MOST_ITERATIONS && norm > goal; iteration++) {
        exchange_halos(p);
        multiply(p, q);
        const double alpha = norm / dot(p, q), previous = norm;
        EACH_CELL (i)
            x[i] += alpha * p[i], r[i] -= alpha * q[i];
        norm = dot(r, r);
        const double beta = norm / previous;
        EACH_CELL (i)
            p[i] = r[i] + beta * p[i];
    }
    EACH_CELL (i)
        require(fabs(x[i] - solution(i)) < 1e-4, "a wrong solution");
}

static void finish(Trial *t)
{
    (void)t;
    MPI_Type_free(&column);
    MPI_Comm_free(&grid);
    free(b);
}

const Kernel cg_kernels[] = {{"cg", solve, prepare, finish}, {0}};
