/* Every constructor, in both forms, gives its arguments back; and what else a datatype can tell. */
// test: ranks=1
#include <stdarg.h>

#include "../support/check.h"

enum { ROOM = 16 };

static const int TWO_THREE[] = {2, 3}, NINE_ONE[] = {9, 1};
static const MPI_Aint BYTES[] = {90, 10};
static const MPI_Count WIDE_TWO_THREE[] = {2, 3}, WIDE_NINE_ONE[] = {9, 1}, WIDE_BYTES[] = {90, 10};

static MPI_Datatype type;

static void append(char *text, MPI_Count number)
{
    sprintf(text + strlen(text), " %lld", (long long)number);
}

static void describe(char *text, int combiner, int type_count)
{
    MPI_Count lengths[4], large[ROOM];
    MPI_Aint addresses[ROOM];
    MPI_Datatype types[ROOM];
    int integers[ROOM], got_combiner;
    MPI_Type_get_envelope_c(type, &lengths[0], &lengths[1], &lengths[2], &lengths[3],
                            &got_combiner);
    CHECK_EQ(got_combiner, combiner);
    CHECK_EQ(lengths[3], type_count);
    MPI_Type_get_contents_c(type, ROOM, ROOM, ROOM, ROOM, integers, addresses, large, types);
    for (int i = 0; i < type_count; i++)
        CHECK(types[i] == MPI_SHORT);
    for (int sort = 0; sort < 3; sort++) {
        for (int i = 0; i < lengths[sort]; i++)
            append(text, sort == 0 ? integers[i] : sort == 1 ? addresses[i] : large[i]);
        sprintf(text + strlen(text), " |");
    }
}

/* Checks `type` against "integers | addresses | large counts |", and frees it if it is derived. */
static void expect(int combiner, int type_count, const char *format, ...)
{
    char got[512] = "", wanted[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(wanted, sizeof wanted, format, arguments);
    va_end(arguments);
    describe(got, combiner, type_count);
    if (strcmp(got + 1, wanted) != 0)
        FAIL("combiner %d has the contents \"%s\", not \"%s\"", combiner, got + 1, wanted);
    if (type_count > 0)
        MPI_Type_free(&type);
}

static void plain_forms(void)
{
    MPI_Type_dup(MPI_SHORT, &type);
    expect(MPI_COMBINER_DUP, 1, "| | |");
    MPI_Type_contiguous(5, MPI_SHORT, &type);
    expect(MPI_COMBINER_CONTIGUOUS, 1, "5 | | |");
    MPI_Type_vector(5, 6, -7, MPI_SHORT, &type);
    expect(MPI_COMBINER_VECTOR, 1, "5 6 -7 | | |");
    MPI_Type_create_hvector(5, 6, 70, MPI_SHORT, &type);
    expect(MPI_COMBINER_HVECTOR, 1, "5 6 | 70 | |");
    MPI_Type_indexed(2, TWO_THREE, NINE_ONE, MPI_SHORT, &type);
    expect(MPI_COMBINER_INDEXED, 1, "2 2 3 9 1 | | |");
    MPI_Type_create_hindexed(2, TWO_THREE, BYTES, MPI_SHORT, &type);
    expect(MPI_COMBINER_HINDEXED, 1, "2 2 3 | 90 10 | |");
    MPI_Type_create_indexed_block(2, 4, NINE_ONE, MPI_SHORT, &type);
    expect(MPI_COMBINER_INDEXED_BLOCK, 1, "2 4 9 1 | | |");
    MPI_Type_create_hindexed_block(2, 4, BYTES, MPI_SHORT, &type);
    expect(MPI_COMBINER_HINDEXED_BLOCK, 1, "2 4 | 90 10 | |");
    MPI_Type_create_struct(2, TWO_THREE, BYTES, (MPI_Datatype[]){MPI_SHORT, MPI_SHORT}, &type);
    expect(MPI_COMBINER_STRUCT, 2, "2 2 3 | 90 10 | |");
    MPI_Type_create_resized(MPI_SHORT, -4, 12, &type);
    expect(MPI_COMBINER_RESIZED, 1, "| -4 12 | |");
    MPI_Type_create_subarray(2, (int[]){20, 30}, TWO_THREE, NINE_ONE, MPI_ORDER_C, MPI_SHORT,
                             &type);
    expect(MPI_COMBINER_SUBARRAY, 1, "2 20 30 2 3 9 1 %d | | |", MPI_ORDER_C);
    MPI_Type_create_darray(4, 3, 1, (int[]){50}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){2},
                           (int[]){4}, MPI_ORDER_C, MPI_SHORT, &type);
    expect(MPI_COMBINER_DARRAY, 1, "4 3 1 50 %d 2 4 %d | | |", MPI_DISTRIBUTE_CYCLIC, MPI_ORDER_C);
}

static void large_forms(void)
{
    MPI_Type_contiguous_c(5000000000, MPI_SHORT, &type);
    expect(MPI_COMBINER_CONTIGUOUS, 1, "| | 5000000000 |");
    MPI_Type_vector_c(5, 6, -7, MPI_SHORT, &type);
    expect(MPI_COMBINER_VECTOR, 1, "| | 5 6 -7 |");
    MPI_Type_create_hvector_c(5, 6, 70, MPI_SHORT, &type);
    expect(MPI_COMBINER_HVECTOR, 1, "| | 5 6 70 |");
    MPI_Type_indexed_c(2, WIDE_TWO_THREE, WIDE_NINE_ONE, MPI_SHORT, &type);
    expect(MPI_COMBINER_INDEXED, 1, "| | 2 2 3 9 1 |");
    MPI_Type_create_hindexed_c(2, WIDE_TWO_THREE, WIDE_BYTES, MPI_SHORT, &type);
    expect(MPI_COMBINER_HINDEXED, 1, "| | 2 2 3 90 10 |");
    MPI_Type_create_indexed_block_c(2, 4, WIDE_NINE_ONE, MPI_SHORT, &type);
    expect(MPI_COMBINER_INDEXED_BLOCK, 1, "| | 2 4 9 1 |");
    MPI_Type_create_hindexed_block_c(2, 4, WIDE_BYTES, MPI_SHORT, &type);
    expect(MPI_COMBINER_HINDEXED_BLOCK, 1, "| | 2 4 90 10 |");
    MPI_Type_create_struct_c(2, WIDE_TWO_THREE, WIDE_BYTES, (MPI_Datatype[]){MPI_SHORT, MPI_SHORT},
                             &type);
    expect(MPI_COMBINER_STRUCT, 2, "| | 2 2 3 90 10 |");
    MPI_Type_create_resized_c(MPI_SHORT, -4, 12, &type);
    expect(MPI_COMBINER_RESIZED, 1, "| | -4 12 |");
    MPI_Type_create_subarray_c(2, (MPI_Count[]){20, 30}, WIDE_TWO_THREE, WIDE_NINE_ONE, MPI_ORDER_C,
                               MPI_SHORT, &type);
    expect(MPI_COMBINER_SUBARRAY, 1, "2 %d | | 20 30 2 3 9 1 |", MPI_ORDER_C);
    MPI_Type_create_darray_c(4, 3, 1, (MPI_Count[]){50}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){2},
                             (int[]){4}, MPI_ORDER_C, MPI_SHORT, &type);
    expect(MPI_COMBINER_DARRAY, 1, "4 3 1 %d 2 4 %d | | 50 |", MPI_DISTRIBUTE_CYCLIC, MPI_ORDER_C);
}

static int size_of(MPI_Datatype any)
{
    int size;
    MPI_Type_size(any, &size);
    return size;
}

static void a_freed_part_comes_back(void)
{
    MPI_Datatype part;
    int lengths[3], combiner, count;
    MPI_Type_contiguous(3, MPI_INT, &part);
    MPI_Type_contiguous(7, part, &type);
    MPI_Type_free(&part);
    MPI_Type_get_envelope(type, &lengths[0], &lengths[1], &lengths[2], &combiner);
    CHECK(lengths[0] == 1 && lengths[1] == 0 && lengths[2] == 1);
    MPI_Type_get_contents(type, 1, 0, 1, &count, NULL, &part);
    MPI_Type_free(&type);
    CHECK_EQ(count, 7);
    CHECK_EQ(size_of(part), 3 * sizeof(int));
    MPI_Type_free(&part);
}

static void selections(void)
{
    MPI_Datatype again;
    MPI_Type_create_f90_integer(10, &type);
    CHECK_EQ(size_of(type), 8);
    expect(MPI_COMBINER_F90_INTEGER, 0, "10 | | |");
    MPI_Type_create_f90_complex(6, 30, &type);
    CHECK_EQ(size_of(type), 8);
    expect(MPI_COMBINER_F90_COMPLEX, 0, "6 30 | | |");
    MPI_Type_create_f90_real(7, MPI_UNDEFINED, &type);
    expect(MPI_COMBINER_F90_REAL, 0, "7 %d | | |", MPI_UNDEFINED);
    MPI_Type_create_f90_real(7, MPI_UNDEFINED, &again);
    CHECK(again == type);
    double sum = 1;
    MPI_Reduce_local(&(double){2}, &sum, 1, type, MPI_SUM);
    CHECK(sum == 3);

    MPI_Type_match_size(MPI_TYPECLASS_REAL, 16, &type);
    CHECK(type == MPI_REAL16);
    MPI_Type_match_size(MPI_TYPECLASS_REAL, 2, &type);
    CHECK(type == MPI_REAL2);
    MPI_Type_create_f90_real(1, 1, &type);
    CHECK_EQ(size_of(type), 4);
    MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 2, &type);
    CHECK(type == MPI_INTEGER2);
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &type);
    CHECK(type == MPI_DOUBLE_INT);
    MPI_Type_get_value_index(MPI_BYTE, MPI_FLOAT, &type);
    CHECK(type == MPI_DATATYPE_NULL);
}

static void pairs_match_the_compiler(void)
{
    struct {
        short value;
        int index;
    } pair;
    MPI_Aint lb, extent;
    MPI_Count true_lb, true_extent;
    MPI_Type_get_extent(MPI_SHORT_INT, &lb, &extent);
    CHECK_EQ(extent, sizeof pair);
    CHECK_EQ(size_of(MPI_SHORT_INT), sizeof pair.value + sizeof pair.index);
    MPI_Type_get_true_extent(MPI_DOUBLE_INT, &lb, &extent);
    MPI_Type_get_true_extent_x(MPI_DOUBLE_INT, &true_lb, &true_extent);
    CHECK(lb == 0 && true_lb == 0 && extent == true_extent);
    CHECK_EQ(extent, sizeof(double) + sizeof(int));
}

static void names(void)
{
    char name[MPI_MAX_OBJECT_NAME], long_name[2 * MPI_MAX_OBJECT_NAME] = "";
    int length;
    MPI_Type_get_name(MPI_UINT16_T, name, &length);
    CHECK(strcmp(name, "MPI_UINT16_T") == 0 && length == 12);
    MPI_Type_get_name(MPI_DATATYPE_NULL, name, &length);
    CHECK(strcmp(name, "MPI_DATATYPE_NULL") == 0);
    MPI_Type_dup(MPI_INT, &type);
    MPI_Type_get_name(type, name, &length);
    CHECK_EQ(length, 0);
    MPI_Type_set_name(type, " cell  ");
    MPI_Type_get_name(type, name, &length);
    CHECK(strcmp(name, " cell") == 0);
    MPI_Type_set_name(type, memset(long_name, 'x', sizeof long_name - 1));
    MPI_Type_get_name(type, name, &length);
    CHECK_EQ(length, MPI_MAX_OBJECT_NAME - 1);
    MPI_Type_free(&type);
}

static void removed_calls(void)
{
#ifdef MPI_UB
    MPI_Aint lb, ub, extent;
    MPI_Type_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){-3, 0, 6},
                    (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB}, &type);
    MPI_Type_lb(type, &lb);
    MPI_Type_ub(type, &ub);
    MPI_Type_extent(type, &extent);
    CHECK(lb == -3 && ub == 6 && extent == 9);
    MPI_Type_free(&type);
    MPI_Type_hvector(5, 6, 70, MPI_SHORT, &type);
    expect(MPI_COMBINER_HVECTOR, 1, "5 6 | 70 | |");
    MPI_Type_hindexed(2, (int[]){2, 3}, (MPI_Aint[]){90, 10}, MPI_SHORT, &type);
    expect(MPI_COMBINER_HINDEXED, 1, "2 2 3 | 90 10 | |");
    MPI_Address(&ub, &lb);
    CHECK_EQ(lb, (MPI_Aint)&ub);
#endif
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    plain_forms();
    large_forms();
    a_freed_part_comes_back();
    selections();
    pairs_match_the_compiler();
    names();
    removed_calls();
    return MPI_Finalize();
}
