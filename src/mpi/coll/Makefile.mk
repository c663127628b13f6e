api_tables += maint/api/coll.txt
mpi_sources += \
    src/generated/coll.c \
    src/mpi/coll/allgather.c \
    src/mpi/coll/allreduce.c \
    src/mpi/coll/alltoall.c \
    src/mpi/coll/arena.c \
    src/mpi/coll/arena.h \
    src/mpi/coll/barrier.c \
    src/mpi/coll/bcast.c \
    src/mpi/coll/blocks.h \
    src/mpi/coll/coll.h \
    src/mpi/coll/collective.c \
    src/mpi/coll/collective.h \
    src/mpi/coll/exchange.c \
    src/mpi/coll/exchange.h \
    src/mpi/coll/explain.c \
    src/mpi/coll/explain.h \
    src/mpi/coll/gather.c \
    src/mpi/coll/helpers.c \
    src/mpi/coll/partial.h \
    src/mpi/coll/plan.c \
    src/mpi/coll/plan.h \
    src/mpi/coll/reduce.c \
    src/mpi/coll/reduce_scatter.c \
    src/mpi/coll/reduction.h \
    src/mpi/coll/scan.c \
    src/mpi/coll/scatter.c \
    src/mpi/coll/schedule.c \
    src/mpi/coll/schedule.h \
    src/mpi/coll/shortcut.c \
    src/mpi/coll/shortcut.h \
    src/mpi/coll/team.c \
    src/mpi/coll/team.h \
    src/mpi/coll/tree.h \
    src/mpi/coll/verdict.h
