/* Random accesses with random datatypes on both sides, in every flavor of window and every kind of
 * epoch, against a model. Each rank accesses the next, and all use the same seed, so each can work
 * out what its own memory must hold. */
// test: ranks=1,3
// test: ranks=2 env=SLUICE_KERNEL_COPY=0,SLUICE_EAGER_CREDIT=0 layouts=shm abis=mpich
#include "../datatype/model.h"
#include "window.h"

enum { ROUNDS = 150, WINDOW_BYTES = 1 << 20 };

typedef enum Epoch { FENCE, GROUPS, LOCK, LOCK_ALL, EPOCHS } Epoch;
typedef enum Action { PUT, GET, ACCUMULATE, GET_ACCUMULATE, ACTIONS } Action;

/* Elements of a model in a buffer. */
typedef struct Buffer {
    Model model;
    int count;
    char *bytes;
} Buffer;

typedef struct Round {
    Epoch epoch;
    Action action;
    MPI_Op op;
    bool has_request;
    Buffer origin, result, target;
    MPI_Aint offset; /* of the target buffer in the window */
    int values;
} Round;

static Maker maker = {.seed = 2};
static char expected[WINDOW_BYTES];

static int choose(int bound)
{
    return random_below(&maker.seed, bound);
}

static Model model_that_fits(size_t bytes)
{
    for (;;) {
        Model model = model_random(&maker, choose(4));
        MPI_Type_commit(&model.type);
        if (model_span(&model, 1) <= bytes && model_extent(&model) <= 40 * model.size)
            return model;
        model_free(&model);
    }
}

/* A buffer of exactly so many values: whole elements of a random model, and the rest in a row. */
static Buffer buffer_of(int values)
{
    Model element = model_that_fits(WINDOW_BYTES), value = model_value(&maker);
    const int lengths[] = {values / element.count, values % element.count};
    const MPI_Aint offsets[] = {-element.low, lengths[0] * model_extent(&element)};
    Buffer buffer = {.count = 1};
    model_append(&buffer.model, offsets[0], lengths[0], &element);
    model_append(&buffer.model, offsets[1], lengths[1], &value);
    MPI_Type_create_struct(2, lengths, offsets, (MPI_Datatype[]){element.type, value.type},
                           &buffer.model.type);
    model_resize(&maker, &buffer.model);
    MPI_Type_commit(&buffer.model.type);
    buffer.bytes = random_bytes(&maker.seed, model_span(&buffer.model, 1));
    model_free(&element);
    model_free(&value);
    return buffer;
}

static Round round_new(void)
{
    const MPI_Op ops[] = {MPI_SUM, MPI_REPLACE, MPI_NO_OP};
    Round round = {.epoch = choose(EPOCHS)};
    round.action = choose(ACTIONS);
    round.op = ops[choose(round.action == ACCUMULATE ? 2 : 3)];
    round.has_request = round.epoch >= LOCK && choose(2);
    round.target.model = model_that_fits(WINDOW_BYTES / 4);
    round.target.count = model_count_for(&round.target.model, (size_t)1 << choose(18));
    round.values = round.target.count * round.target.model.count;
    const size_t span = model_span(&round.target.model, round.target.count);
    round.offset = 4 * choose((int)(WINDOW_BYTES - span) / 4);
    round.target.bytes = expected + round.offset;
    round.origin = buffer_of(round.values);
    round.result = buffer_of(round.values);
    return round;
}

static void round_free(Round *round)
{
    model_free(&round->target.model);
    model_free(&round->origin.model);
    model_free(&round->result.model);
    free(round->origin.bytes);
    free(round->result.bytes);
}

static MPI_Group group_of(int rank)
{
    MPI_Group world, one;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &rank, &one);
    MPI_Group_free(&world);
    return one;
}

static void begin_epoch(Epoch epoch, MPI_Win win)
{
    if (epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    } else if (epoch == GROUPS) {
        MPI_Group origins = group_of(rank_after(-1)), targets = group_of(rank_after(1));
        MPI_Win_post(origins, 0, win);
        MPI_Win_start(targets, 0, win);
        MPI_Group_free(&origins);
        MPI_Group_free(&targets);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
        if (epoch == LOCK)
            MPI_Win_lock(choose(2) ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, rank_after(1), 0, win);
        else
            MPI_Win_lock_all(choose(2) ? MPI_MODE_NOCHECK : 0, win);
    }
}

static void end_epoch(Epoch epoch, const Window *window)
{
    if (epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win);
    } else if (epoch == GROUPS) {
        MPI_Win_complete(window->win);
        int is_over = 0;
        if (choose(2))
            MPI_Win_wait(window->win);
        else
            while (!is_over)
                MPI_Win_test(window->win, &is_over);
    } else {
        if (epoch == LOCK)
            MPI_Win_unlock(rank_after(1), window->win);
        else
            MPI_Win_unlock_all(window->win);
        window_meet(window);
    }
}

#define BUFFER(buffer) model_address(&(buffer).model, (buffer).bytes), 1, (buffer).model.type
#define TARGET rank_after(1), disp, round->target.count, round->target.model.type
/* Calls one of the four forms of an access. */
#define CALL(Name, name, ...)                                                            \
    (round->has_request ? (is_large ? MPI_R##name##_c(__VA_ARGS__, window->win, request) \
                                    : MPI_R##name(__VA_ARGS__, window->win, request))    \
                        : (is_large ? MPI_##Name##_c(__VA_ARGS__, window->win)           \
                                    : MPI_##Name(__VA_ARGS__, window->win)))

static void start_access(const Round *round, const Window *window, MPI_Request *request)
{
    const MPI_Aint disp = window->starts[rank_after(1)] + round->offset - round->target.model.low;
    const bool is_large = choose(2);
    if (round->action == PUT)
        CALL(Put, put, BUFFER(round->origin), TARGET);
    else if (round->action == GET)
        CALL(Get, get, BUFFER(round->result), TARGET);
    else if (round->action == ACCUMULATE)
        CALL(Accumulate, accumulate, BUFFER(round->origin), TARGET, round->op);
    else
        CALL(Get_accumulate, get_accumulate, BUFFER(round->origin), BUFFER(round->result), TARGET,
             round->op);
}

/* Does the access to `expected`. Returns what the result buffer must hold afterwards. */
static char *foresee(const Round *round)
{
    const size_t bytes = (size_t)round->values * sizeof(unsigned);
    const size_t span = model_span(&round->result.model, 1);
    unsigned *operands = allocate(bytes), *values = allocate(bytes);
    char *result = memcpy(allocate(span), round->result.bytes, span);
    model_copy(&round->origin.model, round->origin.bytes, (char *)operands, bytes, true);
    model_copy(&round->target.model, round->target.bytes, (char *)values, bytes, true);
    if (round->action == GET || round->action == GET_ACCUMULATE)
        model_copy(&round->result.model, result, (char *)values, bytes, false);
    MPI_Op op = round->action == PUT ? MPI_REPLACE : round->action == GET ? MPI_NO_OP : round->op;
    for (int i = 0; op != MPI_NO_OP && i < round->values; i++)
        values[i] = operands[i] + (op == MPI_SUM ? values[i] : 0);
    model_copy(&round->target.model, round->target.bytes, (char *)values, bytes, false);
    free(operands);
    free(values);
    return result;
}

static void complete_at_origin(const Round *round, MPI_Win win, MPI_Request *request)
{
    if (round->has_request)
        MPI_Wait(request, MPI_STATUS_IGNORE);
    else if (choose(2))
        MPI_Win_flush_local(rank_after(1), win);
    else
        MPI_Win_flush_local_all(win);
}

static void play(Round *round, const Window *window)
{
    char *result = foresee(round);
    const size_t result_span = model_span(&round->result.model, 1);
    MPI_Request request = MPI_REQUEST_NULL;
    begin_epoch(round->epoch, window->win);
    start_access(round, window, &request);
    if (round->epoch >= LOCK) {
        complete_at_origin(round, window->win, &request);
        CHECK(memcmp(round->result.bytes, result, result_span) == 0);
        memset(round->origin.bytes, 0, model_span(&round->origin.model, 1));
    }
    end_epoch(round->epoch, window);
    CHECK(memcmp(round->result.bytes, result, result_span) == 0);
    CHECK(memcmp(window->memory, expected, WINDOW_BYTES) == 0);
    free(result);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    maker.only = MPI_UNSIGNED;
    for (int f = 0; f < COUNT_OF(FLAVORS); f++) {
        Window window = window_new(FLAVORS[f], WINDOW_BYTES);
        memset(expected, 0, sizeof expected);
        for (int i = 0; i < ROUNDS; i++) {
            Round round = round_new();
            play(&round, &window);
            round_free(&round);
        }
        window_free(&window);
    }
    return MPI_Finalize();
}
