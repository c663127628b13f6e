mpi_sources += \
    src/mpi/core/call.c \
    src/mpi/core/call.h \
    src/mpi/core/error.c \
    src/mpi/core/error.h \
    src/mpi/core/handle.h \
    src/mpi/core/lock.h \
    src/mpi/core/name.h \
    src/mpi/core/narrow.h \
    src/mpi/core/object.c \
    src/mpi/core/object.h \
    src/mpi/core/search.h \
    src/mpi/core/status.h
