/* For dead_rank.sh. One rank joins the others in many communicators, and dies. */
#include <signal.h>

#include "coll/by_name.h"
#include "coll/meet.h"

enum { PLACES = 3 };

/* Communicators that have the victim. It is the first, a middle or the last rank of each place's.
 */
typedef struct Comms {
    MPI_Comm all, ring;
    MPI_Comm inter; /* between the even and the odd ranks of `all` */
    MPI_Comm half;  /* this rank's group in it */
    int rank, size, victim;
} Comms;

static Comms make_comms(MPI_Comm merged, int place, bool is_victim)
{
    Comms c;
    MPI_Comm_size(merged, &c.size);
    c.victim = place * (c.size - 1) / (PLACES - 1);
    c.rank = is_victim ? c.victim : world_rank() + (world_rank() >= c.victim);
    MPI_Comm_split(merged, 0, c.rank, &c.all);
    MPI_Cart_create(c.all, 1, &c.size, (int[]){1}, 0, &c.ring);
    MPI_Comm_split(c.all, c.rank % 2, 0, &c.half);
    MPI_Intercomm_create(c.half, 0, c.all, 1 - c.rank % 2, 0, &c.inter);
    if (place == 1)
        make_busy(c.all);
    return c;
}

static void check_outcome(int error, bool depends, const char *name)
{
    int error_class, length;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_class(error, &error_class);
    MPI_Error_string(error, text, &length);
    if (error_class != MPI_ERR_PROC_ABORTED && (depends || error != MPI_SUCCESS))
        FAIL("%s gave \"%s\" on survivor %d of %d", name, text, world_rank(), world_size());
}

#define CHECK_FAILS(call) check_outcome(call, true, #call)

static bool depends_on_victim(const Comms *c, Operation operation, int count, int root)
{
    if (goes_from_root(operation))
        return root == c->victim;
    if (goes_to_root(operation))
        return root == c->rank;
    if (operation == SCAN || operation == EXSCAN)
        return c->rank > c->victim;
    return count > 0 || (operation != ALLTOALLV && operation != ALLTOALLW);
}

static void try_inside(const Comms *c, Operation operation, int form, int count)
{
    const bool has_root = goes_from_root(operation) || goes_to_root(operation);
    for (int root = 0; root < (has_root ? c->size : 1); root++) {
        received[0] = received[MOST_INTS - 1] = c->rank;
        const int error = run(operation, form, count, root, c->all);
        check_outcome(error, depends_on_victim(c, operation, count, root),
                      name_of(operation, form));
        if (operation == BCAST && error == MPI_SUCCESS && count > 0)
            CHECK(received[0] == root && (count < MOST_INTS || received[count - 1] == root));
    }
}

/* `root` is a rank of `all`. */
static void try_across(const Comms *c, Operation operation, int form, int count, int root)
{
    const bool is_opposite = c->rank % 2 != c->victim % 2;
    const int argument = root == c->rank           ? MPI_ROOT
                         : root % 2 == c->rank % 2 ? MPI_PROC_NULL
                                                   : root / 2;
    const bool depends =
        operation == BARRIER || (is_opposite && depends_on_victim(c, operation, count, root));
    check_outcome(run(operation, form, count, argument, c->inter), depends,
                  name_of(operation, form));
}

static void try_neighbours(const Comms *c, int form, int count)
{
    Call call = {.form = form};
    const int distance = abs(c->rank - c->victim);
    check_outcome(complete(&call, CALL(&call, Neighbor_alltoall, Ineighbor_alltoall, sent, count,
                                       MPI_INT, received, count, MPI_INT, c->ring)),
                  distance == 1 || distance == c->size - 1, "MPI_Neighbor_alltoall");
}

static void try_collectives(const Comms *c, int form, int count)
{
    try_neighbours(c, form, count);
    for (int operation = 0; operation < OPERATIONS; operation++) {
        try_inside(c, operation, form, count);
        /* Both groups' counts must add up to the same in a reduce-scatter. */
        const bool scatters = operation == REDUCE_SCATTER || operation == REDUCE_SCATTER_BLOCK;
        for (int i = 0; i < 2 && operation < SCAN; i++)
            try_across(c, operation, form, scatters && c->size % 2 ? 0 : count,
                       (c->victim + i) % c->size);
    }
}

static void try_duplicates(MPI_Comm comm)
{
    MPI_Comm made;
    MPI_Request request;
    MPI_Group group;
    MPI_Comm_group(comm, &group);
    CHECK_FAILS(MPI_Comm_dup(comm, &made));
    CHECK_FAILS(MPI_Comm_split(comm, 0, 0, &made));
    CHECK_FAILS(MPI_Comm_create(comm, group, &made));
    CHECK_FAILS(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made));
    CHECK_EQ(MPI_Comm_idup(comm, &made, &request), MPI_SUCCESS);
    CHECK_FAILS(MPI_Wait(&request, MPI_STATUS_IGNORE));
    MPI_Comm_free(&made);
    MPI_Group_free(&group);
}

static void try_constructors(const Comms *c)
{
    MPI_Comm made;
    MPI_Win win;
    MPI_File file;
    MPI_Group all, ours, theirs;
    MPI_Comm_group(c->all, &all);
    MPI_Comm_group(c->inter, &ours);
    MPI_Comm_remote_group(c->inter, &theirs);
    try_duplicates(c->all);
    try_duplicates(c->inter);
    CHECK_FAILS(MPI_Comm_create_group(c->all, all, 0, &made));
    CHECK_FAILS(MPI_Comm_create_from_group(all, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &made));
    CHECK_FAILS(MPI_Intercomm_merge(c->inter, 0, &made));
    CHECK_FAILS(MPI_Intercomm_create(c->half, 0, c->all, 1 - c->rank % 2, 0, &made));
    CHECK_FAILS(MPI_Intercomm_create_from_groups(ours, 0, theirs, 0, "two", MPI_INFO_NULL,
                                                 MPI_ERRORS_RETURN, &made));
    CHECK_FAILS(MPI_Cart_create(c->all, 1, &c->size, (int[]){0}, 0, &made));
    CHECK_FAILS(MPI_Cart_sub(c->ring, (int[]){0}, &made));
    CHECK_FAILS(MPI_Dist_graph_create(c->all, 0, sent, sent, sent, MPI_UNWEIGHTED, MPI_INFO_NULL, 0,
                                      &made));
    CHECK_FAILS(MPI_Win_create_dynamic(MPI_INFO_NULL, c->all, &win));
    CHECK_FAILS(MPI_File_open(c->all, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    MPI_Group_free(&all);
    MPI_Group_free(&ours);
    MPI_Group_free(&theirs);
}

static void try_all(Comms *c)
{
    const int counts[] = {0, 1, MOST_INTS};
    for (int form = 0; form < FORMS; form++)
        for (int i = 0; i < COUNT_OF(counts); i++)
            try_collectives(c, form, counts[i]);
    try_constructors(c);
    CHECK_FAILS(MPI_Comm_disconnect(&c->inter));
    CHECK_FAILS(MPI_Comm_disconnect(&c->all));
    MPI_Comm *const each[] = {&c->all, &c->ring, &c->inter, &c->half};
    for (int i = 0; i < COUNT_OF(each); i++)
        CHECK_EQ(MPI_Comm_free(each[i]), MPI_SUCCESS);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    Sides sides = take_sides(argv[1]);
    const bool is_victim = sides.is_victim;
    MPI_Comm inter = sides.inter, merged;
    MPI_Intercomm_merge(inter, is_victim, &merged);
    MPI_Comm_set_errhandler(merged, MPI_ERRORS_RETURN);
    Comms comms[PLACES];
    for (int place = 0; place < PLACES; place++)
        comms[place] = make_comms(merged, place, is_victim);
    /* No link may still be opening when the victim dies: see UCX in docs/tuning.md. */
    CHECK_EQ(run(ALLTOALLV, BLOCKING, 1, 0, merged), MPI_SUCCESS);
    CHECK_EQ(MPI_Barrier(merged), MPI_SUCCESS);
    MPI_Barrier(sides.own);
    if (is_victim) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE);
        raise(SIGKILL);
    }
    if (world_rank() == 0)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, inter);
    for (int place = 0; place < PLACES; place++)
        try_all(&comms[place]);
    MPI_Comm_free(&merged);
    return end_survivors(&sides);
}
