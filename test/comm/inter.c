/* Intercommunicators, between the even world ranks and the odd ones. */
// test: ranks=5
#include "comm/members.h"

static bool is_odd;
static MPI_Comm side;

static void check_whole_and_free(MPI_Comm *comm)
{
    if (is_odd)
        CHECK_PEERS(*comm, 0, 2, 4);
    else
        CHECK_PEERS(*comm, 1, 3);
    MPI_Comm_free(comm);
}

/* The leaders are world ranks 2 and 3, and a receive of the program's must not get their talk. */
static MPI_Comm connect_sides(void)
{
    MPI_Request bystander;
    MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &bystander);
    const bool leads = world_rank() / 2 == 1;
    MPI_Comm inter;
    MPI_Intercomm_create(side, 1, leads ? MPI_COMM_WORLD : MPI_COMM_NULL, is_odd ? 2 : 3, 7,
                         &inter);
    MPI_Cancel(&bystander);
    MPI_Wait(&bystander, MPI_STATUS_IGNORE);
    return inter;
}

static void duplicates(MPI_Comm inter)
{
    MPI_Comm copy, later;
    MPI_Request request;
    MPI_Comm_idup(inter, &later, &request);
    MPI_Comm_dup(inter, &copy);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(relation_of(copy, inter), MPI_CONGRUENT);
    CHECK_EQ(relation_of(copy, side), MPI_UNEQUAL);
    check_whole_and_free(&copy);
    check_whole_and_free(&later);
}

static void parts(MPI_Comm inter)
{
    MPI_Comm part;
    MPI_Comm_split(inter, world_rank() == 4, -world_rank(), &part);
    CHECK_EQ(part == MPI_COMM_NULL, world_rank() == 4); /* the other side has no such color */
    if (world_rank() != 4) {
        CHECK_PEERS(part, is_odd ? 2 : 3, is_odd ? 0 : 1);
        MPI_Comm_free(&part);
    }

    MPI_Group group = group_of_world_ranks(1, (int[]){is_odd ? 3 : 4});
    MPI_Comm_create(inter, group, &part);
    CHECK_EQ(part == MPI_COMM_NULL, world_rank() < 3);
    if (world_rank() >= 3) {
        CHECK_PEERS(part, is_odd ? 4 : 3);
        MPI_Comm_free(&part);
    }
    MPI_Group_free(&group);
}

static void merges(MPI_Comm inter)
{
    MPI_Comm merged;
    MPI_Intercomm_merge(inter, !is_odd, &merged);
    CHECK_PEERS(merged, 1, 3, 0, 2, 4);
    MPI_Comm_free(&merged);
    MPI_Intercomm_merge(inter, is_odd ? 2 : 1, &merged);
    CHECK_PEERS(merged, 0, 2, 4, 1, 3);
    MPI_Comm_free(&merged);
}

static void from_groups(MPI_Comm inter)
{
    MPI_Group ours, theirs;
    MPI_Comm_group(inter, &ours);
    MPI_Comm_remote_group(inter, &theirs);
    for (int round = 0; round < 3; round++) {
        MPI_Comm again;
        MPI_Intercomm_create_from_groups(ours, is_odd, theirs, !is_odd, "the same tag",
                                         MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &again);
        check_whole_and_free(&again);
    }
    MPI_Comm none;
    CHECK_ERROR(MPI_Intercomm_create_from_groups(ours, 0, theirs, 3, "", MPI_INFO_NULL,
                                                 MPI_ERRORS_RETURN, &none),
                MPI_ERR_RANK, "remote_leader is 3");
    MPI_Group_free(&ours);
    MPI_Group_free(&theirs);
}

/* What only the leader can notice reaches its whole group. */
static void bad_input(void)
{
    MPI_Comm none;
    MPI_Comm_set_errhandler(side, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Intercomm_create(side, 3, MPI_COMM_WORLD, 0, 0, &none), MPI_ERR_RANK,
                "local_leader is 3");
    CHECK_ERROR(MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, 5, 0, &none), MPI_ERR_RANK,
                "remote_leader is 5");
    CHECK_ERROR(MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, is_odd, 0, &none), MPI_ERR_RANK,
                "local leader itself");
    CHECK_ERROR(MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, !is_odd, -1, &none), MPI_ERR_TAG,
                "tag is -1");
    CHECK_ERROR(MPI_Intercomm_merge(side, 0, &none), MPI_ERR_COMM, "not an intercommunicator");
}

int main(void)
{
    MPI_Init(NULL, NULL);
    is_odd = world_rank() % 2;
    MPI_Comm_split(MPI_COMM_WORLD, is_odd, 0, &side);
    MPI_Comm inter = connect_sides();
    duplicates(inter);
    parts(inter);
    merges(inter);
    from_groups(inter);
    bad_input();
    check_whole_and_free(&inter);
    MPI_Comm_free(&side);
    return MPI_Finalize();
}
