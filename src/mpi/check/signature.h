/* Type signatures, in a form that is small enough to send with every message. */
#ifndef SLUICE_CHECK_SIGNATURE_H
#define SLUICE_CHECK_SIGNATURE_H

#include "mpi/check/report.h"
#include "mpi/datatype/datatype.h"

typedef struct Signature {
    MPI_Count bytes;
    uint64_t digest;
    bool is_untyped; /* it has MPI_BYTE or MPI_PACKED, and so matches any of its length */
    /* Unsigned chars stand for the bytes of wider values too, if the lengths are equal. */
    bool is_chars, is_wide;
    /* How it starts, for reports: runs of one predefined datatype each, with a hash of its name. */
    struct {
        uint64_t type;
        MPI_Count count;
    } runs[3];
} Signature;

/* Call it before the program can rename a predefined datatype. */
void signatures_start(void);
/* Gives the datatype's own digest. It is worked out once, from those of its members. */
const MPIR_Digest *signature_digest(MPIR_Datatype *type);

Signature signature_of(MPI_Count count, MPIR_Datatype *type);
bool signatures_match(const Signature *one, const Signature *other);
/* Whether `count` of the datatype start with the signature, as a receive must with its message. */
bool signature_fits(const Signature *signature, MPI_Count count, MPIR_Datatype *type);

phrase phrase_of_signature(const Signature *signature);
phrase phrase_of_data(MPI_Count count, MPIR_Datatype *type);

#endif
