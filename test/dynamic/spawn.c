/* Spawning this program again, and joining jobs that have never met through one that knows both. */
// test: ranks=2 layouts=shm,ucx
#include <sys/stat.h>
#include <unistd.h>

#include "comm/members.h"

/* Parents are 0 and 1, the first children 10 and 11, and the second job's one child 20. */
static int name;

#define CHECK_NAMES(comm, ...) \
    check_peers(comm, name, COUNT_OF(((int[]){__VA_ARGS__})), (int[]){__VA_ARGS__})

static MPI_Comm merge_with_first_children(MPI_Comm inter)
{
    MPI_Comm family;
    MPI_Intercomm_merge(inter, name >= 10, &family);
    CHECK_NAMES(family, 0, 1, 10, 11);
    return family;
}

/* The leaders, 0 and 20, share `link`. 20 and the first children are strangers so far. */
static void meet_everybody(MPI_Comm own, MPI_Comm link)
{
    MPI_Comm inter, all;
    MPI_Intercomm_create(own, 0, link, 0, 5, &inter);
    MPI_Intercomm_merge(inter, name == 20, &all);
    CHECK_NAMES(all, 0, 1, 10, 11, 20);
    MPI_Comm_disconnect(&all);
    MPI_Comm_disconnect(&inter);
}

static void be_first_child(MPI_Comm parent, const char *argument)
{
    int *appnum, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &found);
    CHECK(found && *appnum == world_rank());
    CHECK(strcmp(argument, *appnum ? "two words" : "first") == 0);
    char folder[4096];
    CHECK(getcwd(folder, sizeof folder));
    CHECK_EQ(strcmp(strrchr(folder, '/'), "/elsewhere") == 0, *appnum == 1);
    CHECK_EQ(getenv("FLAVOR") != NULL, *appnum == 1);
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(parent, &handler);
    CHECK(handler == (*appnum ? MPI_ERRORS_RETURN : MPI_ERRORS_ARE_FATAL));

    name = 10 + world_rank();
    CHECK_NAMES(parent, 0, 1);
    MPI_Comm family = merge_with_first_children(parent);
    meet_everybody(family, MPI_COMM_NULL);
    MPI_Comm_free(&family);
    MPI_Comm_disconnect(&parent);
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);
}

/* This one leaves its parent communicator to MPI_Finalize. */
static void be_second_child(MPI_Comm parent)
{
    char text[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm_get_name(parent, text, &length);
    CHECK(strcmp(text, "MPI_COMM_PARENT") == 0);
    name = 20;
    meet_everybody(MPI_COMM_WORLD, parent);
}

static MPI_Comm spawn_first_children(char *program)
{
    MPI_Info infos[2] = {MPI_INFO_NULL};
    mkdir("elsewhere", 0700);
    MPI_Info_create(&infos[1]);
    MPI_Info_set(infos[1], "wdir", "elsewhere");
    MPI_Info_set(infos[1], "env", "FLAVOR=lime");
    MPI_Info_set(infos[1], "mpi_initial_errhandler", "mpi_errors_return");
    char **arguments[] = {(char *[]){"first", NULL}, (char *[]){"two words", NULL}};
    int codes[2] = {-1, -1};
    MPI_Comm children;
    MPI_Comm_spawn_multiple(2, (char *[]){program, program}, arguments, (int[]){1, 1}, infos, 1,
                            MPI_COMM_WORLD, &children, codes);
    CHECK(codes[0] == MPI_SUCCESS && codes[1] == MPI_SUCCESS);
    MPI_Info_free(&infos[1]);
    return children;
}

static void failures_reach_every_parent(const char *program)
{
    MPI_Comm none, comm = MPI_COMM_WORLD;
    int codes[2];
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Comm_spawn("./absent", MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, comm, &none, codes),
                MPI_ERR_SPAWN, "absent");
    CHECK(codes[0] == MPI_ERR_SPAWN && codes[1] == MPI_ERR_SPAWN);
    CHECK_ERROR(MPI_Comm_spawn(program, MPI_ARGV_NULL, -1, MPI_INFO_NULL, 0, comm, &none, codes),
                MPI_ERR_ARG, "maxprocs is -1");
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "timeout", "0.05");
    CHECK_ERROR(MPI_Comm_spawn("true", MPI_ARGV_NULL, 1, info, 0, comm, &none, codes),
                MPI_ERR_SPAWN, "did not call MPI_Init");
    MPI_Info_set(info, "resource_block", "nowhere");
    CHECK_ERROR(MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, info, 0, comm, &none, codes),
                MPI_ERR_SPAWN, "nowhere");
    MPI_Info_free(&info);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
}

static void be_parent(char *program)
{
    name = world_rank();
    failures_reach_every_parent(program);
    MPI_Comm first = spawn_first_children(program), second;
    CHECK_NAMES(first, 10, 11);
    MPI_Comm family = merge_with_first_children(first);
    MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &second,
                   MPI_ERRCODES_IGNORE);
    meet_everybody(family, second);
    MPI_Comm_free(&family);
    MPI_Comm_free(&second);
    MPI_Comm_disconnect(&first);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    if (parent == MPI_COMM_NULL)
        be_parent(argv[0]);
    else if (argc > 1)
        be_first_child(parent, argv[1]);
    else
        be_second_child(parent);
    return MPI_Finalize();
}
