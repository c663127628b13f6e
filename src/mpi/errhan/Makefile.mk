api_tables += maint/api/errhan.txt
mpi_sources += \
    src/generated/errhan.c \
    src/mpi/errhan/classes.def \
    src/mpi/errhan/codes.c \
    src/mpi/errhan/errhan.h \
    src/mpi/errhan/handlers.c
