api_tables += maint/api/pt2pt.txt
mpi_sources += src/generated/pt2pt.c
