/* Datatypes that are huge, deep, empty or backwards. */
// test: ranks=1 wrong=memory,overlaps
#include <sys/resource.h>

#include "../support/check.h"

static void check_bounds(MPI_Datatype type, MPI_Count size, MPI_Count lb, MPI_Count extent)
{
    MPI_Count got_size, got_lb, got_extent;
    MPI_Type_size_x(type, &got_size);
    MPI_Type_get_extent_x(type, &got_lb, &got_extent);
    CHECK_EQ(got_size, size);
    CHECK_EQ(got_lb, lb);
    CHECK_EQ(got_extent, extent);
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void huge_counts_cost_no_memory(void)
{
    const MPI_Count rows = (MPI_Count)1 << 35, columns = 1 << 20;
    const long before = peak_kib();
    MPI_Datatype row, matrix;
    MPI_Type_vector_c(columns, 1, 2, MPI_SHORT, &row);
    MPI_Type_create_hvector_c(rows, 1, 8 * columns, row, &matrix);
    MPI_Type_commit(&matrix);
    CHECK(peak_kib() - before < 4096);
    check_bounds(matrix, 2 * rows * columns, 0, 8 * columns * (rows - 1) + 4 * columns - 2);

    int size, small;
    MPI_Count large;
    MPI_Status status;
    MPI_Type_size(matrix, &size);
    CHECK_EQ(size, MPI_UNDEFINED);
    MPI_Status_set_cancelled(&status, 0);
    MPI_Status_set_elements_x(&status, matrix, rows + 1);
    MPI_Get_elements_x(&status, matrix, &large);
    CHECK_EQ(large, rows + 1);
    MPI_Get_elements(&status, matrix, &small);
    CHECK_EQ(small, MPI_UNDEFINED);
    MPI_Status_set_elements_c(&status, MPI_SHORT, 3 * rows * columns);
    MPI_Get_count_c(&status, matrix, &large);
    CHECK_EQ(large, 3);

    /* The start of it is all that a short message touches. */
    short received[6] = {0};
    MPI_Sendrecv((short[]){1, 2, 3}, 3, MPI_SHORT, 0, 0, received, 1, matrix, 0, 0, MPI_COMM_SELF,
                 &status);
    CHECK(memcmp(received, (short[]){1, 0, 2, 0, 3, 0}, sizeof received) == 0);
    MPI_Type_free(&row);
    MPI_Type_free(&matrix);
}

enum { DEEPEST = 32768 };

/* Each level puts one more value, after a gap, behind all the others. */
static MPI_Datatype nest(int depth)
{
    MPI_Datatype type;
    MPI_Type_dup(MPI_INT, &type);
    for (int level = 1; level < depth; level++) {
        MPI_Datatype inner = type;
        MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8 * (MPI_Aint)level},
                               (MPI_Datatype[]){inner, level % 2 ? MPI_UNSIGNED : MPI_INT}, &type);
        MPI_Type_free(&inner);
    }
    MPI_Type_commit(&type);
    return type;
}

static void deep_nesting(void)
{
    enum { DEPTH = 20000 };
    MPI_Datatype type = nest(DEPTH);
    int *loose = allocate(2 * DEPTH * sizeof(int)), *tight = allocate(DEPTH * sizeof(int));
    for (int i = 0; i < 2 * DEPTH; i++)
        loose[i] = i;
    int position = 0;
    MPI_Pack(loose, 1, type, tight, DEPTH * sizeof(int), &position, MPI_COMM_SELF);
    for (int i = 0; i < DEPTH; i++)
        CHECK_EQ(tight[i], 2 * i);
    MPI_Type_free(&type);

    int elements;
    MPI_Status status;
    type = nest(DEEPEST);
    MPI_Sendrecv(tight, 12, MPI_BYTE, 0, 0, loose, 1, type, 0, 0, MPI_COMM_SELF, &status);
    MPI_Get_elements(&status, type, &elements);
    CHECK_EQ(elements, 3);
    MPI_Type_free(&type);
    free(loose);
    free(tight);
}

static MPI_Aint extent_in_file(MPI_Datatype type)
{
    MPI_File file;
    MPI_Aint extent = -1;
    MPI_File_open(MPI_COMM_SELF, "empty",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL);
    CHECK_EQ(MPI_File_get_type_extent(file, type, &extent), MPI_SUCCESS);
    MPI_File_close(&file);
    return extent;
}

static void too_deep(void)
{
    static int ones[DEEPEST + 1], zeros[DEEPEST + 1];
    for (int i = 0; i <= DEEPEST; i++)
        ones[i] = 1;
    MPI_Datatype deepest = nest(DEEPEST), type;
    CHECK_EQ(extent_in_file(deepest), 8 * DEEPEST - 4);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Type_dup(deepest, &type), MPI_ERR_TYPE, "the limit is 32768");
    CHECK_ERROR(MPI_Type_vector(0, 1, 1, deepest, &type), MPI_ERR_TYPE, "depth of 32769");
    CHECK_ERROR(
        MPI_Type_create_subarray(DEEPEST + 1, ones, ones, zeros, MPI_ORDER_C, MPI_INT, &type),
        MPI_ERR_TYPE, "depth of 32769");
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    MPI_Type_free(&deepest);
}

/* A walk that did not know a part when it met it again would take 2^100 steps. */
static void parts_used_twice(void)
{
    MPI_Datatype type;
    MPI_Type_dup(MPI_LONG, &type);
    for (int level = 0; level < 100; level++) {
        MPI_Datatype inner = type;
        MPI_Type_create_struct(2, (int[]){1, 0}, (MPI_Aint[]){0, 0}, (MPI_Datatype[]){inner, inner},
                               &type);
        MPI_Type_free(&inner);
    }
    MPI_Type_commit(&type);
    CHECK_EQ(extent_in_file(type), 4);
    MPI_Type_free(&type);
}

static void empty_parts_have_no_bounds(void)
{
    MPI_Datatype empty, mixed;
    MPI_Type_vector(0, 5, 7, MPI_INT, &empty);
    check_bounds(empty, 0, 0, 0);
    MPI_Type_create_struct(3, (int[]){0, 1, 9}, (MPI_Aint[]){-64, 8, 400},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_INT, empty}, &mixed);
    check_bounds(mixed, 4, 8, 4);

    int count;
    MPI_Status status;
    MPI_Type_commit(&empty);
    MPI_Sendrecv(NULL, 3, empty, 0, 0, NULL, 5, empty, 0, 0, MPI_COMM_SELF, &status);
    MPI_Get_count(&status, empty, &count);
    CHECK_EQ(count, 0);
    MPI_Type_free(&empty);
    MPI_Type_free(&mixed);
}

static void structures_are_padded_unless_resized(void)
{
    MPI_Datatype padded, tight, outer;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &padded);
    check_bounds(padded, 9, 0, 16);
    MPI_Type_create_resized(padded, 0, 9, &tight);
    MPI_Type_create_struct(1, (int[]){3}, (MPI_Aint[]){0}, &tight, &outer);
    check_bounds(outer, 27, 0, 27);
    MPI_Type_free(&padded);
    MPI_Type_free(&tight);
    MPI_Type_free(&outer);
}

static void negative_extents_run_backwards(void)
{
    MPI_Datatype backwards;
    MPI_Type_create_resized(MPI_INT, 0, -(MPI_Aint)sizeof(int), &backwards);
    MPI_Type_commit(&backwards);
    int values[] = {1, 2, 3, 4, 5}, reversed[5];
    MPI_Sendrecv(&values[4], 5, backwards, 0, 0, reversed, 5, MPI_INT, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    CHECK(memcmp(reversed, (int[]){5, 4, 3, 2, 1}, sizeof reversed) == 0);
    MPI_Type_free(&backwards);
}

static void addresses_count_from_bottom(void)
{
    static int first = 7;
    int second = 8, both[2];
    MPI_Aint addresses[2];
    MPI_Datatype type;
    MPI_Get_address(&first, &addresses[0]);
    MPI_Get_address(&second, &addresses[1]);
    CHECK_EQ(MPI_Aint_add(addresses[0], MPI_Aint_diff(addresses[1], addresses[0])), addresses[1]);
    MPI_Type_create_hindexed_block(2, 1, addresses, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Sendrecv(MPI_BOTTOM, 1, type, 0, 0, both, 2, MPI_INT, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    CHECK(both[0] == 7 && both[1] == 8);
    MPI_Type_free(&type);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    huge_counts_cost_no_memory();
    deep_nesting();
    too_deep();
    parts_used_twice();
    empty_parts_have_no_bounds();
    structures_are_padded_unless_resized();
    negative_extents_run_backwards();
    addresses_count_from_bottom();
    return MPI_Finalize();
}
