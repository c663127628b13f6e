/* What the three kinds of topology have in common. */
#include "mpi/topo/topology.h"

#include <string.h>

#include "generated/topo.h"
#include "mpi/construct/construct.h"
#include "mpi/core/error.h"

int topology_attach(MPIR_Comm *comm, int kind, size_t integers, MPIR_Info *info)
{
    Topology *topology =
        MPIR_Object_new(MPIR_KIND_PART, sizeof *topology + integers * sizeof(int), NULL);
    if (!topology) {
        MPIR_Release(comm);
        return MPIR_No_memory("a topology");
    }
    topology->kind = kind;
    topology->unused = topology->storage;
    comm->topology = topology;
    return MPIR_Comm_give(&comm, info);
}

int *topology_take(Topology *topology, const int values[], int count)
{
    int *array = topology->unused;
    topology->unused += count;
    if (values && count > 0)
        memcpy(array, values, (size_t)count * sizeof *array);
    return array;
}

int topology_make_comm(MPIR_Comm *old, int size, MPIR_Comm **comm)
{
    if (size == MPIR_Comm_members(old))
        return MPIR_Comm_clone(old, comm);
    return MPIR_Comm_partition(old, old->device.rank < size ? 0 : MPI_UNDEFINED, 0, comm);
}

static const char *describe_kind(int kind)
{
    return kind == MPI_CART ? "a Cartesian" : kind == MPI_GRAPH ? "a graph" : "a distributed graph";
}

int topology_expect(const MPIR_Comm *comm, int kind)
{
    if (comm->topology && comm->topology->kind == kind)
        return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_TOPOLOGY, "comm has %s topology, and %s one is needed",
                      comm->topology ? describe_kind(comm->topology->kind) : "no",
                      describe_kind(kind));
}

int check_ranks(const char *name, const int ranks[], int count, int size, bool takes_null)
{
    TRY(check_array(name, ranks, count));
    for (int i = 0; i < count; i++)
        if ((ranks[i] < 0 || ranks[i] >= size) && !(takes_null && ranks[i] == MPI_PROC_NULL))
            return MPIR_Error(MPI_ERR_RANK, "%s[%d] is %d, and must be from 0 to %d", name, i,
                              ranks[i], size - 1);
    return MPI_SUCCESS;
}

int copy_out(const char *name, int array[], int room, const int values[], int count)
{
    const int length = count < room ? count : room;
    TRY(check_array(name, array, length));
    for (int i = 0; i < length; i++)
        array[i] = values[i];
    return MPI_SUCCESS;
}

int MPIR_Topo_test(MPIR_Comm *comm, int *status)
{
    *status = comm->topology ? comm->topology->kind : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int MPIR_Comm_indegree(const MPIR_Comm *comm)
{
    return comm->topology ? comm->topology->sources.count : 0;
}

int MPIR_Comm_outdegree(const MPIR_Comm *comm)
{
    return comm->topology ? comm->topology->destinations.count : 0;
}
