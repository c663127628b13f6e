/* The table of processor profiles. Every figure is from a virtual machine with two cores. */
#include "machine/profile.h"

#include <strings.h>

#include "util/basics.h"

enum { ZEN_3, ZEN_4, INTEL, GENERIC };

const char profile_names[] = "auto, zen3, zen4, intel or generic";

static const processor_profile profiles[] = {
    /* Measured on an EPYC with Zen 3; no earlier Zen has been tried. */
    [ZEN_3] =
        {
            .name = "zen3",
            .family = "AMD, up to Zen 3",
            /* `rep movsb` is no faster than AVX in the cache, and slower from memory. */
            .avx_copy_from = 32 * (size_t)KIB,
            .longest_memcpy = SIZE_MAX,
            /* A lane is fastest when it is too long for the receiver's own caches. */
            .lane_reach = SIZE_MAX,
            /* With the larger buffers, 8 ranks on 2 cores broadcast 1 MiB in 3/4 of the time. */
            .has_fast_l3 = true,
            /* Between dies the readers pay too, which the trial does not see. */
            .several_readers_percent = 67,
            /* Not measured on written buffers. 100 keeps to two copies. */
            .one_copy_from = MIB,
            .one_copy_percent = 100,
        },
    /* Measured on an EPYC with Zen 5; Zen 4 itself has not been tried. */
    [ZEN_4] =
        {
            .name = "zen4",
            .family = "AMD, Zen 4 and later",
            /* `rep movsb` is the fastest copy once it runs, but it is slow to start. With AVX-512
             * for the short pieces, a ping-pong of 16 KiB takes 1/8 less time. */
            .avx_copy_from = SIZE_MAX,
            .avx512_copy_up_to = 8 * (size_t)KIB,
            /* From the size of the L2 cache on, glibc uses a loop that is 1/5 slower. */
            .longest_memcpy = 256 * (size_t)KIB,
            /* Medians of 14 ping-pongs that write and read every byte: 190% at 128 KiB, 145% at
             * 512 KiB, 130% at 1 MiB, 146% at 4 MiB, 112% at 16 MiB. An exchange takes 140% or
             * more. */
            .one_copy_from = MIB,
            .one_copy_percent = 130,
            /* These are Zen 3's, and not measured apart. */
            .lane_reach = SIZE_MAX,
            .has_fast_l3 = true,
            .several_readers_percent = 67,
        },
    /* Measured on a Xeon with Sapphire Rapids. */
    [INTEL] =
        {
            .name = "intel",
            .family = "Intel",
            .avx_copy_from = SIZE_MAX,
            .longest_memcpy = SIZE_MAX,
            /* The L3 cache is slow, so it pays to reuse lines that are still in an L2 cache. */
            .lane_reach = 256 * (size_t)KIB,
            .has_fast_l3 = false,
            .several_readers_percent = 100,
            /* Not measured on written buffers. Below 1 MiB, one copy was seen to shorten the
             * transfer but not the program's time, since it leaves half the bytes in the sender's
             * cache. */
            .one_copy_from = MIB,
            .one_copy_percent = 100,
        },
    /* Nothing here is measured. It leaves copies to the C library, and keeps buffers small. */
    [GENERIC] =
        {
            .name = "generic",
            .family = "any other, such as AArch64",
            .avx_copy_from = SIZE_MAX,
            .longest_memcpy = SIZE_MAX,
            .lane_reach = 256 * (size_t)KIB,
            .several_readers_percent = 100,
            .one_copy_from = MIB,
            .one_copy_percent = 100,
        },
};

const processor_profile *profile = &profiles[GENERIC];
static bool is_adopted;

static int row_of_this_machine(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    /* Zen 4 was AMD's first with AVX-512. */
    if (__builtin_cpu_is("amd"))
        return __builtin_cpu_supports("avx512f") ? ZEN_4 : ZEN_3;
    if (__builtin_cpu_is("intel"))
        return INTEL;
#endif
    return GENERIC;
}

/* At load time, since packing needs no MPID_Init. */
__attribute__((constructor)) static void choose_for_this_machine(void)
{
    profile = &profiles[row_of_this_machine()];
}

static const processor_profile *profile_named(const char *name)
{
    if (strcasecmp(name, "auto") == 0)
        return &profiles[row_of_this_machine()];
    for (size_t row = 0; row < COUNT_OF(profiles); row++)
        if (strcasecmp(name, profiles[row].name) == 0)
            return &profiles[row];
    return NULL;
}

bool profile_choose(const char *name)
{
    const processor_profile *named = profile_named(name);
    if (named && !is_adopted)
        profile = named;
    return named != NULL;
}

uint8_t profile_row(void)
{
    return (uint8_t)(profile - profiles);
}

void profile_adopt(uint8_t row)
{
    if (row >= COUNT_OF(profiles))
        return;
    profile = &profiles[row];
    is_adopted = true;
}
