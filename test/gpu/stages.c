/* For mpi_layer.sh: the calls that bring GPU memory to the host a stage at a time, on data of
 * several stages. Each must leave the same bytes as on the host, gaps included. */
#include <stddef.h>

#include "gpu/memory.h"

/* Its values have other sizes in external32, and so cross the ends of stages. */
typedef struct Record {
    long number;
    char letter;
    short gap;
    int value;
} Record;

enum { RECORDS = 130001, BYTES = RECORDS * sizeof(Record), INTS = BYTES / sizeof(int) };

static MPI_Datatype record_type;

static void add_records(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++) {
        ((Record *)inout)[i].number ^= ((Record *)in)[i].number;
        ((Record *)inout)[i].value ^= ((Record *)in)[i].letter;
    }
}

static void users_operation(char *in, char *out)
{
    MPI_Op op;
    MPI_Op_create(add_records, true, &op);
    MPI_Reduce_local(in, out, RECORDS, record_type, op);
    MPI_Op_free(&op);
}

static void pack_external(char *in, char *out)
{
    MPI_Pack_external("external32", in, RECORDS, record_type, out, BYTES, &(MPI_Aint){3});
}

static void unpack_external(char *in, char *out)
{
    MPI_Unpack_external("external32", in, BYTES, &(MPI_Aint){1}, out, RECORDS, record_type);
}

static void accumulate(char *in, char *out)
{
    MPI_Win win;
    MPI_Win_create(out, BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    for (int rank = 0; rank < world_size(); rank++)
        MPI_Accumulate(in, INTS, MPI_INT, rank, 0, INTS, MPI_INT, MPI_BXOR, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
}

static void replace(char *in, char *out)
{
    (void)in;
    const int other = 1 - world_rank();
    MPI_Sendrecv_replace(out, RECORDS, record_type, other, 0, other, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
}

/* ---- A data representation of the program's, for ints ---- */

static int read_ints(void *buffer, MPI_Datatype type, int count, void *file, MPI_Offset position,
                     void *state)
{
    (void)type, (void)state;
    for (int i = 0; i < count; i++)
        ((int *)buffer)[position + i] = ((int *)file)[i] ^ 1;
    return MPI_SUCCESS;
}

static int write_ints(void *buffer, MPI_Datatype type, int count, void *file, MPI_Offset position,
                      void *state)
{
    (void)type, (void)state;
    for (int i = 0; i < count; i++)
        ((int *)file)[i] = ((int *)buffer)[position + i] ^ 6;
    return MPI_SUCCESS;
}

static int extent_of_int(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)type, (void)state;
    *extent = sizeof(int);
    return MPI_SUCCESS;
}

static void through_file(const char *datarep, char *in, char *out)
{
    MPI_File file;
    const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    CHECK(!MPI_File_open(MPI_COMM_WORLD, "file", mode, MPI_INFO_NULL, &file));
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_File_set_view(file, world_rank() * BYTES, MPI_INT, MPI_INT, datarep, MPI_INFO_NULL);
    MPI_File_write_at(file, 0, in, INTS, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, 0, out, INTS, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void native_file(char *in, char *out)
{
    through_file("native", in, out);
}

static void converted_file(char *in, char *out)
{
    through_file("flipped", in, out);
}

/* One datatype of absolute addresses reaches host and GPU memory of a dynamic window. */
static void scattered_over_kinds(void)
{
    const Block blocks[] = {gpu_allocate(HOST, sizeof(int)), gpu_allocate(DEVICE, sizeof(int))};
    const int other = 1 - world_rank();
    MPI_Aint addresses[2];
    MPI_Datatype both;
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    for (int i = 0; i < 2; i++) {
        MPI_Win_attach(win, blocks[i].start, sizeof(int));
        MPI_Get_address(blocks[i].start, &addresses[i]);
    }
    MPI_Sendrecv_replace(addresses, 2, MPI_AINT, other, 0, other, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Type_create_hindexed_block(2, 1, addresses, MPI_INT, &both);
    MPI_Type_commit(&both);
    MPI_Win_fence(0, win);
    MPI_Put((int[]){10 + other, 20 + other}, 2, MPI_INT, other, 0, 1, both, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    MPI_Type_free(&both);
    for (int i = 0, value; i < 2; i++) {
        gpu_copy(&value, blocks[i].start, sizeof value);
        CHECK_EQ(value, 10 * (i + 1) + world_rank());
        gpu_free(blocks[i]);
    }
}

/* ---- Comparing ---- */

static void compare(const char *name, void (*call)(char *in, char *out), Kind in_kind,
                    Kind out_kind)
{
    static uint64_t state;
    uint64_t *in = allocate(BYTES), *out = allocate(BYTES), *got = allocate(BYTES);
    for (size_t i = 0; i < BYTES / sizeof *in; i++) {
        in[i] = random_next(&state) + (uint64_t)world_rank();
        out[i] = random_next(&state) - (uint64_t)world_rank();
    }
    const Block from = gpu_allocate(in_kind, BYTES), to = gpu_allocate(out_kind, BYTES);
    gpu_copy(from.start, in, BYTES);
    gpu_copy(to.start, out, BYTES);
    call((char *)in, (char *)out);
    call(from.start, to.start);
    gpu_copy(got, to.start, BYTES);
    if (memcmp(got, out, BYTES) != 0)
        FAIL("%s from %s to %s memory: other bytes", name, KIND_NAMES[in_kind],
             KIND_NAMES[out_kind]);
    gpu_free(from);
    gpu_free(to);
    free(in);
    free(out);
    free(got);
}

#define COMPARE(call)                         \
    do {                                      \
        compare(#call, call, DEVICE, DEVICE); \
        compare(#call, call, HOST, POOL);     \
        compare(#call, call, VMM, HOST);      \
    } while (0)

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Type_create_struct(
        3, (int[]){1, 1, 1},
        (MPI_Aint[]){offsetof(Record, number), offsetof(Record, letter), offsetof(Record, value)},
        (MPI_Datatype[]){MPI_LONG, MPI_CHAR, MPI_INT}, &record_type);
    MPI_Type_commit(&record_type);
    MPI_Register_datarep("flipped", read_ints, write_ints, extent_of_int, NULL);
    COMPARE(users_operation);
    COMPARE(pack_external);
    COMPARE(unpack_external);
    COMPARE(accumulate);
    COMPARE(replace);
    COMPARE(native_file);
    COMPARE(converted_file);
    scattered_over_kinds();
    MPI_Type_free(&record_type);
    return MPI_Finalize();
}
