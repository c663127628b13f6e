/* Error handlers. A communicator, window, file or session has a reference to its own in
 * `object.errhandler`, where NULL stands for the default. This chapter implements the calls that
 * create, set, get and call the handlers of all four. */
#ifndef SLUICE_MPIR_ERRHAN_H
#define SLUICE_MPIR_ERRHAN_H

#include "mpi/core/error.h"

/* The launcher names the initial handler in this variable, as mpi_initial_errhandler does. */
#define MPIR_INITIAL_ERRHANDLER_VARIABLE "PMI_SLUICE_ERRHANDLER"

void MPIR_Errhandler_set_up(void);
const char *MPIR_Initial_errhandler_name(void);

/* Fails unless the handler can serve objects of that kind. */
int MPIR_Errhandler_check(const MPIR_Errhandler *errhandler, MPIR_Kind kind);

/* Whether an error on that object, or on none, ends the job. */
bool MPIR_Errors_are_fatal(const MPIR_Object *owner);

/* Stands for MPI_FILE_NULL: a new file inherits its handler, and calls without a file blame it. */
extern MPIR_Object MPIR_null_file;

/* The class of any code, even one that the program added; -1 if it is no code. */
int MPIR_Class_of(int code);
/* What the program gets for a code. Programs for Open MPI compare it with the classes, so there it
 * is its class, which then has the code's message. */
int MPIR_Code_to_give(int code);
/* The message that the code carries, or else what its class means. */
void MPIR_Describe(int code, char text[MPI_MAX_ERROR_STRING]);
/* The name of a predefined class, or NULL. */
const char *MPIR_Class_name(int error_class);
/* Brings MPI_LASTUSEDCODE up to date. */
void MPIR_Publish_last_code(void);

#endif
