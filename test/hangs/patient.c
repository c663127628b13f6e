/* Programs of two ranks that wait for long, and yet can go on, for patience.py and reports.py. Each
 * rank makes a link ready.RANK to its pid, and most go on once there is a file "go". */
#include <signal.h>
#include <sys/time.h>
#include <time.h>

#include "hangs/ways.h"
#include "support/signal_file.h"

/* A link is there whole, or not at all. */
static void give_text(const char *name, const char *text)
{
    CHECK(symlink(text, name) == 0);
}

static void be_ready(void)
{
    char name[32], pid[32];
    snprintf(name, sizeof name, "ready.%d", rank);
    snprintf(pid, sizeof pid, "%d", getpid());
    give_text(name, pid);
}

/* Rank 1 waits in MPI while rank 0 does that. */
static void wait_for_other_to(void (*dawdle)(void))
{
    MPI_Barrier(MPI_COMM_WORLD);
    be_ready();
    if (rank == 1) {
        receive(0, 7);
    } else {
        dawdle();
        send_to(1, 7);
    }
}

static void compute(void)
{
    while (access("go", F_OK) != 0)
        continue;
}

static void doze(void)
{
    while (access("go", F_OK) != 0)
        usleep(20000);
}

static void read_input(void)
{
    CHECK_EQ(getchar(), 'x');
}

static void poll_for_nothing(void)
{
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, 1, 9, MPI_COMM_WORLD, &request);
    for (int flag; access("go", F_OK) != 0; usleep(1000))
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void accept_client(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm client;
    MPI_Open_port(MPI_INFO_NULL, port);
    give_text("port", port);
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &client);
    MPI_Comm_disconnect(&client);
    MPI_Close_port(port);
}

static void client(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm server;
    while (readlink("port", port, sizeof port - 1) < 0)
        usleep(1000);
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &server);
    MPI_Comm_disconnect(&server);
}

static void await_child(void)
{
    MPI_Comm children;
    MPI_Comm_spawn("../patient", (char *[]){"child", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF,
                   &children, MPI_ERRCODES_IGNORE);
    signal_give("spawned");
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, children, MPI_STATUS_IGNORE);
    MPI_Comm_disconnect(&children);
}

static void child(void)
{
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    doze();
    MPI_Send(NULL, 0, MPI_INT, 0, 0, parent);
    MPI_Comm_disconnect(&parent);
}

static void *send_late(void *unused)
{
    doze();
    send_to(0, 1);
    return unused;
}

static void await_thread(void)
{
    const pthread_t thread = start_thread(send_late);
    receive(0, 1);
    pthread_join(thread, NULL);
}

/* What these two handlers do is more than the standard promises, but it works. */
static MPI_Request generalized;

static void complete_generalized(int unused)
{
    (void)unused;
    MPI_Grequest_complete(generalized);
}

static void await_generalized(void)
{
    MPI_Grequest_start(NULL, NULL, NULL, NULL, &generalized);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = complete_generalized}, NULL);
    signal_give("handling");
    MPI_Request request = generalized;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static volatile sig_atomic_t has_rung;

static void note_ring(int unused)
{
    (void)unused;
    if (access("go", F_OK) == 0 && !has_rung) {
        has_rung = true;
        send_to(0, 2);
    }
}

/* Rank 0 answers the handler's message. */
static void by_timer(bool is_posix)
{
    const struct timespec period = {0, 200000000};
    timer_t timer;
    MPI_Barrier(MPI_COMM_WORLD);
    be_ready();
    if (rank == 0) {
        receive(1, 2);
        send_to(1, 7);
        return;
    }
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = note_ring, .sa_flags = SA_RESTART}, NULL);
    if (is_posix)
        CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0 &&
              timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) == 0);
    else
        CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 200000}, {0, 200000}}, NULL) == 0);
    receive(0, 7);
}

/* The test stops rank 0 in its wait. Then both seem stuck, while a message lies in the ring. */
static void stopped(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    be_ready();
    if (rank == 1) {
        doze();
        send_to(0, 1);
    }
    receive(1 - rank, 1);
    if (rank == 0)
        send_to(1, 1);
}

/* The test cuts the network, and a put is under way for which no packet has been counted. */
static void late_put(void)
{
    static char memory[1 << 16];
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    for (int round = 0; round < 2; round++) {
        if (round == 1)
            be_ready();
        if (rank == 1 && round == 1)
            doze();
        if (rank == 1) {
            MPI_Put(memory, sizeof memory, MPI_BYTE, 0, 0, sizeof memory, MPI_BYTE, win);
            MPI_Win_flush(0, win);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

/* Rank 0 waits for any rank, while most have left for good, some without a word to it. */
static void most_have_left(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    if (rank == 1) {
        sleep(3);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, comm);
    }
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

/* A rank that has finalized may start again. */
static void restart(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    const char *launched_as = getenv("PMI_RANK");
    rank = launched_as && strcmp(launched_as, "1") == 0;
    if (rank == 1) {
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Session_finalize(&session);
        be_ready();
        doze();
    }
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    if (rank == 0)
        be_ready();
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

static const char *chosen;

static void dawdle(void)
{
    static const way dawdlers[] = {WAY(compute, false),          WAY(doze, false),
                                   WAY(read_input, false),       WAY(poll_for_nothing, false),
                                   WAY(accept_client, false),    WAY(await_child, false),
                                   WAY(await_generalized, false)};
    wait_for_other_to(find_way(dawdlers, chosen)->run);
}

static void other_thread(void)
{
    wait_for_other_to(await_thread);
}

static void alarm_clock(void)
{
    by_timer(false);
}

static void posix_timer(void)
{
    by_timer(true);
}

int main(int argc, char **argv)
{
    static const way ways[] = {WAY(dawdle, false),      WAY(other_thread, true),
                               WAY(alarm_clock, false), WAY(posix_timer, false),
                               WAY(stopped, false),     WAY(client, false),
                               WAY(child, false),       WAY(late_put, false)};
    chosen = argv[argc - 1];
    if (strcmp(chosen, "restart") == 0)
        restart();
    else if (strcmp(chosen, "most_have_left") == 0)
        most_have_left();
    else
        run_way(find_way(ways, argv[1]));
}
