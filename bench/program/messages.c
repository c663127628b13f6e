/* Point-to-point kernels, probes, wildcards and derived types. */
#include "trial.h"

#include <stdlib.h>

enum { MOST_BLOCKS = 1024, ROW = 32 };
static const double GAP = -1, COMPUTE_NS_AN_ELEMENT = 4;

/* Ranks pair up, and with an odd number the last sits out. */
static int partner_of(const Trial *t)
{
    return (t->rank ^ 1) < t->size ? t->rank ^ 1 : MPI_PROC_NULL;
}

/* The even rank of a pair waits for the odd one. */
static void acknowledge(const Trial *t)
{
    if (t->rank % 2 == 0)
        MPI_Recv(NULL, 0, MPI_BYTE, partner_of(t), 0, t->comm, MPI_STATUS_IGNORE);
    else
        MPI_Send(NULL, 0, MPI_BYTE, partner_of(t), 0, t->comm);
}

static MPI_Request persistent_send, persistent_receive;

static void make_requests(Trial *t)
{
    MPI_Send_init(t->out, t->count, MPI_DOUBLE, partner_of(t), t->tag, t->comm, &persistent_send);
    MPI_Recv_init(t->in, t->count, MPI_DOUBLE, partner_of(t), t->tag, t->comm, &persistent_receive);
}

static void free_requests(Trial *t)
{
    (void)t;
    MPI_Request_free(&persistent_send), MPI_Request_free(&persistent_receive);
}

static void send_to(const Trial *t, int partner)
{
    write_block(t, t->out, t->count, t->rank);
    if (t->is.persistent)
        MPI_Start(&persistent_send), MPI_Wait(&persistent_send, MPI_STATUS_IGNORE);
    else if (t->is.synchronous)
        MPI_Ssend(t->out, t->count, MPI_DOUBLE, partner, t->tag, t->comm);
    else
        MPI_Send(t->out, t->count, MPI_DOUBLE, partner, t->tag, t->comm);
}

static void receive_from(const Trial *t, int partner)
{
    if (t->is.persistent)
        MPI_Start(&persistent_receive), MPI_Wait(&persistent_receive, MPI_STATUS_IGNORE);
    else
        MPI_Recv(t->in, t->count, MPI_DOUBLE, partner, t->tag, t->comm, MPI_STATUS_IGNORE);
    read_block(t, t->in, t->count, partner);
}

static void pingpong(Trial *t)
{
    const int partner = partner_of(t);
    for (int turn = 0; turn < 2 && partner != MPI_PROC_NULL; turn++)
        (turn == t->rank % 2 ? send_to : receive_from)(t, partner);
}

static void start_send(const Trial *t, int index, int to, int tag, MPI_Request *request)
{
    write_block(t, block_at(t, t->out, index), t->count, t->rank * t->blocks + index);
    MPI_Isend(block_at(t, t->out, index), t->count, MPI_DOUBLE, to, tag, t->comm, request);
}

static void start_receive(const Trial *t, int index, int from, int tag, MPI_Request *request)
{
    MPI_Irecv(block_at(t, t->in, index), t->count, MPI_DOUBLE, from, tag, t->comm, request);
}

static void read_from(const Trial *t, int index, int from)
{
    read_block(t, block_at(t, t->in, index), t->count, from * t->blocks + index);
}

static void stream(Trial *t)
{
    MPI_Request requests[MOST_BLOCKS];
    const int partner = partner_of(t), receives = t->rank % 2;
    if (partner == MPI_PROC_NULL)
        return;
    for (int i = 0; i < t->blocks; i++)
        (receives ? start_receive : start_send)(t, i, partner, t->tag, &requests[i]);
    MPI_Waitall(t->blocks, requests, no_statuses);
    for (int i = 0; receives && i < t->blocks; i++)
        read_from(t, i, partner);
    acknowledge(t);
}

/* Messages arrive in the opposite order to their posted receives. */
static void reversed(Trial *t)
{
    MPI_Request requests[MOST_BLOCKS];
    const int partner = partner_of(t), receives = t->rank % 2;
    if (partner == MPI_PROC_NULL)
        return;
    for (int i = 0; receives && i < t->blocks; i++)
        start_receive(t, i, partner, 1 + i, &requests[i]);
    acknowledge(t);
    for (int i = t->blocks - 1; !receives && i >= 0; i--)
        start_send(t, i, partner, 1 + i, &requests[i]);
    MPI_Waitall(t->blocks, requests, no_statuses);
    for (int i = 0; receives && i < t->blocks; i++)
        read_from(t, i, partner);
}

/* The sender computes while its message is under way; the receiver computes once it is in. */
static void overlap(Trial *t)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (t->rank % 2 == 0)
        start_send(t, 0, partner_of(t), t->tag, &request);
    else
        receive_from(t, partner_of(t));
    for (const double end = now_ns() + COMPUTE_NS_AN_ELEMENT * t->count; now_ns() < end;)
        continue;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    acknowledge(t);
}

static void sendrecv(Trial *t)
{
    write_block(t, t->out, t->count, t->rank);
    MPI_Sendrecv(t->out, t->count, MPI_DOUBLE, t->right, t->tag, t->in, t->count, MPI_DOUBLE,
                 t->left, t->tag, t->comm, MPI_STATUS_IGNORE);
    read_block(t, t->in, t->count, t->left);
}

/* Even blocks go right in the ring, and odd ones left. */
static void halo(Trial *t)
{
    MPI_Request requests[2 * MOST_BLOCKS];
    for (int i = 0; i < t->blocks; i++)
        start_receive(t, i, i % 2 ? t->right : t->left, t->tag, &requests[i]);
    for (int i = 0; i < t->blocks; i++)
        start_send(t, i, i % 2 ? t->left : t->right, t->tag, &requests[t->blocks + i]);
    if (t->is.polling)
        for (int done = 0; !done;)
            MPI_Testall(2 * t->blocks, requests, &done, no_statuses);
    else
        MPI_Waitall(2 * t->blocks, requests, no_statuses);
    for (int i = 0; i < t->blocks; i++)
        read_from(t, i, i % 2 ? t->right : t->left);
}

/* Round the ring, to a rank that does not know what comes. */
static void probe(Trial *t)
{
    MPI_Request request;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    int count;
    start_send(t, 0, t->right, t->tag, &request);
    if (t->is.matched)
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, t->comm, &message, &status);
    else if (t->is.polling)
        for (int found = 0; !found;)
            MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, t->comm, &found, &status);
    else
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, t->comm, &status);
    MPI_Get_count(&status, MPI_DOUBLE, &count);
    if (t->is.matched)
        MPI_Mrecv(t->in, count, MPI_DOUBLE, &message, &status);
    else
        MPI_Recv(t->in, count, MPI_DOUBLE, status.MPI_SOURCE, status.MPI_TAG, t->comm, &status);
    read_from(t, 0, t->left);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Rank 0 hears from all in any order, and then answers them. */
static void wildcard(Trial *t)
{
    MPI_Status status;
    if (t->rank > 0) {
        send_to(t, 0);
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, t->comm, &status);
        return;
    }
    for (int i = 1; i < t->size; i++) {
        MPI_Recv(t->in, t->count, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, t->comm, &status);
        read_block(t, t->in, t->count, status.MPI_SOURCE);
    }
    for (int other = 1; other < t->size; other++)
        MPI_Send(NULL, 0, MPI_BYTE, other, 0, t->comm);
}

/* A derived type, and the places of the doubles that it holds. The last place ends its span. */
static MPI_Datatype type;
static int *places, place_count;

static void make_structures(const Trial *t)
{
    MPI_Datatype one;
    MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){0, 2 * sizeof(double)},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_INT32_T}, &one);
    MPI_Type_contiguous((t->count + 1) / 2, one, &type);
    MPI_Type_free(&one);
    place_count = (t->count + 1) / 2 * 2;
    for (int i = 0; i < place_count; i++)
        places[i] = i / 2 * 3 + i % 2 * 2;
}

static void make_type(Trial *t)
{
    const int count = t->count, row = t->is.subarray && count % ROW == 0 ? ROW : 1;
    places = zeroed(count + 1, sizeof *places), place_count = count;
    for (int i = 0; i < count; i++)
        places[i] = i / row * 2 * row + i % row + (t->is.indexed && i * 2654435761U >> 31);
    if (t->is.structure)
        make_structures(t);
    else if (t->is.indexed)
        MPI_Type_create_indexed_block(count, 1, places, MPI_DOUBLE, &type);
    else if (t->is.subarray)
        MPI_Type_create_subarray(2, (int[]){count / row, 2 * row}, (int[]){count / row, row},
                                 (int[]){0, 0}, MPI_ORDER_C, MPI_DOUBLE, &type);
    else
        MPI_Type_vector(count, 1, 2, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    for (int i = 0; i <= places[place_count - 1]; i++)
        t->in[i] = GAP;
}

static void typed(Trial *t)
{
    write_block(t, t->out, places[place_count - 1] + 1, t->rank);
    MPI_Sendrecv(t->out, 1, type, t->right, t->tag, t->in, 1, type, t->left, t->tag, t->comm,
                 MPI_STATUS_IGNORE);
    const double first = first_of(t, t->left);
    int wrong = 0;
    for (int i = 0; i < place_count; i++)
        wrong |= t->in[places[i]] != first + places[i];
    require(!wrong, "wrong data");
}

static void free_type(Trial *t)
{
    for (int i = 0; i < place_count; i++)
        t->in[places[i]] = GAP;
    check(t->in, places[place_count - 1] + 1, GAP, 0);
    MPI_Type_free(&type);
    free(places);
}

const Kernel message_kernels[] = {
    {"pingpong", pingpong, make_requests, free_requests},
    {"stream", stream, NULL, NULL},
    {"reversed", reversed, NULL, NULL},
    {"overlap", overlap, NULL, NULL},
    {"sendrecv", sendrecv, NULL, NULL},
    {"halo", halo, NULL, NULL},
    {"probe", probe, NULL, NULL},
    {"wildcard", wildcard, NULL, NULL},
    {"typed", typed, make_type, free_type},
    {0},
};
