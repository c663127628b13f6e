/* The C types of the formats that C11 has no name for. Some exist only with some compilers. */
#ifndef SLUICE_MPIR_FORMATS_H
#define SLUICE_MPIR_FORMATS_H

#include <float.h>

#ifdef __SIZEOF_INT128__
#define MPIR_HAVE_INT128
__extension__ typedef __int128 MPIR_Int128;
__extension__ typedef unsigned __int128 MPIR_Uint128;
#endif

#ifdef __FLT16_MANT_DIG__
#define MPIR_HAVE_HALF
__extension__ typedef _Float16 MPIR_Half;
#endif

#if LDBL_MANT_DIG == 113
#define MPIR_HAVE_QUAD
typedef long double MPIR_Quad;
#elif defined __SIZEOF_FLOAT128__
#define MPIR_HAVE_QUAD
__extension__ typedef __float128 MPIR_Quad;
#endif

#define MPIR_COMPLEX_OF(Real) \
    struct {                  \
        Real re, im;          \
    }

/* The operand of MPI_MINLOC and MPI_MAXLOC. */
#define MPIR_PAIR_OF(Value, Index) \
    struct {                       \
        Value value;               \
        Index index;               \
    }

#endif
