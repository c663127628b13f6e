api_tables += maint/api/handles.txt
mpi_sources += \
    src/generated/handles.c \
    src/mpi/binding/binding.h \
    src/mpi/binding/held.c \
    src/mpi/binding/held.h
