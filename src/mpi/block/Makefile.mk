include_HEADERS += src/include/mpi-ext.h
