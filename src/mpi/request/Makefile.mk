api_tables += maint/api/request.txt
mpi_sources += src/generated/request.c
