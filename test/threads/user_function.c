/* A user's reduction function waits for another thread's MPI call, as one written in Python waits
 * for the interpreter's lock. */
// test: ranks=2
// test: ranks=3 layouts=shm abis=mpich env=SLUICE_PROGRESS_THREAD=1
#include <pthread.h>

#include "coll/forms.h"

enum { COUNT = 3000 };

static void *send_to_self(void *value)
{
    const int sent = *(int *)value + 1;
    MPI_Sendrecv(&sent, 1, MPI_INT, 0, 0, value, 1, MPI_INT, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    return NULL;
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    pthread_t thread;
    int value = *count;
    CHECK_EQ(pthread_create(&thread, NULL, send_to_self, &value), 0);
    pthread_join(thread, NULL);
    CHECK(value == *count + 1 && *type == MPI_INT);
    for (int i = 0; i < *count; i++)
        ((int *)inout)[i] += ((const int *)in)[i];
}

static void check_multiples(const int values[], int factor)
{
    for (int i = 0; i < COUNT; i++)
        CHECK_EQ(values[i], factor * i);
}

int main(void)
{
    static int operand[COUNT], sum[COUNT];
    int provided;
    MPI_Op op;
    MPI_Comm comm;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Op_create(add, true, &op);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int i = 0; i < COUNT; i++)
        operand[i] = i;
    MPI_Reduce_local(operand, sum, COUNT, MPI_INT, op);
    check_multiples(sum, 1);
    for (int variant = 0; variant < 2 * FORMS; variant++) {
        Call call = {.form = variant % FORMS};
        if (variant == FORMS)
            make_busy(comm);
        memset(sum, 0, sizeof sum);
        complete(&call, CALL(&call, Allreduce, Iallreduce, operand, sum, COUNT, MPI_INT, op, comm));
        check_multiples(sum, world_size());
    }
    MPI_Comm_free(&comm);
    MPI_Op_free(&op);
    return MPI_Finalize();
}
