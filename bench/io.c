/* Writes and reads a block-cyclic 2-D array of doubles collectively, and prints the median rates.
 *
 *     mpicc -O2 bench/io.c -o io && mpiexec -n 2 ./io [FILE]
 *
 * It builds with any MPI. Each write is to a new file, and its time includes setting the view and
 * closing. It is timed flushed, which measures the disk, and unflushed, which measures the library
 * and the page cache. Not every MPI flushes when it closes, so MPI_File_sync asks for that. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 2048, REPEATS = 7 };

typedef enum Job { WRITE_FLUSHED, WRITE_UNFLUSHED, READ, JOBS } Job;

static const char *path = "io-benchmark.data";
static int rank, size;

/* The wider side of the grid of ranks runs along the rows, so that they interleave. */
static MPI_Datatype share_of_array(int block)
{
    int grid[2] = {0, 0};
    MPI_Dims_create(size, 2, grid);
    MPI_Datatype share;
    MPI_Type_create_darray(
        size, rank, 2, (int[]){SIDE, SIDE}, (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_CYCLIC},
        (int[]){block, block}, (int[]){grid[1], grid[0]}, MPI_ORDER_C, MPI_DOUBLE, &share);
    MPI_Type_commit(&share);
    return share;
}

static MPI_File open_for(Job job)
{
    MPI_Info info;
    MPI_Info_create(&info);
    if (job == WRITE_UNFLUSHED)
        MPI_Info_set(info, "sluice_flush_on_close", "false");
    const int amode =
        job == READ ? MPI_MODE_RDONLY : MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL;
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, path, amode, info, &file);
    MPI_Info_free(&info);
    return file;
}

static double time_transfer(Job job, MPI_Datatype share, double *values, int count)
{
    MPI_File file = open_for(job);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    MPI_File_set_view(file, 0, MPI_DOUBLE, share, "native", MPI_INFO_NULL);
    if (job == READ)
        MPI_File_read_all(file, values, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
    else
        MPI_File_write_all(file, values, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
    if (job == WRITE_FLUSHED)
        MPI_File_sync(file);
    MPI_File_close(&file);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime() - start;
}

static int compare(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double median_rate(double seconds[REPEATS])
{
    qsort(seconds, REPEATS, sizeof *seconds, compare);
    return 1e-6 * SIDE * SIDE * sizeof(double) / seconds[REPEATS / 2];
}

static _Noreturn void give_up(const char *why)
{
    fprintf(stderr, "%s\n", why);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static void delete_file(void)
{
    if (rank == 0)
        MPI_File_delete(path, MPI_INFO_NULL);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void measure(int block)
{
    MPI_Datatype share = share_of_array(block);
    int bytes;
    MPI_Type_size(share, &bytes);
    const int count = bytes / (int)sizeof(double);
    double *out = malloc((size_t)bytes + 1), *in = malloc((size_t)bytes + 1);
    if (!out || !in)
        give_up("out of memory");
    for (int i = 0; i < count; i++)
        out[i] = (double)i * size + rank;
    double seconds[JOBS][REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        memset(in, 0, (size_t)bytes);
        seconds[WRITE_FLUSHED][i] = time_transfer(WRITE_FLUSHED, share, out, count);
        delete_file();
        seconds[WRITE_UNFLUSHED][i] = time_transfer(WRITE_UNFLUSHED, share, out, count);
        seconds[READ][i] = time_transfer(READ, share, in, count);
        delete_file();
        if (memcmp(in, out, (size_t)bytes) != 0)
            give_up("what was read is not what was written");
    }
    if (rank == 0)
        printf("%5d %14.0f %14.0f %14.0f\n", block, median_rate(seconds[WRITE_FLUSHED]),
               median_rate(seconds[WRITE_UNFLUSHED]), median_rate(seconds[READ]));
    free(out);
    free(in);
    MPI_Type_free(&share);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    path = argc > 1 ? argv[1] : path;
    if (rank == 0)
        printf("block   flushed MB/s unflushed MB/s      read MB/s\n");
    for (int block = 8; block <= 512; block *= 8)
        measure(block);
    MPI_Finalize();
}
