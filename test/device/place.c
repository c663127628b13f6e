/* The choice between one copy and two, given made-up times. */
// test: abis=mpich sources=mpid/place.c
#include "mpid/place.h"

#include "mpid/settings.h"
#undef COUNT_OF
#include "../support/check.h"

enum { LANE_NS = 100000, TRIAL = 8, FEW = 20, MANY = 2000 };

__typeof__(settings) settings = {.one_copy_percent = 90};

/* The kernel's times, as percentages of the lane's. */
typedef struct Machine {
    uint64_t transfer, period;
    bool is_exchange;
} Machine;

/* Returns how many of the messages went through the kernel. */
static int send_messages(placing *classes, Machine machine, uint32_t length, int count)
{
    const uint64_t percent_ns = (uint64_t)LANE_NS / 100 * length / MIB;
    int total = 0;
    for (int i = 0; i < count; i++) {
        const bool by_kernel = place_chooses_kernel(classes, length);
        const place_report report = {percent_ns * (by_kernel ? machine.transfer : 100),
                                     percent_ns * (by_kernel ? machine.period : 100), length,
                                     by_kernel, by_kernel && machine.is_exchange};
        place_note(classes, &report);
        total += by_kernel;
    }
    return total;
}

static bool prefers_kernel(Machine machine, uint32_t length)
{
    placing classes[PLACE_CLASSES] = {0};
    const int by_kernel = send_messages(classes, machine, length, MANY);
    /* The slower way is still tried, but seldom. */
    const int seldom = by_kernel < MANY / 2 ? by_kernel : MANY - by_kernel;
    CHECK(seldom > TRIAL && seldom < MANY / 20);
    return by_kernel > MANY / 2;
}

static void new_length_starts_from_shorter(void)
{
    placing classes[PLACE_CLASSES] = {0};
    const Machine quick = {50, 50, false}, slow = {200, 200, false};
    CHECK_EQ(send_messages(classes, quick, MIB, FEW), FEW - TRIAL / 2);
    CHECK_EQ(send_messages(classes, quick, 2 * MIB, FEW), FEW);
    CHECK(send_messages(classes, quick, 2 * MIB, 2 * FEW) < 2 * FEW);
    CHECK(send_messages(classes, slow, 4 * MIB, FEW) < TRIAL);
}

int main(void)
{
    CHECK(prefers_kernel((Machine){50, 50, false}, 256 * KIB));
    CHECK(!prefers_kernel((Machine){50, 95, false}, 256 * KIB));
    CHECK(prefers_kernel((Machine){50, 95, false}, MIB));
    CHECK(!prefers_kernel((Machine){95, 50, false}, MIB));
    CHECK(prefers_kernel((Machine){50, 95, true}, 256 * KIB));
    CHECK(!prefers_kernel((Machine){80, 50, true}, MIB));
    CHECK(!prefers_kernel((Machine){50, 130, true}, MIB));
    new_length_starts_from_shorter();
    return 0;
}
