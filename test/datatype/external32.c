/* The exact bytes of external32, there and back. */
// test: ranks=1
#include <complex.h>
#include <wchar.h>

#include "../support/check.h"

/* Returns the value as it comes back, in memory that the next call reuses. */
static void *round_trip(const void *value, MPI_Datatype type, const char *hex)
{
    static union {
        long double alignment;
        char bytes[64];
    } back;
    unsigned char external[64];
    char text[2 * sizeof external + 1];
    MPI_Count size, position = 0;
    MPI_Pack_external_size_c("external32", 1, type, &size);
    MPI_Pack_external_c("external32", value, 1, type, external, size, &position);
    CHECK_EQ(position, size);
    for (int i = 0; i < size; i++)
        sprintf(text + 2 * i, "%02x", external[i]);
    if (strcmp(text, hex) != 0)
        FAIL("external32 has %s, not %s", text, hex);

    memset(&back, 0x55, sizeof back);
    position = 0;
    MPI_Unpack_external_c("external32", external, size, &position, &back, 1, type);
    CHECK_EQ(position, size);
    return &back;
}

#define CHECK_FORM(Type, value, type, hex) \
    CHECK(*(Type *)round_trip(&(Type){value}, type, hex) == (value))

typedef struct Pair {
    long value;
    int index;
} Pair;

static void native_packing_has_no_header(void)
{
    int size, values[2];
    MPI_Count large_size, position = 0;
    MPI_Pack_size(3, MPI_DOUBLE_INT, MPI_COMM_SELF, &size);
    MPI_Pack_size_c((MPI_Count)1 << 32, MPI_DOUBLE_INT, MPI_COMM_SELF, &large_size);
    CHECK(size == 3 * 12 && large_size == (MPI_Count)12 << 32);
    MPI_Pack_c(&(int){5}, 1, MPI_INT, values, sizeof values, &position, MPI_COMM_SELF);
    MPI_Pack_c(&(int){6}, 1, MPI_INT, values, sizeof values, &position, MPI_COMM_SELF);
    CHECK(values[0] == 5 && values[1] == 6);
    position = sizeof(int);
    MPI_Unpack_c(values, sizeof values, &position, &size, 1, MPI_INT, MPI_COMM_SELF);
    CHECK_EQ(size, 6);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    CHECK_FORM(bool, true, MPI_C_BOOL, "01");
    CHECK_FORM(short, -2, MPI_SHORT, "fffe");
    CHECK_FORM(wchar_t, 0xfb01, MPI_WCHAR, "fb01");
    CHECK_FORM(int, 0x01020304, MPI_INT, "01020304");
    CHECK_FORM(long, -2, MPI_LONG, "fffffffe");
    CHECK_FORM(unsigned long, 0xfffffffe, MPI_UNSIGNED_LONG, "fffffffe");
    CHECK_FORM(MPI_Aint, -2, MPI_AINT, "fffffffffffffffe");
    CHECK_FORM(float, 1.5F, MPI_FLOAT, "3fc00000");
    CHECK_FORM(double, -2.5, MPI_DOUBLE, "c004000000000000");
    CHECK_FORM(float complex, 1.5F - 2 * I, MPI_C_FLOAT_COMPLEX, "3fc00000c0000000");
    CHECK_FORM(long double, -1.5L, MPI_LONG_DOUBLE, "bfff8000000000000000000000000000");

    const Pair *pair = round_trip(&(Pair){-1, 2}, MPI_LONG_INT, "ffffffff00000002");
    CHECK(pair->value == -1 && pair->index == 2);
    MPI_Aint size;
    MPI_Pack_external_size("external32", 10, MPI_LONG_INT, &size);
    CHECK_EQ(size, 80);
    native_packing_has_no_header();
    return MPI_Finalize();
}
