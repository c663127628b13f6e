/* One rank shares a file with others, and dies before a collective call or in the midst of one.
 * Every other rank must get an error from that call, and from all later ones. */
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "coll/meet.h"
#include "io/file.h"

enum { COUNT = 20000 };
static int values[COUNT];

static void die(int number)
{
    (void)number;
    raise(SIGKILL);
}

#define CHECK_FAILS(call) CHECK_ERROR(call, MPI_ERR_PROC_ABORTED, "")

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

static void check_all_fail(MPI_File file, MPI_Comm all)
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
    CHECK_FAILS(MPI_File_open(all, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &other));
}

static MPI_File open_interleaved(MPI_Comm all)
{
    int rank, size;
    MPI_File file;
    MPI_Datatype tile;
    MPI_Comm_rank(all, &rank);
    MPI_Comm_size(all, &size);
    CHECK_EQ(MPI_File_open(all, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file), 0);
    MPI_Type_create_resized(MPI_INT, 0, size * (MPI_Aint)sizeof(int), &tile);
    MPI_Type_commit(&tile);
    MPI_File_set_view(file, rank * (MPI_Offset)sizeof(int), MPI_INT, tile, "native", MPI_INFO_NULL);
    MPI_Type_free(&tile);
    set_hint(file, "cb_buffer_size", 4096);
    return file;
}

/* The arguments are a role for take_sides, and a trial's number. That chooses the kind of
 * transfer, whether the victim is the first rank or the last, and for how long it takes part. */
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    Sides sides = take_sides(argv[1]);
    const bool is_victim = sides.is_victim;
    const int trial = (int)strtol(argv[2], NULL, 10);
    const bool is_victim_first = trial % 3 == 1;
    MPI_Comm inter = sides.inter, all;
    MPI_Intercomm_merge(inter, is_victim != is_victim_first, &all);
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(all, MPI_ERRORS_RETURN);
    MPI_File file = open_interleaved(all);
    CHECK_EQ(transfer(file, 0), MPI_SUCCESS);
    /* The victim stays until each of the others has left that call. */
    int size;
    MPI_Comm_remote_size(inter, &size);
    for (int other = 0; other < size; other++)
        if (is_victim)
            MPI_Recv(NULL, 0, MPI_BYTE, other, 0, inter, MPI_STATUS_IGNORE);
        else
            MPI_Send(NULL, 0, MPI_BYTE, other, 0, inter);
    if (is_victim) {
        if (trial == 0)
            die(0);
        signal(SIGALRM, die);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = trial * 3000L}, NULL);
    }
    while (transfer(file, trial) == MPI_SUCCESS)
        CHECK(trial > 0);
    check_all_fail(file, all);

    /* This needs only the first rank. */
    const int error = MPI_File_write_shared(file, values, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(error == MPI_SUCCESS || is_victim_first);
    MPI_Barrier(sides.own);
    CHECK_FAILS(MPI_File_close(&file));
    MPI_Comm_free(&all);
    return end_survivors(&sides);
}
