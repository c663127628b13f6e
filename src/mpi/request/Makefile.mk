api_tables += maint/api/request.txt
mpi_sources += \
    src/generated/request.c \
    src/mpi/request/generalized.c \
    src/mpi/request/request.c \
    src/mpi/request/request.h \
    src/mpi/request/status.c \
    src/mpi/request/wait.c
