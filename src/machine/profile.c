/* The table of processor profiles. Every figure is from a virtual machine with two cores. */
#include "machine/profile.h"

#include <strings.h>

#include "util/basics.h"

enum { ZEN_3, ZEN_4, INTEL, GENERIC };

const char profile_names[] = "auto, zen3, zen4, intel or generic";

static const processor_profile profiles[] = {
    [ZEN_3] = {.name = "zen3",
               .family = "AMD, up to Zen 3",
               .avx_copy_from = 32 * (size_t)KIB,
               .longest_memcpy = SIZE_MAX,
               .lane_reach = SIZE_MAX,
               .has_fast_l3 = true,
               .several_readers_percent = 67,
               .one_copy_from = MIB,
               .one_copy_percent = 100},
    [ZEN_4] = {.name = "zen4",
               .family = "AMD, Zen 4 and later",
               .avx_copy_from = SIZE_MAX,
               .avx512_copy_up_to = 8 * (size_t)KIB,
               .longest_memcpy = 256 * (size_t)KIB,
               .lane_reach = SIZE_MAX,
               .has_fast_l3 = true,
               .several_readers_percent = 67,
               .one_copy_from = MIB,
               .one_copy_percent = 100},
    [INTEL] = {.name = "intel",
               .family = "Intel",
               .avx_copy_from = SIZE_MAX,
               .longest_memcpy = SIZE_MAX,
               .lane_reach = 256 * (size_t)KIB,
               .several_readers_percent = 100,
               .one_copy_from = MIB,
               .one_copy_percent = 100},
    [GENERIC] = {.name = "generic",
                 .family = "any other, such as AArch64",
                 .avx_copy_from = SIZE_MAX,
                 .longest_memcpy = SIZE_MAX,
                 .lane_reach = 256 * (size_t)KIB,
                 .several_readers_percent = 100,
                 .one_copy_from = MIB,
                 .one_copy_percent = 100},
};

const processor_profile *profile = &profiles[GENERIC];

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

bool profile_choose(const char *name)
{
    if (strcasecmp(name, "auto") == 0) {
        choose_for_this_machine();
        return true;
    }
    for (size_t row = 0; row < COUNT_OF(profiles); row++) {
        if (strcasecmp(name, profiles[row].name) == 0) {
            profile = &profiles[row];
            return true;
        }
    }
    return false;
}

uint8_t profile_row(void)
{
    return (uint8_t)(profile - profiles);
}

void profile_adopt(uint8_t row)
{
    if (row < COUNT_OF(profiles))
        profile = &profiles[row];
}
