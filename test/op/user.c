/* The program's own operations, and the pairs of operation and datatype that are refused. */
// test: ranks=1 wrong=memory,overlaps
#include <limits.h>

#include "../support/check.h"

static MPI_Datatype spaced; /* an int, and a gap of the same size */

static void subtract(void *in, void *inout, int *length, MPI_Datatype *type)
{
    CHECK(*type == spaced);
    for (int i = 0; i < 2 * *length; i += 2)
        ((int *)inout)[i] = ((int *)in)[i] - ((int *)inout)[i];
}

static MPI_Count counted;
static char *expected_next;

static void count_large(void *in, void *inout, MPI_Count *length, MPI_Datatype *type)
{
    CHECK(in != inout && inout == expected_next && *type == MPI_BYTE);
    counted += *length;
    expected_next = (char *)((uintptr_t)inout + (uintptr_t)*length);
}

static void count_small(void *in, void *inout, int *length, MPI_Datatype *type)
{
    count_large(in, inout, &(MPI_Count){*length}, type);
}

/* The functions touch no memory, so the buffers need not be as long as the count says. */
static void check_long_reduction(MPI_Op op)
{
    const MPI_Count count = 2 * (MPI_Count)INT_MAX + 5;
    char buffers[2] = "";
    counted = 0;
    expected_next = &buffers[1];
    MPI_Reduce_local_c(&buffers[0], &buffers[1], count, MPI_BYTE, op);
    CHECK_EQ(counted, count);
    expected_next = NULL;
    MPI_Op_free(&op);
}

static void refusals(void)
{
    double in = 1, inout = 2;
    MPI_Op sum = MPI_SUM;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Reduce_local(&in, &inout, 1, MPI_DOUBLE, MPI_BXOR), MPI_ERR_OP,
                "MPI_BXOR is not defined for MPI_DOUBLE");
    CHECK_ERROR(MPI_Reduce_local(&in, &inout, 1, MPI_C_COMPLEX, MPI_MAX), MPI_ERR_OP, "MPI_MAX");
    CHECK_ERROR(MPI_Reduce_local(&in, &inout, 1, MPI_INT, MPI_MINLOC), MPI_ERR_OP, "MPI_INT");
    CHECK_ERROR(MPI_Reduce_local(&in, &inout, 1, spaced, MPI_SUM), MPI_ERR_OP, "derived");
    CHECK_ERROR(MPI_Reduce_local(&in, &inout, 1, MPI_INT, MPI_REPLACE), MPI_ERR_OP, "one-sided");
    CHECK_ERROR(MPI_Reduce_local(&inout, &inout, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER, "same");
    CHECK_ERROR(MPI_Op_free(&sum), MPI_ERR_OP, "predefined");
    CHECK(inout == 2);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);

    MPI_Op op;
    int inout[] = {1, 7, 2}, commutes;
    MPI_Op_create(subtract, 0, &op);
    MPI_Reduce_local((int[]){10, 0, 20}, inout, 2, spaced, op);
    CHECK(inout[0] == 9 && inout[1] == 7 && inout[2] == 18);
    MPI_Op_commutative(op, &commutes);
    CHECK_EQ(commutes, 0);
    MPI_Op_commutative(MPI_MAXLOC, &commutes);
    CHECK_EQ(commutes, 1);
    MPI_Op_free(&op);
    CHECK(op == MPI_OP_NULL);

    MPI_Op_create(count_small, 1, &op);
    check_long_reduction(op);
    MPI_Op_create_c(count_large, 1, &op);
    check_long_reduction(op);
    refusals();
    MPI_Type_free(&spaced);
    return MPI_Finalize();
}
