// Ranks in different collectives get an error that names both calls, and never each other's data.
// Where nothing passes between the two they deadlock instead: see hangs/deadlocks.py.
// test: ranks=2,5 env=SLUICE_EAGER_LIMIT=1k wrong
// test: ranks=64 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=32:16:4,SLUICE_EAGER_LIMIT=1k timeout=240 slow wrong
#include "by_name.h"

static MPI_Comm new_comm(bool is_busy)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (is_busy)
        make_busy(comm);
    return comm;
}

static void check_still_works(MPI_Comm comm)
{
    int ranks = 1;
    CHECK_EQ(MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, comm), MPI_SUCCESS);
    CHECK_EQ(ranks, world_size());
}

static void check_names(int error, const char *own, const char *other)
{
    char words[200];
    snprintf(words, sizeof words, "calls %s where this rank calls %s", other, own);
    CHECK_ERROR(error, MPI_ERR_NOT_SAME, words);
}

/* Of two ranks. The roots are such that rank 0 always sends, and rank 1 always receives. */
static void try_pair(const Operation pair[2], int form, int count, MPI_Comm comm)
{
    const Operation own = pair[world_rank()];
    const int error = run(own, form, count, goes_to_root(own), comm);
    const bool only_sends = goes_from_root(own) || goes_to_root(own) || own >= SCAN;
    if (world_rank() == 0 && only_sends && error == MPI_SUCCESS)
        return;
    char own_name[64];
    snprintf(own_name, sizeof own_name, "%s", name_of(own, form));
    check_names(error, own_name, name_of(pair[1 - world_rank()], form));
}

static void try_all_pairs(int form, int count, bool is_busy)
{
    const bool has_arena = is_busy || form == PERSISTENT;
    const int end = has_arena ? SCATTERV : OPERATIONS;
    MPI_Comm comm = new_comm(is_busy);
    for (int first = 0; first < end; first++)
        for (int second = 0; second < end; second++) {
            if (first == second)
                continue;
            if (!is_busy)
                MPI_Comm_free(&comm), comm = new_comm(false);
            try_pair((Operation[]){first, second}, form, count, comm);
            check_still_works(comm);
        }
    MPI_Comm_free(&comm);
}

static int construct(int which, MPI_Comm comm, const char **name)
{
    static const char *const names[] = {
        "MPI_Barrier",     "MPI_Allreduce",  "MPI_Comm_dup",           "MPI_Comm_split",
        "MPI_Cart_create", "MPI_Win_create", "MPI_Win_create_dynamic", "MPI_File_open"};
    MPI_Comm made;
    MPI_Win win;
    MPI_File file;
    MPI_Count number = 0;
    *name = names[which];
    switch (comm == MPI_COMM_NULL ? -1 : which) {
    case 0:
        return MPI_Barrier(comm);
    case 1:
        return MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_COUNT, MPI_SUM, comm);
    case 2:
        return MPI_Comm_dup(comm, &made);
    case 3:
        return MPI_Comm_split(comm, 0, 0, &made);
    case 4:
        return MPI_Cart_create(comm, 1, (int[]){world_size()}, (int[]){0}, 0, &made);
    case 5:
        return MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, comm, &win);
    case 6:
        return MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &win);
    case 7:
        return MPI_File_open(comm, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    default:
        return MPI_SUCCESS;
    }
}

static void try_constructors(bool is_busy)
{
    enum { CALLS = 8 };
    for (int pair = 0; pair < CALLS * CALLS; pair++) {
        const int calls[] = {pair / CALLS, pair % CALLS}, side = world_rank() == 1;
        if (calls[0] == calls[1])
            continue;
        const char *own, *other;
        MPI_Comm comm = new_comm(is_busy);
        construct(calls[!side], MPI_COMM_NULL, &other);
        const int error = construct(calls[side], comm, &own);
        check_names(error, own, other);
        MPI_Comm_free(&comm);
    }
}

/* On a node most duplicates send nothing, and it is the next collective that fails. */
static void try_leaving_out_a_duplicate(void)
{
    MPI_Comm comm = new_comm(true), copy;
    MPI_Comm_dup(comm, &copy);
    MPI_Comm_free(&copy);
    int error = world_rank() == 0 ? MPI_Comm_dup(comm, &copy) : MPI_SUCCESS;
    if (copy != MPI_COMM_NULL)
        MPI_Comm_free(&copy);
    error = error ? error : MPI_Barrier(comm);
    CHECK_ERROR(error, MPI_ERR_NOT_SAME, "");
    MPI_Comm_free(&comm);
}

/* Calls that send in the same pattern, so that the news reaches every rank. */
static void try_one_among_many(int form, int count, bool is_busy)
{
    MPI_Comm comm = new_comm(is_busy);
    const Operation own = world_rank() == 1 ? ALLGATHERV : ALLGATHER;
    char own_name[64];
    snprintf(own_name, sizeof own_name, "%s", name_of(own, form));
    check_names(run(own, form, count, 0, comm), own_name,
                name_of(own == ALLGATHER ? ALLGATHERV : ALLGATHER, form));
    MPI_Comm_free(&comm);
}

/* Rank 0 has offered more than is sent ahead, to a call that receives nothing. */
static void try_send_in_vain(int form)
{
    MPI_Comm comm = new_comm(false);
    const int error = run(world_rank() == 0 ? ALLREDUCE : BCAST, form, 4000, 1, comm);
    if (world_rank() == 0)
        CHECK_ERROR(error, MPI_ERR_NOT_SAME, name_of(BCAST, form));
    MPI_Comm_free(&comm);
}

static void try_again_and_again(void)
{
    MPI_Request request;
    if (world_rank() == 0)
        MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Allreduce_init(sent, received, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL,
                           &request);
    for (int i = 0; i < 20; i++) {
        MPI_Start(&request);
        CHECK_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_NOT_SAME, "MPI_Barrier_init");
    }
    MPI_Request_free(&request);
}

/* Some shares of the two wholes are equally long. */
static void try_other_count(bool is_busy)
{
    MPI_Comm comm = new_comm(is_busy);
    const int count = 20000 + (world_rank() == 1);
    CHECK(run(ALLREDUCE, BLOCKING, count, 0, comm) != MPI_SUCCESS);
    MPI_Comm_free(&comm);
}

static void try_other_root(void)
{
    MPI_Comm comm = new_comm(true);
    CHECK_ERROR(MPI_Reduce(sent, received, 0, MPI_INT, MPI_SUM, world_rank(), comm),
                MPI_ERR_NOT_SAME, "another root");
    MPI_Comm_free(&comm);
}

static void check_no_tag_is_shown(int form)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Comm comm = new_comm(false);
    const int error = run(REDUCE, form, 1 + world_rank(), 0, comm);
    MPI_Error_string(error, text, &length);
    if (world_rank() == 0) {
        CHECK_ERROR(error, MPI_ERR_TRUNCATE, "4 bytes");
        CHECK(!strstr(text, "tag"));
    }
    MPI_Comm_free(&comm);
}

static bool shares_memory(void)
{
    int size;
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &size);
    MPI_Comm_free(&node);
    return size == world_size();
}

static void try_two_ranks(bool is_busy)
{
    for (int form = 0; form < FORMS; form++) {
        try_all_pairs(form, 1, is_busy);
        try_all_pairs(form, 100, is_busy);
        try_send_in_vain(form);
        check_no_tag_is_shown(form);
    }
    try_constructors(is_busy);
    try_other_count(is_busy);
    try_again_and_again();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    const bool has_arenas = shares_memory();
    for (int is_busy = 0; is_busy < 2; is_busy++) {
        if (world_size() == 2)
            try_two_ranks(is_busy);
        else if (is_busy && has_arenas)
            try_constructors(true);
        if (is_busy && has_arenas)
            try_leaving_out_a_duplicate();
        /* With several levels the rest send in different patterns, and end as a deadlock. */
        if (is_busy && getenv("SLUICE_PRETEND_CORES"))
            break;
        if (is_busy && has_arenas)
            try_other_root();
        for (int form = 0; form < FORMS; form++) {
            try_one_among_many(form, 1, is_busy);
            if (is_busy && has_arenas)
                try_one_among_many(form, MOST_INTS, is_busy);
        }
    }
    check_still_works(MPI_COMM_WORLD);
    /* An extra call that waits for nobody must not keep MPI_Finalize from ending. */
    make_busy(MPI_COMM_WORLD);
    if (world_rank() == 0)
        MPI_Bcast(sent, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
