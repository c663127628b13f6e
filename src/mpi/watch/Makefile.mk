neutral_sources += \
    src/mpi/watch/site.c \
    src/mpi/watch/site.h \
    src/mpi/watch/watch.c \
    src/mpi/watch/watch.h
