api_tables += maint/api/attr.txt
mpi_sources += \
    src/generated/attr.c \
    src/mpi/attr/attr.c \
    src/mpi/attr/attr.h \
    src/mpi/attr/keyval.c
