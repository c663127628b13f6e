/* The seven predefined attributes. For predefined.sh: its arguments are the MPI_APPNUM and the
 * least and most MPI_UNIVERSE_SIZE to expect. */
#include <limits.h>

#include "support/check.h"

static int value_of(MPI_Comm comm, int keyval)
{
    int *value, found;
    MPI_Comm_get_attr(comm, keyval, &value, &found);
    CHECK(found);
    CHECK_ERROR(MPI_Comm_set_attr(comm, keyval, value), MPI_ERR_KEYVAL, "predefined");
    CHECK_ERROR(MPI_Comm_delete_attr(comm, keyval), MPI_ERR_KEYVAL, "predefined");
    CHECK_ERROR(MPI_Comm_free_keyval(&keyval), MPI_ERR_KEYVAL, "predefined");
    return *value;
}

static void check_on(MPI_Comm comm, char **expected)
{
    CHECK_EQ(value_of(comm, MPI_APPNUM), strtol(expected[0], NULL, 10));
    CHECK(value_of(comm, MPI_UNIVERSE_SIZE) >= strtol(expected[1], NULL, 10));
    CHECK(value_of(comm, MPI_UNIVERSE_SIZE) <= strtol(expected[2], NULL, 10));
    CHECK_EQ(value_of(comm, MPI_HOST), MPI_PROC_NULL);
    CHECK_EQ(value_of(comm, MPI_IO), MPI_ANY_SOURCE);
    CHECK_EQ(value_of(comm, MPI_LASTUSEDCODE), MPI_ERR_LASTCODE);
    CHECK_EQ(value_of(comm, MPI_TAG_UB), INT_MAX);
    CHECK_EQ(value_of(comm, MPI_WTIME_IS_GLOBAL), 1);
}

/* With one clock, no message arrives before it was sent. */
static void pass_the_time_with_the_top_tag(void)
{
    const int next = (world_rank() + 1) % world_size();
    double time = MPI_Wtime();
    MPI_Status status;
    MPI_Sendrecv_replace(&time, 1, MPI_DOUBLE, next, INT_MAX, MPI_ANY_SOURCE, MPI_ANY_TAG,
                         MPI_COMM_WORLD, &status);
    CHECK_EQ(status.MPI_TAG, INT_MAX);
    CHECK(time <= MPI_Wtime());
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 4);
    MPI_Init(NULL, NULL);
    pass_the_time_with_the_top_tag();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() % 2, 0, &part);
    check_on(MPI_COMM_WORLD, argv + 1);
    check_on(MPI_COMM_SELF, argv + 1);
    check_on(part, argv + 1);
    MPI_Comm_free(&part);
    return MPI_Finalize();
}
