mpi_sources += src/mpi/core/registration.c src/mpi/core/registration.h
