api_tables += maint/api/rma.txt
mpi_sources += \
    src/generated/rma.c \
    src/mpi/rma/access.c \
    src/mpi/rma/access.h \
    src/mpi/rma/accumulate.c \
    src/mpi/rma/accumulate.h \
    src/mpi/rma/atomics.c \
    src/mpi/rma/attach.c \
    src/mpi/rma/bounce.c \
    src/mpi/rma/bounce.h \
    src/mpi/rma/calls.c \
    src/mpi/rma/create.c \
    src/mpi/rma/epochs.c \
    src/mpi/rma/flush.c \
    src/mpi/rma/lockers.c \
    src/mpi/rma/lockers.h \
    src/mpi/rma/locks.c \
    src/mpi/rma/locks.h \
    src/mpi/rma/memory.c \
    src/mpi/rma/neighbour.c \
    src/mpi/rma/origin.c \
    src/mpi/rma/overlap.c \
    src/mpi/rma/packet.h \
    src/mpi/rma/passive.c \
    src/mpi/rma/poll.c \
    src/mpi/rma/properties.c \
    src/mpi/rma/segment.c \
    src/mpi/rma/server.c \
    src/mpi/rma/transfer.c \
    src/mpi/rma/transfer.h \
    src/mpi/rma/win.h
