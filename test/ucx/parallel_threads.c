/* Threads on communicators of their own send through UCX workers of their own. With the argument
 * "refuse", rank 1 gets no worker beyond its first, and the messages arrive all the same. */
#include <pthread.h>
#include <ucp/api/ucp.h>

#include "support/pattern.h"
#include "ucx/card.h"

enum { THREADS = 3, ROUNDS = 40, LONGEST = 2 << 20 };

static bool refuses_workers;
static char *source; /* all threads send from it */
static _Thread_local ucp_ep_h last_ep;

typedef struct stream {
    pthread_t thread;
    MPI_Comm comm;
    ucp_ep_h ep;
} stream;

ucs_status_t ucp_worker_create(ucp_context_h context, const ucp_worker_params_t *params,
                               ucp_worker_h *worker_p)
{
    return refuses_workers ? UCS_ERR_NO_MEMORY : REAL(ucp_worker_create)(context, params, worker_p);
}

ucs_status_ptr_t ucp_am_send_nbx(ucp_ep_h ep, unsigned id, const void *header, size_t header_length,
                                 const void *buffer, size_t count, const ucp_request_param_t *param)
{
    last_ep = ep;
    return REAL(ucp_am_send_nbx)(ep, id, header, header_length, buffer, count, param);
}

static void *exchange(void *opaque)
{
    stream *own = opaque;
    const int other = !world_rank();
    char *in = allocate(LONGEST);
    for (int round = 0; round < ROUNDS; round++) {
        const int length = LONGEST >> round % 20;
        MPI_Request sending;
        MPI_Isend(source + round, length, MPI_BYTE, other, 0, own->comm, &sending);
        if (round == 0)
            own->ep = last_ep;
        MPI_Recv(in, length, MPI_BYTE, other, 0, own->comm, MPI_STATUS_IGNORE);
        MPI_Wait(&sending, MPI_STATUS_IGNORE);
        CHECK(memcmp(in, source + round, (size_t)length) == 0);
    }
    free(in);
    return NULL;
}

int main(int argc, char **argv)
{
    stream streams[THREADS];
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    const bool is_refused = argc > 1;
    refuses_workers = is_refused && world_rank() == 1;
    pattern_fill(source = allocate(LONGEST + ROUNDS), LONGEST + ROUNDS, 1);
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &streams[i].comm);
        CHECK_EQ(pthread_create(&streams[i].thread, NULL, exchange, &streams[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(streams[i].thread, NULL);
        MPI_Comm_free(&streams[i].comm);
        CHECK(streams[i].ep != NULL);
        for (int earlier = 0; earlier < i; earlier++)
            CHECK_EQ(streams[i].ep == streams[earlier].ep, is_refused);
    }
    free(source);
    return MPI_Finalize();
}
