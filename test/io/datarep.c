/* external32 and registered representations: the bytes, scaled views, and reads cut short. */
// test: ranks=2 layouts=shm
#include "io/file.h"

static MPI_Status status;

/* A long has 4 bytes in external32, and so the view's stride is 8. */
static void test_external32(MPI_File file)
{
    MPI_Datatype tile, four;
    MPI_Type_create_darray(2, world_rank(), 1, (int[]){6}, (int[]){MPI_DISTRIBUTE_CYCLIC},
                           (int[]){1}, (int[]){2}, MPI_ORDER_C, MPI_LONG, &tile);
    MPI_Type_contiguous(4, MPI_LONG, &four);
    MPI_Type_commit(&tile);
    MPI_Type_commit(&four);
    MPI_File_set_view(file, 0, MPI_LONG, tile, "external32", MPI_INFO_NULL);
    MPI_Aint extent;
    MPI_File_get_type_extent(file, tile, &extent);
    CHECK_EQ(extent, 24);

    const long out[] = {0x01020304 + world_rank(), -2, 7};
    long in[] = {9, 9, 9, 9};
    unsigned char bytes[32];
    MPI_File_write_all(file, out, 3, MPI_LONG, &status);
    CHECK_EQ(elements_in(&status, MPI_LONG), 3);
    CHECK_EQ(read_scratch(bytes, sizeof bytes), 24);
    CHECK(memcmp(bytes, "\1\2\3\4\1\2\3\5\377\377\377\376", 12) == 0);

    MPI_Request request;
    MPI_File_iread_at_all(file, 0, in, 1, four, &request);
    MPI_Wait(&request, &status);
    CHECK_EQ(elements_in(&status, four), 3);
    CHECK(memcmp(in, out, sizeof out) == 0 && in[3] == 9);
    MPI_Type_free(&tile);
    MPI_Type_free(&four);
}

static void check_extent(MPI_File file, MPI_Datatype *type, MPI_Count wanted)
{
    MPI_Count extent;
    MPI_File_get_type_extent_c(file, *type, &extent);
    CHECK_EQ(extent, wanted);
    MPI_Type_free(type);
}

/* Displacements in elements are scaled, and those in bytes are not. */
static void test_scaling(MPI_File file)
{
    const int lengths[] = {1, 2}, places[] = {0, 5};
    const MPI_Aint bytes[] = {0, 41};
    MPI_Datatype type;
    MPI_Type_vector_c(3, 2, 4, MPI_LONG, &type);
    check_extent(file, &type, 40);
    MPI_Type_create_hvector(3, 2, 100, MPI_LONG, &type);
    check_extent(file, &type, 208);
    MPI_Type_indexed(2, lengths, places, MPI_LONG, &type);
    check_extent(file, &type, 28);
    MPI_Type_create_indexed_block(2, 3, places, MPI_LONG, &type);
    check_extent(file, &type, 32);
    MPI_Type_create_hindexed(2, lengths, bytes, MPI_LONG, &type);
    check_extent(file, &type, 49);
    MPI_Type_create_hindexed_block(2, 3, bytes, MPI_LONG, &type);
    check_extent(file, &type, 53);
    MPI_Type_create_struct(2, lengths, bytes, (MPI_Datatype[]){MPI_LONG, MPI_DOUBLE_INT}, &type);
    check_extent(file, &type, 65);
    MPI_Type_create_subarray(2, (int[]){3, 9}, lengths, places, MPI_ORDER_C, MPI_LONG, &type);
    check_extent(file, &type, 108);
    MPI_Type_create_resized(MPI_LONG, 0, 16, &type);
    check_extent(file, &type, 16);
}

/* ---- A representation that keeps an int in one byte ---- */

static int one_byte(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    *extent = 1;
    return type == MPI_INT && state == &status ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int narrow_c(void *buffer, MPI_Datatype type, MPI_Count count, void *encoded,
                    MPI_Offset position, void *state)
{
    for (MPI_Count i = 0; i < count; i++)
        ((unsigned char *)encoded)[i] = (unsigned char)((int *)buffer)[position + i];
    return type == MPI_INT && state == &status ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int widen(void *buffer, MPI_Datatype type, int count, void *encoded, MPI_Offset position,
                 void *state)
{
    for (int i = 0; i < count; i++)
        ((int *)buffer)[position + i] = ((unsigned char *)encoded)[i];
    return type == MPI_INT && state == &status ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static void test_registered(MPI_File file)
{
    MPI_Register_datarep_c("out", MPI_CONVERSION_FN_NULL_C, narrow_c, one_byte, &status);
    MPI_Register_datarep("in", widen, MPI_CONVERSION_FN_NULL, one_byte, &status);
    CHECK_ERROR(MPI_Register_datarep("native", widen, widen, one_byte, NULL), MPI_ERR_DUP_DATAREP,
                "native");
    int values[6] = {'a' + world_rank(), 'z'};
    MPI_File_set_size(file, 0);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "out", MPI_INFO_NULL);
    MPI_File_write_ordered(file, values, 2, MPI_INT, &status);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "in", MPI_INFO_NULL);
    MPI_File_read(file, values, 6, MPI_INT, &status);
    CHECK_EQ(elements_in(&status, MPI_INT), 4);
    CHECK(memcmp(values, (int[]){'a', 'z', 'b', 'z', 0, 0}, sizeof values) == 0);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_write(file, values, 1, MPI_INT, &status), MPI_ERR_CONVERSION, "\"in\"");
    CHECK_ERROR(MPI_File_read(file, values, 1, MPI_FLOAT, &status), MPI_ERR_CONVERSION, "extent");
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_File file = open_scratch();
    test_external32(file);
    test_scaling(file);
    test_registered(file);
    MPI_File_close(&file);
    MPI_Finalize();
}
