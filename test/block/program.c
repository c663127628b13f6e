/* A program that uses resource blocks. Its argument says how; blocks.sh sets the scene. */
#include <mpi-ext.h>
#include <signal.h>
#include <unistd.h>

#include "support/check.h"

static const MPIX_Unit one_core = {MPIX_UNIT_CORE, 1}, two_cores = {MPIX_UNIT_CORE, 2};

static int change(int directive, const char *name, MPIX_Unit unit)
{
    return MPIX_Resource_block(directive, name, &unit, 1, MPI_INFO_NULL);
}

static size_t amount(const char *name, uint64_t type)
{
    MPIX_Unit units[MPIX_MAX_UNITS];
    int count;
    CHECK_EQ(MPIX_Resource_block_query(name, MPIX_MAX_UNITS, units, &count), MPI_SUCCESS);
    for (int i = 0; i < count; i++)
        if (units[i].type == type)
            return units[i].count;
    return 0;
}

/* On a machine of 8 cores. */
static void test_directives(void)
{
    int count;
    CHECK_EQ(change(MPIX_BLOCK_DEFINE, "a", two_cores), MPI_SUCCESS);
    CHECK_EQ(change(MPIX_BLOCK_EXTEND, "a", two_cores), MPI_SUCCESS);
    CHECK_EQ(change(MPIX_BLOCK_EXTEND, "a", (MPIX_Unit){MPIX_UNIT_MEMORY, 4096}), MPI_SUCCESS);
    CHECK_EQ(change(MPIX_BLOCK_REMOVE, "a", one_core), MPI_SUCCESS);

    CHECK_ERROR(change(MPIX_BLOCK_DEFINE, "a", one_core), MPI_ERR_ARG, "already defined");
    CHECK_ERROR(change(MPIX_BLOCK_EXTEND, "b", one_core), MPI_ERR_ARG, "no block is named 'b'");
    CHECK_ERROR(change(MPIX_BLOCK_DEFINE, "b c", one_core), MPI_ERR_ARG, "may have only letters");
    CHECK_ERROR(change(MPIX_BLOCK_DEFINE, NULL, one_core), MPI_ERR_ARG, "has no name");
    CHECK_ERROR(change(MPIX_BLOCK_EXTEND, "a", (MPIX_Unit){0x8000, 1}), MPI_ERR_ARG,
                "unknown type");
    CHECK_ERROR(change(MPIX_BLOCK_EXTEND, "a", (MPIX_Unit){MPIX_UNIT_CORE, 6}), MPI_ERR_OTHER,
                "needs core:9, but the machine has core:8");
    CHECK_ERROR(change(MPIX_BLOCK_EXTEND, "a", (MPIX_Unit){MPIX_UNIT_CORE, SIZE_MAX}),
                MPI_ERR_OTHER, "the machine has core:8");
    CHECK_ERROR(change(0, "a", one_core), MPI_ERR_ARG, "0 is not a directive");
    CHECK_ERROR(change(257, "a", one_core), MPI_ERR_ARG, "257 is not a directive");
    CHECK_ERROR(change(MPIX_BLOCK_EXTERNAL, "a", one_core), MPI_ERR_UNSUPPORTED_OPERATION,
                "directive 128");
    const MPIX_Unit half_good[] = {one_core, {MPIX_UNIT_MEMORY, 8192}};
    CHECK_ERROR(MPIX_Resource_block(MPIX_BLOCK_REMOVE, "a", half_good, 2, MPI_INFO_NULL),
                MPI_ERR_ARG, "cannot remove memory:8K from block 'a', which has memory:4K");

    CHECK_EQ(amount("a", MPIX_UNIT_CORE), 3);
    CHECK_EQ(amount("a", MPIX_UNIT_MEMORY), 4096);
    CHECK_EQ(MPIX_Resource_block_query("a", 0, NULL, &count), MPI_SUCCESS);
    CHECK_EQ(count, 2);
    CHECK_EQ(MPIX_Resource_block(MPIX_BLOCK_DELETE, "a", NULL, 0, MPI_INFO_NULL), MPI_SUCCESS);
    CHECK_ERROR(MPIX_Resource_block_query("a", 0, NULL, &count), MPI_ERR_ARG, "no block is named");
}

static void test_nonblocking(void)
{
    MPI_Info info;
    MPI_Request requests[3];
    MPIX_Unit unit = one_core;
    MPI_Info_create(&info);
    MPI_Info_set(info, MPIX_RESOURCE_BLOCK_NAME, "later");
    MPIX_Iresource_block(MPIX_BLOCK_DEFINE, NULL, &unit, 1, info, &requests[0]);
    unit = two_cores;
    MPIX_Iresource_block(MPIX_BLOCK_EXTEND, NULL, &unit, 1, info, &requests[1]);
    MPIX_Iresource_block(MPIX_BLOCK_DEFINE, NULL, &unit, 1, info, &requests[2]);
    MPI_Info_free(&info);
    CHECK_ERROR(MPI_Wait(&requests[2], MPI_STATUS_IGNORE), MPI_ERR_ARG, "already defined");
    CHECK_EQ(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE), MPI_SUCCESS);
    CHECK_EQ(amount("later", MPIX_UNIT_CORE), 3);
}

/* mpiexec is stopped, and so answers none until all have been made. */
static void test_unanswered(void)
{
    enum { COUNT = 5000 };
    static MPI_Request requests[COUNT];
    const MPIX_Unit byte = {MPIX_UNIT_MEMORY, 1};
    char name[MPIX_MAX_BLOCK_NAME];
    int length, done;
    CHECK(kill(getppid(), SIGSTOP) == 0);
    for (int i = 0; i < COUNT; i++) {
        MPIX_Iresource_block(i == 0 ? MPIX_BLOCK_DEFINE : MPIX_BLOCK_EXTEND, "many", &byte, 1,
                             MPI_INFO_NULL, &requests[i]);
        if (i == 0)
            usleep(100000);
    }
    MPIX_Resource_block_get_name(name, &length);
    MPI_Test(&requests[COUNT - 1], &done, MPI_STATUS_IGNORE);
    CHECK(kill(getppid(), SIGCONT) == 0 && !done);
    CHECK_EQ(MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE), MPI_SUCCESS);
    CHECK_EQ(amount("many", MPIX_UNIT_MEMORY), COUNT);
}

/* We run in home=core:2. */
static void test_held(void)
{
    CHECK_ERROR(change(MPIX_BLOCK_DELETE, "home", one_core), MPI_ERR_OTHER, "running ranks hold");
    CHECK_ERROR(change(MPIX_BLOCK_REMOVE, "home", one_core), MPI_ERR_OTHER, "ranks hold core:2");
    CHECK_EQ(change(MPIX_BLOCK_EXTEND, "home", one_core), MPI_SUCCESS);
    CHECK_EQ(change(MPIX_BLOCK_REMOVE, "home", one_core), MPI_SUCCESS);
    CHECK_EQ(amount("home", MPIX_UNIT_CORE), 2);
}

/* Prints this rank's block, its cores, and how many ranks share it. */
static void show(void)
{
    char name[MPIX_MAX_BLOCK_NAME];
    int length, size = 0;
    MPI_Info info;
    MPI_Comm together;
    MPIX_Resource_block_get_name(name, &length);
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_hw_resource_type", "resource_block");
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, info, &together);
    MPI_Info_free(&info);
    if (together != MPI_COMM_NULL) {
        MPI_Comm_size(together, &size);
        MPI_Comm_free(&together);
    }
    printf("%d: '%s' of %zu cores, with %d ranks\n", world_rank(), name,
           length > 0 ? amount(name, MPIX_UNIT_CORE) : 0, size);
}

static int spawn_into(const char *block, char *self, MPI_Comm *children)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "resource_block", block);
    int error = MPI_Comm_spawn(self, (char *[]){"child", NULL}, 2, info, 0, MPI_COMM_SELF, children,
                               MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    return error;
}

/* We run in home=core:2, on a machine of 8 cores. */
static void test_spawn(char *self)
{
    MPI_Comm children, refused;
    CHECK_EQ(change(MPIX_BLOCK_DEFINE, "first", (MPIX_Unit){MPIX_UNIT_CORE, 4}), MPI_SUCCESS);
    CHECK_EQ(change(MPIX_BLOCK_DEFINE, "second", (MPIX_Unit){MPIX_UNIT_CORE, 5}), MPI_SUCCESS);
    CHECK_ERROR(spawn_into("third", self, &refused), MPI_ERR_SPAWN, "no block is named 'third'");
    CHECK_ERROR(spawn_into("second", "./missing", &refused), MPI_ERR_SPAWN, "no such file");
    CHECK_EQ(spawn_into("first", self, &children), MPI_SUCCESS);
    CHECK_ERROR(spawn_into("second", self, &refused), MPI_ERR_SPAWN, "in use leave core:2");
    CHECK_ERROR(change(MPIX_BLOCK_DELETE, "first", one_core), MPI_ERR_OTHER, "running ranks hold");
    MPI_Barrier(children);
    MPI_Comm_disconnect(&children);

    while (change(MPIX_BLOCK_DELETE, "first", one_core) != MPI_SUCCESS) /* until they have exited */
        usleep(1000);

    /* What our own block gains goes to the children, and can be taken away after them. */
    CHECK_EQ(change(MPIX_BLOCK_EXTEND, "home", (MPIX_Unit){MPIX_UNIT_CORE, 6}), MPI_SUCCESS);
    CHECK_EQ(spawn_into("home", self, &children), MPI_SUCCESS);
    CHECK_ERROR(change(MPIX_BLOCK_REMOVE, "home", one_core), MPI_ERR_OTHER, "ranks hold core:8");
    MPI_Barrier(children);
    MPI_Comm_disconnect(&children);
    while (change(MPIX_BLOCK_REMOVE, "home", (MPIX_Unit){MPIX_UNIT_CORE, 6}) != MPI_SUCCESS)
        usleep(1000);
    CHECK_ERROR(change(MPIX_BLOCK_REMOVE, "home", one_core), MPI_ERR_OTHER, "ranks hold core:2");
}

static void be_child(void)
{
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    show();
    MPI_Barrier(parent);
    MPI_Comm_disconnect(&parent);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (strcmp(argv[1], "changes") == 0) {
        test_directives();
        test_nonblocking();
        test_unanswered();
        test_held();
    } else if (strcmp(argv[1], "spawn") == 0) {
        test_spawn(argv[0]);
    } else if (strcmp(argv[1], "child") == 0) {
        be_child();
    } else if (strcmp(argv[1], "listed") == 0) {
        CHECK_EQ(amount("a", MPIX_UNIT_CORE), 1);
        CHECK_EQ(amount("b", MPIX_UNIT_CORE), 2);
        show();
    } else if (strcmp(argv[1], "alone") == 0) {
        CHECK_ERROR(change(MPIX_BLOCK_DEFINE, "a", one_core), MPI_ERR_UNSUPPORTED_OPERATION,
                    "there is no launcher");
    } else {
        show();
    }
    MPI_Finalize();
    return 0;
}
