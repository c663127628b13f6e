/* What differs between families of processors, as data. profile.c has the table and the
 * measurements, and is the only file that asks for the vendor.
 *
 * A profile decides speed alone. Any row works on any machine, because code that uses special
 * instructions also checks that the CPU has them. */
#ifndef SLUICE_PROFILE_H
#define SLUICE_PROFILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct processor_profile {
    const char *name, *family;

    /* Copies of this length or more use a loop of AVX registers in place of memcpy. */
    size_t avx_copy_from;
    /* Copies up to this length use a loop of AVX-512 registers. */
    size_t avx512_copy_up_to;
    /* The most that one call of memcpy is given. */
    size_t longest_memcpy;

    /* How much of a lane a sender cycles through; SIZE_MAX for all of it. */
    size_t lane_reach;
    /* A line is cheaper to write once it has left its readers' own caches for the L3, so shared
     * buffers are better large. Otherwise it pays to reuse the same few lines. */
    bool has_fast_l3;
    /* Scales SLUICE_BYPASS_PERCENT for data that several cores will read. */
    unsigned several_readers_percent;

    /* For messages of `one_copy_from` bytes or more, the time that the two sides take to copy half
     * each through the kernel, as a percentage of the time of two pipelined copies. It is for
     * buffers that the program writes before it sends and reads after it receives. */
    size_t one_copy_from;
    unsigned one_copy_percent;
} processor_profile;

/* The row in use. It is this machine's from when the library is loaded, until profile_choose. */
extern const processor_profile *profile;

/* Takes the row of that name, in any case, or this machine's for "auto". Returns false, and changes
 * nothing, for any other name. No other thread may be using the profile. */
bool profile_choose(const char *name);
/* The names that it takes, as a phrase for a message. */
extern const char profile_names[];

/* The profile shapes buffers that ranks share, so the ranks of a node agree on one by its number.
 * They do so only once, and each start of MPI reads the settings again. So after profile_adopt,
 * profile_choose only checks the name. */
uint8_t profile_row(void);
void profile_adopt(uint8_t row);

#endif
