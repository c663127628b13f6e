/* Writes and reads a block-cyclic 2-D array of doubles collectively. Its tiles have t->count
 * elements a side.
 *
 * Each write is to a new file. Flushed, it measures the disk, and unflushed, the library and the
 * page cache. Not every MPI flushes when it closes, so MPI_File_sync asks for that. */
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 2048 };

static MPI_Datatype share;
static double *values;
static int count;

static MPI_File open_file(const Trial *t, long number, int mode)
{
    char path[32];
    snprintf(path, sizeof path, "array-%ld", number);
    MPI_Info info;
    MPI_Info_create(&info);
    if (!t->is.flushed)
        MPI_Info_set(info, "sluice_flush_on_close", "false");
    MPI_File file;
    MPI_File_open(t->comm, path, mode, info, &file);
    MPI_Info_free(&info);
    MPI_File_set_view(file, 0, MPI_DOUBLE, share, "native", MPI_INFO_NULL);
    return file;
}

/* The wider side of the grid of ranks runs along the rows, so that they interleave. */
static void prepare(Trial *t)
{
    int grid[2] = {0, 0}, bytes;
    MPI_Dims_create(t->size, 2, grid);
    MPI_Type_create_darray(t->size, t->rank, 2, (int[]){SIDE, SIDE},
                           (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_CYCLIC},
                           (int[]){t->count, t->count}, (int[]){grid[1], grid[0]}, MPI_ORDER_C,
                           MPI_DOUBLE, &share);
    MPI_Type_commit(&share);
    MPI_Type_size(share, &bytes);
    count = bytes / (int)sizeof(double);
    values = zeroed(count, sizeof *values);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
}

static void write_array(Trial *t)
{
    fill(values, count, (double)t->rank * count);
    MPI_File file = open_file(t, t->step, MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL);
    MPI_File_write_all(file, values, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
    if (t->is.flushed)
        MPI_File_sync(file);
    MPI_File_close(&file);
}

static void read_array(Trial *t)
{
    fill(values, count, -1);
    MPI_File file = open_file(t, 0, MPI_MODE_RDONLY);
    MPI_File_read_all(file, values, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    check(values, count, (double)t->rank * count, 1);
}

static void remove_files(const Trial *t, long files)
{
    for (long number = 0; number < files; number++) {
        MPI_File file = open_file(t, number, MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE);
        MPI_File_close(&file);
    }
    MPI_Type_free(&share);
    free(values);
}

static void finish_writing(Trial *t)
{
    read_array(t);
    remove_files(t, t->step);
}

static void prepare_reading(Trial *t)
{
    prepare(t);
    write_array(t);
}

static void finish_reading(Trial *t)
{
    remove_files(t, 1);
}

const Kernel file_kernels[] = {
    {"write", write_array, prepare, finish_writing},
    {"read", read_array, prepare_reading, finish_reading},
    {0},
};
