/* Copies to and from another core: with every processor's profile, every way, length and alignment
 * moves the same bytes, and no others. */
// test: abis=mpich sources=machine/handoff.c,machine/copy.c,machine/profile.c
#include "machine/handoff.h"

#include "../support/check.h"
#include "machine/copy.h"
#include "machine/profile.h"

enum { ROUNDS = 1000, SHORT = 9000, LONG = 70000, LONGEST = 600000, MARGIN = 130 };

static uint64_t seed = 1;

static void check_copy(handoff way, const char *from, size_t offset, size_t length)
{
    const size_t span = offset + length + MARGIN;
    char *actual = allocate(span), *wanted = allocate(span);
    handoff_copy(&way, actual + offset, from, length);
    memcpy(wanted + offset, from, length);
    CHECK(memcmp(actual, wanted, span) == 0);
    memset(actual, 0, span);
    copy_bytes(actual + offset, from, length);
    CHECK(memcmp(actual, wanted, span) == 0);
    free(actual);
    free(wanted);
}

static void check_profile(void)
{
    static char source[LONGEST + MARGIN];
    for (size_t i = 0; i < sizeof source; i++)
        source[i] = (char)(1 + i % 251);
    for (int round = 0; round < ROUNDS; round++) {
        const char *from = source + random_below(&seed, MARGIN);
        const size_t offset = (size_t)random_below(&seed, MARGIN);
        const int bound = round % 2 ? SHORT : round % 32 ? LONG : LONGEST;
        const size_t length = (size_t)random_below(&seed, bound);
        check_copy((handoff){.bytes_until_trial = LONGEST}, from, offset, length);
        check_copy((handoff){.bytes_until_trial = LONGEST, .bypasses_cache = true}, from, offset,
                   length);
        check_copy((handoff){0}, from, offset, length);
        check_copy((handoff){.cached_ns = UINT32_MAX / 2}, from, offset, length);
    }
}

int main(void)
{
    handoff_bypass_percent = 150;
    const processor_profile *own = profile;
    CHECK(profile_choose("generic") && strcmp(profile->name, "generic") == 0);
    CHECK(profile_choose("auto") && profile == own);
    CHECK(!profile_choose("zen") && profile == own);
    uint8_t row = 0;
    for (; profile_adopt(row), profile_row() == row; row++) {
        CHECK(strstr(profile_names, profile->name));
        CHECK(profile_choose(profile->name) && profile_choose("auto"));
        CHECK_EQ(profile_row(), row);
        check_profile();
    }
    CHECK(row >= 4);
    return 0;
}
