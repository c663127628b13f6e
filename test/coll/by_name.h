/* Any collective, chosen by its number, on `count` ints from each rank to each. */
#ifndef SLUICE_TEST_BY_NAME_H
#define SLUICE_TEST_BY_NAME_H

#include <ctype.h>

#include "forms.h"

enum { MOST_PEERS = 64, MOST_INTS = 50000 };

typedef enum Operation {
    BARRIER,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLREDUCE,
    REDUCE_SCATTER,
    REDUCE_SCATTER_BLOCK,
    BCAST,
    SCATTER,
    GATHER,
    GATHERV,
    REDUCE,
    SCATTERV, /* from here on, they use no shared memory, or hear from only one rank */
    ALLTOALLV,
    ALLTOALLW,
    SCAN,
    EXSCAN,
    OPERATIONS
} Operation;

static inline bool goes_from_root(Operation operation)
{
    return operation == BCAST || operation == SCATTER || operation == SCATTERV;
}

static inline bool goes_to_root(Operation operation)
{
    return operation == GATHER || operation == GATHERV || operation == REDUCE;
}

/* The text lasts until the next call. */
static inline const char *name_of(Operation operation, int form)
{
    static const char *const stems[OPERATIONS] = {"barrier",
                                                  "allgather",
                                                  "allgatherv",
                                                  "alltoall",
                                                  "allreduce",
                                                  "reduce_scatter",
                                                  "reduce_scatter_block",
                                                  "bcast",
                                                  "scatter",
                                                  "gather",
                                                  "gatherv",
                                                  "reduce",
                                                  "scatterv",
                                                  "alltoallv",
                                                  "alltoallw",
                                                  "scan",
                                                  "exscan"};
    static char name[64];
    snprintf(name, sizeof name, "MPI_%s%s%s", form == NONBLOCKING ? "i" : "", stems[operation],
             form == PERSISTENT ? "_init" : "");
    name[4] = (char)toupper(name[4]);
    return name;
}

static int sent[MOST_PEERS * MOST_INTS], received[MOST_PEERS * MOST_INTS];

/* Carries it out, and returns its error. */
static inline int run(Operation operation, int form, int n, int root, MPI_Comm comm)
{
    int counts[MOST_PEERS], displs[MOST_PEERS], offsets[MOST_PEERS];
    MPI_Datatype types[MOST_PEERS], type = MPI_INT;
    for (int i = 0; i < MOST_PEERS; i++)
        counts[i] = n, displs[i] = i * n, offsets[i] = i * n * (int)sizeof(int), types[i] = type;
    int *const out = sent, *const in = received;
    Call call = {.form = form};
#define RUN(Name, Iname, ...) complete(&call, CALL_WITH(&call, Name, Iname, , __VA_ARGS__))
    switch (operation) {
    case BARRIER:
        return RUN(Barrier, Ibarrier, comm);
    case ALLGATHER:
        return RUN(Allgather, Iallgather, out, n, type, in, n, type, comm);
    case ALLGATHERV:
        return RUN(Allgatherv, Iallgatherv, out, n, type, in, counts, displs, type, comm);
    case ALLTOALL:
        return RUN(Alltoall, Ialltoall, out, n, type, in, n, type, comm);
    case ALLREDUCE:
        return RUN(Allreduce, Iallreduce, out, in, n, type, MPI_SUM, comm);
    case REDUCE_SCATTER:
        return RUN(Reduce_scatter, Ireduce_scatter, out, in, counts, type, MPI_SUM, comm);
    case REDUCE_SCATTER_BLOCK:
        return RUN(Reduce_scatter_block, Ireduce_scatter_block, out, in, n, type, MPI_SUM, comm);
    case BCAST:
        return RUN(Bcast, Ibcast, in, n, type, root, comm);
    case SCATTER:
        return RUN(Scatter, Iscatter, out, n, type, in, n, type, root, comm);
    case GATHER:
        return RUN(Gather, Igather, out, n, type, in, n, type, root, comm);
    case GATHERV:
        return RUN(Gatherv, Igatherv, out, n, type, in, counts, displs, type, root, comm);
    case REDUCE:
        return RUN(Reduce, Ireduce, out, in, n, type, MPI_SUM, root, comm);
    case SCATTERV:
        return RUN(Scatterv, Iscatterv, out, counts, displs, type, in, n, type, root, comm);
    case ALLTOALLV:
        return RUN(Alltoallv, Ialltoallv, out, counts, displs, type, in, counts, displs, type,
                   comm);
    case ALLTOALLW:
        return RUN(Alltoallw, Ialltoallw, out, counts, offsets, types, in, counts, offsets, types,
                   comm);
    case SCAN:
        return RUN(Scan, Iscan, out, in, n, type, MPI_SUM, comm);
    default:
        return RUN(Exscan, Iexscan, out, in, n, type, MPI_SUM, comm);
    }
}

#endif
