/* What the generated Fortran entry points are made of. They sit on MPI's C interface in MPICH's
 * ABI, where statuses and all handles but files are the same in both languages. */
#ifndef SLUICE_FORTRAN_H
#define SLUICE_FORTRAN_H

#include <limits.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>

#include "generated/fortran/private.h"

/* Gives a function the name by which Fortran calls `name`. A program may define its own. */
#define EXPORT_AS(name, function) \
    extern __typeof__(function) name##_ __attribute__((weak, alias(#function)))
#define EXPORT(name, function)       \
    EXPORT_AS(mpi_##name, function); \
    EXPORT_AS(pmpi_##name, function)

/* In mpi_f08 the error argument is optional. */
static inline void fortran_return(MPI_Fint *ierror, int error)
{
    if (ierror)
        *ierror = error;
}

static inline void fortran_count_from_1(int indices[], int count)
{
    for (int i = 0; i < count; i++)
        if (indices[i] != MPI_UNDEFINED)
            indices[i]++;
}

/* ---- Special addresses: the common blocks of mpif.h ---- */

extern struct fortran_single_constants {
    MPI_Fint bottom, in_place;
    MPI_Status status_ignore;
} mpipriv1_;
extern struct fortran_array_constants {
    MPI_Status statuses_ignore;
    MPI_Fint errcodes_ignore;
} mpipriv2_;
extern struct fortran_string_constants {
    char argvs_null, argv_null;
} mpiprivc_;
extern MPI_Fint mpifcmb5_, mpifcmb9_, mpifcmba_; /* UNWEIGHTED, WEIGHTS_EMPTY, BUFFER_AUTOMATIC */

static inline void *fortran_buffer(void *buffer)
{
    return buffer == &mpipriv1_.bottom     ? MPI_BOTTOM
           : buffer == &mpipriv1_.in_place ? MPI_IN_PLACE
           : buffer == &mpifcmba_          ? MPI_BUFFER_AUTOMATIC
                                           : buffer;
}

static inline void fortran_from_c_buffer(void **detached)
{
    if (*detached == MPI_BUFFER_AUTOMATIC)
        *detached = &mpifcmba_;
}

static inline MPI_Status *fortran_status(MPI_Status *status)
{
    const bool ignored = status == &mpipriv1_.status_ignore || status == &mpipriv2_.statuses_ignore;
    return ignored ? MPI_STATUS_IGNORE : status;
}

static inline int *fortran_errcodes(int *codes)
{
    return codes == &mpipriv2_.errcodes_ignore ? MPI_ERRCODES_IGNORE : codes;
}

static inline int *fortran_weights(int *weights)
{
    return weights == &mpifcmb5_   ? MPI_UNWEIGHTED
           : weights == &mpifcmb9_ ? MPI_WEIGHTS_EMPTY
                                   : weights;
}

/* ---- Strings, which Fortran pads with blanks ---- */

enum { LONGEST_OUTPUT = MPI_MAX_LIBRARY_VERSION_STRING };

/* An array of them, all of one length. */
typedef struct fortran_strings {
    const char *first;
    size_t length;
} fortran_strings;

/* A copy without the trailing blanks; a word has no leading ones either. The caller frees it.
 * Without memory it is NULL, which MPI then refuses. */
char *fortran_to_c_string(const char *padded, size_t length);
char *fortran_to_c_word(const char *padded, size_t length);
void fortran_from_c_string(char *padded, size_t length, const char *text);

/* ---- The routines that maint/fortran/routines.txt leaves to be written by hand ---- */

static inline int fortran_no_memory(const char *call)
{
    return MPIX_Raise_f(MPI_ERR_NO_MEM, call, "out of memory for the arguments");
}

int fortran_init(void);
int fortran_init_thread(int required, int *provided);
int fortran_info_create_env(MPI_Info *info);
void fortran_sync_reg(const void *buffer);

int fortran_spawn(const char *command, fortran_strings argv, int maxprocs, MPI_Info info, int root,
                  MPI_Comm comm, MPI_Comm *intercomm, int errcodes[]);
int fortran_spawn_multiple(int count, fortran_strings commands, fortran_strings argvs,
                           const int maxprocs[], const MPI_Info infos[], int root, MPI_Comm comm,
                           MPI_Comm *intercomm, int errcodes[]);

/* The callbacks are Fortran's, whatever their types here say, and are cast by way of this. */
typedef void any_function(void);
int fortran_grequest_start(MPI_Grequest_query_function *query_fn,
                           MPI_Grequest_free_function *free_fn,
                           MPI_Grequest_cancel_function *cancel_fn, MPI_Aint *extra_state,
                           MPI_Request *request);
int fortran_register_datarep(const char *name, MPI_Datarep_conversion_function *read_fn,
                             MPI_Datarep_conversion_function *write_fn,
                             MPI_Datarep_extent_function *extent_fn, MPI_Aint state);
int fortran_register_datarep_c(const char *name, MPI_Datarep_conversion_function_c *read_fn,
                               MPI_Datarep_conversion_function_c *write_fn,
                               MPI_Datarep_extent_function *extent_fn, MPI_Aint state);

int fortran_attr_get(MPI_Comm comm, int keyval, int *value, int *flag);
int fortran_address(const void *location, int *address);
int fortran_type_extent(MPI_Datatype datatype, int *extent);
int fortran_type_lb(MPI_Datatype datatype, int *displacement);
int fortran_type_ub(MPI_Datatype datatype, int *displacement);
int fortran_type_hindexed(int count, const int lengths[], const int displacements[],
                          MPI_Datatype oldtype, MPI_Datatype *newtype);
int fortran_type_struct(int count, const int lengths[], const int displacements[],
                        const MPI_Datatype types[], MPI_Datatype *newtype);

#endif
