// Two ranks each reduce half of a long allreduce: with elements of any size, up to any last piece,
// in place on either rank, and in the order of their ranks.
// test: ranks=2 layouts=shm abis=mpich wrong=collectives
// test: ranks=2 layouts=shm abis=mpich env=SLUICE_BYPASS_PERCENT=0,SLUICE_SPIN_TIME=0,SLUICE_YIELD_TIME=0 wrong=collectives
#include "forms.h"

enum { PIECE = 128 * 1024, MOST_BYTES = 10 * PIECE, UNTOUCHED = 0xEE };
static unsigned char operand[MOST_BYTES], result[MOST_BYTES + 1];

static unsigned char byte_of(int rank, int index, int count)
{
    return (unsigned char)(index % 251 * (rank + 2) + count);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the types. */
static void subtract(void *left, void *right, int *count, MPI_Datatype *type)
{
    int width;
    MPI_Type_size(*type, &width);
    for (int i = 0; i < *count * width; i++)
        ((unsigned char *)right)[i] = ((unsigned char *)left)[i] - ((unsigned char *)right)[i];
}

static void check_difference(MPI_Op op, MPI_Datatype type, int width, int count, bool in_place)
{
    const int bytes = count * width;
    memset(result, UNTOUCHED, sizeof result);
    for (int i = 0; i < bytes; i++)
        (in_place ? result : operand)[i] = byte_of(world_rank(), i, count);
    MPI_Allreduce(in_place ? MPI_IN_PLACE : operand, result, count, type, op, MPI_COMM_WORLD);
    for (int i = 0; i < bytes; i++)
        CHECK_EQ(result[i], (unsigned char)(byte_of(0, i, count) - byte_of(1, i, count)));
    CHECK_EQ(result[bytes], UNTOUCHED);
}

static void check_width(MPI_Op op, int width)
{
    MPI_Datatype type;
    MPI_Type_contiguous(width, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    const int piece = PIECE / width;
    const int counts[] = {piece / 2, piece / 2 + 1, piece,
                          piece + 1, 3 * piece - 1, 9 * piece + 200};
    for (int i = 0; i < COUNT_OF(counts); i++)
        for (int in_place = 0; in_place < 4; in_place++)
            check_difference(op, type, width, counts[i], in_place >> world_rank() & 1);
    MPI_Type_free(&type);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    make_busy(MPI_COMM_WORLD);
    MPI_Op op;
    MPI_Op_create(subtract, false, &op);
    const int widths[] = {1, 8, 12, 255, 256};
    for (int i = 0; i < COUNT_OF(widths); i++)
        check_width(op, widths[i]);
    MPI_Op_free(&op);
    return MPI_Finalize();
}
