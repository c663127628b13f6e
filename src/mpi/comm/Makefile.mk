api_tables += maint/api/comm.txt
mpi_sources += \
    src/generated/comm.c \
    src/mpi/comm/attributes.c \
    src/mpi/comm/comm.c \
    src/mpi/comm/comm.h \
    src/mpi/comm/hints.c \
    src/mpi/comm/registration.c \
    src/mpi/comm/registration.h
