/* Which way a message takes, by its facts and the settings, under each processor's profile. */
// test: abis=mpich sources=mpid/protocol/way.c,machine/profile.c
#include "machine/profile.h"
#include "mpid/core/settings.h"
#include "mpid/protocol/way.h"
#undef COUNT_OF
#include "../support/check.h"

enum { LIMIT = 20000, LARGE = 64 << 20, NEVER = 0, ALWAYS = 1000 };

__typeof__(settings) settings;

/* The eager limit is LIMIT in each. */
static const struct {
    way expected;
    int one_copy_percent;
    way_facts facts;
} table[] = {
    {WAY_EAGER, ALWAYS, {0, .has_credit = true}},
    {WAY_EAGER, ALWAYS, {LIMIT, .has_credit = true, .has_kernel_copy = true}},
    {WAY_EAGER, ALWAYS, {LIMIT, .has_credit = true, .has_rdma = true}},
    {WAY_EAGER, ALWAYS, {16383, .has_credit = true, .is_in_heap = true}},
    {WAY_PIPELINED, ALWAYS, {0, .has_credit = false}},
    {WAY_PIPELINED, ALWAYS, {0, .has_credit = true, .is_synchronous = true}},
    {WAY_PIPELINED, ALWAYS, {LIMIT, .has_credit = false, .has_rdma = true}},
    {WAY_PIPELINED, ALWAYS, {LIMIT + 1, .has_credit = true}},
    {WAY_PIPELINED, ALWAYS, {LARGE, .has_credit = true}},
    {WAY_PIPELINED, ALWAYS, {32767, .has_kernel_copy = true}},
    {WAY_PIPELINED, NEVER, {LARGE, .has_kernel_copy = true}},
    {WAY_KERNEL, ALWAYS, {32768, .has_kernel_copy = true}},
    {WAY_KERNEL, ALWAYS, {LARGE, .has_credit = true, .has_kernel_copy = true}},
    {WAY_MAPPED, NEVER, {16384, .has_credit = true, .is_in_heap = true}},
    {WAY_MAPPED, ALWAYS, {LARGE, .is_in_heap = true, .has_kernel_copy = true}},
    {WAY_EAGER, NEVER, {16383, .has_credit = true, .has_gpu_ipc = true}},
    {WAY_GPU, NEVER, {16384, .has_credit = true, .has_gpu_ipc = true}},
    {WAY_RDMA, NEVER, {LIMIT + 1, .has_credit = true, .has_rdma = true}},
    {WAY_RDMA, NEVER, {LARGE, .is_synchronous = true, .has_rdma = true}},
};

static way choose(way_facts facts, int one_copy_percent)
{
    settings.one_copy_percent = one_copy_percent;
    facts.eager_limit = LIMIT;
    return way_choose(&facts);
}

/* The kernel is chosen from the profile's length on, if the setting is above its percentage. */
static void check_profiles_bounds(void)
{
    const int percent = (int)profile->one_copy_percent;
    const way_facts from = {profile->one_copy_from, .has_kernel_copy = true},
                    below = {profile->one_copy_from - 1, .has_kernel_copy = true};
    CHECK_EQ(choose(from, percent + 1), WAY_KERNEL);
    CHECK_EQ(choose(from, percent), WAY_PIPELINED);
    CHECK_EQ(choose(below, percent + 1), WAY_PIPELINED);
}

int main(void)
{
    uint8_t row = 0;
    for (; profile_adopt(row), profile_row() == row; row++) {
        for (int i = 0; i < COUNT_OF(table); i++)
            if (choose(table[i].facts, table[i].one_copy_percent) != table[i].expected)
                FAIL("case %d takes another way under the profile %s", i, profile->name);
        check_profiles_bounds();
    }
    CHECK(row >= 4);
    /* With no eager limit, RDMA still leaves a message that is all prefix alone. */
    CHECK_EQ(way_choose(&(way_facts){RDMA_PREFIX, .has_rdma = true}), WAY_PIPELINED);
    CHECK_EQ(way_choose(&(way_facts){RDMA_PREFIX + 1, .has_rdma = true}), WAY_RDMA);
    return 0;
}
