/* MPID_Memory_register's contract, on whichever channel. Needs SLUICE_REGISTER_LIMIT=1M. */
#include "device/device.h"

enum { BOTH = MPID_MEM_READ | MPID_MEM_WRITE, LIMIT = 1 << 20 };

static MPID_Comm world;
static int other;

static size_t resident_pages(char *pages, size_t count)
{
    unsigned char flags[64];
    CHECK_EQ(mincore(pages, count * PAGE, flags), 0);
    size_t resident = 0;
    for (size_t i = 0; i < count; i++)
        resident += flags[i] & 1;
    return resident;
}

static void faults_in_without_changing_a_byte(void)
{
    char *pages = map_pages(8);
    memset(pages, 0x5a, PAGE);
    CHECK_EQ(MPID_Memory_register(pages + 1, 3 * PAGE, &world, other, BOTH), MPID_SUCCESS);
    CHECK_EQ(resident_pages(pages, 8), 4);
    for (size_t i = 0; i < 4 * PAGE; i++)
        CHECK_EQ(pages[i], i < PAGE ? 0x5a : 0);
    CHECK_EQ(MPID_Memory_release(pages + 1, 3 * PAGE, &world, other, BOTH), MPID_SUCCESS);
}

static void counts_each_page_once(void)
{
    char *pages = map_pages(6);
    const uint64_t made = counter("registrations_made"), reused = counter("registrations_reused");
    CHECK_EQ(MPID_Memory_register(pages, 4 * PAGE, &world, other, BOTH), MPID_SUCCESS);
    CHECK_EQ(MPID_Memory_register(pages, 4 * PAGE, &world, other, BOTH), MPID_SUCCESS);
    CHECK_EQ(MPID_Memory_register_c(pages + 2 * PAGE, 4 * PAGE, &world, MPID_ANY_SOURCE, BOTH), 0);
    CHECK_EQ(counter("registrations_made") - made, 2);
    CHECK_EQ(counter("registrations_reused") - reused, 1);
    CHECK_EQ(counter("bytes_registered"), 6 * PAGE);

    CHECK_EQ(MPID_Memory_release(pages, 4 * PAGE, &world, other, BOTH), MPID_SUCCESS);
    CHECK_EQ(counter("bytes_registered"), 6 * PAGE);
    CHECK_EQ(MPID_Memory_release(pages, 4 * PAGE, &world, other, BOTH), MPID_SUCCESS);
    CHECK_EQ(counter("bytes_registered"), 4 * PAGE);
    CHECK_DEVICE_ERROR(MPID_Memory_release(pages, 4 * PAGE, &world, other, BOTH), MPID_ERR_ARG,
                       "not registered");
    munmap(pages, 6 * PAGE);
    CHECK_EQ(MPID_Memory_release(pages + 2 * PAGE, 4 * PAGE, &world, MPID_ANY_SOURCE, BOTH), 0);
    CHECK_EQ(counter("bytes_registered"), 0);
}

static void says_why_it_fails(void)
{
    char *pages = map_pages(4), *large = map_pages(LIMIT / PAGE + 1);
    CHECK_EQ(mprotect(pages, PAGE, PROT_READ), 0);
    CHECK_EQ(mprotect(pages + PAGE, PAGE, PROT_NONE), 0);
    CHECK_EQ(munmap(pages + 3 * PAGE, PAGE), 0);
    CHECK_DEVICE_ERROR(MPID_Memory_register(pages + 2 * PAGE, 2 * PAGE, &world, other, BOTH),
                       MPID_ERR_BUFFER, "not mapped");
    CHECK_DEVICE_ERROR(MPID_Memory_register(NULL, 8, &world, other, BOTH), MPID_ERR_BUFFER,
                       "not mapped");
    CHECK_DEVICE_ERROR(MPID_Memory_register_c(pages, SIZE_MAX, &world, other, BOTH),
                       MPID_ERR_BUFFER, "not mapped");
    CHECK_DEVICE_ERROR(MPID_Memory_register(pages, 8, &world, other, MPID_MEM_WRITE),
                       MPID_ERR_BUFFER, "not writable");
    CHECK_DEVICE_ERROR(MPID_Memory_register(pages + PAGE, 8, &world, other, MPID_MEM_READ),
                       MPID_ERR_BUFFER, "not readable");

    CHECK_EQ(MPID_Memory_register(large, LIMIT, &world, other, BOTH), MPID_SUCCESS);
    CHECK_EQ(MPID_Memory_register(large, 8, &world, other, BOTH), MPID_SUCCESS);
    CHECK_DEVICE_ERROR(MPID_Memory_register(large + LIMIT, 1, &world, other, BOTH), MPID_ERR_NO_MEM,
                       "over the limit of 1048576 bytes (SLUICE_REGISTER_LIMIT)");
    CHECK_EQ(counter("registrations_failed"), 6);
    CHECK_EQ(MPID_Memory_release(large, LIMIT, &world, other, BOTH), MPID_SUCCESS);
    CHECK_EQ(MPID_Memory_register(pages, 8, &world, other, MPID_MEM_READ), MPID_SUCCESS);
    CHECK_EQ(counter("bytes_registered"), 2 * PAGE);
}

static void checks_its_arguments(void)
{
    char byte = 0;
    CHECK_EQ(MPID_Memory_register(NULL, 0, &world, other, BOTH), MPID_SUCCESS);
    CHECK_EQ(MPID_Memory_register(NULL, 8, &world, MPID_PROC_NULL, BOTH), MPID_SUCCESS);
    CHECK_EQ(MPID_Memory_release(NULL, 8, &world, MPID_PROC_NULL, BOTH), MPID_SUCCESS);
    CHECK_DEVICE_ERROR(MPID_Memory_register(&byte, -1, &world, other, BOTH), MPID_ERR_COUNT, "-1");
    CHECK_DEVICE_ERROR(MPID_Memory_register(&byte, 1, &world, 2, BOTH), MPID_ERR_RANK, "rank 2");
    CHECK_DEVICE_ERROR(MPID_Memory_register(&byte, 1, &world, other, 0), MPID_ERR_ARG, "rdwt");
    CHECK_EQ(counter("bytes_registered"), 0);
}

int main(void)
{
    start_world(&world);
    other = 1 - world.rank;
    checks_its_arguments();
    faults_in_without_changing_a_byte();
    counts_each_page_once();
    says_why_it_fails();
    end_world(&world);
    CHECK_EQ(counter("bytes_registered"), 0);
    return 0;
}
