/* Passes each rank's array once around a ring, with persistent requests, and checks what comes. */
#include <stdio.h>
#include <string.h>

#include "minimpi.h"

enum { LENGTH = 100000 };

static void must(int code)
{
    if (code == MPI_SUCCESS)
        return;
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    fprintf(stderr, "ring: %s\n", text);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Returns how many elements arrived wrong. */
static int circulate(int rank, int size, int tag)
{
    static int out[LENGTH], in[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        out[i] = rank + i;
    MPI_Request send, receive;
    must(MPI_Send_init(out, LENGTH, MPI_INT, (rank + 1) % size, tag, MPI_COMM_WORLD, &send));
    must(MPI_Recv_init(in, LENGTH, MPI_INT, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &receive));
    int wrong = 0;
    for (int step = 1; step <= size; step++) {
        must(MPI_Start(&receive));
        must(MPI_Start(&send));
        must(MPI_Wait(&receive, MPI_STATUS_IGNORE));
        must(MPI_Wait(&send, MPI_STATUS_IGNORE));
        for (int i = 0; i < LENGTH; i++)
            wrong += in[i] != (rank + size - step) % size + i;
        memcpy(out, in, sizeof out);
    }
    must(MPI_Request_free(&send));
    must(MPI_Request_free(&receive));
    return wrong;
}

static int report(MPI_Comm comm, int keyval, void *wrong, void *extra)
{
    (void)keyval, (void)extra;
    int size;
    MPI_Comm_size(comm, &size);
    printf("%d ranks, %d wrong elements\n", size, *(int *)wrong);
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    int rank, size, *largest_tag, is_set;
    must(MPI_Init(&argc, &argv));
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    must(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largest_tag, &is_set));

    int wrong = circulate(rank, size, *largest_tag);
    if (rank > 0) {
        must(MPI_Send(&wrong, 1, MPI_INT, 0, 0, MPI_COMM_WORLD));
    } else {
        for (int other = 1, theirs; other < size; other++) {
            must(MPI_Recv(&theirs, 1, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
            wrong += theirs;
        }
        int keyval; /* whose attribute is deleted, and so reported, in MPI_Finalize */
        must(MPI_Comm_create_keyval(NULL, report, &keyval, NULL));
        must(MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, &wrong));
    }
    must(MPI_Finalize());
    return wrong != 0;
}
