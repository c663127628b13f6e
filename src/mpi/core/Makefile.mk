api_tables += maint/api/handles.txt
mpi_sources += \
    src/generated/handles.c \
    src/mpi/core/binding.h \
    src/mpi/core/call.c \
    src/mpi/core/call.h \
    src/mpi/core/error.c \
    src/mpi/core/error.h \
    src/mpi/core/explain.c \
    src/mpi/core/explain.h \
    src/mpi/core/held.c \
    src/mpi/core/held.h \
    src/mpi/core/lock.h \
    src/mpi/core/object.c \
    src/mpi/core/object.h \
    src/mpi/core/registration.c \
    src/mpi/core/registration.h \
    src/mpi/core/search.h
