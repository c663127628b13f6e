/* For alone.py: a program that was started without a launcher spawns itself, in the way that its
 * argument names. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "support/signal_file.h"

static char *program, *way;
static volatile sig_atomic_t signals_seen[NSIG];

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

static void note_signal(int number)
{
    signals_seen[number]++;
}

static int spawn(const char *command, MPI_Comm *children)
{
    return MPI_Comm_spawn(command, (char *[]){way, NULL}, 2, MPI_INFO_NULL, 0, MPI_COMM_SELF,
                          children, MPI_ERRCODES_IGNORE);
}

static void be_child(MPI_Comm parent)
{
    char port[MPI_MAX_PORT_NAME];
    CHECK_EQ(getchar(), EOF);
    MPI_Lookup_name("early", MPI_INFO_NULL, port);
    CHECK(strcmp(port, "bird") == 0);
    if (world_rank() == 0 && is("unnoticed"))
        MPI_Publish_name("late", MPI_INFO_NULL, "owl");
    if (is("survives")) {
        MPI_Comm all;
        MPI_Intercomm_merge(parent, true, &all);
        signal_await("merged");
        if (world_rank() == 0)
            MPI_Abort(MPI_COMM_WORLD, 9);
        pause();
    }
    MPI_Barrier(parent);
    if (is("child_aborts"))
        MPI_Abort(MPI_COMM_WORLD, 9);
    while (strncmp(way, "parent_", 7) == 0)
        pause();
    MPI_Comm_disconnect(&parent);
    const int rank = world_rank();
    MPI_Finalize();
    signal_await("parent is done");
    usleep(100000);
    printf("child %d is done\n", rank);
}

/* The program's input, signals, children and descriptors are as they would be without mpiexec. */
static void spawn_unnoticed(void)
{
    MPI_Comm children;
    char port[MPI_MAX_PORT_NAME];
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = note_signal}, NULL);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_signal}, NULL);
    spawn(program, &children);
    kill(0, SIGINT); /* to the process group that alone.py has made for us, as Ctrl-C does */
    MPI_Barrier(children);
    MPI_Lookup_name("late", MPI_INFO_NULL, port);
    CHECK(strcmp(port, "owl") == 0);
    MPI_Comm_disconnect(&children);

    CHECK(signals_seen[SIGINT] == 1 && signals_seen[SIGCHLD] == 0);
    CHECK(wait(NULL) == -1 && errno == ECHILD);
    CHECK_EQ(getchar(), 'x');
    close(ends[1]);
    CHECK_EQ(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 0), 1);
}

static void *await_spawn(void *unused)
{
    signal_await("spawned");
    return unused;
}

/* One thread runs during the spawn and one starts after it, which a sanitizer must allow. */
static void spawn_among_threads(MPI_Comm *children)
{
    pthread_t threads[2];
    CHECK_EQ(pthread_create(&threads[0], NULL, await_spawn, NULL), 0);
    CHECK_EQ(spawn(program, children), MPI_SUCCESS);
    CHECK_EQ(pthread_create(&threads[1], NULL, await_spawn, NULL), 0);
    signal_give("spawned");
    for (int i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

/* The receive could also be from this process, and only mpiexec's end tells that it is in vain. */
static void survive_children(void)
{
    MPI_Comm children, all;
    spawn(program, &children);
    MPI_Intercomm_merge(children, false, &all);
    MPI_Comm_set_errhandler(all, MPI_ERRORS_RETURN);
    signal_give("merged");
    CHECK_ERROR(MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, all, MPI_STATUS_IGNORE),
                MPI_ERR_PROC_ABORTED, "is lost");
    MPI_Comm_free(&all);
    MPI_Comm_free(&children);
    way = (char *)"second_try";
}

static void end_badly(MPI_Comm children)
{
    int number;
    if (is("parent_forks") && fork() == 0) {
        signal_await("all have ended");
        _exit(0);
    }
    if (is("parent_aborts"))
        MPI_Abort(MPI_COMM_WORLD, 3);
    if (is("parent_exits"))
        _exit(0);
    if (is("child_aborts"))
        MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, 0, children, MPI_STATUS_IGNORE);
    if (is("parent_fails")) {
        MPI_Finalize();
        exit(4);
    }
    raise(SIGKILL);
}

static void be_parent(void)
{
    MPI_Comm children;
    int *universe, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &universe, &found);
    printf("a universe of %d\n", found ? *universe : -1);
    MPI_Publish_name("early", MPI_INFO_NULL, "bird");
    if (is("unnoticed")) {
        spawn_unnoticed();
        return;
    }
    if (is("second_try")) {
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
        CHECK_ERROR(spawn("false", &children), MPI_ERR_SPAWN, "have failed");
    }
    if (is("survives"))
        survive_children();
    if (is("plain"))
        spawn_among_threads(&children);
    else
        CHECK_EQ(spawn(program, &children), MPI_SUCCESS);
    MPI_Barrier(children);
    if (!is("plain") && !is("second_try"))
        end_badly(children);
    MPI_Comm_disconnect(&children);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    MPI_Init(&argc, &argv);
    program = argv[0];
    way = argv[1];
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        be_child(parent);
        return 0;
    }
    be_parent();
    MPI_Finalize();
    signal_give("parent is done");
    return 0;
}
