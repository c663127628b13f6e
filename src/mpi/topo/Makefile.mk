api_tables += maint/api/topo.txt
mpi_sources += \
    src/generated/topo.c \
    src/mpi/topo/cartesian.c \
    src/mpi/topo/dims.c \
    src/mpi/topo/dist_graph.c \
    src/mpi/topo/graph.c \
    src/mpi/topo/neighbor.c \
    src/mpi/topo/topology.c \
    src/mpi/topo/topology.h
