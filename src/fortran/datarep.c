/* A program's own representation of data in files, with callbacks in Fortran. */
#include "fortran/fortran.h"

typedef void conversion_subroutine(void *memory, MPI_Fint *datatype, void *count, void *file,
                                   MPI_Offset *position, MPI_Aint *state, MPI_Fint *ierror);
typedef void extent_subroutine(MPI_Fint *datatype, MPI_Aint *extent, MPI_Aint *state,
                               MPI_Fint *ierror);

/* It is never freed, since a representation stays registered. */
typedef struct representation {
    any_function *read, *write, *extent;
    MPI_Aint state;
} representation;

/* MPI_CONVERSION_FN_NULL, of which only the address matters. */
static void no_conversion(void)
{
}

EXPORT(conversion_fn_null, no_conversion);
EXPORT(conversion_fn_null_c, no_conversion);
EXPORT_PROCEDURE(mpi_f08_callbacks, mpi_conversion_fn_null, no_conversion);
EXPORT_PROCEDURE(mpi_f08_callbacks, mpi_conversion_fn_null_c, no_conversion);

static bool converts(any_function *callback)
{
    return callback != mpi_conversion_fn_null_ && callback != mpi_conversion_fn_null_c_ &&
           callback != mpi_f08_callbacks_mpi_conversion_fn_null &&
           callback != mpi_f08_callbacks_mpi_conversion_fn_null_c;
}

static int find_extent(MPI_Datatype datatype, MPI_Aint *extent, void *state)
{
    representation *user = state;
    MPI_Fint type = PMPI_Type_c2f(datatype), error = MPI_SUCCESS;
    ((extent_subroutine *)user->extent)(&type, extent, &user->state, &error);
    return error;
}

/* The four differ in their direction and in the width of `count`. */
#define CONVERSION(name, direction, count_type)                                        \
    static int name(void *memory, MPI_Datatype datatype, count_type count, void *file, \
                    MPI_Offset position, void *state)                                  \
    {                                                                                  \
        representation *user = state;                                                  \
        conversion_subroutine *convert = (conversion_subroutine *)user->direction;     \
        MPI_Fint type = PMPI_Type_c2f(datatype), error = MPI_SUCCESS;                  \
        convert(memory, &type, &count, file, &position, &user->state, &error);         \
        return error;                                                                  \
    }

CONVERSION(read_data, read, int)
CONVERSION(write_data, write, int)
CONVERSION(read_large_data, read, MPI_Count)
CONVERSION(write_large_data, write, MPI_Count)

static int register_representation(const char *name, representation given, bool is_large)
{
    representation *user = malloc(sizeof *user);
    if (!user)
        return fortran_no_memory("MPI_Register_datarep");
    *user = given;
    const bool reads = converts(given.read), writes = converts(given.write);
    const int error =
        is_large ? MPI_Register_datarep_c(name, reads ? read_large_data : NULL,
                                          writes ? write_large_data : NULL, find_extent, user)
                 : MPI_Register_datarep(name, reads ? read_data : NULL, writes ? write_data : NULL,
                                        find_extent, user);
    if (error)
        free(user);
    return error;
}

int fortran_register_datarep(const char *name, MPI_Datarep_conversion_function *read_fn,
                             MPI_Datarep_conversion_function *write_fn,
                             MPI_Datarep_extent_function *extent_fn, MPI_Aint state)
{
    const representation given = {(any_function *)read_fn, (any_function *)write_fn,
                                  (any_function *)extent_fn, state};
    return register_representation(name, given, false);
}

int fortran_register_datarep_c(const char *name, MPI_Datarep_conversion_function_c *read_fn,
                               MPI_Datarep_conversion_function_c *write_fn,
                               MPI_Datarep_extent_function *extent_fn, MPI_Aint state)
{
    const representation given = {(any_function *)read_fn, (any_function *)write_fn,
                                  (any_function *)extent_fn, state};
    return register_representation(name, given, true);
}
