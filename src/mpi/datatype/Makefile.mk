api_tables += maint/api/datatype.txt
mpi_sources += \
    src/generated/datatype.c \
    src/mpi/datatype/arrays.c \
    src/mpi/datatype/attributes.c \
    src/mpi/datatype/check.c \
    src/mpi/datatype/check.h \
    src/mpi/datatype/constructors.c \
    src/mpi/datatype/datatype.c \
    src/mpi/datatype/datatype.h \
    src/mpi/datatype/draft.c \
    src/mpi/datatype/draft.h \
    src/mpi/datatype/external32.c \
    src/mpi/datatype/external32.h \
    src/mpi/datatype/pack.c \
    src/mpi/datatype/predefined.c \
    src/mpi/datatype/recipe.c \
    src/mpi/datatype/recipe.h \
    src/mpi/datatype/removed.c \
    src/mpi/datatype/selection.c \
    src/mpi/datatype/signature.c
