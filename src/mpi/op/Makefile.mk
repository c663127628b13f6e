api_tables += maint/api/op.txt
mpi_sources += \
    src/generated/op.c \
    src/mpi/op/gpu.c \
    src/mpi/op/op.c \
    src/mpi/op/op.h
neutral_sources += \
    src/mpi/op/formats.h \
    src/mpi/op/kernels.c \
    src/mpi/op/kernels.h
