/* What libmpifort asks of libmpi for an array section, which may be on a GPU. */
#ifndef SLUICE_FORTRAN_GPU_SECTION_H
#define SLUICE_FORTRAN_GPU_SECTION_H

#include <stddef.h>

enum { MAX_RANK = 15 };

/* A section as loops around a run of contiguous bytes, the innermost first. */
typedef struct shape {
    size_t run, size;
    int depth; /* 0 if there are no gaps */
    struct loop {
        ptrdiff_t count, step;
    } loops[MAX_RANK];
} shape;

typedef enum section_move {
    SECTION_PACK,
    SECTION_UNPACK,
    /* A second packed copy follows the first. Only the bytes in which they differ are unpacked, and
     * the second gets them too. */
    SECTION_UNPACK_CHANGES
} section_move;

#endif
