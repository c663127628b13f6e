/* Error handlers. A communicator, window, file or session has a reference to its own in
 * `object.errhandler`, where NULL stands for MPI_ERRORS_ARE_FATAL. This chapter implements the
 * calls that create, set, get and call the handlers of all four. */
#ifndef SLUICE_MPIR_ERRHAN_H
#define SLUICE_MPIR_ERRHAN_H

#include "mpi/core/error.h"

void MPIR_Errhandler_set_up(void);

/* Fails unless the handler can serve objects of that kind. */
int MPIR_Errhandler_check(const MPIR_Errhandler *errhandler, MPIR_Kind kind);

/* Stands for MPI_FILE_NULL: a new file inherits its handler, and calls without a file blame it. */
extern MPIR_Object MPIR_null_file;

/* The class of any code, even one that the program added; -1 if it is no code. */
int MPIR_Class_of(int code);

#endif
