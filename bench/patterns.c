#include "patterns.h"

#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { WINDOW = 64, WORD = sizeof(uint64_t) };

static void require(bool is_right, const Trial *trial)
{
    if (is_right)
        return;
    fprintf(stderr, "rank %d received wrong data in %zu bytes\n", trial->rank, trial->bytes);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* A message counts up from this, word by word, and ends in copies of its lowest byte. */
static uint64_t first_word(const Trial *trial, int id)
{
    return (trial->stamp * 131ULL + id) * 0x9e3779b97f4a7c15;
}

static void write_message(const Trial *trial, unsigned char *message, int id)
{
    const size_t bytes = trial->bytes;
    const uint64_t first = first_word(trial, id);
    if (!trial->is_thorough) {
        message[0] = message[bytes - 1] = (unsigned char)first;
        return;
    }
    for (uint64_t i = 0, word = first; i < bytes / WORD; i++, word++)
        memcpy(message + i * WORD, &word, WORD);
    memset(message + bytes - bytes % WORD, (unsigned char)first, bytes % WORD);
}

static void check_message(const Trial *trial, const unsigned char *message, int id)
{
    const size_t bytes = trial->bytes;
    const uint64_t first = first_word(trial, id);
    if (!trial->is_thorough) {
        require(message[0] == (unsigned char)first && message[bytes - 1] == message[0], trial);
        return;
    }
    uint64_t difference = 0, word;
    for (size_t i = 0; i < bytes / WORD; i++) {
        memcpy(&word, message + i * WORD, WORD);
        difference |= word ^ (first + i);
    }
    for (size_t i = bytes - bytes % WORD; i < bytes; i++)
        difference |= message[i] ^ (unsigned char)first;
    require(difference == 0, trial);
}

static int pingpong(Trial *trial)
{
    const int peer = !trial->rank, count = (int)trial->bytes;
    for (int sender = 0; sender < 2; sender++)
        if (sender == trial->rank) {
            write_message(trial, trial->out, sender);
            MPI_Send(trial->out, count, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(trial->in, count, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            check_message(trial, trial->in, sender);
        }
    return 2;
}

/* As in a program that uses its messages, no byte can be left over in the receiver's cache. */
static int used(Trial *trial)
{
    trial->is_thorough = true;
    return pingpong(trial);
}

/* Each message of a window has a buffer of its own, so long ones make the window shorter. */
static int stream(Trial *trial)
{
    const size_t bytes = trial->bytes, fitting = trial->room / 2 / bytes;
    const int window = fitting < WINDOW ? (int)fitting : WINDOW;
    MPI_Request requests[WINDOW];
    for (int i = 0; i < window; i++)
        if (trial->rank == 0) {
            unsigned char *message = trial->out + i * bytes;
            write_message(trial, message, i);
            MPI_Isend(message, (int)bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[i]);
        } else
            MPI_Irecv(trial->in + i * bytes, (int)bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD,
                      &requests[i]);
    /* gcc takes MPICH's MPI_STATUSES_IGNORE for an array of no elements, unless it is hidden. */
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE;
    MPI_Waitall(window, requests, ignored);
    if (trial->rank == 0) {
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return window;
    }
    for (int i = 0; i < window; i++)
        check_message(trial, trial->in + i * bytes, i);
    MPI_Send(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    return window;
}

static void sum_bytes(const Trial *trial)
{
    const int count = (int)trial->bytes, term = (int)(trial->stamp % 100);
    memset(trial->out, term + trial->rank, count);
    MPI_Allreduce(trial->out, trial->in, count, MPI_UINT8_T, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < count; i++)
        require(trial->in[i] == 2 * term + 1, trial);
}

static void sum_doubles(const Trial *trial)
{
    const int count = (int)(trial->bytes / sizeof(double));
    const int stride = trial->is_thorough || count == 1 ? 1 : count - 1;
    const double first = trial->stamp;
    double *terms = (double *)trial->out, *sums = (double *)trial->in;
    for (int i = 0; i < count; i += stride)
        terms[i] = first + i + trial->rank;
    MPI_Allreduce(terms, sums, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < count; i += stride)
        require(sums[i] == 2 * (first + i) + 1, trial);
}

static int allreduce(Trial *trial)
{
    if (trial->bytes < sizeof(double))
        sum_bytes(trial);
    else
        sum_doubles(trial);
    return 1;
}

/* The ranks take turns as root, or the root would run ahead and this would time a stream. */
static int bcast(Trial *trial)
{
    for (int root = 0; root < 2; root++)
        if (root == trial->rank) {
            write_message(trial, trial->out, root);
            MPI_Bcast(trial->out, (int)trial->bytes, MPI_BYTE, root, MPI_COMM_WORLD);
        } else {
            MPI_Bcast(trial->in, (int)trial->bytes, MPI_BYTE, root, MPI_COMM_WORLD);
            check_message(trial, trial->in, root);
        }
    return 2;
}

static int alltoall(Trial *trial)
{
    const int count = (int)trial->bytes;
    for (int to = 0; to < 2; to++)
        write_message(trial, trial->out + to * trial->bytes, 2 * trial->rank + to);
    MPI_Alltoall(trial->out, count, MPI_BYTE, trial->in, count, MPI_BYTE, MPI_COMM_WORLD);
    for (int from = 0; from < 2; from++)
        check_message(trial, trial->in + from * trial->bytes, 2 * from + trial->rank);
    return 1;
}

static int alltoall_used(Trial *trial)
{
    trial->is_thorough = true;
    return alltoall(trial);
}

Pattern *pattern_named(const char *name)
{
    static const struct {
        const char *name;
        Pattern *step;
    } patterns[] = {{"pingpong", pingpong},          {"used", used},   {"stream", stream},
                    {"allreduce", allreduce},        {"bcast", bcast}, {"alltoall", alltoall},
                    {"alltoall-used", alltoall_used}};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (strcmp(patterns[i].name, name) == 0)
            return patterns[i].step;
    return NULL;
}
