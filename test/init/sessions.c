/* Sessions: alone, several at once, again after all have ended, and beside the world model. */
// test: ranks=3
#include "support/check.h"

enum { SIZE = 3 };

static MPI_Session open_session(void)
{
    MPI_Session session;
    CHECK_EQ(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session), MPI_SUCCESS);
    return session;
}

static MPI_Comm comm_of(MPI_Session session, const char *pset)
{
    MPI_Group group;
    MPI_Comm comm;
    CHECK_EQ(MPI_Group_from_session_pset(session, pset, &group), MPI_SUCCESS);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

static int count_members(MPI_Session session, const char *pset)
{
    MPI_Comm comm = comm_of(session, pset);
    int count;
    MPI_Allreduce((int[]){1}, &count, 1, MPI_INT, MPI_SUM, comm);
    MPI_Comm_disconnect(&comm);
    return count;
}

static bool take_value(MPI_Info *info, const char *key, const char *wanted)
{
    char value[32] = "";
    int size = sizeof value, found;
    MPI_Info_get_string(*info, key, &size, value, &found);
    MPI_Info_free(info);
    return strcmp(value, wanted) == 0;
}

static void process_sets(MPI_Session session)
{
    int count, size = 0;
    char name[MPI_MAX_PSET_NAME_LEN];
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    CHECK_EQ(count, 2);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &size, NULL);
    CHECK_EQ(size, sizeof "mpi://WORLD");
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 1, &size, name);
    CHECK(strcmp(name, "mpi://SELF") == 0);
    MPI_Info info;
    MPI_Session_get_pset_info(session, "mpi://WORLD", &info);
    CHECK(take_value(&info, "mpi_size", "3"));
    CHECK_EQ(count_members(session, "mpi://SELF"), 1);

    CHECK_ERROR(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 2, &size, name), MPI_ERR_ARG,
                "n is 2");
    CHECK_ERROR(MPI_Session_get_pset_info(session, "mpi://MOON", &info), MPI_ERR_ARG, "MOON");
}

static void a_thread_level_can_be_asked_for(void)
{
    MPI_Info info;
    MPI_Session session;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_SERIALIZED");
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Info_free(&info);
    MPI_Session_get_info(session, &info);
    CHECK(take_value(&info, "thread_level", "MPI_THREAD_SERIALIZED"));
    MPI_Session_finalize(&session);
    CHECK(session == MPI_SESSION_NULL);
}

/* The buffer serves communicators that come from the session at any remove. */
static void a_session_has_a_buffer(MPI_Session session)
{
    static char buffer[sizeof(int) + MPI_BSEND_OVERHEAD];
    MPI_Comm whole = comm_of(session, "mpi://WORLD"), comm;
    MPI_Comm_split(whole, 0, 0, &comm);
    MPI_Session_attach_buffer(session, buffer, sizeof buffer);
    int rank, got, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Bsend(&rank, 1, MPI_INT, (rank + 1) % SIZE, 0, comm);
    MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    CHECK_EQ((got + 1) % SIZE, rank);

    MPI_Request request;
    void *detached;
    CHECK_EQ(MPI_Session_flush_buffer(session), MPI_SUCCESS);
    CHECK_EQ(MPI_Session_iflush_buffer(session, &request), MPI_SUCCESS);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Session_detach_buffer(session, &detached, &size);
    CHECK(detached == buffer && size == sizeof buffer);
    MPI_Comm_free(&comm);
    MPI_Comm_free(&whole);
}

static void one_session(void)
{
    MPI_Session session = open_session();
    CHECK_EQ(count_members(session, "mpi://WORLD"), SIZE);
    MPI_Session_finalize(&session);
}

int main(void)
{
    MPI_Session session = open_session();
    process_sets(session);
    a_thread_level_can_be_asked_for();
    a_session_has_a_buffer(session);
    int is_initialized;
    MPI_Initialized(&is_initialized);
    CHECK(!is_initialized);
    MPI_Session_finalize(&session);
    one_session();

    MPI_Init(NULL, NULL);
    session = open_session();
    CHECK_EQ(world_size(), SIZE);
    MPI_Finalize();
    CHECK_EQ(count_members(session, "mpi://WORLD"), SIZE);
    MPI_Session_finalize(&session);
    one_session();
    return 0;
}
