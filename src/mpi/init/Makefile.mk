api_tables += maint/api/init.txt
mpi_sources += \
    src/generated/init.c \
    src/mpi/init/environment.c \
    src/mpi/init/explain.c \
    src/mpi/init/explain.h \
    src/mpi/init/gpu_support.c \
    src/mpi/init/init.h \
    src/mpi/init/inquiry.c \
    src/mpi/init/library.c \
    src/mpi/init/session.c \
    src/mpi/init/world.c
