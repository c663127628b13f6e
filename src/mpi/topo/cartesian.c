/* Cartesian topologies: grids whose ranks are numbered with the last dimension running fastest. */
#include "generated/topo.h"
#include "mpi/construct/construct.h"
#include "mpi/topo/topology.h"

/* How far apart the ranks of neighbours along a dimension are. */
static int stride_of(const Topology *topology, int dimension)
{
    int stride = 1;
    for (int later = dimension + 1; later < topology->grid.dimensions; later++)
        stride *= topology->grid.sizes[later];
    return stride;
}

static int coordinate_of(const Topology *topology, int rank, int dimension)
{
    return rank / stride_of(topology, dimension) % topology->grid.sizes[dimension];
}

/* Brings a coordinate back into a periodic dimension. Gives -1 for one outside any other. */
static int wrap(const Topology *topology, int dimension, int64_t coordinate)
{
    const int size = topology->grid.sizes[dimension];
    if (topology->grid.periods[dimension])
        return (int)((coordinate % size + size) % size);
    return coordinate >= 0 && coordinate < size ? (int)coordinate : -1;
}

static int shifted(const Topology *topology, int rank, int dimension, int64_t distance)
{
    const int from = coordinate_of(topology, rank, dimension);
    const int to = wrap(topology, dimension, from + distance);
    return to < 0 ? MPI_PROC_NULL : rank + (to - from) * stride_of(topology, dimension);
}

/* Makes a new communicator the grid of the dimensions that are `kept`, or of all if that is NULL.
 */
static int attach_grid(MPIR_Comm *comm, int count, const int sizes[], const int periods[],
                       const int kept[])
{
    TRY(topology_attach(comm, MPI_CART, 4 * (size_t)count, NULL));
    Topology *topology = comm->topology;
    topology->grid.sizes = topology_take(topology, NULL, count);
    topology->grid.periods = topology_take(topology, NULL, count);
    for (int i = 0; i < count; i++)
        if (!kept || kept[i]) {
            topology->grid.sizes[topology->grid.dimensions] = sizes[i];
            topology->grid.periods[topology->grid.dimensions++] = periods[i] != 0;
        }

    const int degree = 2 * topology->grid.dimensions;
    int *neighbours = topology_take(topology, NULL, degree);
    for (int i = 0; i < degree; i++)
        neighbours[i] = shifted(topology, comm->device.rank, i / 2, i % 2 ? 1 : -1);
    topology->sources = topology->destinations = (Neighbours){degree, neighbours, NULL};
    return MPI_SUCCESS;
}

/* Checks that the grid fits the communicator, and gives how many ranks it takes. */
static int measure_grid(const MPIR_Comm *comm, int ndims, const int dims[], int *size)
{
    if (ndims < 0)
        return MPIR_Error(MPI_ERR_DIMS, "ndims is %d, and must not be negative", ndims);
    int64_t product = 1;
    for (int i = 0; i < ndims; i++) {
        if (dims[i] <= 0)
            return MPIR_Error(MPI_ERR_DIMS, "dims[%d] is %d, and must be positive", i, dims[i]);
        product *= dims[i];
        if (product > MPIR_Comm_members(comm))
            return MPIR_Error(MPI_ERR_DIMS, "dims asks for at least %lld ranks, and there are %d",
                              (long long)product, MPIR_Comm_members(comm));
    }
    *size = (int)product;
    return MPI_SUCCESS;
}

int MPIR_Cart_create(MPIR_Comm *comm_old, int ndims, const int dims[], const int periods[],
                     int reorder, MPIR_Comm **comm_cart)
{
    (void)reorder;
    int size;
    TRY(measure_grid(comm_old, ndims, dims, &size));
    TRY(topology_make_comm(comm_old, size, comm_cart));
    return *comm_cart ? attach_grid(*comm_cart, ndims, dims, periods, NULL) : MPI_SUCCESS;
}

int MPIR_Cart_map(MPIR_Comm *comm, int ndims, const int dims[], const int periods[], int *newrank)
{
    (void)periods;
    int size;
    TRY(measure_grid(comm, ndims, dims, &size));
    *newrank = comm->device.rank < size ? comm->device.rank : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int MPIR_Cart_sub(MPIR_Comm *comm, const int remain_dims[], MPIR_Comm **newcomm)
{
    TRY(topology_expect(comm, MPI_CART));
    const Topology *whole = comm->topology;
    TRY(check_array("remain_dims", remain_dims, whole->grid.dimensions));
    int color = 0;
    for (int i = 0; i < whole->grid.dimensions; i++)
        if (!remain_dims[i])
            color = color * whole->grid.sizes[i] + coordinate_of(whole, comm->device.rank, i);
    TRY(MPIR_Comm_partition(comm, color, 0, newcomm));
    return attach_grid(*newcomm, whole->grid.dimensions, whole->grid.sizes, whole->grid.periods,
                       remain_dims);
}

int MPIR_Cartdim_get(MPIR_Comm *comm, int *ndims)
{
    TRY(topology_expect(comm, MPI_CART));
    *ndims = comm->topology->grid.dimensions;
    return MPI_SUCCESS;
}

int MPIR_Cart_coords(MPIR_Comm *comm, int rank, int maxdims, int coords[])
{
    TRY(topology_expect(comm, MPI_CART));
    const int dimensions = comm->topology->grid.dimensions;
    if (rank < 0 || rank >= MPIR_Comm_members(comm))
        return MPIR_Bad_rank(MPI_ERR_RANK, "rank", rank, MPIR_Comm_members(comm));
    if (maxdims < dimensions)
        return MPIR_Error(MPI_ERR_ARG, "maxdims is %d, and the grid has %d dimensions", maxdims,
                          dimensions);
    TRY(check_array("coords", coords, dimensions));
    for (int i = 0; i < dimensions; i++)
        coords[i] = coordinate_of(comm->topology, rank, i);
    return MPI_SUCCESS;
}

int MPIR_Cart_get(MPIR_Comm *comm, int maxdims, int dims[], int periods[], int coords[])
{
    TRY(MPIR_Cart_coords(comm, comm->device.rank, maxdims, coords));
    const Topology *topology = comm->topology;
    TRY(copy_out("dims", dims, maxdims, topology->grid.sizes, topology->grid.dimensions));
    return copy_out("periods", periods, maxdims, topology->grid.periods, topology->grid.dimensions);
}

int MPIR_Cart_rank(MPIR_Comm *comm, const int coords[], int *rank)
{
    TRY(topology_expect(comm, MPI_CART));
    const Topology *topology = comm->topology;
    TRY(check_array("coords", coords, topology->grid.dimensions));
    int found = 0;
    for (int i = 0; i < topology->grid.dimensions; i++) {
        const int coordinate = wrap(topology, i, coords[i]);
        if (coordinate < 0)
            return MPIR_Error(MPI_ERR_ARG,
                              "coords[%d] is %d, outside a dimension of %d that is not periodic", i,
                              coords[i], topology->grid.sizes[i]);
        found = found * topology->grid.sizes[i] + coordinate;
    }
    *rank = found;
    return MPI_SUCCESS;
}

int MPIR_Cart_shift(MPIR_Comm *comm, int direction, int disp, int *rank_source, int *rank_dest)
{
    TRY(topology_expect(comm, MPI_CART));
    const Topology *topology = comm->topology;
    if (direction < 0 || direction >= topology->grid.dimensions)
        return MPIR_Error(MPI_ERR_DIMS, "direction is %d, and the grid has %d dimensions",
                          direction, topology->grid.dimensions);
    *rank_source = shifted(topology, comm->device.rank, direction, -(int64_t)disp);
    *rank_dest = shifted(topology, comm->device.rank, direction, disp);
    return MPI_SUCCESS;
}
