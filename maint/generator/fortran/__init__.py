"""The Fortran bindings: entry points in C, mpif.h, and the modules mpi and mpi_f08."""
