api_tables += maint/api/tool.txt
mpi_sources += \
    src/generated/tool.c \
    src/mpi/tool/category.c \
    src/mpi/tool/control.c \
    src/mpi/tool/empty.c \
    src/mpi/tool/performance.c \
    src/mpi/tool/tool.c \
    src/mpi/tool/tool.h
