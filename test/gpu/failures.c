/* For promises.sh, on the stand-in. On one rank, each of the driver's functions fails in turn, from
 * each of its first calls on. Every MPI call then ends, with the right bytes or with an error, and
 * that rank's error gives CUDA's reason. */
#include "gpu/pattern.h"
#include "gpu/standin/standin.h"

#define WORLD MPI_COMM_WORLD
static const char *const FUNCTIONS[] = {
    "cuMemHostAlloc", "cuStreamCreate",     "cuModuleLoadData",  "cuMemAlloc",
    "cuMemcpyAsync",  "cuMemcpy2DAsync",    "cuLaunchKernel",    "cuStreamSynchronize",
    "cuStreamQuery",  "cuIpcOpenMemHandle", "cuIpcGetMemHandle", "cuCtxPushCurrent"};
static const int LENGTHS[] = {8, 6000, 600000};
enum { ROOM = 2 * 600000 };

typedef enum Call { SEND, SEND_COLUMN, REDUCE_LOCAL, ALLREDUCE, BCAST, CALLS } Call;

static MPI_Datatype every_other_word;
static char *host, *wanted;

static int communicate(Call call, char *buffer, int length, MPI_Comm comm)
{
    MPI_Datatype type = call == SEND_COLUMN ? every_other_word : MPI_INT;
    const int count = length / 4;
    if (call == REDUCE_LOCAL)
        return MPI_Reduce_local(buffer + length, buffer, count, type, MPI_BOR);
    if (call == ALLREDUCE)
        return MPI_Allreduce(MPI_IN_PLACE, buffer, count, type, MPI_BOR, comm);
    if (call == BCAST)
        return MPI_Bcast(buffer, count, type, 0, comm);
    if (world_rank() == 0)
        return MPI_Send(buffer, count, type, 1, 0, comm);
    return MPI_Recv(buffer, count, type, 0, 0, comm, MPI_STATUS_IGNORE);
}

/* Returns whether there was an error here. */
static bool try_call(Call call, int length, Block block, const char *function, int spared)
{
    static unsigned id;
    char text[MPI_MAX_ERROR_STRING];
    pattern_fill(wanted, 2 * length, ++id + world_rank());
    gpu_copy(block.start, wanted, 2 * length);
    CHECK_EQ(communicate(call, wanted, length, WORLD), MPI_SUCCESS);

    standin_fail(function, spared, CUDA_ERROR_ECC_UNCORRECTABLE);
    const int error = communicate(call, block.start, length, WORLD);
    standin_fail(NULL, 0, CUDA_SUCCESS);

    MPI_Error_string(error, text, &(int){0});
    gpu_copy(host, block.start, 2 * length);
    if (error ? function && !strstr(text, "uncorrectable ECC") : memcmp(host, wanted, 2 * length))
        FAIL("call %d on %d bytes of %s memory, with %s failing here after %d: %s", call, length,
             KIND_NAMES[block.kind], function ? function : "nothing", spared,
             error ? text : "wrong bytes, and no error");
    return error;
}

static int try_all_calls(const char *function, int spared)
{
    int errors = 0;
    for (Kind kind = DEVICE; kind <= POOL; kind++) {
        const Block block = gpu_allocate(kind, ROOM);
        for (Call call = 0; call < CALLS; call++)
            for (int i = 0; i < COUNT_OF(LENGTHS); i++)
                errors += try_call(call, LENGTHS[i], block, function, spared);
        MPI_Barrier(WORLD);
        gpu_free(block);
    }
    return errors;
}

int main(int argc, char **argv)
{
    MPI_Init(NULL, NULL);
    CHECK(argc == 2);
    const bool is_victim = world_rank() == atoi(argv[1]);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Type_create_resized(MPI_INT, 0, 8, &every_other_word);
    MPI_Type_commit(&every_other_word);
    host = allocate(ROOM);
    wanted = allocate(ROOM);

    int errors = 0;
    for (int i = 0; i < COUNT_OF(FUNCTIONS); i++)
        for (int spared = 0; spared < 2; spared++)
            errors += try_all_calls(is_victim ? FUNCTIONS[i] : NULL, spared);
    CHECK(!is_victim || errors > 0);
    CHECK_EQ(try_all_calls(NULL, 0), 0);
    MPI_Type_free(&every_other_word);
    return MPI_Finalize();
}
