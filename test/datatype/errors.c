/* Bad input to the datatype calls gets its class and a message, and changes nothing. */
// test: ranks=1
#include "../support/check.h"

static MPI_Datatype type = MPI_DATATYPE_NULL;

static void constructors(void)
{
    const MPI_Count huge = (MPI_Count)1 << 61;
    CHECK_ERROR(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT, "count");
    CHECK_ERROR(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &type), MPI_ERR_TYPE, "oldtype");
    CHECK_ERROR(MPI_Type_indexed(2, (int[]){1, -4}, (int[]){0, 1}, MPI_INT, &type), MPI_ERR_ARG,
                "array_of_blocklengths[1]");
    CHECK_ERROR(MPI_Type_contiguous_c(huge, MPI_INT, &type), MPI_ERR_VALUE_TOO_LARGE, "overflows");
    CHECK_ERROR(MPI_Type_vector_c(2, 1, huge, MPI_INT, &type), MPI_ERR_VALUE_TOO_LARGE,
                "overflows");
    CHECK_ERROR(MPI_Type_vector_c(huge, 8, 0, MPI_INT, &type), MPI_ERR_VALUE_TOO_LARGE,
                "overflows");
    CHECK_ERROR(MPI_Type_create_subarray_c(2, (MPI_Count[]){huge, huge}, (MPI_Count[]){1, 1},
                                           (MPI_Count[]){0, 0}, MPI_ORDER_C, MPI_INT, &type),
                MPI_ERR_VALUE_TOO_LARGE, "overflows");
    CHECK_ERROR(MPI_Type_create_f90_real(99, 1, &type), MPI_ERR_ARG, "precision of 99");
    CHECK_ERROR(MPI_Type_create_f90_integer(99, &type), MPI_ERR_ARG, "range of 99");
    CHECK_ERROR(MPI_Type_match_size(MPI_TYPECLASS_REAL, 5, &type), MPI_ERR_ARG, "size 5");
}

static int subarray(int subsize, int start, int order)
{
    return MPI_Type_create_subarray(1, (int[]){10}, &subsize, &start, order, MPI_INT, &type);
}

static int darray(int rank, int distrib, int darg, int psize)
{
    return MPI_Type_create_darray(2, rank, 1, (int[]){10}, &distrib, &darg, &psize, MPI_ORDER_C,
                                  MPI_INT, &type);
}

static void arrays(void)
{
    CHECK_ERROR(subarray(6, 5, MPI_ORDER_C), MPI_ERR_ARG, "6 from 5");
    CHECK_ERROR(subarray(1, 1, -7), MPI_ERR_ARG, "order");
    CHECK_ERROR(darray(2, MPI_DISTRIBUTE_CYCLIC, 1, 2), MPI_ERR_RANK, "rank");
    CHECK_ERROR(darray(0, MPI_DISTRIBUTE_CYCLIC, 1, 3), MPI_ERR_ARG, "grid of 3");
    CHECK_ERROR(darray(0, MPI_DISTRIBUTE_CYCLIC, 0, 2), MPI_ERR_ARG, "must be positive");
    CHECK_ERROR(darray(0, MPI_DISTRIBUTE_BLOCK, 4, 2), MPI_ERR_ARG, "too small");
    CHECK_ERROR(darray(0, MPI_DISTRIBUTE_NONE, 4, 2), MPI_ERR_ARG, "not distributed");
    CHECK_ERROR(darray(0, -7, 4, 2), MPI_ERR_ARG, "array_of_distribs");
}

static void decoding_and_freeing(void)
{
    int n;
    MPI_Datatype part = MPI_INT;
    CHECK_ERROR(MPI_Type_free(&part), MPI_ERR_TYPE, "predefined");
    MPI_Type_create_f90_integer(3, &part);
    CHECK_ERROR(MPI_Type_free(&part), MPI_ERR_TYPE, "predefined");
    CHECK_ERROR(MPI_Type_get_contents(MPI_INT, 1, 0, 1, &n, NULL, &part), MPI_ERR_TYPE, "named");

    MPI_Type_contiguous_c(3, MPI_INT, &type);
    CHECK_ERROR(MPI_Type_get_envelope(type, &n, &n, &n, &n), MPI_ERR_TYPE, "large counts");
    CHECK_ERROR(MPI_Type_get_contents_c(type, 0, 0, 0, 1, NULL, NULL, NULL, &part), MPI_ERR_ARG,
                "max_large_counts is 0");
    part = type;
    MPI_Type_free(&type);
    CHECK_ERROR(MPI_Type_free(&part), MPI_ERR_TYPE, "datatype");
}

static void packing(void)
{
    int values[2] = {1, 2}, position = 1;
    char packed[8] = "";
    MPI_Aint at = 0;
    CHECK_ERROR(MPI_Pack(values, 2, MPI_INT, packed, 8, &position, MPI_COMM_SELF), MPI_ERR_TRUNCATE,
                "only 7");
    CHECK_ERROR(MPI_Unpack(packed, 8, &position, values, 2, MPI_INT, MPI_COMM_SELF),
                MPI_ERR_TRUNCATE, "only 7");
    CHECK_ERROR(MPI_Pack(values, 0, MPI_INT, packed, 0, &position, MPI_COMM_SELF), MPI_ERR_ARG,
                "position is 1");
    CHECK_ERROR(MPI_Pack(values, 1, MPI_INT, NULL, 8, &position, MPI_COMM_SELF), MPI_ERR_BUFFER,
                "outbuf");
    CHECK_ERROR(MPI_Pack_external("ebcdic", values, 1, MPI_INT, packed, 8, &at),
                MPI_ERR_UNSUPPORTED_DATAREP, "ebcdic");
    CHECK(position == 1 && at == 0 && packed[1] == 0 && values[0] == 1);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    constructors();
    arrays();
    CHECK(type == MPI_DATATYPE_NULL);
    decoding_and_freeing();
    packing();
    return MPI_Finalize();
}
