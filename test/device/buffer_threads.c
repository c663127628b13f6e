/* Threads pack, copy and reduce by one layout at the same time, with no lock and no MPID_Init. */
// test: abis=mpich sources=mpid/buffer/compile.c,mpid/buffer/pack.c,mpid/buffer/seek.c,mpid/core/error.c,machine/copy.c,machine/profile.c,util/limit.c,mpid/buffer/between_cores.c,machine/handoff.c
#include <pthread.h>

#include "../support/pattern.h"
#include "include/mpid.h"
#include "never_called.h"

/* NOLINTBEGIN(misc-unused-parameters) */
NEVER_CALLED(int gpu_pack(const MPID_Data *from, size_t offset, void *to, size_t length))
NEVER_CALLED(int gpu_unpack(const MPID_Data *to, size_t offset, const void *from, size_t length))
NEVER_CALLED(int gpu_copy(const MPID_Data *to, const MPID_Data *from, size_t length))
/* NOLINTEND(misc-unused-parameters) */

enum { THREADS = 4, ROUNDS = 20, RUN = 24, STRIDE = 40, RUNS = 2000, BYTES = RUN * RUNS };

static MPID_Layout *layout;

static void exclusive_or(const void *left, const void *right, void *out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((uint8_t *)out)[i] = ((const uint8_t *)left)[i] ^ ((const uint8_t *)right)[i];
}

/* From `packed` into `data`, and out again in two pieces into `result`. */
static void go_through(const MPID_Data *data, const char *packed, char *result, size_t cut)
{
    MPID_Handoff readers = {.has_several_readers = cut % 2};
    MPID_Unpack_past_cache(data, cut, packed + cut, BYTES - cut);
    MPID_Unpack_past_cache(data, 0, packed, cut);
    memset(result, 0, BYTES);
    MPID_Pack_for_readers(data, cut, result + cut, BYTES - cut, &readers);
    MPID_Pack_for_readers(data, 0, result, cut, &readers);
}

static void *work(void *argument)
{
    uint64_t seed = (uintptr_t)argument;
    char *memory = allocate((size_t)RUNS * STRIDE), *packed = allocate(BYTES);
    char *result = allocate(BYTES);
    const MPID_Data scattered = MPID_Data_on_host(memory, BYTES, layout);
    const MPID_Data whole = MPID_Data_on_host(memory, BYTES, NULL);
    const MPID_Data in = MPID_Data_host(packed, BYTES), out = MPID_Data_host(result, BYTES);
    CHECK(!MPID_Data_address(&scattered) && MPID_Data_address(&whole) == memory);
    for (int round = 0; round < ROUNDS; round++) {
        const MPID_Data *data = round % 2 ? &scattered : &whole;
        const unsigned id = (unsigned)random_next(&seed);
        pattern_fill(packed, BYTES, id);
        go_through(data, packed, result, (size_t)random_below(&seed, BYTES));
        pattern_check(result, BYTES, id);

        memset(result, 0, BYTES);
        MPID_Copy(&out, data, BYTES);
        MPID_Reduce(exclusive_or, &in, &out, &out, BYTES);
        for (int i = 0; i < BYTES; i++)
            CHECK_EQ(result[i], 0);
    }
    free(memory);
    free(packed);
    free(result);
    return NULL;
}

int main(void)
{
    const MPID_Block run = {.stride = 1, .count = RUN};
    CHECK_EQ(MPID_Layout_new(&run, 1, STRIDE, &layout), MPID_SUCCESS);
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, work, (void *)(i + 1)), 0);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
    MPID_Layout_release(layout);
    return 0;
}
