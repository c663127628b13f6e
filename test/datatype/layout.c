/* The device's packing engine, alone: any piece of a random layout, against a list of its bytes. */
// test: abis=mpich sources=mpid/buffer/compile.c,mpid/buffer/pack.c,mpid/buffer/seek.c,mpid/core/error.c,machine/copy.c,machine/profile.c,util/limit.c
#include <sys/uio.h>

#include "../support/check.h"
#include "device/never_called.h"
#include "include/mpid.h"

/* NOLINTBEGIN(misc-unused-parameters) */
NEVER_CALLED(int gpu_pack(const MPID_Data *from, size_t offset, void *to, size_t length))
NEVER_CALLED(int gpu_unpack(const MPID_Data *to, size_t offset, const void *from, size_t length))
NEVER_CALLED(int gpu_copy(const MPID_Data *to, const MPID_Data *from, size_t length))
/* NOLINTEND(misc-unused-parameters) */

enum { ROUNDS = 1500, MOST_BYTES = 20000, MOST_BLOCKS = 20, MOST_SPANS = 9 };

static uint64_t seed = 1;

/* A layout within [0, extent), and where each of its packed bytes lies. */
typedef struct Model {
    MPID_Layout *layout;
    ptrdiff_t *places, extent;
    size_t size;
} Model;

static void model_free(Model *model)
{
    MPID_Layout_release(model->layout);
    free(model->places);
}

/* Appends a block of what fits, forwards or backwards, with or without gaps. */
static MPID_Block add_block(Model *model, const Model *element)
{
    const size_t wish = 1 + (size_t)random_below(&seed, random_below(&seed, 3) ? 3 : 150);
    const size_t room = (MOST_BYTES - model->size) / element->size;
    const ptrdiff_t step = element->extent + (random_below(&seed, 3) == 0);
    MPID_Block block = {model->extent + random_below(&seed, 2), step, wish < room ? wish : room,
                        element->layout};
    model->extent = block.offset + (ptrdiff_t)block.count * step;
    if (random_below(&seed, 8) == 0) {
        block.offset = model->extent - step;
        block.stride = -step;
    }
    for (size_t e = 0; e < block.count; e++)
        for (size_t i = 0; i < element->size; i++)
            model->places[model->size++] =
                block.offset + (ptrdiff_t)e * block.stride + element->places[i];
    return block;
}

static Model model_random(int depth)
{
    Model model = {.places = allocate((depth > 0 ? MOST_BYTES : 1) * sizeof *model.places)};
    if (depth == 0) {
        model.size = model.extent = 1;
        return model;
    }
    Model elements[] = {model_random(depth - 1), model_random(random_below(&seed, depth))};
    MPID_Block blocks[MOST_BLOCKS];
    const int count = random_below(&seed, 2) ? 1 : 1 + random_below(&seed, MOST_BLOCKS);
    for (int i = 0; i < count; i++)
        blocks[i] = add_block(&model, &elements[random_below(&seed, 3) == 0]);
    CHECK_EQ(MPID_Layout_new(blocks, (size_t)count, model.extent, &model.layout), MPID_SUCCESS);
    model_free(&elements[0]);
    model_free(&elements[1]);
    return model;
}

static size_t place_of(const Model *model, size_t offset)
{
    return offset / model->size * (size_t)model->extent +
           (size_t)model->places[offset % model->size];
}

static void check_piece(const Model *model, const MPID_Data *data, size_t span, size_t offset,
                        size_t length)
{
    char *packed = allocate(length), *actual = allocate(span), *wanted = allocate(span);
    MPID_Pack(data, offset, packed, length);
    for (size_t i = 0; i < length; i++) {
        const size_t place = place_of(model, offset + i);
        CHECK_EQ(packed[i], ((char *)data->base)[place]);
        wanted[place] = packed[i];
    }
    MPID_Unpack(&(MPID_Data){actual, data->bytes, data->layout}, offset, packed, length);
    CHECK(memcmp(actual, wanted, span) == 0);
    free(packed);
    free(actual);
    free(wanted);
}

static void check_spans(const Model *model, const MPID_Data *data, size_t offset)
{
    struct iovec spans[MOST_SPANS];
    size_t bytes, next = offset;
    const size_t count = MPID_Spans(data, offset, spans, MOST_SPANS, &bytes);
    for (size_t s = 0; s < count; s++) {
        char *start = spans[s].iov_base;
        for (size_t i = 0; i < spans[s].iov_len; i++)
            CHECK_EQ(start + i - (char *)data->base, place_of(model, next++));
        CHECK(next == data->bytes || place_of(model, next) != place_of(model, next - 1) + 1);
    }
    CHECK_EQ(next, offset + bytes);
    CHECK(count == MOST_SPANS || next == data->bytes);
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        Model model = model_random(1 + round % 4);
        const size_t count = 1 + (size_t)random_below(&seed, MOST_BYTES / (int)model.size);
        const size_t span = count * (size_t)model.extent;
        char *buffer = allocate(span);
        for (size_t i = 0; i < span; i++)
            buffer[i] = (char)(1 + i % 251);
        const MPID_Data data = {buffer, count * model.size, model.layout};
        check_piece(&model, &data, span, 0, data.bytes);
        for (int piece = 0; piece < 4; piece++) {
            const int offset = random_below(&seed, (int)data.bytes);
            const int length = random_below(&seed, (int)data.bytes - offset + 1) >> 3 * piece;
            check_piece(&model, &data, span, (size_t)offset, (size_t)length);
            check_spans(&model, &data, (size_t)offset);
        }
        free(buffer);
        model_free(&model);
    }
    return 0;
}
