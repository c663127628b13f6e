api_tables += maint/api/init.txt
mpi_sources += \
    src/generated/init.c \
    src/mpi/init/init.h \
    src/mpi/init/inquiry.c \
    src/mpi/init/library.c \
    src/mpi/init/pset.c \
    src/mpi/init/session.c \
    src/mpi/init/session.h \
    src/mpi/init/world.c
