api_tables += maint/api/info.txt
mpi_sources += \
    src/generated/info.c \
    src/mpi/info/info.c \
    src/mpi/info/info.h \
    src/mpi/info/memory_kinds.c \
    src/mpi/info/pairs.c \
    src/mpi/info/pairs.h
