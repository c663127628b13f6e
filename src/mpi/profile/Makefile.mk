mpi_sources += \
    src/mpi/profile/arguments.c \
    src/mpi/profile/arguments.h
neutral_sources += \
    src/mpi/profile/gather.c \
    src/mpi/profile/gather.h \
    src/mpi/profile/messages.c \
    src/mpi/profile/messages.h \
    src/mpi/profile/profile.c \
    src/mpi/profile/profile.h \
    src/mpi/profile/sheet.c \
    src/mpi/profile/sheet.h \
    src/mpi/profile/stopwatch.h \
    src/mpi/profile/timing.c \
    src/mpi/profile/timing.h
