/* Which threads count as the program's, and which CPU time as work. */
// test: abis=mpich sources=hang/process.c unsanitized
#include "hang/process.h"

#include <time.h>
#include <unistd.h>

#include "support/check.h"
#include "util/thread.h"

static const uint64_t PERIOD_NS = 200000000;

static void *rest(void *unused)
{
    pause();
    return unused;
}

/* For that many hundredths of the period. */
static void spin(int percent)
{
    for (const clock_t end = clock() + CLOCKS_PER_SEC * percent / 500; clock() < end;)
        continue;
}

int main(void)
{
    uint64_t now = PERIOD_NS;
    process_has_worked(PERIOD_NS, now);
    spin(15);
    process_note_waiting(PERIOD_NS);
    CHECK(!process_has_worked(PERIOD_NS, now));
    spin(15);
    process_note_waiting(PERIOD_NS / 100);
    CHECK(process_has_worked(PERIOD_NS, now));
    for (int i = 0; i < 12; i++) {
        spin(1);
        CHECK(!process_has_worked(PERIOD_NS, now += PERIOD_NS));
    }

    pthread_t thread;
    CHECK_EQ(thread_start_helper(&thread, rest), 0);
    CHECK_EQ(process_thread_count(), 1);
    CHECK_EQ(thread_start(&thread, rest), 0);
    CHECK_EQ(pthread_setname_np(thread, "driver"), 0);
    CHECK_EQ(thread_start(&thread, rest), 0);
    CHECK_EQ(process_thread_count(), 3);
    process_adopt_threads();
    CHECK_EQ(process_thread_count(), 2);
    return 0;
}
