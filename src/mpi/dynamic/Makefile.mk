api_tables += maint/api/dynamic.txt
mpi_sources += \
    src/generated/dynamic.c \
    src/mpi/dynamic/connect.c \
    src/mpi/dynamic/dynamic.h \
    src/mpi/dynamic/port.c \
    src/mpi/dynamic/port.h \
    src/mpi/dynamic/socket.c \
    src/mpi/dynamic/socket.h \
    src/mpi/dynamic/spawn.c
neutral_sources += \
    src/mpi/dynamic/interface.c \
    src/mpi/dynamic/interface.h \
    src/mpi/dynamic/port_name.c \
    src/mpi/dynamic/port_name.h
