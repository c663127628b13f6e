/* Data representations: how values look in a file. */
#ifndef SLUICE_MPIR_DATAREP_H
#define SLUICE_MPIR_DATAREP_H

#include "mpi/datatype/datatype.h"

/* One of the program's conversion functions, in either form; or neither. */
typedef struct Converter {
    MPI_Datarep_conversion_function *small;
    MPI_Datarep_conversion_function_c *large;
} Converter;

typedef struct Datarep {
    char name[MPI_MAX_DATAREP_STRING];
    enum { DATAREP_NATIVE, DATAREP_EXTERNAL32, DATAREP_REGISTERED } kind;
    Converter read, write;
    MPI_Datarep_extent_function *extent;
    void *extra_state;
} Datarep;

/* The one of that name, which lives as long as the process; or NULL. */
const Datarep *MPIR_Datarep_find(const char *name);

/* The size in the file of a single value of a predefined datatype. */
int MPIR_Datarep_value_size(const Datarep *datarep, const MPIR_Datatype *value, MPI_Count *size);
/* Gives a reference to a datatype whose bytes lie where those of `type` do in the file. */
int MPIR_Datarep_type(const Datarep *datarep, MPIR_Datatype *type, MPIR_Datatype **in_file);
int MPIR_Datarep_size(const Datarep *datarep, MPIR_Datatype *type, MPI_Count *size);

/* A buffer, and the same values as the file has them. */
typedef struct Conversion {
    const Datarep *datarep;
    void *buffer;
    MPI_Count count;
    MPIR_Datatype *type;
    MPI_Count size_in_file; /* of one element */
    char *encoded;
} Conversion;

int MPIR_Datarep_encode(const Conversion *conversion);
/* Decodes the whole values among the first `*bytes`, and sets that to their size in memory. */
int MPIR_Datarep_decode(const Conversion *conversion, size_t *bytes);

#endif
