mpi_sources += \
    src/mpi/construct/bridge.c \
    src/mpi/construct/construct.h \
    src/mpi/construct/dup.c \
    src/mpi/construct/endpoint.c \
    src/mpi/construct/from_group.c \
    src/mpi/construct/program.c \
    src/mpi/construct/split.c \
    src/mpi/construct/split_type.c
