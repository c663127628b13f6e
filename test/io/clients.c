/* Legal programs that a client's cache would trip up. nfs.sh gives the ranks different clients.
 * With the argument "no-locks", locks are refused there or reach no other client; with
 * "nfs", all ranks are NFS clients. */
// test: ranks=2,3 layouts=shm,mixed abis=mpich
// test: ranks=2 layouts=mixed abis=mpich env=SLUICE_PROGRESS_THREAD=1
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/file.h"
#include "support/pattern.h"

enum { PIECE = 1000, CREATE = MPI_MODE_CREATE | MPI_MODE_RDWR };

static int rank, ranks;
static bool is_last;

static MPI_File open_file(MPI_Comm comm, const char *path, int amode)
{
    MPI_File file;
    MPI_File_open(comm, path, amode, MPI_INFO_NULL, &file);
    return file;
}

static void write_piece(MPI_File file, MPI_Offset place, unsigned id)
{
    char bytes[PIECE];
    pattern_fill(bytes, PIECE, id);
    MPI_File_write_at(file, place * PIECE, bytes, PIECE, MPI_BYTE, MPI_STATUS_IGNORE);
}

static void check_piece(MPI_File file, MPI_Offset place, unsigned id)
{
    char bytes[PIECE];
    MPI_Status status;
    MPI_File_read_at(file, place * PIECE, bytes, PIECE, MPI_BYTE, &status);
    CHECK_EQ(bytes_in(&status), PIECE);
    pattern_check(bytes, PIECE, id);
}

static MPI_Offset size_of(MPI_File file)
{
    MPI_Offset size;
    MPI_File_get_size(file, &size);
    return size;
}

static void synchronize(MPI_File file)
{
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
}

/* ---- Bytes ---- */

/* Each rank has the page in its cache when it writes its part again. */
static void test_neighbours(MPI_Comm comm, const char *path)
{
    MPI_File file = open_file(comm, path, CREATE);
    for (int turn = 0; turn < 3; turn++) {
        write_piece(file, rank, turn * 10 + rank);
        synchronize(file);
        for (int other = 0; other < ranks; other++)
            check_piece(file, other, turn * 10 + other);
        synchronize(file);
    }
    MPI_File_close(&file);
}

enum { THREADS = 3, TURNS = 4 };
static MPI_File handles[2];

static int place_of(int turn, int thread, int writer)
{
    return (turn * THREADS + thread) * ranks + writer;
}

static void *write_pieces(void *argument)
{
    const int thread = *(int *)argument;
    for (int turn = 0; turn < TURNS; turn++)
        write_piece(handles[thread % 2], place_of(turn, thread, rank),
                    place_of(turn, thread, rank));
    return NULL;
}

static void test_threads_and_handles(void)
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < 2; i++)
        handles[i] = open_file(MPI_COMM_WORLD, "threads", MPI_MODE_CREATE | MPI_MODE_WRONLY);
    MPI_File reader = open_file(MPI_COMM_WORLD, "threads", MPI_MODE_RDONLY);
    CHECK_EQ(size_of(reader), 0);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        CHECK_EQ(pthread_create(&threads[i], NULL, write_pieces, &numbers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 2; i++)
        MPI_File_close(&handles[i]);
    synchronize(reader);
    for (int place = 0; place < TURNS * THREADS * ranks; place++)
        check_piece(reader, place, place);
    MPI_File_close(&reader);
}

/* In atomic mode a barrier is enough. */
static void test_atomic_mode(bool has_locks)
{
    MPI_File file = open_file(MPI_COMM_WORLD, "atomic", CREATE);
    MPI_File_set_errhandler(file, has_locks ? MPI_ERRORS_ARE_FATAL : MPI_ERRORS_RETURN);
    if (!has_locks)
        CHECK_ERROR(MPI_File_set_atomicity(file, 1), MPI_ERR_UNSUPPORTED_OPERATION, "needs locks");
    else
        MPI_File_set_atomicity(file, 1);
    for (int turn = 0; turn < 4 && has_locks; turn++) {
        if (rank == turn % ranks)
            write_piece(file, 0, turn);
        MPI_Barrier(MPI_COMM_WORLD);
        check_piece(file, 0, turn);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_File_close(&file);
}

/* ---- Sizes ---- */

static void test_sizes(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, "sizes", CREATE);
    CHECK_EQ(size_of(file), 0);
    MPI_File_set_size(file, 12345);
    CHECK_EQ(size_of(file), 12345);
    MPI_Barrier(MPI_COMM_WORLD);
    /* Rank 0 does not learn that the file grows, and cuts it to the size that it knew. */
    if (is_last)
        write_piece(file, 20, 1);
    MPI_File_set_size(file, 12345);
    CHECK_EQ(size_of(file), 12345);
    MPI_Barrier(MPI_COMM_WORLD);

    if (is_last)
        write_piece(file, 30, 2);
    MPI_File_preallocate(file, 40 * (MPI_Offset)PIECE);
    check_piece(file, 30, 2);
    CHECK_EQ(size_of(file), 40 * PIECE);
    MPI_Barrier(MPI_COMM_WORLD);

    if (is_last)
        write_piece(file, 49, 3);
    synchronize(file);
    MPI_Offset position;
    MPI_File_seek(file, 0, MPI_SEEK_END);
    MPI_File_get_position(file, &position);
    CHECK_EQ(position, 50 * PIECE);
    MPI_File_close(&file);
}

static void test_appending_in_turns(void)
{
    char bytes[PIECE];
    for (int turn = 0; turn < 2 * ranks; turn++) {
        if (rank == turn % ranks) {
            MPI_File file = open_file(MPI_COMM_SELF, "log",
                                      MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_APPEND);
            pattern_fill(bytes, PIECE, turn);
            MPI_File_write(file, bytes, PIECE, MPI_BYTE, MPI_STATUS_IGNORE);
            MPI_File_close(&file);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_File file = open_file(MPI_COMM_WORLD, "log", MPI_MODE_RDONLY);
    for (int turn = 0; turn < 2 * ranks; turn++)
        check_piece(file, turn, turn);
    MPI_File_close(&file);
}

/* ---- Names ---- */

/* The pause is for NFS 3, which tells that a folder has changed only by the server's clock. */
static void look_in_vain(const char *path)
{
    CHECK(access(path, F_OK) != 0);
    usleep(20000);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void make_file(const char *path, unsigned id)
{
    MPI_File file = open_file(MPI_COMM_WORLD, path, CREATE | MPI_MODE_EXCL);
    write_piece(file, rank, id);
    MPI_File_close(&file);
}

static void check_file(const char *path, unsigned id)
{
    MPI_File file = open_file(MPI_COMM_WORLD, path, MPI_MODE_RDONLY);
    for (int other = 0; other < ranks; other++)
        check_piece(file, other, id);
    MPI_File_close(&file);
}

static void test_new_names(void)
{
    look_in_vain("new");
    make_file("new", 1);

    look_in_vain("folder");
    CHECK(rank > 0 || mkdir("folder", ACCESSPERMS) == 0);
    make_file("folder/new", 2);

    CHECK(rank > 0 || symlink("folder/later", "link") == 0);
    look_in_vain("folder/later");
    if (rank == 0)
        CHECK_EQ(rename("folder/new", "folder/later"), 0);
    check_file("link", 2);

    look_in_vain("short-lived");
    if (rank == 0)
        CHECK_EQ(close(creat("short-lived", DEFFILEMODE)), 0);
    MPI_Barrier(MPI_COMM_WORLD);
    if (is_last)
        MPI_File_delete("short-lived", MPI_INFO_NULL);
}

/* As checkpoints are kept. */
static void test_reused_names(void)
{
    make_file("state", 1);
    look_in_vain("state.old");
    CHECK(rank > 0 || rename("state", "state.old") == 0);
    make_file("state", 2);
    check_file("state.old", 1);
    check_file("state", 2);

    /* Some of these are deleted and made again within one tick of the server's clock. */
    for (int round = 0; round < 20; round++) {
        if (is_last)
            MPI_File_delete("state", MPI_INFO_NULL);
        make_file("state", 3);
    }
    MPI_File file = open_file(MPI_COMM_WORLD, "state", MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
    check_piece(file, 0, 3);
    MPI_File_close(&file);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_open(MPI_COMM_SELF, "state", MPI_MODE_RDONLY, MPI_INFO_NULL, &file),
                MPI_ERR_NO_SUCH_FILE, "state");
}

static void test_different_files(void)
{
    MPI_File file;
    CHECK_ERROR(MPI_File_open(MPI_COMM_WORLD, rank == 0 ? "together" : "apart", MPI_MODE_RDWR,
                              MPI_INFO_NULL, &file),
                MPI_ERR_NOT_SAME, "not the same file");
}

int main(int argc, char **argv)
{
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    rank = world_rank();
    ranks = world_size();
    is_last = rank == ranks - 1;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    test_neighbours(MPI_COMM_WORLD, "together");
    test_neighbours(MPI_COMM_SELF, "apart");
    test_threads_and_handles();
    test_atomic_mode(argc == 1 || strcmp(argv[1], "no-locks") != 0);
    test_sizes();
    test_appending_in_turns();
    test_new_names();
    test_reused_names();
    if (argc > 1 && strcmp(argv[1], "nfs") == 0)
        test_different_files();
    MPI_Finalize();
}
