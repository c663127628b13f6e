/* Virtual topologies. One never changes, so a communicator's duplicates share it.
 * Ranks are never reordered: each keeps the number that it had in the old communicator. */
#ifndef SLUICE_MPIR_TOPOLOGY_H
#define SLUICE_MPIR_TOPOLOGY_H

#include "mpi/comm/comm.h"
#include "mpi/core/error.h"

typedef struct Neighbours {
    int count;
    int *ranks;   /* in a grid some may be MPI_PROC_NULL */
    int *weights; /* NULL unless it is a weighted distributed graph */
} Neighbours;

typedef struct MPIR_Topology {
    MPIR_Object object;
    int kind;                         /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */
    Neighbours sources, destinations; /* this rank's */
    union {
        struct {
            int dimensions;
            int *sizes, *periods;
        } grid;
        struct {
            int nodes;
            int *ends, *edges; /* the edges of node n end at edges[ends[n]] */
        } graph;
    };
    int *unused;
    int storage[];
} Topology;

/* Gives a new communicator a topology with room for `integers`, and the hints in `info`, which may
 * be NULL. On failure it releases the communicator, and otherwise hands it to the program. */
int topology_attach(MPIR_Comm *comm, int kind, size_t integers, MPIR_Info *info);
/* Takes `count` integers of that room, and fills them from `values` unless that is NULL. */
int *topology_take(Topology *topology, const int values[], int count);

/* Collective: a communicator of the first `size` ranks, and NULL on the others. */
int topology_make_comm(MPIR_Comm *old, int size, MPIR_Comm **comm);
/* Gives MPI_ERR_TOPOLOGY unless the communicator has a topology of that kind. */
int topology_expect(const MPIR_Comm *comm, int kind);

/* For arrays whose length the bindings do not know. */
static inline int check_array(const char *name, const int array[], int length)
{
    return array || length <= 0 ? MPI_SUCCESS : MPIR_Failure(MPIR_Bad_null(name));
}

/* Checks that the array is there, and holds ranks below `size`, or if it may, MPI_PROC_NULL. */
int check_ranks(const char *name, const int ranks[], int count, int size, bool takes_null);
/* Checks that the array is there, and copies as many of the values as it has `room` for. */
int copy_out(const char *name, int array[], int room, const int values[], int count);

/* How many neighbours a communicator's topology gives this rank; 0 if it has none. */
int MPIR_Comm_indegree(const MPIR_Comm *comm);
int MPIR_Comm_outdegree(const MPIR_Comm *comm);

#endif
