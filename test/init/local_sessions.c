/* Sessions are not collective: ranks start and end them at times of their own. */
// test: ranks=3
// test: ranks=3 abis=mpich args=world
// test: ranks=3 abis=mpich layouts=ucx args=world_closes
// test: ranks=3 abis=mpich layouts=ucx args=sudden_exit
// test: ranks=3 abis=mpich layouts=ucx args=late_start
#include <errno.h>
#include <sys/wait.h>

#include "support/check.h"
#include "support/signal_file.h"

enum { SIZE = 3, LARGE = 1 << 20 };

static int rank;

static MPI_Group world_group(MPI_Session session)
{
    MPI_Group group;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    return group;
}

static MPI_Session open_session(void)
{
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group group = world_group(session);
    MPI_Group_rank(group, &rank);
    MPI_Group_free(&group);
    return session;
}

static MPI_Comm comm_of(MPI_Session session)
{
    MPI_Group group = world_group(session);
    MPI_Comm comm;
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

static void add_up(MPI_Session session, int value)
{
    MPI_Comm comm = comm_of(session);
    int sum;
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQ(sum, SIZE * value);
    MPI_Comm_disconnect(&comm);
}

static void start_and_end(void)
{
    MPI_Session session = open_session();
    MPI_Session_finalize(&session);
}

/* Before their first start, ranks know themselves only from mpiexec. */
static bool is_rank(const char *wanted)
{
    const char *given = getenv("PMI_RANK");
    return given && strcmp(given, wanted) == 0;
}

static void one_starts_before_the_others(void)
{
    if (is_rank("1")) {
        start_and_end();
        start_and_end();
        signal_give("first");
    }
    signal_await("first");
}

static void each_restarts_in_turn(void)
{
    MPI_Session session = MPI_SESSION_NULL;
    for (int round = 0; round <= SIZE; round++) {
        if (session == MPI_SESSION_NULL)
            session = open_session();
        add_up(session, round);
        if (rank == round || round == SIZE)
            MPI_Session_finalize(&session);
    }
}

/* The senders are on their way out before the receiver looks. */
static void freed_sends_outlive_their_session(void)
{
    static char bytes[LARGE];
    MPI_Session session = open_session();
    MPI_Comm comm = comm_of(session);
    if (rank > 0) {
        MPI_Request request;
        memset(bytes, rank, LARGE);
        MPI_Issend(bytes, LARGE, MPI_BYTE, 0, 0, comm, &request);
        MPI_Request_free(&request);
        signal_give(rank == 1 ? "sent1" : "sent2");
    }
    for (int i = 1; rank == 0 && i < SIZE; i++) {
        MPI_Status status;
        signal_await("sent1");
        signal_await("sent2");
        MPI_Recv(bytes, LARGE, MPI_BYTE, MPI_ANY_SOURCE, 0, comm, &status);
        CHECK(bytes[0] == status.MPI_SOURCE && bytes[LARGE - 1] == status.MPI_SOURCE);
    }
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
}

static pid_t child = -1;

/* A child lacks UCX's thread, and the leak check would take what that thread holds for lost. */
int __lsan_is_turned_off(void) /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
{
    return child == 0;
}

static void a_forked_child_exits_alone(void)
{
    child = fork();
    if (child == 0)
        exit(0);
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* Rank 0 sends to rank 2, which starts only once rank 1 has had rank 0's other message. */
static void a_send_waits_for_its_receiver_to_start(void)
{
    if (is_rank("2"))
        signal_await("asked");
    MPI_Init(NULL, NULL);
    MPI_Request request;
    int value = world_rank() == 0 ? 7 : 0;
    if (world_rank() == 0) {
        MPI_Isend(&value, 1, MPI_INT, 2, 0, MPI_COMM_WORLD, &request);
        MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        signal_give("asked");
    }
    CHECK_EQ(value, 7);
    MPI_Finalize();
}

static void one_keeps_a_session_around_the_world(void)
{
    MPI_Init(NULL, NULL);
    MPI_Session session = world_rank() == 1 ? open_session() : MPI_SESSION_NULL;
    MPI_Finalize();
    if (session == MPI_SESSION_NULL)
        session = open_session();
    add_up(session, 5);
    MPI_Session_finalize(&session);
}

static int open_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 256; fd++)
        count += lseek(fd, 0, SEEK_CUR) >= 0 || errno != EBADF;
    return count;
}

/* MPI_Finalize closes the channel, and one rank alone opens it again. */
static void one_goes_on_after_the_world(void)
{
    MPI_Init(NULL, NULL);
    rank = world_rank();
    const int while_open = open_descriptors();
    MPI_Finalize();
    CHECK(open_descriptors() < while_open);
    if (rank == 0)
        start_and_end();
}

static void one_exits_without_its_handlers(void)
{
    each_restarts_in_turn();
    signal_give(rank == 0 ? "ended0" : rank == 1 ? "ended1" : "ended2");
    signal_await("ended0");
    signal_await("ended2");
    if (rank == 1)
        _exit(0);
}

static void one_fails_while_awaited(void)
{
    MPI_Session session = open_session();
    add_up(session, 1);
    MPI_Session_finalize(&session);
    if (rank == 1)
        exit(3);
    add_up(open_session(), 2);
    FAIL("the sum came without rank 1");
}

int main(int argc, char **argv)
{
    const char *which = argc > 1 ? argv[1] : "";
    if (strcmp(which, "world") == 0) {
        one_keeps_a_session_around_the_world();
    } else if (strcmp(which, "world_closes") == 0) {
        one_goes_on_after_the_world();
    } else if (strcmp(which, "sudden_exit") == 0) {
        one_exits_without_its_handlers();
    } else if (strcmp(which, "failure") == 0) {
        one_fails_while_awaited();
    } else if (strcmp(which, "late_start") == 0) {
        a_send_waits_for_its_receiver_to_start();
    } else {
        /* Under other launchers the first start is collective. */
        if (strcmp(which, "restarts") != 0)
            one_starts_before_the_others();
        each_restarts_in_turn();
        a_forked_child_exits_alone();
        freed_sends_outlive_their_session();
    }
    return 0;
}
