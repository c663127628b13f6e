api_tables += maint/api/comm.txt
mpi_sources += \
    src/generated/comm.c \
    src/mpi/comm/bridge.c \
    src/mpi/comm/comm.c \
    src/mpi/comm/comm.h \
    src/mpi/comm/construct.h \
    src/mpi/comm/dup.c \
    src/mpi/comm/from_group.c \
    src/mpi/comm/hints.c \
    src/mpi/comm/split.c \
    src/mpi/comm/split_type.c
util_sources += src/util/hash.h
