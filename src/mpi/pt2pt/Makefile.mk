api_tables += maint/api/pt2pt.txt
mpi_sources += \
    src/generated/pt2pt.c \
    src/mpi/pt2pt/buffer.c \
    src/mpi/pt2pt/buffer.h \
    src/mpi/pt2pt/message.h \
    src/mpi/pt2pt/partitioned.c \
    src/mpi/pt2pt/persistent.c \
    src/mpi/pt2pt/probe.c \
    src/mpi/pt2pt/sendrecv.c \
    src/mpi/pt2pt/transfer.c \
    src/mpi/pt2pt/transfer.h
