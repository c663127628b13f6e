/* Ways to copy host memory. All are as memcpy, and differ only in speed. */
#ifndef SLUICE_COPY_H
#define SLUICE_COPY_H

#include <string.h>

/* The C library copies this much with vector registers, and more with `rep movsb`. */
enum { COPY_RUN = 2048 };
/* Large buffers of programs start near the start of a page. Copies are slow between addresses that
 * lie nearly as far into their pages (see copy_in_runs), so our own buffers start this far in. */
enum { COPY_SKEW = 2048 };

/* Two moves of `width` that may overlap cover any length from one width to two. */
__attribute__((always_inline)) static inline void copy_ends(char *to, const char *from,
                                                            size_t length, size_t width)
{
    memcpy(to, from, width);
    memcpy(to + length - width, from + length - width, width);
}

/* For more than COPY_RUN bytes. */
void copy_long(void *to, const void *from, size_t length);

/* Short lengths cost no call. With a length of 0 the pointers may be NULL. */
static inline void copy_bytes(void *to, const void *from, size_t length)
{
    if (length - 8 <= 8)
        copy_ends(to, from, length, 8);
    else if (length - 4 <= 4)
        copy_ends(to, from, length, 4);
    else if (length - 16 <= 16)
        copy_ends(to, from, length, 16);
    else if (length > COPY_RUN)
        copy_long(to, from, length);
    else if (length > 0)
        memcpy(to, from, length);
}

/* For long data, into lines that other cores have read. It never uses AVX-512, which is slower
 * than `rep movsb` at any length when those cores are far away. */
void copy_over_readers(void *to, const void *from, size_t length);

/* For long data that this core will not read soon: the target is neither fetched nor cached. */
void copy_past_cache(void *to, const void *from, size_t length);

#endif
