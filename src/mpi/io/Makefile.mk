api_tables += maint/api/io.txt
mpi_sources += \
    src/generated/io.c \
    src/mpi/io/access.c \
    src/mpi/io/allocate.c \
    src/mpi/io/calls.c \
    src/mpi/io/collective.c \
    src/mpi/io/consistency.c \
    src/mpi/io/datarep.c \
    src/mpi/io/datarep.h \
    src/mpi/io/datarep_types.c \
    src/mpi/io/errors.c \
    src/mpi/io/file.h \
    src/mpi/io/independent.c \
    src/mpi/io/lookup.c \
    src/mpi/io/open.c \
    src/mpi/io/properties.c \
    src/mpi/io/rounds.c \
    src/mpi/io/rounds.h \
    src/mpi/io/seek.c \
    src/mpi/io/shared_pointer.c \
    src/mpi/io/shared_pointer.h \
    src/mpi/io/storage.c \
    src/mpi/io/storage.h \
    src/mpi/io/transfer.h \
    src/mpi/io/view.c \
    src/mpi/io/view.h \
    src/mpi/io/window.c \
    src/mpi/io/window.h
