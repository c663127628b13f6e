/* Rank 1 dies, before a collective call on a file or in the midst of one. Every other rank must get
 * an error from it, and from all later ones. They then end the job with status 42. */
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "io/file.h"

enum { VICTIM = 1, COUNT = 20000 };
static int values[COUNT];

static void die(int number)
{
    (void)number;
    raise(SIGKILL);
}

#define CHECK_FAILS(call) CHECK((call) != MPI_SUCCESS)

static int transfer(MPI_File file, int way)
{
    MPI_Request request;
    if (way % 4 == 0)
        return MPI_File_write_at_all(file, 0, values, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    if (way % 4 == 1)
        return MPI_File_read_at_all(file, 0, values, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    const int error = way % 4 == 2
                          ? MPI_File_iwrite_at_all(file, 0, values, COUNT, MPI_INT, &request)
                          : MPI_File_iread_at_all(file, 0, values, COUNT, MPI_INT, &request);
    return error ? error : MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void check_all_fail(MPI_File file)
{
    MPI_File other;
    for (int way = 0; way < 4; way++)
        CHECK_FAILS(transfer(file, way));
    CHECK_FAILS(MPI_File_write_ordered(file, values, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_FAILS(MPI_File_write_all_begin(file, values, 1, MPI_INT));
    CHECK_FAILS(MPI_File_sync(file));
    CHECK_FAILS(MPI_File_set_size(file, 0));
    CHECK_FAILS(MPI_File_preallocate(file, 1));
    CHECK_FAILS(MPI_File_set_atomicity(file, 1));
    CHECK_FAILS(MPI_File_seek_shared(file, 0, MPI_SEEK_SET));
    CHECK_FAILS(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    CHECK_FAILS(MPI_File_open(MPI_COMM_WORLD, "scratch", MPI_MODE_RDONLY, MPI_INFO_NULL, &other));
}

/* The argument is how many microseconds the victim takes part in transfers. */
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int lifetime = (int)strtol(argv[1], NULL, 10);
    MPI_Comm survivors;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() == VICTIM, 0, &survivors);
    MPI_File file = open_scratch();
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    interleave(file, 0, MPI_INT);
    set_hint(file, "cb_buffer_size", 4096);
    CHECK_EQ(transfer(file, 0), MPI_SUCCESS);
    if (world_rank() == VICTIM) {
        usleep(200000); /* so that the others have left that call */
        if (lifetime == 0)
            die(0);
        signal(SIGALRM, die);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = lifetime}, NULL);
    }
    while (transfer(file, lifetime / 1000) == MPI_SUCCESS)
        CHECK(lifetime > 0);
    check_all_fail(file);

    /* This needs only rank 0. */
    CHECK_EQ(MPI_File_write_shared(file, values, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_EQ(MPI_Barrier(survivors), MPI_SUCCESS);
    CHECK_FAILS(MPI_File_close(&file));
    CHECK_EQ(MPI_Barrier(survivors), MPI_SUCCESS);
    return MPI_Abort(MPI_COMM_WORLD, 42);
}
