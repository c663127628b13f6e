/* The choice between one copy and two, given made-up times. */
// test: abis=mpich sources=mpid/place.c
#include "mpid/place.h"

#include "mpid/settings.h"
#undef COUNT_OF
#include "../support/check.h"

enum { LANE_NS = 100000, TRIAL = 8, FEW = 20, MANY = 2000 };

__typeof__(settings) settings = {.one_copy_percent = 90};

/* The kernel's times and the lane's, as percentages of LANE_NS a MiB. */
typedef struct Machine {
    uint64_t transfer, period;
    bool is_exchange;
    uint64_t lane;
} Machine;

/* Returns how many of the messages went through the kernel. */
static int send_messages(placing *classes, Machine machine, uint32_t length, int count)
{
    const uint64_t percent_ns = (uint64_t)LANE_NS / 100 * length / MIB;
    int total = 0;
    for (int i = 0; i < count; i++) {
        const bool by_kernel = place_chooses_kernel(classes, length);
        const place_report report = {percent_ns * (by_kernel ? machine.transfer : machine.lane),
                                     percent_ns * (by_kernel ? machine.period : machine.lane),
                                     length, by_kernel, by_kernel && machine.is_exchange};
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
    const Machine quick = {50, 50, false, 100}, slow = {200, 200, false, 100};
    CHECK_EQ(send_messages(classes, quick, MIB, 2 * FEW), 2 * FEW - TRIAL);
    CHECK_EQ(send_messages(classes, quick, 2 * MIB, FEW), FEW);
    CHECK(send_messages(classes, quick, 2 * MIB, 2 * FEW) < 2 * FEW);
    CHECK(send_messages(classes, slow, 4 * MIB, FEW) < TRIAL);
}

static void cold_start_is_soon_forgotten(void)
{
    placing classes[PLACE_CLASSES] = {0};
    const Machine cold = {400, 400, false, 800}, warm = {200, 200, false, 100};
    send_messages(classes, cold, MIB, TRIAL);
    send_messages(classes, warm, MIB, FEW);
    CHECK_EQ(send_messages(classes, warm, MIB, FEW), 0);
}

static void one_slow_message_condemns_no_way(void)
{
    placing classes[PLACE_CLASSES] = {0};
    const Machine close = {95, 95, false, 100}, slow_lane = {95, 95, false, 200};
    const Machine interrupted = {900, 900, false, 200};
    send_messages(classes, close, MIB, 2 * FEW);
    while (send_messages(classes, slow_lane, MIB, 1) == 0)
        continue;
    CHECK_EQ(send_messages(classes, interrupted, MIB, 1), 1);
    CHECK_EQ(send_messages(classes, slow_lane, MIB, FEW), FEW);
}

/* A stream chooses for many messages between two reports. */
static void half_a_trial_misleads_no_stream(void)
{
    placing classes[PLACE_CLASSES] = {0};
    const uint64_t lane = LANE_NS, kernel = 2 * lane, late = 50 * lane;
    const place_report reports[] = {{kernel, kernel, MIB, true, false},
                                    {kernel, kernel, MIB, true, false},
                                    {late, late, MIB, false, false},
                                    {late, late, MIB, false, false},
                                    {lane, lane, MIB, false, false}};
    send_messages(classes, (Machine){200, 200, false, 100}, MIB, 2 * FEW);
    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        place_note(classes, &reports[i]);
        for (int message = 0; message < FEW; message++)
            CHECK(!place_chooses_kernel(classes, MIB));
    }
}

int main(void)
{
    CHECK(prefers_kernel((Machine){50, 50, false, 100}, 256 * KIB));
    CHECK(!prefers_kernel((Machine){50, 95, false, 100}, 256 * KIB));
    CHECK(prefers_kernel((Machine){50, 95, false, 100}, MIB));
    CHECK(!prefers_kernel((Machine){95, 50, false, 100}, MIB));
    CHECK(prefers_kernel((Machine){100, 90, true, 100}, 256 * KIB));
    CHECK(!prefers_kernel((Machine){120, 50, true, 100}, MIB));
    CHECK(!prefers_kernel((Machine){50, 100, true, 100}, MIB));
    new_length_starts_from_shorter();
    cold_start_is_soon_forgotten();
    one_slow_message_condemns_no_way();
    half_a_trial_misleads_no_stream();
    return 0;
}
