/* What the generated Fortran entry points are made of. They sit on MPI's C interface, in MPICH's
 * ABI or in Open MPI's. In both, a status is the same in the two languages. */
#ifndef SLUICE_FORTRAN_H
#define SLUICE_FORTRAN_H

#include <limits.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>

#include "fortran/addresses.h"
#include "generated/fortran/private.h"

/* Gives a function the name by which Fortran calls `name`. A program may define its own. */
#define EXPORT_AS(name, function) \
    extern __typeof__(function) name##_ __attribute__((weak, alias(#function)))
#define EXPORT(name, function)       \
    EXPORT_AS(mpi_##name, function); \
    EXPORT_AS(pmpi_##name, function)

/* The same for a procedure of another MPI's module, by gfortran's name for it. */
#define EXPORT_PROCEDURE(module, name, function)                                    \
    extern __typeof__(function) module##_##name __asm__("__" #module "_MOD_" #name) \
        __attribute__((alias(#function)))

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

/* ---- Arrays of handles, in Open MPI's ABI ---- */

typedef struct fortran_room {
    MPI_Count count;
    void *heap, *stack[64];
} fortran_room;

/* Without memory it is NULL, which MPI then refuses. The caller frees `heap`. */
static inline void *fortran_take_room(fortran_room *room, MPI_Count count)
{
    const bool is_short = count <= (MPI_Count)(sizeof room->stack / sizeof *room->stack);
    room->heap = is_short ? NULL : reallocarray(NULL, (size_t)count, sizeof *room->stack);
    room->count = is_short || room->heap ? count : 0;
    return is_short ? room->stack : room->heap;
}

typedef struct fortran_lengths {
    int peers, indegree, outdegree;
} fortran_lengths;

static inline fortran_lengths fortran_lengths_of(MPI_Fint comm)
{
    fortran_lengths found = {0};
    MPIX_Comm_lengths_f(PMPI_Comm_f2c(comm), &found.peers, &found.indegree, &found.outdegree);
    return found;
}

static inline bool fortran_is_root(int root, MPI_Comm comm)
{
    int rank;
    return PMPI_Comm_rank(comm, &rank) == MPI_SUCCESS && rank == root;
}

/* ---- Strings, which Fortran pads with blanks ---- */

/* Room for any string that C returns, with its final zero. Which is longest depends on the ABI. */
enum { LONGEST_OUTPUT = 8192 };
_Static_assert(LONGEST_OUTPUT >= MPI_MAX_LIBRARY_VERSION_STRING &&
                   LONGEST_OUTPUT >= MPI_MAX_PORT_NAME && LONGEST_OUTPUT > MPI_MAX_INFO_VAL,
               "every string fits");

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
