/* Threads access windows at random, and check each result against a model. Each thread has a window
 * of every flavor to itself, in every kind of epoch, and all share one more of every flavor. They
 * share a datatype too. An argument is the seed. */
// test: ranks=1,2 timeout=120
#include <pthread.h>
#include <stddef.h>

#include "window.h"

enum { THREADS = 8, ROUNDS = 60, LENGTH = 1500, KINDS = COUNT_OF(FLAVORS) };

typedef enum Epoch { FENCE, GROUPS, LOCK, LOCK_ALL, SHARED_WINDOW, EPOCHS } Epoch;
typedef enum Action { PUT, ACCUMULATE, GET, GET_ACCUMULATE, ACTIONS } Action;

/* Only the previous rank's thread of that number changes a row. All add to the counter. */
typedef struct Memory {
    int counter;
    int rows[THREADS][2 * LENGTH];
} Memory;

/* One thread's view of one window. */
typedef struct View {
    const Window *window;
    int model[2 * LENGTH]; /* of its row on the next rank */
    int additions;         /* to that rank's counter */
} View;

typedef struct Thread {
    int number;
    uint64_t random; /* the same on all ranks */
    Window windows[KINDS];
    View own[KINDS], shared[KINDS];
    int values[LENGTH], results[LENGTH];
} Thread;

typedef struct Access {
    Action action;
    int count, stride;
    bool has_request;
} Access;

static Thread threads[THREADS];
static Window shared_windows[KINDS];
static MPI_Group previous_rank, next_rank;
static MPI_Datatype every_other;

static void open_epoch(Epoch epoch, MPI_Win win)
{
    if (epoch == FENCE) {
        MPI_Win_fence(0, win);
    } else if (epoch == GROUPS) {
        MPI_Win_post(previous_rank, 0, win);
        MPI_Win_start(next_rank, 0, win);
    } else if (epoch == LOCK) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank_after(1), 0, win);
    } else if (epoch == LOCK_ALL) {
        MPI_Win_lock_all(0, win);
    }
}

static void close_epoch(Epoch epoch, MPI_Win win)
{
    if (epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    } else if (epoch == GROUPS) {
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    } else if (epoch == LOCK) {
        MPI_Win_unlock(rank_after(1), win);
    } else if (epoch == LOCK_ALL) {
        MPI_Win_unlock_all(win);
    } else {
        MPI_Win_flush(rank_after(1), win);
    }
}

/* The origin's datatype is freed while the access may be under way, so that progress destroys it.
 */
static void start(Thread *thread, const Window *window, Access access)
{
    const int rank = rank_after(1), count = access.count;
    const MPI_Aint row = window->starts[rank] + (MPI_Aint)offsetof(Memory, rows) +
                         thread->number * (MPI_Aint)sizeof(int[2 * LENGTH]);
    const MPI_Datatype type = access.stride == 2 ? every_other : MPI_INT;
    MPI_Datatype whole;
    MPI_Type_contiguous(count, MPI_INT, &whole);
    MPI_Type_commit(&whole);
    MPI_Request request = MPI_REQUEST_NULL;
#define CALL(plain, with_request, ...)                                     \
    (access.has_request ? with_request(__VA_ARGS__, window->win, &request) \
                        : plain(__VA_ARGS__, window->win))
    if (access.action == PUT)
        CALL(MPI_Put, MPI_Rput, thread->values, count, MPI_INT, rank, row, count, type);
    else if (access.action == ACCUMULATE)
        CALL(MPI_Accumulate, MPI_Raccumulate, thread->values, count, MPI_INT, rank, row, count,
             type, MPI_SUM);
    else if (access.action == GET)
        CALL(MPI_Get, MPI_Rget, thread->results, 1, whole, rank, row, count, type);
    else
        CALL(MPI_Get_accumulate, MPI_Rget_accumulate, thread->values, count, MPI_INT,
             thread->results, 1, whole, rank, row, count, type, MPI_SUM);
    MPI_Type_free(&whole);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void check_and_model(const Thread *thread, View *view, Access access)
{
    for (int i = 0; i < access.count; i++) {
        int *cell = &view->model[i * access.stride];
        if (access.action >= GET)
            CHECK_EQ(thread->results[i], *cell);
        if (access.action != GET)
            *cell = thread->values[i] + (access.action == PUT ? 0 : *cell);
    }
}

static void play_round(Thread *thread)
{
    uint64_t *random = &thread->random;
    const Epoch epoch = random_below(random, EPOCHS);
    View *view =
        (epoch == SHARED_WINDOW ? thread->shared : thread->own) + random_below(random, KINDS);
    const Window *window = view->window;
    Access access = {.action = random_below(random, ACTIONS)};
    access.count = random_below(random, 2) ? 1 : 1 + random_below(random, LENGTH);
    access.stride = 1 + random_below(random, 2);
    access.has_request = random_below(random, 2);
    for (int i = 0; i < access.count; i++)
        thread->values[i] = random_below(random, 1000);

    const int rank = rank_after(1), one = 1, never = -1;
    int before, after;
    open_epoch(epoch, window->win);
    MPI_Fetch_and_op(&one, &before, MPI_INT, rank, window->starts[rank], MPI_SUM, window->win);
    start(thread, window, access);
    MPI_Compare_and_swap(&one, &never, &after, MPI_INT, rank, window->starts[rank], window->win);
    close_epoch(epoch, window->win);
    CHECK(before >= view->additions && after > before);
    view->additions++;
    check_and_model(thread, view, access);
    /* No rank may lock a window that another has already exposed, or the reverse. */
    if (epoch != SHARED_WINDOW)
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win);
}

static void *work(void *thread)
{
    for (int round = 0; round < ROUNDS; round++)
        play_round(thread);
    return NULL;
}

/* All ranks have done the same, so a thread's model of the next rank is one of its own rank too. */
static void check_row(const Thread *thread, const View *view)
{
    const Memory *memory = view->window->memory;
    CHECK(memcmp(memory->rows[thread->number], view->model, sizeof view->model) == 0);
}

static void check_and_free(int kind)
{
    int additions = 0;
    MPI_Win_unlock_all(shared_windows[kind].win);
    window_meet(&shared_windows[kind]);
    for (Thread *thread = threads; thread < threads + THREADS; thread++) {
        check_row(thread, &thread->own[kind]);
        check_row(thread, &thread->shared[kind]);
        CHECK_EQ(((Memory *)thread->windows[kind].memory)->counter, thread->own[kind].additions);
        additions += thread->shared[kind].additions;
        window_free(&thread->windows[kind]);
    }
    CHECK_EQ(((Memory *)shared_windows[kind].memory)->counter, additions);
    window_free(&shared_windows[kind]);
}

static void make_windows(int kind)
{
    shared_windows[kind] = window_new(FLAVORS[kind], sizeof(Memory));
    MPI_Win_lock_all(0, shared_windows[kind].win);
    for (Thread *thread = threads; thread < threads + THREADS; thread++) {
        thread->windows[kind] = window_new(FLAVORS[kind], sizeof(Memory));
        thread->own[kind].window = &thread->windows[kind];
        thread->shared[kind].window = &shared_windows[kind];
    }
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQ(provided, MPI_THREAD_MULTIPLE);
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, (int[]){rank_after(-1)}, &previous_rank);
    MPI_Group_incl(world, 1, (int[]){rank_after(1)}, &next_rank);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &every_other);
    MPI_Type_commit(&every_other);
    for (int kind = 0; kind < KINDS; kind++)
        make_windows(kind);

    uint64_t seed = argc > 1 ? strtoull(argv[1], NULL, 0) : 1;
    pthread_t ids[THREADS];
    for (int t = 0; t < THREADS; t++) {
        threads[t].number = t;
        threads[t].random = random_next(&seed);
        CHECK_EQ(pthread_create(&ids[t], NULL, work, &threads[t]), 0);
    }
    for (int t = 0; t < THREADS; t++)
        pthread_join(ids[t], NULL);

    for (int kind = 0; kind < KINDS; kind++)
        check_and_free(kind);
    MPI_Type_free(&every_other);
    MPI_Group_free(&previous_rank);
    MPI_Group_free(&next_rank);
    MPI_Group_free(&world);
    return MPI_Finalize();
}
