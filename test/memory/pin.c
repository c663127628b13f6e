/* Under SLUICE_PIN=1 a page is locked from its first registration to its last release. */
#include <sys/resource.h>

#include "device/device.h"

enum { NOBODY = 65534 };

static MPID_Comm world;

static size_t locked_pages(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status != NULL);
    char line[256];
    while (fgets(line, sizeof line, status) && strncmp(line, "VmLck:", 6) != 0)
        continue;
    fclose(status);
    return strtoul(line + 6, NULL, 10) * 1024 / PAGE;
}

static int hold(char *pages, size_t first, size_t count)
{
    return MPID_Memory_register_c(pages + first * PAGE, count * PAGE, &world, 0, MPID_MEM_WRITE);
}

static void release(char *pages, size_t first, size_t count)
{
    CHECK_EQ(MPID_Memory_release(pages + first * PAGE, count * PAGE, &world, 0, MPID_MEM_WRITE), 0);
}

static void overlaps_nest(char *pages)
{
    CHECK_EQ(hold(pages, 0, 8), MPID_SUCCESS);
    CHECK_EQ(hold(pages, 2, 2), MPID_SUCCESS);
    CHECK_EQ(hold(pages, 6, 4), MPID_SUCCESS);
    CHECK_EQ(locked_pages(), 10);
    release(pages, 0, 8);
    CHECK_EQ(locked_pages(), 6);
    release(pages, 2, 2);
    release(pages, 6, 4);
    CHECK_EQ(locked_pages(), 0);
}

static void new_pages_at_an_old_address_are_locked(char *pages)
{
    CHECK_EQ(hold(pages, 0, 4), MPID_SUCCESS);
    CHECK(mmap(pages, 4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
               0) == pages);
    CHECK_EQ(locked_pages(), 0);
    CHECK_EQ(hold(pages, 0, 4), MPID_SUCCESS);
    release(pages, 0, 4);
    CHECK_EQ(locked_pages(), 4);
    munmap(pages + PAGE, PAGE);
    release(pages, 0, 4);
    CHECK_EQ(locked_pages(), 0);
}

static void the_limit_binds_an_ordinary_user(char *pages)
{
    CHECK_EQ(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 * PAGE, 8 * PAGE}), 0);
    const bool is_root = geteuid() == 0;
    CHECK(!is_root || seteuid(NOBODY) == 0);
    CHECK_EQ(hold(pages, 0, 6), MPID_SUCCESS);
    CHECK_DEVICE_ERROR(hold(pages, 4, 6), MPID_ERR_NO_MEM, "RLIMIT_MEMLOCK");
    CHECK_EQ(locked_pages(), 6);
    CHECK_EQ(counter("bytes_registered"), 6 * PAGE);
    release(pages, 0, 6);
    CHECK_EQ(hold(pages, 4, 6), MPID_SUCCESS);
    CHECK(!is_root || seteuid(0) == 0);
}

int main(int argc, char **argv)
{
    start_world(&world);
    if (argc > 1 && strcmp(argv[1], "unpinned") == 0) {
        CHECK_EQ(hold(map_pages(4), 0, 4), MPID_SUCCESS);
        CHECK_EQ(locked_pages(), 0);
    } else {
        overlaps_nest(map_pages(10));
        new_pages_at_an_old_address_are_locked(map_pages(4));
        the_limit_binds_an_ordinary_user(map_pages(10));
    }
    end_world(&world);
    CHECK_EQ(locked_pages(), 0);
    return 0;
}
