/* For tests that use the device without MPI. */
#ifndef SLUICE_TEST_DEVICE_H
#define SLUICE_TEST_DEVICE_H

#include <mpid.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/check.h"

/* `call` must return a device's error of that class, whose message contains `words`. */
#define CHECK_DEVICE_ERROR(call, error_class, words)                           \
    do {                                                                       \
        char text_[512] = "";                                                  \
        const int code_ = (call);                                              \
        MPID_Error_text(code_, text_, sizeof text_);                           \
        if (MPID_Error_class(code_) != (error_class) || !strstr(text_, words)) \
            FAIL("%s gave class %d, \"%s\"; wanted %s with \"%s\"", #call,     \
                 MPID_Error_class(code_), text_, #error_class, words);         \
    } while (0)

#define PAGE ((size_t)getpagesize())

static inline void start_world(MPID_Comm *world)
{
    static int peers[64];
    CHECK_EQ(MPID_Init(), MPID_SUCCESS);
    for (int rank = 0; rank < MPIR_Process.size; rank++)
        peers[rank] = rank;
    MPID_Comm_init(world, MPIR_Process.world_context, MPIR_Process.rank, MPIR_Process.size, peers);
}

static inline void end_world(MPID_Comm *world)
{
    MPID_Comm_destroy(world);
    CHECK_EQ(MPID_Finalize(), MPID_SUCCESS);
}

static inline uint64_t counter(const char *name)
{
    for (int i = 0; MPID_Counter(i); i++)
        if (strcmp(MPID_Counter(i)->name, name) == 0)
            return *(const uint64_t *)MPID_Counter(i)->value;
    FAIL("there is no counter %s", name);
}

static inline char *map_pages(size_t count)
{
    char *pages =
        mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    return pages;
}

#endif
