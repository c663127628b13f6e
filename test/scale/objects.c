/* Each sort of object costs about as much among 100,000 as among 1,000. They are used and freed
 * in a random order, in which a search from either end would cost 100 times as much.
 * With an argument it prints the CPU time of the sorts whose names contain that. */
// test: ranks=2 abis=mpich layouts=shm slow alone timeout=600
#include <time.h>

#include "support/check.h"

#define SELF MPI_COMM_SELF
#define WORLD MPI_COMM_WORLD
/* The margin is for logarithms. Among many, even the cheapest step also misses the caches a few
 * times, while a search would take tens of microseconds. */
enum { MANY = 100000, FACTOR = 100, MARGIN = 15, CACHE_MISSES_NS = 2000, TRIES = 3 };

static int count, order[MANY];
static int values[MANY], results[MANY], numbers[MANY];
static MPI_Request requests[MANY], others[MANY];
static const char *shown;

/* NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared here, and so takes none. */
#define IN_TURN(i) for (int i = 0; i < count; i++)
#define IN_ORDER(i) for (int step = 0, i; step < count && (i = order[step], true); step++)
/* NOLINTEND(bugprone-macro-parentheses) */

static void check_results(void)
{
    IN_TURN (i) {
        CHECK_EQ(results[i], i);
        results[i] = -1;
    }
}

/* ---- Windows ---- */

static void regions(void)
{
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, SELF, &win);
    IN_ORDER (i)
        MPI_Win_attach(win, &results[i], sizeof(int));
    MPI_Win_lock_all(0, win);
    IN_ORDER (i)
        MPI_Put(&values[i], 1, MPI_INT, 0, (MPI_Aint)&results[i], 1, MPI_INT, win);
    MPI_Win_unlock_all(win);
    IN_ORDER (i)
        MPI_Win_detach(win, &results[i]);
    MPI_Win_free(&win);
    check_results();
}

static void accesses(void)
{
    MPI_Win win;
    const int peer = 1 - world_rank();
    memset(numbers, 0, count * sizeof(int));
    MPI_Win_create(numbers, count * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &win);
    MPI_Win_lock_all(0, win);
    IN_TURN (i)
        MPI_Accumulate(&values[i], 1, MPI_INT, peer, i, 1, MPI_INT, MPI_SUM, win);
    IN_TURN (i)
        MPI_Rget_accumulate(NULL, 0, MPI_INT, &results[i], 1, MPI_INT, peer, i, 1, MPI_INT,
                            MPI_NO_OP, win, &requests[i]);
    IN_ORDER (i)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    check_results();
}

static void use_windows(MPI_Comm comm)
{
    static MPI_Win wins[MANY];
    IN_TURN (i)
        MPI_Win_create(&results[i], sizeof(int), 1, MPI_INFO_NULL, comm, &wins[i]);
    const int target = comm == SELF ? 0 : 1 - world_rank();
    IN_ORDER (i) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, wins[i]);
        MPI_Accumulate(&values[i], 1, MPI_INT, target, 0, 1, MPI_INT, MPI_REPLACE, wins[i]);
        MPI_Win_unlock(target, wins[i]);
    }
    IN_ORDER (i)
        MPI_Win_free(&wins[i]);
    check_results();
}

static void own_windows(void)
{
    use_windows(SELF);
}

static void common_windows(void)
{
    use_windows(WORLD);
}

/* ---- Messages and requests ---- */

static void cancel_all(void)
{
    IN_ORDER (i) {
        MPI_Status status;
        int is_cancelled;
        MPI_Cancel(&requests[i]);
        MPI_Wait(&requests[i], &status);
        MPI_Test_cancelled(&status, &is_cancelled);
        CHECK(is_cancelled);
    }
}

static void cancelled_receives(void)
{
    IN_TURN (i)
        MPI_Irecv(&results[i], 1, MPI_INT, 0, i, SELF, &requests[i]);
    cancel_all();
}

static void cancelled_sends(void)
{
    IN_TURN (i)
        MPI_Issend(&values[i], 1, MPI_INT, 0, i, SELF, &requests[i]);
    cancel_all();
}

static void complete_and_free_pairs(void)
{
    IN_ORDER (i) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        MPI_Wait(&others[i], MPI_STATUS_IGNORE);
        MPI_Request_free(&requests[i]);
        MPI_Request_free(&others[i]);
    }
    check_results();
}

static void persistent_requests(void)
{
    IN_TURN (i) {
        MPI_Recv_init(&results[i], 1, MPI_INT, 0, i, SELF, &requests[i]);
        MPI_Send_init(&values[i], 1, MPI_INT, 0, i, SELF, &others[i]);
    }
    MPI_Startall(count, requests);
    IN_ORDER (i)
        MPI_Start(&others[i]);
    complete_and_free_pairs();
}

static void partitioned_requests(void)
{
    IN_TURN (i)
        MPI_Precv_init(&results[i], 1, 1, MPI_INT, 0, i, SELF, MPI_INFO_NULL, &requests[i]);
    IN_ORDER (i)
        MPI_Psend_init(&values[i], 1, 1, MPI_INT, 0, i, SELF, MPI_INFO_NULL, &others[i]);
    MPI_Startall(count, requests);
    MPI_Startall(count, others);
    IN_ORDER (i)
        MPI_Pready(0, others[i]);
    complete_and_free_pairs();
}

static void buffered_sends(void)
{
    void *buffer;
    int size;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    IN_TURN (i) {
        MPI_Bsend(&values[i], 1, MPI_INT, 1 - world_rank(), i, WORLD);
        MPI_Buffer_iflush(&requests[i]);
    }
    IN_ORDER (i)
        MPI_Recv(&results[i], 1, MPI_INT, 1 - world_rank(), i, WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    MPI_Buffer_detach(&buffer, &size);
    check_results();
}

static void probed_messages(void)
{
    static MPI_Message messages[MANY];
    IN_TURN (i)
        MPI_Isend(&values[i], 1, MPI_INT, 0, i, SELF, &requests[i]);
    IN_ORDER (i)
        MPI_Mprobe(0, i, SELF, &messages[i], MPI_STATUS_IGNORE);
    IN_ORDER (i)
        MPI_Mrecv(&results[i], 1, MPI_INT, &messages[i], MPI_STATUS_IGNORE);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    check_results();
}

static int note_result(void *result)
{
    *(int *)result = (int)((int *)result - results);
    return MPI_SUCCESS;
}

static int query_nothing(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    return MPI_SUCCESS;
}

static int cancel_nothing(void *state, int is_complete)
{
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

static void start_generalized(void)
{
    IN_TURN (i)
        MPI_Grequest_start(query_nothing, note_result, cancel_nothing, &results[i], &requests[i]);
}

static void generalized_requests(void)
{
    start_generalized();
    IN_ORDER (i) {
        MPI_Grequest_complete(requests[i]);
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
    check_results();
}

/* Each call is given the whole list, and so the number of calls stays the same. */
static void lists_of_requests(void)
{
    enum { CALLS = 10 };
    start_generalized();
    for (int call = 0, step = 0, index, done; call < CALLS; call++) {
        MPI_Grequest_complete(requests[order[step]]);
        MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE);
        CHECK_EQ(index, order[step++]);
        while (step < count / CALLS * (call + 1))
            MPI_Grequest_complete(requests[order[step++]]);
        MPI_Testsome(count, requests, &done, numbers, MPI_STATUSES_IGNORE);
        CHECK_EQ(done, count / CALLS - 1);
    }
    check_results();
}

/* ---- The rest ---- */

static void attributes(void)
{
    MPI_Comm comm, copy;
    MPI_Comm_dup(SELF, &comm);
    IN_TURN (i) {
        MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &numbers[i], NULL);
        MPI_Comm_set_attr(comm, numbers[i], &values[i]);
    }
    MPI_Comm_dup(comm, &copy);
    IN_ORDER (i) {
        int *value, found;
        MPI_Comm_get_attr(copy, numbers[i], &value, &found);
        CHECK(found && *value == i);
        MPI_Comm_delete_attr(comm, numbers[i]);
    }
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
    IN_ORDER (i)
        MPI_Comm_free_keyval(&numbers[i]);
}

static void create_keyval(int *keyval)
{
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, keyval, NULL);
}

static void keyvals(void)
{
    IN_TURN (i)
        create_keyval(&numbers[i]);
    IN_ORDER (i) {
        int extra;
        MPI_Type_free_keyval(&numbers[i]);
        create_keyval(&numbers[i]);
        create_keyval(&extra);
        CHECK(extra != numbers[i]);
        MPI_Type_free_keyval(&extra);
    }
    IN_ORDER (i)
        MPI_Type_free_keyval(&numbers[i]);
}

static void info_keys(void)
{
    MPI_Info info, copy;
    char key[MPI_MAX_INFO_KEY + 1], value[16];
    MPI_Info_create(&info);
    IN_TURN (i) {
        snprintf(key, sizeof key, "%d", i);
        MPI_Info_set(info, key, key);
    }
    MPI_Info_dup(info, &copy);
    IN_ORDER (i) {
        int found, left;
        MPI_Info_get_nthkey(copy, i, key);
        MPI_Info_get_string(info, key, &(int){sizeof value}, value, &found);
        CHECK(found && atoi(value) == i);
        MPI_Info_get_nthkey(info, (count - step) / 2, value);
        MPI_Info_delete(info, key);
        MPI_Info_get_nkeys(info, &left);
        CHECK_EQ(left, count - step - 1);
    }
    MPI_Info_free(&info);
    MPI_Info_free(&copy);
}

static void groups(void)
{
    static MPI_Group made[MANY];
    MPI_Group world;
    MPI_Comm_group(WORLD, &world);
    IN_TURN (i)
        MPI_Group_incl(world, 1, &(int){i % 2}, &made[i]);
    IN_ORDER (i) {
        int rank;
        MPI_Group_translate_ranks(made[i], 1, &(int){0}, world, &rank);
        CHECK_EQ(rank, i % 2);
        MPI_Group_free(&made[i]);
    }
    MPI_Group_free(&world);
}

static MPI_Datatype types[MANY];

static void pack_results(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    MPI_Pack(values, 1, type, results, sizeof results, &(int){0}, SELF);
    check_results();
}

static void struct_of_many(void)
{
    static MPI_Aint offsets[MANY];
    MPI_Datatype whole;
    IN_TURN (i) {
        MPI_Type_vector(1, 1, 2, i % 2 ? MPI_INT : MPI_UNSIGNED, &types[i]);
        numbers[i] = 1;
        offsets[i] = i * (MPI_Aint)sizeof(int);
    }
    MPI_Type_create_struct(count, numbers, offsets, types, &whole);
    IN_ORDER (i)
        MPI_Type_free(&types[i]);
    pack_results(whole);
    MPI_Type_free(&whole);
}

static void chain_of_datatypes(void)
{
    IN_TURN (i)
        MPI_Type_create_struct(2, (int[]){i > 0, 1}, (MPI_Aint[]){0, i * (MPI_Aint)sizeof(int)},
                               (MPI_Datatype[]){i > 0 ? types[i - 1] : MPI_INT, MPI_INT},
                               &types[i]);
    pack_results(types[count - 1]);
    IN_ORDER (i)
        MPI_Type_free(&types[i]);
}

static void fortran_kinds(void)
{
    enum { PRECISIONS = 30 };
    IN_TURN (i)
        MPI_Type_create_f90_real(i % PRECISIONS, i / PRECISIONS, &types[i]);
    IN_ORDER (i) {
        MPI_Datatype again;
        MPI_Type_create_f90_real(i % PRECISIONS, i / PRECISIONS, &again);
        CHECK(again == types[i]);
    }
}

static void replace(void *in, void *inout, int *length, MPI_Datatype *type)
{
    (void)type;
    memcpy(inout, in, *length * sizeof(int));
}

static void operations(void)
{
    static MPI_Op ops[MANY];
    IN_TURN (i)
        MPI_Op_create(replace, 0, &ops[i]);
    IN_ORDER (i) {
        MPI_Reduce_local(&values[i], &results[i], 1, MPI_INT, ops[i]);
        MPI_Op_free(&ops[i]);
    }
    check_results();
}

static int last_handled;

static void note_code(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    last_handled = *code;
}

static void error_handlers_and_codes(void)
{
    static MPI_Errhandler handlers[MANY];
    static int classes[MANY];
    IN_TURN (i) {
        MPI_Comm_create_errhandler(note_code, &handlers[i]);
        MPI_Add_error_class(&classes[i]);
        MPI_Add_error_code(classes[i], &numbers[i]);
        MPI_Add_error_string(numbers[i], "one of many");
    }
    IN_ORDER (i) {
        MPI_Comm_set_errhandler(SELF, handlers[i]);
        MPI_Comm_call_errhandler(SELF, numbers[i]);
        CHECK_EQ(last_handled, numbers[i]);
        MPI_Comm_set_errhandler(SELF, MPI_ERRORS_ARE_FATAL);
        MPI_Errhandler_free(&handlers[i]);
        MPI_Remove_error_string(numbers[i]);
        MPI_Remove_error_code(numbers[i]);
        MPI_Remove_error_class(classes[i]);
    }
}

static void tool_handles(void)
{
    static MPI_T_pvar_session sessions[MANY];
    static MPI_T_pvar_handle handles[MANY];
    MPI_T_pvar_session last;
    unsigned long long value;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0});
    IN_TURN (i)
        MPI_T_pvar_session_create(&sessions[i]);
    MPI_T_pvar_session_create(&last);
    IN_TURN (i)
        MPI_T_pvar_handle_alloc(last, 0, NULL, &handles[i], &(int){0});
    IN_ORDER (i) {
        CHECK_EQ(MPI_T_pvar_read(last, handles[i], &value), MPI_SUCCESS);
        CHECK_EQ(MPI_T_pvar_handle_free(last, &handles[i]), MPI_SUCCESS);
        CHECK_EQ(MPI_T_pvar_session_free(&sessions[i]), MPI_SUCCESS);
    }
    MPI_T_finalize();
}

/* ---- Measuring ---- */

typedef struct Sort {
    const char *name;
    void (*run)(void);
    int many, ranks;
} Sort;

/* A window of several ranks is a mapping, of which Linux allows 65,530; and datatypes nest only so
 * deep. */
static const Sort SORTS[] = {
    {"regions", regions, MANY, 1},
    {"accesses", accesses, MANY, 2},
    {"own windows", own_windows, MANY, 1},
    {"common windows", common_windows, MANY / 10, 2},
    {"cancelled receives", cancelled_receives, MANY, 1},
    {"cancelled sends", cancelled_sends, MANY, 1},
    {"persistent requests", persistent_requests, MANY, 1},
    {"partitioned requests", partitioned_requests, MANY, 1},
    {"buffered sends", buffered_sends, MANY, 2},
    {"probed messages", probed_messages, MANY, 1},
    {"generalized requests", generalized_requests, MANY, 1},
    {"lists of requests", lists_of_requests, MANY, 1},
    {"attributes", attributes, MANY, 1},
    {"keyvals", keyvals, MANY, 1},
    {"info keys", info_keys, MANY, 1},
    {"groups", groups, MANY, 1},
    {"struct of many", struct_of_many, MANY, 1},
    {"chain of datatypes", chain_of_datatypes, 30000, 1},
    {"fortran kinds", fortran_kinds, MANY, 1},
    {"operations", operations, MANY, 1},
    {"error handlers and codes", error_handlers_and_codes, MANY, 1},
    {"tool handles", tool_handles, MANY, 1},
};

static void shuffle(void)
{
    uint64_t seed = 1;
    IN_TURN (i) {
        const int other = random_below(&seed, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

/* Of one object, on rank 0. */
static double nanoseconds_each(const Sort *sort, int how_many, int rounds)
{
    count = how_many;
    shuffle();
    const clock_t start = clock();
    for (int round = 0; round < rounds && world_rank() < sort->ranks; round++)
        sort->run();
    double spent = (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC;
    MPI_Bcast(&spent, 1, MPI_DOUBLE, 0, WORLD);
    return spent / rounds / count;
}

static bool grows_in_step(const Sort *sort)
{
    /* The first round also pays for what the previous sort left, such as a heap to tidy up. */
    nanoseconds_each(sort, sort->many / FACTOR, 1);
    const double few = nanoseconds_each(sort, sort->many / FACTOR, 5);
    const double many = nanoseconds_each(sort, sort->many, 1);
    const bool is_in_step = many < MARGIN * few + CACHE_MISSES_NS;
    if (world_rank() == 0 && (shown || !is_in_step))
        printf("%-25s %8.0f ns each among %d, %8.0f among %d\n", sort->name, few,
               sort->many / FACTOR, many, sort->many);
    fflush(stdout);
    return is_in_step || shown;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    shown = argv[1];
    for (int i = 0; i < MANY; i++)
        values[i] = i;
    for (const Sort *sort = SORTS; sort < SORTS + COUNT_OF(SORTS); sort++)
        if (!shown || strstr(sort->name, shown))
            for (int tries = 1; !grows_in_step(sort); tries++)
                CHECK(tries < TRIES);
    return MPI_Finalize();
}
