/* MPID_Memory_register's contract, on whichever channel. Needs SLUICE_REGISTER_LIMIT=1M. */
#include <fcntl.h>
#include <sys/stat.h>

#include "device/device.h"
#include "support/forbid.h"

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

static void touches_no_page(void)
{
    char *pages = map_pages(8);
    memset(pages, 0x5a, PAGE);
    CHECK_EQ(MPID_Memory_register(pages + 1, 3 * PAGE, &world, other, BOTH), MPID_SUCCESS);
    const bool card_pins = getenv("GUEST_IMAGE") && MPID_Peer_node(0) != MPID_Peer_node(1);
    CHECK_EQ(resident_pages(pages, 8), card_pins ? 4 : 1);
    for (size_t i = 0; i < 4 * PAGE; i++)
        CHECK_EQ(pages[i], i < PAGE ? 0x5a : 0);
    CHECK_EQ(MPID_Memory_release(pages + 1, 3 * PAGE, &world, other, BOTH), MPID_SUCCESS);
    const int unchecked = BOTH | MPID_MEM_UNCHECKED;
    CHECK_EQ(MPID_Memory_register(pages, PAGE, &world, world.rank, unchecked), MPID_SUCCESS);
    CHECK_EQ(MPID_Memory_release(pages, PAGE, &world, world.rank, unchecked), MPID_SUCCESS);
}

static void leaves_a_mapped_file_alone(void)
{
    struct stat before, after;
    const int file = open(".", O_TMPFILE | O_RDWR, 0600);
    CHECK(file >= 0 && ftruncate(file, LIMIT) == 0);
    CHECK(futimens(file, (struct timespec[]){{1, 0}, {1, 0}}) == 0);
    char *pages = mmap(NULL, LIMIT, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(pages != MAP_FAILED && fstat(file, &before) == 0);
    CHECK_EQ(MPID_Memory_register(pages, LIMIT, &world, world.rank, BOTH), MPID_SUCCESS);
    CHECK_EQ(MPID_Memory_release(pages, LIMIT, &world, world.rank, BOTH), MPID_SUCCESS);
    CHECK(fstat(file, &after) == 0 && after.st_blocks == before.st_blocks);
    CHECK_EQ(after.st_mtime, before.st_mtime);
    munmap(pages, LIMIT);
    close(file);
}

/* Against a count for each page. */
static void counts_random_overlaps(void)
{
    enum { PAGES = 200, HELD = 12 };
    char *pages = map_pages(PAGES);
    int users[PAGES] = {0}, first[HELD] = {0}, count[HELD] = {0};
    uint64_t seed = 5;
    for (int step = 0; step < 1000 + HELD; step++) {
        const int slot = step % HELD;
        MPID_Memory_release(pages + first[slot] * PAGE, count[slot] * PAGE, &world, world.rank,
                            BOTH);
        for (int i = 0; i < count[slot]; i++)
            users[first[slot] + i]--;
        first[slot] = random_below(&seed, PAGES - 40);
        count[slot] = step < 1000 ? random_below(&seed, 40) : 0;
        CHECK_EQ(MPID_Memory_register_c(pages + first[slot] * PAGE, count[slot] * PAGE, &world,
                                        world.rank, BOTH),
                 MPID_SUCCESS);
        size_t in_use = 0;
        for (int page = 0; page < PAGES; page++) {
            users[page] += page >= first[slot] && page < first[slot] + count[slot];
            in_use += users[page] > 0;
        }
        CHECK_EQ(counter("bytes_registered"), in_use * PAGE);
    }
}

/* With a step for each page, this would outlast the test's timeout. */
static void takes_any_length(void)
{
    const size_t length = (size_t)1 << 40;
    char *space = mmap(NULL, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(space != MAP_FAILED);
    for (int i = 0; i < 1000; i++) {
        CHECK_EQ(MPID_Memory_register_c(space, length, &world, other, MPID_MEM_READ), 0);
        CHECK_EQ(counter("bytes_registered"), length);
        CHECK_EQ(MPID_Memory_release(space, length, &world, other, MPID_MEM_READ), 0);
    }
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
    CHECK_EQ(MPID_Memory_register(large, 8, &world, world.rank, BOTH), MPID_SUCCESS);
    CHECK_DEVICE_ERROR(MPID_Memory_register(large + LIMIT, 1, &world, other, BOTH), MPID_ERR_NO_MEM,
                       "over the limit of 1048576 bytes (SLUICE_REGISTER_LIMIT)");
    CHECK_EQ(counter("registrations_failed"), 6);
    CHECK_EQ(MPID_Memory_release(large, LIMIT, &world, other, BOTH), MPID_SUCCESS);
    CHECK_EQ(MPID_Memory_register(pages, 8, &world, world.rank, MPID_MEM_READ), MPID_SUCCESS);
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

int main(int argc, char **argv)
{
    const char *variant = argc > 1 ? argv[1] : "";
    start_world(&world);
    other = 1 - world.rank;
    if (strcmp(variant, "old-kernel") == 0)
        forbid_system_call(SYS_ioctl);
    if (strcmp(variant, "long") == 0) {
        takes_any_length();
    } else {
        checks_its_arguments();
        touches_no_page();
        leaves_a_mapped_file_alone();
        counts_random_overlaps();
        counts_each_page_once();
        says_why_it_fails();
    }
    end_world(&world);
    CHECK_EQ(counter("bytes_registered"), 0);
    return 0;
}
