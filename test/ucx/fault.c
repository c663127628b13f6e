/* UCX fails one of rank 0's operations, at once or when it ends. That call gives an error which
 * blames no peer, rank 1 hears that the link is closed, and nothing writes to an ended receive.
 * Usage: fault send|burst|receive now|later BYTES */
#include <ucp/api/ucp.h>

#include "support/signal_file.h"
#include "ucx/card.h"

enum { BURST = 40 };

static enum { NOTHING, SENDS, FETCHES } failing;
static bool fails_later;
static size_t least_failing;
static ucp_request_param_t asked;

static void end_send_in_failure(void *request, ucs_status_t status, void *user_data)
{
    (void)status;
    asked.cb.send(request, UCS_ERR_IO_ERROR, user_data);
}

static void end_fetch_in_failure(void *request, ucs_status_t status, size_t length, void *user_data)
{
    (void)status;
    asked.cb.recv_am(request, UCS_ERR_IO_ERROR, length, user_data);
}

/* In place of one that fails later goes a byte, which the receiver ignores. */
ucs_status_ptr_t ucp_am_send_nbx(ucp_ep_h ep, unsigned id, const void *header, size_t header_length,
                                 const void *buffer, size_t count, const ucp_request_param_t *param)
{
    if (failing != SENDS || count < least_failing)
        return REAL(ucp_am_send_nbx)(ep, id, header, header_length, buffer, count, param);
    failing = NOTHING;
    if (!fails_later)
        return UCS_STATUS_PTR(UCS_ERR_NO_MEMORY);
    asked = *param;
    const ucp_request_param_t instead = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK |
                                                         UCP_OP_ATTR_FIELD_USER_DATA |
                                                         UCP_OP_ATTR_FLAG_NO_IMM_CMPL,
                                         .cb.send = end_send_in_failure,
                                         .user_data = param->user_data};
    return REAL(ucp_am_send_nbx)(ep, id, NULL, 0, "x", 1, &instead);
}

ucs_status_ptr_t ucp_am_recv_data_nbx(ucp_worker_h worker, void *data_desc, void *buffer,
                                      size_t count, const ucp_request_param_t *param)
{
    ucp_request_param_t instead = *param;
    if (failing == FETCHES) {
        failing = NOTHING;
        asked = *param;
        instead.op_attr_mask |= UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
        instead.cb.recv_am = end_fetch_in_failure;
    }
    return REAL(ucp_am_recv_data_nbx)(worker, data_desc, buffer, count, &instead);
}

static int send_burst(char *buffer, int bytes)
{
    MPI_Request requests[BURST];
    int error = MPI_SUCCESS;
    for (int i = 0; i < BURST; i++)
        MPI_Isend(buffer, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < BURST; i++) {
        const int code = MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        error = error ? error : code;
    }
    return error;
}

static void stays_unwritten(char *buffer, int bytes)
{
    int found;
    memset(buffer, 0, (size_t)bytes);
    for (int i = 0; i < 100; i++, usleep(1000))
        MPI_Iprobe(0, 9, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
    for (int i = 0; i < bytes; i++)
        CHECK_EQ(buffer[i], 0);
}

static void have_the_fault(const char *how, char *buffer, int bytes)
{
    const char *words = "rank 1 is cut off by a fault in this process";
    if (strcmp(how, "receive") == 0) {
        failing = FETCHES;
        CHECK_ERROR(MPI_Recv(buffer, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                    MPI_ERR_OTHER, words);
        stays_unwritten(buffer, bytes);
    } else if (strcmp(how, "burst") == 0) {
        least_failing = card_is_real() ? 0 : 500; /* over TCP, a bundle */
        failing = SENDS;
        CHECK_ERROR(send_burst(buffer, bytes), MPI_ERR_OTHER, words);
    } else {
        failing = SENDS;
        CHECK_ERROR(MPI_Send(buffer, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD), MPI_ERR_OTHER, words);
    }
}

static void hear_of_it(const char *how, char *buffer, int bytes)
{
    if (strcmp(how, "receive") == 0)
        MPI_Send(buffer, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    CHECK_ERROR(MPI_Recv(buffer, bytes, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                MPI_ERR_OTHER, "rank 0 has closed the link");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    const int bytes = (int)strtol(argv[3], NULL, 10);
    char *buffer = memset(allocate((size_t)bytes), 1, (size_t)bytes);
    fails_later = strcmp(argv[2], "later") == 0;
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 0) {
        have_the_fault(argv[1], buffer, bytes);
        signal_await("heard");
        _exit(42);
    }
    hear_of_it(argv[1], buffer, bytes);
    signal_give("heard");
    pause();
    return 1;
}
