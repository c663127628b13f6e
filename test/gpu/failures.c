/* For promises.sh, on the stand-in. On one rank, each of the driver's functions fails in turn, from
 * each of its first calls on. Every MPI call then ends, with the right bytes or with an error, and
 * that rank's error gives CUDA's reason. Later calls work. */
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
static char host[ROOM], wanted[ROOM];
static Block blocks[2];

/* A send that fails may have sent nothing, so the receiver is told how it ended. */
static int send_data(const char *buffer, int count, MPI_Datatype type)
{
    const int error = MPI_Send(buffer, count, type, 1, 0, WORLD);
    MPI_Send(&error, 1, MPI_INT, 1, 2, WORLD);
    return error;
}

static int receive_data(char *buffer, int count, MPI_Datatype type)
{
    MPI_Request request;
    MPI_Status status;
    int senders_error = MPI_SUCCESS, is_cancelled;
    int error = MPI_Irecv(buffer, count, type, 0, 0, WORLD, &request);
    MPI_Recv(&senders_error, 1, MPI_INT, 0, 2, WORLD, MPI_STATUS_IGNORE);
    if (!error && senders_error)
        MPI_Cancel(&request);
    if (error || (error = MPI_Wait(&request, &status)))
        return error;
    MPI_Test_cancelled(&status, &is_cancelled);
    return is_cancelled ? MPI_ERR_OTHER : MPI_SUCCESS;
}

static int communicate(Call call, char *buffer, int length)
{
    MPI_Datatype type = call == SEND_COLUMN ? every_other_word : MPI_INT;
    const int count = length / 4;
    if (call == REDUCE_LOCAL)
        return MPI_Reduce_local(buffer + length, buffer, count, type, MPI_BOR);
    if (call == ALLREDUCE)
        return MPI_Allreduce(MPI_IN_PLACE, buffer, count, type, MPI_BOR, WORLD);
    if (call == BCAST)
        return MPI_Bcast(buffer, count, type, 0, WORLD);
    return world_rank() == 0 ? send_data(buffer, count, type) : receive_data(buffer, count, type);
}

/* Takes the next of a trial's choices from its number. */
static int digit(int *number, int choices)
{
    const int chosen = *number % choices;
    *number /= choices;
    return chosen;
}

/* Returns false past the last trial. */
static bool trial(int number)
{
    char text[MPI_MAX_ERROR_STRING];
    const unsigned id = number + 1000 * world_rank();
    const Call call = digit(&number, CALLS);
    const int length = LENGTHS[digit(&number, COUNT_OF(LENGTHS))], spared = digit(&number, 2);
    const bool is_victim = digit(&number, 2) == world_rank();
    const Block block = blocks[digit(&number, COUNT_OF(blocks))];
    if (number == COUNT_OF(FUNCTIONS))
        return false;
    pattern_fill(wanted, 2 * length, id);
    gpu_copy(block.start, wanted, 2 * length);
    CHECK_EQ(communicate(call, wanted, length), MPI_SUCCESS);

    standin_fail(is_victim ? FUNCTIONS[number] : NULL, spared, CUDA_ERROR_ECC_UNCORRECTABLE);
    const int error = communicate(call, block.start, length);
    standin_fail(NULL, 0, CUDA_SUCCESS);

    MPI_Error_string(error, text, &(int){0});
    gpu_copy(host, block.start, 2 * length);
    if (error ? is_victim && !strstr(text, "ECC error") : memcmp(host, wanted, 2 * length) != 0)
        FAIL("call %d on %d bytes of %s memory, with %s failing %s after %d: %s", call, length,
             KIND_NAMES[block.kind], FUNCTIONS[number], is_victim ? "here" : "there", spared,
             error ? text : "wrong bytes, and no error");
    if (error && is_victim)
        puts(text);
    return true;
}

/* ---- Windows: rank 0 hears that rank 1's GPU has failed, and of no other cause ---- */

#define CHECK_FAILS_THERE(call) CHECK_ERROR(call, MPI_ERR_OTHER, "rank 1, in a copy")

static void access_failing_gpu(MPI_Win win, MPI_Aint start)
{
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    for (int i = 0; i < COUNT_OF(LENGTHS); i++) {
        MPI_Put(host, LENGTHS[i], MPI_BYTE, 1, start, LENGTHS[i], MPI_BYTE, win);
        CHECK_FAILS_THERE(MPI_Win_flush(1, win));
    }
    MPI_Fetch_and_op(host, wanted, MPI_BYTE, 1, start, MPI_BOR, win);
    CHECK_FAILS_THERE(MPI_Win_flush(1, win));

    /* The reply to a later access does not hide that a put has failed. */
    MPI_Request request;
    MPI_Put(host, 8, MPI_BYTE, 1, start, 8, MPI_BYTE, win);
    MPI_Rget(wanted, 8, MPI_BYTE, 1, start + 8, 8, MPI_BYTE, win, &request);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    CHECK_FAILS_THERE(MPI_Win_unlock(1, win));
}

static void fail_in_window(bool is_dynamic)
{
    MPI_Win win;
    MPI_Aint start = 0;
    if (is_dynamic) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
        MPI_Win_attach(win, blocks[0].start, ROOM);
        MPI_Get_address(blocks[0].start, &start);
    } else {
        MPI_Win_create(blocks[0].start, ROOM, 1, MPI_INFO_NULL, WORLD, &win);
    }
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    standin_fail(world_rank() == 1 ? "cuMemcpyAsync" : NULL, 0, CUDA_ERROR_ECC_UNCORRECTABLE);
    MPI_Bcast(&start, 1, MPI_AINT, 1, WORLD);
    if (world_rank() == 0)
        access_failing_gpu(win, start);
    MPI_Barrier(WORLD);
    standin_fail(NULL, 0, CUDA_SUCCESS);
    CHECK_EQ(MPI_Win_free(&win), MPI_SUCCESS);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Type_create_resized(MPI_INT, 0, 8, &every_other_word);
    MPI_Type_commit(&every_other_word);
    blocks[0] = gpu_allocate(DEVICE, ROOM);
    blocks[1] = gpu_allocate(POOL, ROOM);

    for (int number = 0; trial(number); number++)
        MPI_Barrier(WORLD);
    fail_in_window(false);
    fail_in_window(true);
    MPI_Type_free(&every_other_word);
    return MPI_Finalize();
}
