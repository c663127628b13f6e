/* A correct program that makes, uses and frees each kind of object, as many times as its argument
 * says, and prints how much memory is still allocated at the end. Receive buffers start undefined
 * and are all looked at, for valgrind's sake. */
#include <malloc.h>

#include "support/pattern.h"

#define WORLD MPI_COMM_WORLD
enum { LARGEST = 300000 };

static int rank, size, next, previous;

static void *undefined(size_t bytes)
{
    void *memory = malloc(bytes);
    CHECK(memory != NULL);
    return memory;
}

static void pass_round(char *out, char *in, int length)
{
    MPI_Request requests[2];
    pattern_fill(out, length, rank);
    MPI_Irecv(in, length, MPI_BYTE, MPI_ANY_SOURCE, length, WORLD, &requests[0]);
    MPI_Isend(out, length, MPI_BYTE, next, length, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    pattern_check(in, length, previous);
}

static void messages(void)
{
    for (int length = 3; length <= LARGEST; length *= 10) {
        char *out = undefined(length), *in = undefined(length);
        pass_round(out, in, length);
        free(out), free(in);
    }
    char *out, *in;
    MPI_Alloc_mem(LARGEST, MPI_INFO_NULL, &out);
    MPI_Alloc_mem(LARGEST, MPI_INFO_NULL, &in);
    pass_round(out, in, LARGEST);
    MPI_Free_mem(out), MPI_Free_mem(in);
}

static void other_modes(void)
{
    int got;
    MPI_Message message;
    MPI_Request request;
    MPI_Bsend(&rank, 1, MPI_INT, next, 1, WORLD);
    MPI_Mprobe(previous, 1, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(&got, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    CHECK_EQ(got, previous);

    MPI_Ssend_init(&size, 1, MPI_INT, next, 2, WORLD, &request);
    MPI_Start(&request);
    MPI_Recv(&got, 1, MPI_INT, previous, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    CHECK_EQ(got, size);
}

static void datatypes(void)
{
    int *out = undefined(2000 * sizeof *out), *in = undefined(1000 * sizeof *in);
    MPI_Datatype every_other;
    MPI_Type_vector(1000, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    for (int i = 0; i < 2000; i += 2)
        out[i] = i;
    MPI_Sendrecv(out, 1, every_other, next, 0, in, 1000, MPI_INT, previous, 0, WORLD,
                 MPI_STATUS_IGNORE);
    for (int i = 0; i < 1000; i++)
        CHECK_EQ(in[i], 2 * i);
    MPI_Type_free(&every_other);
    free(out), free(in);
}

static void collectives(MPI_Comm comm)
{
    int *all = undefined(size * sizeof *all), *back = undefined(size * sizeof *back), sum;
    MPI_Request request;
    MPI_Allgather(&rank, 1, MPI_INT, all, 1, MPI_INT, comm);
    MPI_Alltoall(all, 1, MPI_INT, back, 1, MPI_INT, comm);
    MPI_Iallreduce(&back[size - 1], &sum, 1, MPI_INT, MPI_SUM, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(sum, size * (size - 1) / 2);
    MPI_Bcast(back, size, MPI_INT, 0, comm);
    CHECK_EQ(back[0], 0);
    free(all), free(back);
}

static void communicators(void)
{
    MPI_Comm made[4];
    MPI_Group group;
    MPI_Info info;
    int key;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_no_any_tag", "true");
    MPI_Comm_group(WORLD, &group);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_split(WORLD, 0, rank, &made[0]);
    MPI_Comm_set_attr(made[0], key, &key);
    MPI_Comm_dup_with_info(made[0], info, &made[1]);
    MPI_Comm_create(WORLD, group, &made[2]);
    MPI_Cart_create(WORLD, 1, &size, &(int){1}, 0, &made[3]);
    for (int i = 0; i < COUNT_OF(made); i++) {
        collectives(made[i]);
        MPI_Comm_free(&made[i]);
    }
    MPI_Comm_free_keyval(&key);
    MPI_Group_free(&group);
    MPI_Info_free(&info);
}

/* The first and the last place are put to while they are undefined. */
static void use_window(int *places, MPI_Win window)
{
    int got;
    places[1] = 1;
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, window);
    MPI_Accumulate(&rank, 1, MPI_INT, next, 1, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    CHECK(places[0] == previous && places[1] == previous + 1);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
    MPI_Get(&got, 1, MPI_INT, next, 0, 1, MPI_INT, window);
    MPI_Put(&size, 1, MPI_INT, next, 2, 1, MPI_INT, window);
    MPI_Win_unlock(next, window);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window);
    CHECK(got == rank && places[2] == size);
    MPI_Win_unlock(rank, window);
    MPI_Win_free(&window);
}

static void windows(void)
{
    MPI_Win window;
    int *places;
    MPI_Win_allocate(3 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &places, &window);
    use_window(places, window);
    places = undefined(3 * sizeof(int));
    MPI_Win_create(places, 3 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &window);
    use_window(places, window);
    free(places);
}

static void files(void)
{
    MPI_File file;
    int got;
    MPI_File_open(WORLD, "tour.data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, rank, &got, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_EQ(got, rank);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    rank = world_rank(), size = world_size();
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1; rounds > 0; rounds--) {
        messages();
        other_modes();
        datatypes();
        communicators();
        windows();
        files();
    }
    MPI_Finalize();
    if (rank == 0)
        printf("%zu\n", mallinfo2().uordblks);
    return 0;
}
