/* MPI_IN_PLACE and its kin, which in Fortran are variables that are known by their addresses. A
 * program that has them too, as common blocks or by copy relocation, takes the place of ours. */
#ifndef SLUICE_FORTRAN_ADDRESSES_H
#define SLUICE_FORTRAN_ADDRESSES_H

#include <mpi.h>

#ifdef OPEN_MPI

/* src/dropin/openmpi.c has these. */
extern MPI_Fint mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_buffer_automatic_;
extern MPI_Fint mpi_fortran_errcodes_ignore_, mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
extern MPI_Status mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_;
extern char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;

#define FORTRAN_BUFFER_AUTOMATIC (&mpi_fortran_buffer_automatic_)
#define FORTRAN_STATUS_IGNORE (&mpi_fortran_status_ignore_)
#define FORTRAN_STATUSES_IGNORE (&mpi_fortran_statuses_ignore_)

#define IS_BOTTOM(p) ((p) == &mpi_fortran_bottom_)
#define IS_IN_PLACE(p) ((p) == &mpi_fortran_in_place_)
#define IS_BUFFER_AUTOMATIC(p) ((p) == FORTRAN_BUFFER_AUTOMATIC)
#define IS_STATUS_IGNORE(p) ((p) == FORTRAN_STATUS_IGNORE)
#define IS_STATUSES_IGNORE(p) ((p) == FORTRAN_STATUSES_IGNORE)
#define IS_ERRCODES_IGNORE(p) ((p) == &mpi_fortran_errcodes_ignore_)
#define IS_UNWEIGHTED(p) ((p) == &mpi_fortran_unweighted_)
#define IS_WEIGHTS_EMPTY(p) ((p) == &mpi_fortran_weights_empty_)
#define IS_ARGV_NULL(p) ((p) == &mpi_fortran_argv_null_)
#define IS_ARGVS_NULL(p) ((p) == &mpi_fortran_argvs_null_)

#else

/* The common blocks of mpif.h and of our modules. */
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

/* MPICH's module mpi_f08 has variables of its own. */
#define F08(name) __mpi_f08_link_constants_MOD_mpi_##name
extern MPI_Fint MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
extern MPI_Status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
extern MPI_Fint F08(buffer_automatic), F08(errcodes_ignore), F08(unweighted), F08(weights_empty);
extern char F08(argv_null), F08(argvs_null);

#define FORTRAN_BUFFER_AUTOMATIC (&mpifcmba_)
#define FORTRAN_STATUS_IGNORE (&mpipriv1_.status_ignore)
#define FORTRAN_STATUSES_IGNORE (&mpipriv2_.statuses_ignore)

#define IS_BOTTOM(p) ((p) == &mpipriv1_.bottom || (p) == &MPIR_F08_MPI_BOTTOM)
#define IS_IN_PLACE(p) ((p) == &mpipriv1_.in_place || (p) == &MPIR_F08_MPI_IN_PLACE)
#define IS_BUFFER_AUTOMATIC(p) ((p) == FORTRAN_BUFFER_AUTOMATIC || (p) == &F08(buffer_automatic))
#define IS_STATUS_IGNORE(p) ((p) == FORTRAN_STATUS_IGNORE || (p) == &MPIR_F08_MPI_STATUS_IGNORE_OBJ)
#define IS_STATUSES_IGNORE(p) \
    ((p) == FORTRAN_STATUSES_IGNORE || (p) == &MPIR_F08_MPI_STATUSES_IGNORE_OBJ)
#define IS_ERRCODES_IGNORE(p) ((p) == &mpipriv2_.errcodes_ignore || (p) == &F08(errcodes_ignore))
#define IS_UNWEIGHTED(p) ((p) == &mpifcmb5_ || (p) == &F08(unweighted))
#define IS_WEIGHTS_EMPTY(p) ((p) == &mpifcmb9_ || (p) == &F08(weights_empty))
#define IS_ARGV_NULL(p) ((p) == &mpiprivc_.argv_null || (p) == &F08(argv_null))
#define IS_ARGVS_NULL(p) ((p) == &mpiprivc_.argvs_null || (p) == &F08(argvs_null))

#endif

static inline void *fortran_buffer(void *buffer)
{
    return IS_BOTTOM(buffer)             ? MPI_BOTTOM
           : IS_IN_PLACE(buffer)         ? MPI_IN_PLACE
           : IS_BUFFER_AUTOMATIC(buffer) ? MPI_BUFFER_AUTOMATIC
                                         : buffer;
}

static inline void fortran_from_c_buffer(void **detached)
{
    if (*detached == MPI_BUFFER_AUTOMATIC)
        *detached = FORTRAN_BUFFER_AUTOMATIC;
}

static inline MPI_Status *fortran_status(MPI_Status *status)
{
    return IS_STATUS_IGNORE(status) || IS_STATUSES_IGNORE(status) ? MPI_STATUS_IGNORE : status;
}

static inline int *fortran_errcodes(int *codes)
{
    return IS_ERRCODES_IGNORE(codes) ? MPI_ERRCODES_IGNORE : codes;
}

static inline int *fortran_weights(int *weights)
{
    return IS_UNWEIGHTED(weights)      ? MPI_UNWEIGHTED
           : IS_WEIGHTS_EMPTY(weights) ? MPI_WEIGHTS_EMPTY
                                       : weights;
}

#endif
