/* Every call that reads or writes, in both its forms; the shared pointer; atomic mode; hints. */
// test: ranks=1,3
#include <unistd.h>

#include "io/file.h"

static MPI_File file;
static MPI_Status status;
static MPI_Request request;
static int out, in;    /* what a call writes and reads */
static bool is_remote; /* an argument says so: calls are slow, and ranks do not see new files */

static void begin_writing(void)
{
    static int serial;
    out = ++serial * 100 + world_rank();
    MPI_File_set_size(file, 0);
}

/* Rewinds both pointers. */
static void begin_phase(bool is_shared)
{
    memset(&status, 0, sizeof status);
    if (is_shared)
        MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    else
        interleave(file, 0, MPI_INT);
}

/* The file must have every rank's number once, in rank order unless the ranks raced. */
static void check_file(bool is_raced)
{
    int numbers[8], seen = 0;
    CHECK_EQ(elements_in(&status, MPI_INT), 1);
    CHECK_EQ(read_scratch(numbers, sizeof numbers), world_size() * sizeof(int));
    for (int i = 0; i < world_size(); i++)
        seen += numbers[i] == out && (is_raced || i == world_rank());
    CHECK_EQ(seen, 1);
}

static void check_read(bool is_raced)
{
    CHECK_EQ(elements_in(&status, MPI_INT), 1);
    int excess = in - out;
    if (is_raced)
        MPI_Allreduce(MPI_IN_PLACE, &excess, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(excess, 0);
}

/* The three manners of a call, given its verb, the rest of its name, "_c" or not, and operands. */
#define BLOCKING(verb, rest, c, ...) MPI_File_##verb##rest##c(__VA_ARGS__, 1, MPI_INT, &status)
#define NONBLOCKING(verb, rest, c, ...) \
    (MPI_File_i##verb##rest##c(__VA_ARGS__, 1, MPI_INT, &request), MPI_Wait(&request, &status))
#define SPLIT(verb, rest, c, ...)                               \
    (MPI_File_##verb##rest##_begin##c(__VA_ARGS__, 1, MPI_INT), \
     MPI_File_##verb##rest##_end(file, &in, &status))

#define ROUND_TRIP(MANNER, rest, c, is_shared, is_raced, ...)                               \
    (begin_writing(), begin_phase(is_shared), MANNER(write, rest, c, __VA_ARGS__, &out),    \
     check_file(is_raced), begin_phase(is_shared), MANNER(read, rest, c, __VA_ARGS__, &in), \
     check_read(is_raced))
#define BOTH_FORMS(MANNER, rest, ...) \
    (ROUND_TRIP(MANNER, rest, , __VA_ARGS__), ROUND_TRIP(MANNER, rest, _c, __VA_ARGS__))

static void test_every_call(void)
{
    BOTH_FORMS(BLOCKING, _at, false, false, file, 0);
    BOTH_FORMS(NONBLOCKING, _at, false, false, file, 0);
    BOTH_FORMS(BLOCKING, _at_all, false, false, file, 0);
    BOTH_FORMS(NONBLOCKING, _at_all, false, false, file, 0);
    BOTH_FORMS(SPLIT, _at_all, false, false, file, 0);
    BOTH_FORMS(BLOCKING, , false, false, file);
    BOTH_FORMS(NONBLOCKING, , false, false, file);
    BOTH_FORMS(BLOCKING, _all, false, false, file);
    BOTH_FORMS(NONBLOCKING, _all, false, false, file);
    BOTH_FORMS(SPLIT, _all, false, false, file);
    BOTH_FORMS(BLOCKING, _shared, true, true, file);
    BOTH_FORMS(NONBLOCKING, _shared, true, true, file);
    BOTH_FORMS(BLOCKING, _ordered, true, false, file);
    BOTH_FORMS(SPLIT, _ordered, true, false, file);
}

static bool is_one_node(void)
{
    MPI_Comm node;
    int size;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &size);
    MPI_Comm_free(&node);
    return size == world_size();
}

/* On one node, rank 0 stays outside MPI while the last rank uses the shared pointer. */
static void test_shared_pointer(void)
{
    enum { TURNS = 200 };
    const bool stays_away = !is_remote && is_one_node() && world_rank() == 0 && world_size() > 1;
    MPI_File_seek_shared(file, 5, MPI_SEEK_SET);
    while (stays_away && access("written", F_OK) != 0)
        usleep(1000);
    for (int i = 0; i < TURNS; i++)
        MPI_File_write_shared(file, &i, 1, MPI_INT, MPI_STATUS_IGNORE);
    if (world_rank() == world_size() - 1)
        CHECK_EQ(fclose(fopen("written", "w")), 0);
    MPI_Offset position;
    MPI_File_seek_shared(file, -2, MPI_SEEK_CUR);
    MPI_File_get_position_shared(file, &position);
    CHECK_EQ(position, 3 + TURNS * world_size());
    MPI_File_seek_shared(file, 0, MPI_SEEK_END);
    MPI_File_get_position_shared(file, &position);
    CHECK_EQ(position, 5 + TURNS * world_size());
}

/* All ranks write the same scattered places, and nobody may see a mixture. */
static void test_atomic_mode(void)
{
    int values[300], flag;
    MPI_Datatype tile;
    MPI_Type_vector(COUNT_OF(values), 1, 2000, MPI_INT, &tile);
    MPI_Type_commit(&tile);
    MPI_File_set_view(file, 0, MPI_INT, tile, "internal", MPI_INFO_NULL);
    MPI_Type_free(&tile);
    MPI_File_set_atomicity(file, 1);
    MPI_File_get_atomicity(file, &flag);
    CHECK(flag);
    for (int turn = 0; turn < (is_remote ? 3 : 30); turn++) {
        for (int i = 0; i < COUNT_OF(values); i++)
            values[i] = turn * 10 + world_rank();
        MPI_File_write_at(file, 0, values, COUNT_OF(values), MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_read_at(file, 0, values, COUNT_OF(values), MPI_INT, MPI_STATUS_IGNORE);
        for (int i = 0; i < COUNT_OF(values); i++)
            CHECK_EQ(values[i], values[0]);
    }
}

static void test_properties(void)
{
    MPI_Offset size, disp;
    MPI_File_set_size(file, 10);
    MPI_File_preallocate(file, 5000);
    MPI_File_preallocate(file, 20);
    MPI_File_sync(file);
    MPI_File_get_size(file, &size);
    CHECK_EQ(size, 5000);

    MPI_Datatype etype, filetype;
    char text[MPI_MAX_DATAREP_STRING];
    int number, found;
    MPI_File_get_view(file, &disp, &etype, &filetype, text);
    MPI_Type_size(filetype, &number);
    CHECK(disp == 0 && etype == MPI_INT && number == 1200 && strcmp(text, "internal") == 0);
    MPI_Type_free(&filetype);

    MPI_Info info;
    set_hint(file, "cb_buffer_size", 4096);
    MPI_File_get_info(file, &info);
    MPI_Info_get_string(info, "cb_buffer_size", &(int){sizeof text}, text, &found);
    CHECK(found && strcmp(text, "4096") == 0);
    MPI_Info_free(&info);

    MPI_Group group;
    MPI_File_get_group(file, &group);
    MPI_Group_size(group, &number);
    CHECK_EQ(number, world_size());
    MPI_Group_free(&group);
    MPI_File_get_amode(file, &number);
    CHECK(number & MPI_MODE_EXCL);
}

/* A sequential file that is opened to append goes on at its end, whatever the view. */
static void test_appending(void)
{
    MPI_File log;
    MPI_Offset size;
    MPI_File_open(MPI_COMM_WORLD, "ufs:scratch",
                  MPI_MODE_WRONLY | MPI_MODE_APPEND | MPI_MODE_SEQUENTIAL, MPI_INFO_NULL, &log);
    MPI_File_set_view(log, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_ordered(log, &out, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_ERROR(MPI_File_seek(log, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION, "SEQUENTIAL");
    MPI_File_close(&log);
    MPI_File_get_size(file, &size);
    CHECK_EQ(size, 5000 + world_size() * sizeof out);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    is_remote = argc > 1;
    file = open_scratch();
    test_every_call();
    test_shared_pointer();
    test_atomic_mode();
    test_properties();
    test_appending();
    CHECK_EQ(chdir(".."), 0);
    CHECK_EQ(MPI_File_close(&file), MPI_SUCCESS);
    CHECK(file == MPI_FILE_NULL);
    MPI_Finalize();
}
