/* Random nested datatypes, each with a plain list of its values as the standard defines it. */
#ifndef SLUICE_TEST_MODEL_H
#define SLUICE_TEST_MODEL_H

#include "../support/check.h"

typedef struct Value {
    MPI_Aint offset;
    int size;
} Value;

typedef struct Model {
    MPI_Datatype type;
    Value *values;
    int count, capacity;
    MPI_Aint size;
    MPI_Aint low, high; /* of the values */
    MPI_Aint lb, ub;
    bool is_resized;
} Model;

/* With `only`, every value is of that type. */
typedef struct Maker {
    uint64_t seed;
    MPI_Datatype only;
} Maker;

enum { MOST_BLOCKS = 24, MOST_VALUES = 4000 };

static inline MPI_Aint model_extent(const Model *model)
{
    return model->ub - model->lb;
}

static inline void model_add(Model *model, MPI_Aint offset, int size)
{
    if (model->count == model->capacity) {
        model->capacity = 2 * model->capacity + 8;
        Value *larger = realloc(model->values, (size_t)model->capacity * sizeof *larger);
        CHECK(larger != NULL);
        model->values = larger;
    }
    if (model->count == 0 || offset < model->low)
        model->low = offset;
    if (model->count == 0 || offset + size > model->high)
        model->high = offset + size;
    model->values[model->count++] = (Value){offset, size};
    model->size += size;
}

/* Adds `count` elements in a row. */
static inline void model_append(Model *model, MPI_Aint offset, int count, const Model *element)
{
    for (int e = 0; e < count; e++, offset += model_extent(element)) {
        const bool is_first = model->count == 0 && !model->is_resized;
        if (is_first || offset + element->lb < model->lb)
            model->lb = offset + element->lb;
        if (is_first || offset + element->ub > model->ub)
            model->ub = offset + element->ub;
        model->is_resized |= element->is_resized;
        for (int v = 0; v < element->count; v++)
            model_add(model, offset + element->values[v].offset, element->values[v].size);
    }
}

static inline void model_free(Model *model)
{
    MPI_Type_free(&model->type);
    free(model->values);
}

static inline Model model_value(Maker *maker)
{
    const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE, MPI_C_DOUBLE_COMPLEX};
    const MPI_Datatype any = types[random_below(&maker->seed, COUNT_OF(types))];
    Model model = {0};
    int size;
    MPI_Type_dup(maker->only == MPI_DATATYPE_NULL ? any : maker->only, &model.type);
    MPI_Type_size(model.type, &size);
    model_add(&model, 0, size);
    model.ub = size;
    return model;
}

/* Mostly a few, sometimes many, but never so many that the values exceed their limit. */
static inline int some(Maker *maker, int values_each)
{
    const int most = random_below(&maker->seed, 4) == 0 ? 300 : 4;
    const int room = MOST_VALUES / values_each;
    return 1 + random_below(&maker->seed, room < 1 ? 1 : room < most ? room : most);
}

static inline Model model_vector(Maker *maker, const Model *inner)
{
    Model model = {0};
    const int length = some(maker, 8 * inner->count), count = some(maker, length * inner->count);
    int stride = length + random_below(&maker->seed, 3);
    stride *= random_below(&maker->seed, 4) == 0 ? -1 : 1;
    if (random_below(&maker->seed, 2))
        MPI_Type_vector(count, length, stride, inner->type, &model.type);
    else
        MPI_Type_create_hvector(count, length, stride * model_extent(inner), inner->type,
                                &model.type);
    for (int i = 0; i < count; i++)
        model_append(&model, i * stride * model_extent(inner), length, inner);
    return model;
}

/* Some blocks are empty, and some change places. */
static inline Model model_indexed(Maker *maker, const Model *inner)
{
    Model model = {0};
    int lengths[MOST_BLOCKS], starts[MOST_BLOCKS];
    const int count = 1 + (some(maker, 3 * inner->count) - 1) % MOST_BLOCKS;
    for (int i = 0, next = -3; i < count; i++) {
        const int other = random_below(&maker->seed, 3) ? i : random_below(&maker->seed, i + 1);
        lengths[i] = other < i ? lengths[other] : 0;
        starts[i] = other < i ? starts[other] : 0;
        lengths[other] = (i == 0) + random_below(&maker->seed, 4);
        starts[other] = next + random_below(&maker->seed, 2);
        next = starts[other] + lengths[other];
    }
    MPI_Type_indexed(count, lengths, starts, inner->type, &model.type);
    for (int i = 0; i < count; i++)
        model_append(&model, starts[i] * model_extent(inner), lengths[i], inner);
    return model;
}

static inline Model model_subarray(Maker *maker, const Model *inner)
{
    Model model = {0};
    const int columns = some(maker, 4 * inner->count), rows = some(maker, columns * inner->count);
    const int starts[] = {random_below(&maker->seed, 2), random_below(&maker->seed, 2)};
    const int sizes[] = {rows + 1, columns + starts[1] + random_below(&maker->seed, 2)};
    MPI_Type_create_subarray(2, sizes, (int[]){rows, columns}, starts, MPI_ORDER_C, inner->type,
                             &model.type);
    for (int row = starts[0]; row < starts[0] + rows; row++)
        model_append(&model, (row * sizes[1] + starts[1]) * model_extent(inner), columns, inner);
    model.lb = 0;
    model.ub = sizes[0] * sizes[1] * model_extent(inner);
    model.is_resized = true;
    return model;
}

/* Gives the model bounds of its own, just around its values. */
static inline void model_resize(Maker *maker, Model *model)
{
    MPI_Datatype old = model->type;
    model->lb = model->low - 4 * random_below(&maker->seed, 2);
    model->ub = model->high + 4 * random_below(&maker->seed, 3);
    model->is_resized = true;
    MPI_Type_create_resized(old, model->lb, model_extent(model), &model->type);
    MPI_Type_free(&old);
}

static inline Model model_random(Maker *maker, int depth);

static inline Model model_struct(Maker *maker, int depth)
{
    enum { MOST_FIELDS = 4 };
    Model model = {0}, fields[MOST_FIELDS];
    int lengths[MOST_FIELDS];
    MPI_Aint offsets[MOST_FIELDS], next = 0;
    MPI_Datatype types[MOST_FIELDS];
    const int count = 1 + random_below(&maker->seed, MOST_FIELDS);
    for (int i = 0; i < count; i++) {
        fields[i] = model_random(maker, random_below(&maker->seed, depth));
        types[i] = fields[i].type;
        lengths[i] = some(maker, 16 * fields[i].count);
        next += 4 * random_below(&maker->seed, 2);
        offsets[i] = next - fields[i].low;
        next += lengths[i] * model_extent(&fields[i]);
        model_append(&model, offsets[i], lengths[i], &fields[i]);
    }
    MPI_Type_create_struct(count, lengths, offsets, types, &model.type);
    for (int i = 0; i < count; i++)
        model_free(&fields[i]);
    model_resize(maker, &model);
    return model;
}

/* No two of its values overlap, nor do those of elements in a row. It is not committed. */
static inline Model model_random(Maker *maker, int depth)
{
    if (depth == 0)
        return model_value(maker);
    const int choice = random_below(&maker->seed, 6);
    if (choice == 0)
        return model_struct(maker, depth);
    Model inner = model_random(maker, depth - 1);
    if (choice == 1) {
        model_resize(maker, &inner);
        return inner;
    }
    const Model model = choice == 2   ? model_indexed(maker, &inner)
                        : choice == 3 ? model_subarray(maker, &inner)
                                      : model_vector(maker, &inner);
    model_free(&inner);
    return model;
}

/* ---- Buffers of `count` elements. Their first byte lies `low` from the address that MPI gets. */

static inline size_t model_span(const Model *model, int count)
{
    return (size_t)(count * model_extent(model));
}

static inline void *model_address(const Model *model, void *buffer)
{
    return (void *)((uintptr_t)buffer - (uintptr_t)model->low);
}

/* Copies the first `bytes` of the packed form to or from the buffer. */
static inline void model_copy(const Model *model, char *buffer, char *packed, size_t bytes,
                              bool is_packing)
{
    for (; bytes > 0; buffer += model_extent(model))
        for (int v = 0; v < model->count && bytes > 0; v++) {
            char *place = buffer + (model->values[v].offset - model->low);
            const size_t whole = (size_t)model->values[v].size,
                         size = whole < bytes ? whole : bytes;
            memcpy(is_packing ? packed : place, is_packing ? place : packed, size);
            packed += size;
            bytes -= size;
        }
}

static inline char *random_bytes(uint64_t *seed, size_t size)
{
    char *bytes = allocate(size + sizeof(uint64_t));
    for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
        const uint64_t word = random_next(seed);
        memcpy(bytes + i, &word, sizeof word);
    }
    return bytes;
}

/* Enough elements for about `bytes`, in a buffer that is not much more than a few times that. */
static inline int model_count_for(const Model *model, size_t bytes)
{
    const size_t by_size = bytes / (size_t)model->size, by_span = 4 * bytes / model_span(model, 1);
    return 1 + (int)(by_size < by_span ? by_size : by_span);
}

#endif
