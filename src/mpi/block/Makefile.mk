api_tables += maint/api/block.txt
include_HEADERS += src/include/mpi-ext.h
mpi_sources += src/generated/block.c src/mpi/block/block.c
