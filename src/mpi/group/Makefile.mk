api_tables += maint/api/group.txt
mpi_sources += \
    src/generated/group.c \
    src/mpi/group/construct.c \
    src/mpi/group/group.c \
    src/mpi/group/group.h \
    src/mpi/group/pset.c \
    src/mpi/group/session.h
