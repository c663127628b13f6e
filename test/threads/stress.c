/* Eight threads take random steps on communicators and windows of their own and on shared ones.
 * Threads of the same number draw the same steps on every rank, and pass data around a ring. */
// test: ranks=2,3 args=1 abis=mpich
// test: ranks=1 args=2 abis=standard
// test: ranks=2 args=3 env=SLUICE_SPIN_TIME=0,SLUICE_YIELD_TIME=0,SLUICE_RING_SIZE=1k abis=mpich
// test: ranks=2 args=4 env=SLUICE_PROGRESS_THREAD=1 abis=mpich layouts=shm,ucx
#include <pthread.h>
#include <stdatomic.h>

#include "support/pattern.h"

enum { THREADS = 8, STEPS = 120, LARGEST = 1 << 17, STRIDED = 512, BURST = 12, POOLED = 40 };

typedef struct Worker {
    int number;
    uint64_t random;
    unsigned step; /* unique among the threads, so it tells their messages apart */
    MPI_Comm own;
    MPI_Win window;
    unsigned char *exposed, *out, *in;
    long increments;
} Worker;

static int rank, size, left, right;
static MPI_Comm shared, pool;
static MPI_Win counter_window;
static MPI_Datatype shared_type;
static atomic_int times_received[THREADS * POOLED];

static int draw(Worker *self, int bound)
{
    return random_below(&self->random, bound);
}

static int draw_length(Worker *self)
{
    return draw(self, 1 + (LARGEST >> draw(self, 16)));
}

/* On the shared ones a thread's number is its tag. */
static MPI_Comm draw_comm(Worker *self)
{
    return (MPI_Comm[]){self->own, self->own, shared, MPI_COMM_WORLD}[draw(self, 4)];
}

static unsigned id_of(const Worker *self, int sender)
{
    return self->step * 8 + (unsigned)sender;
}

static void fill(Worker *self, int length)
{
    pattern_fill(self->out, length, id_of(self, rank));
}

static void check(const Worker *self, int length)
{
    pattern_check(self->in, length, id_of(self, left));
}

static void transfer(Worker *self)
{
    const MPI_Comm comm = draw_comm(self);
    const int length = draw_length(self), tag = self->number, way = draw(self, 5);
    MPI_Request request = MPI_REQUEST_NULL;
    fill(self, length);
    if (way < 2) {
        MPI_Irecv(self->in, length, MPI_BYTE, left, tag, comm, &request);
        (way ? MPI_Ssend : MPI_Send)(self->out, length, MPI_BYTE, right, tag, comm);
    } else if (way == 2) {
        MPI_Isendrecv(self->out, length, MPI_BYTE, right, tag, self->in, length, MPI_BYTE, left,
                      tag, comm, &request);
    } else if (way == 3) {
        MPI_Bsend(self->out, length, MPI_BYTE, right, tag, comm);
        MPI_Recv(self->in, length, MPI_BYTE, left, tag, comm, MPI_STATUS_IGNORE);
    } else {
        memcpy(self->in, self->out, length);
        MPI_Sendrecv_replace(self->in, length, MPI_BYTE, right, tag, left, tag, comm,
                             MPI_STATUS_IGNORE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check(self, length);
}

static MPI_Datatype every_other_byte(void)
{
    MPI_Datatype vector, type;
    MPI_Type_vector(STRIDED, 1, 2, MPI_BYTE, &vector);
    MPI_Type_create_resized(vector, 0, 2L * STRIDED, &type);
    MPI_Type_free(&vector);
    MPI_Type_commit(&type);
    return type;
}

/* The wait drops the last reference to a datatype that is not the shared one. */
static void strided(Worker *self)
{
    const MPI_Comm comm = draw_comm(self);
    const int count = draw_length(self) / (2 * STRIDED);
    MPI_Datatype type = draw(self, 2) ? shared_type : every_other_byte();
    MPI_Request requests[2];
    fill(self, count * STRIDED);
    MPI_Irecv(self->in, count, type, left, self->number, comm, &requests[0]);
    if (type != shared_type)
        MPI_Type_free(&type);
    MPI_Isend(self->out, count * STRIDED, MPI_BYTE, right, self->number, comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (size_t i = 0; i < (size_t)count * STRIDED; i++)
        CHECK_EQ(self->in[2 * i], pattern_byte(id_of(self, left), i));
}

static void receive_any(Worker *self, int way, MPI_Status *status)
{
    MPI_Message message;
    int found = way != 2 && way != 4;
    if (way == 1)
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, self->own, status);
    while (way == 2 && !found)
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, self->own, &found, status);
    if (way == 3)
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, self->own, &message, status);
    while (way == 4 && !found)
        MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, self->own, &found, &message, status);
    if (way >= 3)
        MPI_Mrecv(self->in, LARGEST, MPI_BYTE, &message, status);
    else
        MPI_Recv(self->in, LARGEST, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, self->own, status);
}

/* Small messages do not overtake large ones, however they are received. */
static void ordered(Worker *self)
{
    MPI_Request requests[BURST];
    int lengths[BURST];
    fill(self, LARGEST);
    for (int i = 0; i < BURST; i++) {
        lengths[i] = draw_length(self);
        MPI_Isend(self->out, lengths[i], MPI_BYTE, right, 100 + i, self->own, &requests[i]);
    }
    for (int i = 0; i < BURST; i++) {
        MPI_Status status;
        receive_any(self, draw(self, 5), &status);
        CHECK(status.MPI_SOURCE == left && status.MPI_TAG == 100 + i);
        CHECK_EQ(bytes_in(&status), lengths[i]);
        check(self, lengths[i]);
    }
    MPI_Waitall(BURST, requests, MPI_STATUSES_IGNORE);
}

static void persistent(Worker *self)
{
    const MPI_Comm comm = draw_comm(self);
    const int parts = draw(self, 2) ? 4 : 0, each = draw_length(self) / 4, tag = self->number;
    MPI_Request requests[2];
    if (parts) {
        MPI_Precv_init(self->in, parts, each, MPI_BYTE, left, tag, comm, MPI_INFO_NULL, requests);
        MPI_Psend_init(self->out, parts, each, MPI_BYTE, right, tag, comm, MPI_INFO_NULL,
                       &requests[1]);
    } else {
        MPI_Recv_init(self->in, 4 * each, MPI_BYTE, left, tag, comm, requests);
        MPI_Send_init(self->out, 4 * each, MPI_BYTE, right, tag, comm, &requests[1]);
    }
    for (int round = 0; round < 3; round++, self->step += THREADS) {
        fill(self, 4 * each);
        MPI_Startall(2, requests);
        for (int part = 0; part < parts; part++)
            MPI_Pready(part, requests[1]);
        for (int arrived = !parts; !arrived;)
            MPI_Parrived(requests[0], 1, &arrived);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        check(self, 4 * each);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void collective(Worker *self)
{
    const int length = draw_length(self), root = draw(self, size), count = length / 4;
    int *values = (int *)self->in;
    MPI_Request request = MPI_REQUEST_NULL;
    for (int i = 0; i < count; i++)
        values[i] = i + rank;
    if (draw(self, 2))
        MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, self->own);
    else
        MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, self->own, &request);
    fill(self, length);
    MPI_Bcast(self->out, length, MPI_BYTE, root, self->own);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    pattern_check(self->out, length, id_of(self, root));
    for (int i = 0; i < count; i++)
        CHECK_EQ(values[i], i * size + size * (size - 1) / 2);
}

enum { LISTED = 9 };

/* Returns whether all are done. */
static bool complete_some(int way, MPI_Request requests[LISTED])
{
    int flag = true, which = MPI_UNDEFINED, indices[LISTED];
    if (way == 0)
        MPI_Waitall(LISTED, requests, MPI_STATUSES_IGNORE);
    else if (way == 1)
        MPI_Testall(LISTED, requests, &flag, MPI_STATUSES_IGNORE);
    else if (way == 2)
        MPI_Waitany(LISTED, requests, &which, MPI_STATUS_IGNORE);
    else if (way == 3)
        MPI_Testany(LISTED, requests, &which, &flag, MPI_STATUS_IGNORE);
    else
        (way == 4 ? MPI_Waitsome : MPI_Testsome)(LISTED, requests, &which, indices,
                                                 MPI_STATUSES_IGNORE);
    return flag && which == MPI_UNDEFINED;
}

/* One message in three pieces, each on another communicator. */
static void mixed_list(Worker *self)
{
    const MPI_Comm comms[] = {self->own, shared, MPI_COMM_WORLD};
    const int each = draw_length(self) / 3, way = draw(self, 6), tag = self->number;
    MPI_Request requests[LISTED];
    fill(self, 3 * each);
    for (long i = 0; i < 3; i++) {
        MPI_Irecv(self->in + i * each, each, MPI_BYTE, left, tag, comms[i], &requests[i]);
        MPI_Isend(self->out + i * each, each, MPI_BYTE, right, tag, comms[i], &requests[5 - i]);
    }
    MPI_Ibarrier(self->own, &requests[6]);
    requests[7] = MPI_REQUEST_NULL;
    MPI_Irecv(NULL, 0, MPI_BYTE, left, THREADS, shared, &requests[8]);
    MPI_Cancel(&requests[8]);
    while (!complete_some(way, requests))
        continue;
    for (int i = 0; i < LISTED; i++)
        CHECK(requests[i] == MPI_REQUEST_NULL);
    check(self, 3 * each);
}

/* It has the ranks of the thread's own communicator, in their order. */
static MPI_Comm construct(Worker *self)
{
    MPI_Comm made, half, both;
    MPI_Request request;
    const int way = draw(self, size > 1 ? 5 : 4);
    if (way == 0) {
        MPI_Comm_dup(self->own, &made);
    } else if (way == 1) {
        MPI_Comm_idup(self->own, &made, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (way == 2) {
        MPI_Comm_split(self->own, 0, rank, &made);
    } else if (way == 3) {
        MPI_Cart_create(self->own, 1, &size, (int[]){1}, 0, &made);
    } else {
        MPI_Comm_split(self->own, rank > 0, rank, &half);
        MPI_Intercomm_create(half, 0, self->own, rank == 0, 0, &both);
        MPI_Intercomm_merge(both, rank > 0, &made);
        MPI_Comm_free(&half);
        MPI_Comm_free(&both);
    }
    return made;
}

/* The communicator's last reference goes in a wait, or in progress with a request that was freed.
 */
static void short_lived(Worker *self)
{
    static const char nothing;
    MPI_Comm comm = construct(self);
    const int length = draw_length(self);
    MPI_Request requests[4];
    fill(self, length);
    MPI_Issend(&nothing, 1, MPI_BYTE, right, 1, comm, &requests[3]);
    MPI_Request_free(&requests[3]);
    MPI_Irecv(self->in, length, MPI_BYTE, left, 0, comm, &requests[0]);
    MPI_Isend(self->out, length, MPI_BYTE, right, 0, comm, &requests[1]);
    MPI_Irecv(self->in + LARGEST, 1, MPI_BYTE, left, 1, comm, &requests[2]);
    MPI_Comm_free(&comm);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    check(self, length);
}

static void one_sided(Worker *self)
{
    const int length = draw_length(self);
    fill(self, length);
    if (draw(self, 2)) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, self->window);
        MPI_Put(self->out, length, MPI_BYTE, right, 0, length, MPI_BYTE, self->window);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, self->window);
        pattern_check(self->exposed, length, id_of(self, left));
    } else {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, self->window);
        MPI_Put(self->out, length, MPI_BYTE, right, 0, length, MPI_BYTE, self->window);
        MPI_Win_flush(right, self->window);
        MPI_Get(self->in, length, MPI_BYTE, right, 0, length, MPI_BYTE, self->window);
        MPI_Win_unlock(right, self->window);
        pattern_check(self->in, length, id_of(self, rank));
    }
    MPI_Barrier(self->own);
}

static void count_together(Worker *self)
{
    long last = -1;
    for (int i = 0; i < BURST; i++, self->increments++) {
        long before;
        MPI_Fetch_and_op(&(long){1}, &before, MPI_LONG, right, 0, MPI_SUM, counter_window);
        MPI_Win_flush(right, counter_window);
        CHECK(before > last);
        last = before;
    }
}

static void erroneous(Worker *self)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    CHECK_ERROR(MPI_Send(NULL, 0, MPI_BYTE, size, 0, self->own), MPI_ERR_RANK, "");
    MPI_Irecv(self->in, 1, MPI_BYTE, left, 0, self->own, &requests[0]);
    MPI_Isend(self->out, 2, MPI_BYTE, right, 0, self->own, &requests[1]);
    CHECK_EQ(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_ERROR(statuses[0].MPI_ERROR, MPI_ERR_TRUNCATE, "");
}

/* Any thread may take any message, and each is taken once. */
static void share_messages(const Worker *self)
{
    int numbers[POOLED];
    MPI_Request requests[POOLED];
    for (int i = 0; i < POOLED; i++) {
        numbers[i] = self->number * POOLED + i;
        MPI_Isend(&numbers[i], 1, MPI_INT, right, i, pool, &requests[i]);
    }
    for (int i = 0; i < POOLED; i++) {
        MPI_Message message;
        int number;
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, pool, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(&number, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        times_received[number]++;
    }
    MPI_Waitall(POOLED, requests, MPI_STATUSES_IGNORE);
}

/* So that an error which no step expects cannot pass unseen. */
static void allow_only_expected(MPI_Comm *comm, int *code, ...)
{
    int error_class;
    MPI_Error_class(*code, &error_class);
    CHECK(*comm != MPI_COMM_NULL && (error_class == MPI_ERR_RANK || *code == MPI_ERR_IN_STATUS));
}

static void *work(void *argument)
{
    static void (*const steps[])(Worker *) = {transfer,   transfer,       strided,    ordered,
                                              persistent, collective,     mixed_list, short_lived,
                                              one_sided,  count_together, erroneous};
    Worker *self = argument;
    self->out = allocate(LARGEST), self->in = allocate(LARGEST + 1);
    self->exposed = allocate(LARGEST);
    MPI_Win_create(self->exposed, LARGEST, 1, MPI_INFO_NULL, self->own, &self->window);
    for (int i = 0; i < STEPS; i++, self->step += THREADS)
        steps[draw(self, COUNT_OF(steps))](self);
    share_messages(self);
    MPI_Win_free(&self->window);
    MPI_Comm_free(&self->own);
    free(self->out), free(self->in), free(self->exposed);
    return NULL;
}

/* Returns how often the threads have added to the next rank's counter. */
static long run_threads(uint64_t seed)
{
    Worker workers[THREADS];
    pthread_t threads[THREADS];
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(allow_only_expected, &handler);
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (Worker){.number = i, .random = random_next(&seed), .step = (unsigned)i};
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].own);
        MPI_Comm_set_errhandler(workers[i].own, handler);
        CHECK_EQ(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    MPI_Errhandler_free(&handler);
    long increments = 0;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        increments += workers[i].increments;
    }
    return increments;
}

int main(int argc, char **argv)
{
    int provided;
    long *counter;
    CHECK_EQ(argc, 2);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    rank = world_rank(), size = world_size();
    left = (rank + size - 1) % size, right = (rank + 1) % size;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Comm_dup(MPI_COMM_WORLD, &shared);
    MPI_Comm_dup(MPI_COMM_WORLD, &pool);
    shared_type = every_other_byte();
    MPI_Win_allocate(sizeof *counter, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &counter, &counter_window);
    *counter = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, counter_window);

    const long increments = run_threads(strtoull(argv[1], NULL, 10));

    MPI_Win_unlock_all(counter_window);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQ(*counter, increments);
    for (int i = 0; i < COUNT_OF(times_received); i++)
        CHECK_EQ(times_received[i], 1);
    MPI_Win_free(&counter_window);
    MPI_Type_free(&shared_type);
    MPI_Comm_free(&shared);
    MPI_Comm_free(&pool);
    return MPI_Finalize();
}
