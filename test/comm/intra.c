/* The constructors of intracommunicators; names, hints and bad input. */
// test: ranks=5
#include "comm/members.h"

enum { SIZE = 5 };

static void duplicates_are_apart(void)
{
    MPI_Comm copies[4];
    MPI_Request requests[2];
    MPI_Comm_idup(MPI_COMM_WORLD, &copies[0], &requests[0]);
    MPI_Comm_dup(MPI_COMM_WORLD, &copies[1]);
    MPI_Comm_idup_with_info(MPI_COMM_WORLD, MPI_INFO_NULL, &copies[2], &requests[1]);
    MPI_Comm_dup_with_info(copies[1], MPI_INFO_NULL, &copies[3]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    const int next = (world_rank() + 1) % SIZE;
    const int values[] = {0, 1, 2, 3};
    MPI_Request sends[4];
    for (int i = 0; i < 4; i++)
        MPI_Isend(&values[i], 1, MPI_INT, next, 0, copies[i], &sends[i]);
    for (int i = 3, got; i >= 0; i--) {
        MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, copies[i], MPI_STATUS_IGNORE);
        CHECK_EQ(got, i);
        MPI_Wait(&sends[i], MPI_STATUS_IGNORE);
        CHECK_EQ(relation_of(copies[i], copies[i]), MPI_IDENT);
        CHECK_EQ(relation_of(copies[i], MPI_COMM_WORLD), MPI_CONGRUENT);
        MPI_Comm_free(&copies[i]);
    }
}

static void check_and_free(MPI_Comm *comm, int count, const int members[])
{
    CHECK_EQ(*comm == MPI_COMM_NULL, count == 0);
    if (count > 0) {
        check_peers(*comm, world_rank(), count, members);
        MPI_Comm_free(comm);
    }
}

/* Split, create and create_group must all make the same parts. */
static void random_parts(uint64_t seed)
{
    int colors[SIZE], keys[SIZE], members[SIZE], count = 0;
    for (int rank = 0; rank < SIZE; rank++) {
        colors[rank] = random_below(&seed, 5) ? random_below(&seed, 2) : MPI_UNDEFINED;
        keys[rank] = random_below(&seed, 3) - 1;
    }
    const int color = colors[world_rank()];
    for (int key = -1; key <= 1 && color != MPI_UNDEFINED; key++)
        for (int rank = 0; rank < SIZE; rank++)
            if (colors[rank] == color && keys[rank] == key)
                members[count++] = rank;

    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, color, keys[world_rank()], &part);
    check_and_free(&part, count, members);
    MPI_Group group = group_of_world_ranks(count, members);
    MPI_Comm_create(MPI_COMM_WORLD, group, &part);
    check_and_free(&part, count, members);
    MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &part);
    check_and_free(&part, count, members);
    MPI_Group_free(&group);
}

static void a_request_keeps_its_communicator(void)
{
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank(), &reversed);
    CHECK_EQ(relation_of(reversed, MPI_COMM_WORLD), MPI_SIMILAR);
    CHECK_EQ(relation_of(reversed, MPI_COMM_SELF), MPI_UNEQUAL);
    const int mine = world_rank();
    int got;
    MPI_Request requests[2];
    MPI_Irecv(&got, 1, MPI_INT, mine, 0, reversed, &requests[0]);
    MPI_Issend(&mine, 1, MPI_INT, mine, 0, reversed, &requests[1]);
    MPI_Comm_free(&reversed);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK_EQ(got, SIZE - 1 - mine);
}

static void disconnecting_completes_freed_requests(void)
{
    enum { COUNT = 500000 };
    int *out = allocate(COUNT * sizeof *out), *in = allocate(COUNT * sizeof *in);
    out[COUNT - 1] = 77;
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Irecv(in, COUNT, MPI_INT, MPI_ANY_SOURCE, 0, comm, &request);
    MPI_Request_free(&request);
    MPI_Isend(out, COUNT, MPI_INT, (world_rank() + 1) % SIZE, 0, comm, &request);
    MPI_Request_free(&request);
    MPI_Comm_disconnect(&comm);
    CHECK_EQ(in[COUNT - 1], 77);
    free(out);
    free(in);
}

static bool is_named(MPI_Comm comm, const char *wanted)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm_get_name(comm, name, &length);
    return length == (int)strlen(wanted) && strcmp(name, wanted) == 0;
}

static bool has_hint(MPI_Comm comm, const char *key, const char *wanted)
{
    MPI_Info info;
    char value[32] = "";
    int size = sizeof value, found;
    MPI_Comm_get_info(comm, &info);
    MPI_Info_get_string(info, key, &size, value, &found);
    MPI_Info_free(&info);
    return strcmp(value, wanted) == 0;
}

static void names_and_hints_are_not_inherited(void)
{
    CHECK(is_named(MPI_COMM_WORLD, "MPI_COMM_WORLD") && is_named(MPI_COMM_SELF, "MPI_COMM_SELF"));
    CHECK(is_named(MPI_COMM_NULL, "MPI_COMM_NULL"));
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_no_any_tag", "true");
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "rocm:device");
    MPI_Info_set(info, "unheard_of", "true");
    MPI_Comm comm, copy;
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &comm);
    MPI_Comm_set_name(comm, " halo  ");
    MPI_Comm_dup(comm, &copy);
    CHECK(is_named(comm, " halo") && is_named(copy, ""));
    CHECK(has_hint(comm, "mpi_assert_no_any_tag", "true"));
    CHECK(has_hint(copy, "mpi_assert_no_any_tag", "false"));
    CHECK(has_hint(comm, "mpi_assert_memory_alloc_kinds", "") && has_hint(comm, "unheard_of", ""));
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "system,mpi:alloc_mem");
    MPI_Comm_set_info(copy, info);
    CHECK(has_hint(copy, "mpi_assert_memory_alloc_kinds", "system,mpi:alloc_mem"));
    MPI_Info_free(&info);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
}

static void bad_input(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm comm = MPI_COMM_WORLD, half;
    int size;
    CHECK_ERROR(MPI_Comm_free(&comm), MPI_ERR_COMM, "predefined");
    CHECK_ERROR(MPI_Comm_disconnect(&comm), MPI_ERR_COMM, "predefined");
    CHECK_ERROR(MPI_Comm_remote_size(comm, &size), MPI_ERR_COMM, "not an intercommunicator");
    CHECK_ERROR(MPI_Comm_split_type(comm, 12345, 0, MPI_INFO_NULL, &half), MPI_ERR_ARG, "12345");

    /* One rank's mistake does not leave the others waiting. */
    if (world_rank() == 0) {
        CHECK_ERROR(MPI_Comm_split(comm, -2, 0, &half), MPI_ERR_ARG, "color is -2");
        return;
    }
    MPI_Comm_split(comm, 0, 0, &half);
    CHECK_PEERS(half, 1, 2, 3, 4);
    MPI_Group group = group_of_world_ranks(2, (int[]){0, 1});
    CHECK_ERROR(MPI_Comm_create(half, group, &comm), MPI_ERR_GROUP, "not in comm");
    CHECK_ERROR(MPI_Comm_create_group(half, group, 0, &comm), MPI_ERR_GROUP, "not in comm");
    MPI_Group_free(&group);
    comm = half;
    MPI_Comm_free(&half);
    CHECK_ERROR(MPI_Comm_free(&comm), MPI_ERR_COMM, "freed");
}

int main(void)
{
    MPI_Init(NULL, NULL);
    duplicates_are_apart();
    for (uint64_t seed = 0; seed < 20; seed++)
        random_parts(seed);
    a_request_keeps_its_communicator();
    disconnecting_completes_freed_requests();
    names_and_hints_are_not_inherited();
    bad_input();
    return MPI_Finalize();
}
