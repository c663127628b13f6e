/* Array sections, such as a(1:n:2, :), which mpi_f08 passes by gfortran's descriptor. */
#ifndef SLUICE_FORTRAN_SECTION_H
#define SLUICE_FORTRAN_SECTION_H

#include "fortran/fortran.h"

typedef struct descriptor descriptor;

/* What C gets in a section's place. A contiguous one always goes as it is. */
typedef struct section {
    void *address;
    MPI_Count count;       /* of a described one */
    MPI_Datatype datatype; /* likewise */
    struct loan *loan;     /* of a lent one */

    enum { SECTION_AS_IT_IS, SECTION_READ, SECTION_WRITTEN, SECTION_DESCRIBED } state;
    const descriptor *array;
    int error_class;
} section;

/* For a call that only wants to know where the section starts. */
section section_first(const descriptor *array);
/* For a call that is done with the buffer when it returns: a contiguous copy. */
section section_copied(const descriptor *array, bool is_written);
/* For a transfer that goes on after the call: the section itself, under a derived datatype. */
section section_described(const descriptor *array, MPI_Count count, MPI_Datatype datatype);
/* For a nonblocking or persistent collective: a copy, which section_hand_over takes care of. */
section section_lent(const descriptor *array, bool is_written);
/* For the other calls, which refuse a section with gaps. */
section section_contiguous(const descriptor *array);

/* If the section cannot be used, raises the error and returns false. */
bool section_check(const section *made, const char *call, MPI_Fint *ierror);
/* Copies back what was written. */
void section_release(section *made);
/* Has the request copy lent sections in at each start, and out at each completion. It is
 * MPI_REQUEST_NULL if the call has failed. */
void section_hand_over(section *sent, section *received, MPI_Request request, MPI_Fint *ierror);

#endif
