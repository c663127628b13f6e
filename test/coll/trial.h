/* One random collective call, and buffers that know what they must hold after it.
 *
 * All data is 32-bit words. Each rank describes it by a datatype of its own choice, and every word
 * of a buffer is compared afterwards, so holes and operands must stay as they were. */
#ifndef SLUICE_TEST_TRIAL_H
#define SLUICE_TEST_TRIAL_H

#include "forms.h"

enum { MOST_RANKS = 64, SHAPES = 8, TRIPLE = 3, FILLER = 0x5a5a5a5a };

/* An element is `words` words that are `stride` apart, the first `lead` words from the origin. */
typedef struct Shape {
    int words, stride, lead;
    MPI_Datatype type;
} Shape;

typedef struct Buffer {
    uint32_t *memory, *before, *after;
    size_t length;
    const Shape *shape;
    MPI_Datatype type, types[MOST_RANKS];
    /* By block, in elements; but `bytes` are the displacements of MPI_Alltoallw. */
    int counts[MOST_RANKS], displs[MOST_RANKS], bytes[MOST_RANKS];
    MPI_Count counts_c[MOST_RANKS];
    MPI_Aint displs_c[MOST_RANKS], bytes_c[MOST_RANKS];
} Buffer;

typedef struct Trial {
    const char *name;
    Call call;
    MPI_Comm comm;
    int rank, size, peers;
    int side, other_side; /* which group of an intercommunicator; else both are 0 */
    int root;             /* as this rank passes it */
    bool is_root, is_leaf, is_in_place;
    uint64_t seed;   /* the same on all ranks, */
    uint64_t luck;   /* and this rank's own */
    int unit, units; /* a block has so many units of words, or if it is varied up to so many */
    Buffer out, in;
} Trial;

static Shape shapes[SHAPES];

/* The first is MPI_UINT32_T, and the first half have one word. */
static inline void make_shapes(void)
{
    shapes[0] = (Shape){1, 1, 0, MPI_UINT32_T};
    for (int i = 1; i < SHAPES; i++) {
        Shape *shape = &shapes[i];
        *shape = (Shape){.words = i & 4 ? TRIPLE : 1, .stride = i & 2 ? 2 : 1, .lead = i & 1};
        const int places[] = {shape->lead, shape->lead + shape->stride,
                              shape->lead + 2 * shape->stride};
        MPI_Datatype words;
        MPI_Type_create_indexed_block(shape->words, 1, places, MPI_UINT32_T, &words);
        MPI_Type_create_resized(words, 0, 4 * shape->words * shape->stride, &shape->type);
        MPI_Type_commit(&shape->type);
        MPI_Type_free(&words);
    }
}

static inline void free_shapes(void)
{
    for (int i = 1; i < SHAPES; i++)
        MPI_Type_free(&shapes[i].type);
}

static inline const Shape *pick_shape(const Trial *trial, uint64_t *random)
{
    return &shapes[random_below(random, trial->unit == TRIPLE ? SHAPES : SHAPES / 2)];
}

/* Names the block that goes from one rank to another; all ranks derive its words from that. */
static inline uint64_t block_key(const Trial *trial, int side, int from, int to)
{
    uint64_t state = trial->seed + (uint64_t)((side * MOST_RANKS + from) * MOST_RANKS + to);
    return random_next(&state);
}

static inline uint32_t word_of(uint64_t key, int index)
{
    return (uint32_t)((key + (uint64_t)index) * (key | 1) >> 16);
}

static inline int block_words(const Trial *trial, uint64_t key, bool is_varied)
{
    if (!is_varied)
        return trial->unit * trial->units;
    return key % 4 == 0 ? 0 : trial->unit * (int)(key / 4 % (uint64_t)(trial->units + 1));
}

/* Scattered blocks lie in falling order, with gaps. */
static inline void buffer_make(Buffer *buffer, const Shape *shape, int blocks, const int words[],
                               bool is_scattered)
{
    int elements = 0;
    for (int i = 0; i < blocks; i++) {
        const int block = is_scattered ? blocks - 1 - i : i;
        buffer->types[block] = shape->type;
        buffer->counts_c[block] = buffer->counts[block] = words[block] / shape->words;
        buffer->displs_c[block] = buffer->displs[block] = elements;
        buffer->bytes_c[block] = buffer->bytes[block] = 4 * elements * shape->words * shape->stride;
        elements += buffer->counts[block] + is_scattered;
    }
    buffer->shape = shape;
    buffer->type = shape->type;
    buffer->length = (size_t)(elements * shape->words * shape->stride) + 2;
    buffer->memory = allocate(3 * buffer->length * sizeof(uint32_t));
    buffer->before = buffer->memory + buffer->length;
    buffer->after = buffer->before + buffer->length;
    memset(buffer->memory, FILLER & 0xff, 3 * buffer->length * sizeof(uint32_t));
}

static inline int word_place(const Buffer *buffer, int block, int index)
{
    const Shape *shape = buffer->shape;
    return shape->lead + (buffer->displs[block] * shape->words + index) * shape->stride;
}

static inline int buffer_words(const Buffer *buffer, int block)
{
    return buffer->counts[block] * buffer->shape->words;
}

/* The block holds this data before the call, and keeps it unless something else is expected. */
static inline void buffer_fill(Buffer *buffer, int block, uint64_t key)
{
    for (int i = 0; i < buffer_words(buffer, block); i++) {
        const int place = word_place(buffer, block, i);
        buffer->memory[place] = buffer->before[place] = buffer->after[place] = word_of(key, i);
    }
}

static inline void buffer_expect(Buffer *buffer, int block, uint64_t key)
{
    for (int i = 0; i < buffer_words(buffer, block); i++)
        buffer->after[word_place(buffer, block, i)] = word_of(key, i);
}

/* Also puts back what the buffer held before, for another start. */
static inline void buffer_check(const Trial *trial, Buffer *buffer)
{
    for (size_t i = 0; i < buffer->length; i++) {
        if (buffer->memory[i] != buffer->after[i])
            FAIL("%s (form %d, in place %d, root %d, %d units of %d, shape %d): rank %d of %d has "
                 "%#x, not %#x, in word %zu of its %s buffer",
                 trial->name, trial->call.form, trial->is_in_place, trial->root, trial->units,
                 trial->unit, (int)(buffer->shape - shapes), trial->rank, trial->size,
                 buffer->memory[i], buffer->after[i], i, buffer == &trial->in ? "receive" : "send");
        buffer->memory[i] = buffer->before[i];
    }
}

/* ---- Running trials ---- */

typedef struct Collective {
    const char *name;
    void (*call)(Trial *);
} Collective;

/* Sizes on both sides of every change of method; the long ones are rare, to keep the test short. */
static inline int pick_units(uint64_t *random, int ranks)
{
    const int medium = ranks > 16 ? 400 : 3000, large = ranks > 5 ? 12000 : 70000;
    const int bounds[] = {2, 5, 5, 20, 20, 90, 400, medium, medium, large};
    return random_below(random, bounds[random_below(random, COUNT_OF(bounds))]);
}

static inline void pick_root(Trial *trial, uint64_t *random)
{
    const bool is_inter = trial->side != trial->other_side;
    const bool root_is_here = random_below(random, 2) == trial->side || !is_inter;
    const int root = random_below(random, root_is_here ? trial->size : trial->peers);
    trial->is_root = root_is_here && root == trial->rank;
    trial->is_leaf = !is_inter || !root_is_here;
    trial->root = trial->is_leaf ? root : trial->is_root ? MPI_ROOT : MPI_PROC_NULL;
}

/* `side` is -1 on an intracommunicator. */
static inline void trial_begin(Trial *trial, MPI_Comm comm, int side, uint64_t *random)
{
    *trial = (Trial){.comm = comm, .seed = random_next(random), .call.request = MPI_REQUEST_NULL};
    MPI_Comm_rank(comm, &trial->rank);
    MPI_Comm_size(comm, &trial->size);
    trial->peers = trial->size;
    if (side >= 0) {
        MPI_Comm_remote_size(comm, &trial->peers);
        trial->side = side;
        trial->other_side = !side;
    }
    trial->luck = trial->seed + (uint64_t)world_rank();
    trial->call.form = random_below(random, FORMS);
    trial->call.is_large = random_below(&trial->luck, 2);
    trial->is_in_place = random_below(random, 3) == 0 && side < 0;
    trial->unit = random_below(random, 2) ? TRIPLE : 1;
    trial->units = pick_units(random, world_size());
    pick_root(trial, random);
}

/* Persistent requests are started in an order that differs from rank to rank. */
static inline void finish_batch(Trial trials[], int count, bool only_persistent)
{
    for (int i = 0; i < count; i++) {
        Call *call = &trials[(i + world_rank()) % count].call;
        if (call->form == PERSISTENT)
            MPI_Start(&call->request);
    }
    for (int i = count - 1; i >= 0; i--) {
        if (only_persistent && trials[i].call.form != PERSISTENT)
            continue;
        MPI_Wait(&trials[i].call.request, MPI_STATUS_IGNORE);
        buffer_check(&trials[i], &trials[i].out);
        buffer_check(&trials[i], &trials[i].in);
    }
}

/* Calls every collective once, in batches that are under way together. */
static inline void run_trials(const Collective collectives[], int count, MPI_Comm comm, int side,
                              uint64_t *random)
{
    enum { BATCH = 4 };
    Trial trials[BATCH];
    for (int first = 0; first < count; first += BATCH) {
        const int size = count - first < BATCH ? count - first : BATCH;
        for (int i = 0; i < size; i++) {
            trial_begin(&trials[i], comm, side, random);
            trials[i].name = collectives[first + i].name;
            collectives[first + i].call(&trials[i]);
        }
        finish_batch(trials, size, false);
        finish_batch(trials, size, true);
        for (int i = 0; i < size; i++) {
            if (trials[i].call.form == PERSISTENT)
                MPI_Request_free(&trials[i].call.request);
            free(trials[i].out.memory);
            free(trials[i].in.memory);
        }
    }
}

#endif
