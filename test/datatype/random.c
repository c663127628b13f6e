/* Random nested datatypes against their models: bounds, packing, messages and counts of elements.
 */
// test: ranks=2
#include "model.h"

enum { ROUNDS = 500 };

static void check_bounds(const Model *model)
{
    MPI_Count size, lb, extent;
    MPI_Type_size_c(model->type, &size);
    CHECK_EQ(size, model->size);
    MPI_Type_get_extent_c(model->type, &lb, &extent);
    CHECK_EQ(lb, model->lb);
    CHECK_EQ(extent, model_extent(model));
    MPI_Type_get_true_extent_c(model->type, &lb, &extent);
    CHECK_EQ(lb, model->low);
    CHECK_EQ(extent, model->high - model->low);
}

/* The same on every rank. */
typedef struct Sample {
    int count, bytes;
    size_t span;
    char *source, *packed; /* a buffer, and its packed form */
    char *actual, *wanted; /* two equal buffers to unpack into */
} Sample;

static Sample sample_new(Maker *maker, const Model *model, size_t about)
{
    Sample sample = {.count = model_count_for(model, about)};
    sample.bytes = (int)(sample.count * model->size);
    sample.span = model_span(model, sample.count);
    sample.source = random_bytes(&maker->seed, sample.span);
    sample.packed = allocate((size_t)sample.bytes);
    model_copy(model, sample.source, sample.packed, (size_t)sample.bytes, true);
    sample.actual = random_bytes(&maker->seed, sample.span);
    sample.wanted = memcpy(allocate(sample.span), sample.actual, sample.span);
    return sample;
}

static void sample_free(Sample *sample)
{
    free(sample->source);
    free(sample->packed);
    free(sample->actual);
    free(sample->wanted);
}

/* Both buffers get `bytes` of the packed form: one has, and the other does now. */
static void check_unpacked(const Model *model, const Sample *sample, int bytes)
{
    model_copy(model, sample->wanted, sample->packed, (size_t)bytes, false);
    CHECK(memcmp(sample->actual, sample->wanted, sample->span) == 0);
}

static void check_packing(const Model *model, const Sample *sample)
{
    char *packed = allocate((size_t)sample->bytes);
    int position = 0;
    MPI_Pack(model_address(model, sample->source), sample->count, model->type, packed,
             sample->bytes, &position, MPI_COMM_WORLD);
    CHECK_EQ(position, sample->bytes);
    CHECK(memcmp(packed, sample->packed, (size_t)sample->bytes) == 0);
    position = 0;
    MPI_Unpack(packed, sample->bytes, &position, model_address(model, sample->actual),
               sample->count, model->type, MPI_COMM_WORLD);
    CHECK_EQ(position, sample->bytes);
    check_unpacked(model, sample, sample->bytes);
    free(packed);
}

static void check_external32(const Model *model, const Sample *sample)
{
    char *external = allocate((size_t)sample->bytes);
    MPI_Aint position = 0;
    MPI_Pack_external("external32", model_address(model, sample->source), sample->count,
                      model->type, external, sample->bytes, &position);
    CHECK_EQ(position, sample->bytes);
    position = 0;
    MPI_Unpack_external("external32", external, sample->bytes, &position,
                        model_address(model, sample->actual), sample->count, model->type);
    check_unpacked(model, sample, sample->bytes);
    free(external);
}

static void check_whole_message(const Model *model, const Sample *sample, int peer)
{
    MPI_Status status;
    int count;
    MPI_Sendrecv(model_address(model, sample->source), sample->count, model->type, peer, 0,
                 model_address(model, sample->actual), sample->count, model->type, peer, 0,
                 MPI_COMM_WORLD, &status);
    check_unpacked(model, sample, sample->bytes);
    MPI_Get_count(&status, model->type, &count);
    CHECK_EQ(count, sample->count);
}

static void check_short_message(const Model *model, const Sample *sample, int peer, int values)
{
    int bytes = (int)(values / model->count * model->size), count;
    for (int v = 0; v < values % model->count; v++)
        bytes += model->values[v].size;
    MPI_Status status;
    MPI_Sendrecv(sample->packed, bytes, MPI_PACKED, peer, 0, model_address(model, sample->actual),
                 sample->count, model->type, peer, 0, MPI_COMM_WORLD, &status);
    check_unpacked(model, sample, bytes);
    MPI_Get_elements(&status, model->type, &count);
    CHECK_EQ(count, values);
    MPI_Get_count(&status, model->type, &count);
    CHECK_EQ(count, values % model->count ? MPI_UNDEFINED : values / model->count);

    MPI_Status_set_elements(&status, MPI_BYTE, 0);
    MPI_Status_set_elements(&status, model->type, values);
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK_EQ(count, bytes);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    Maker maker = {.seed = 1, .only = MPI_DATATYPE_NULL};
    for (int round = 0; round < ROUNDS; round++) {
        Model model = model_random(&maker, 1 + round % 5);
        MPI_Type_commit(&model.type);
        check_bounds(&model);

        /* From one element to more than every protocol's threshold. */
        Sample sample = sample_new(&maker, &model, (size_t)1 << random_below(&maker.seed, 20));
        const int peer = random_below(&maker.seed, 4) ? 1 - world_rank() : world_rank();
        const int choice = random_below(&maker.seed, 6);
        if (choice == 0)
            check_packing(&model, &sample);
        else if (choice == 1)
            check_external32(&model, &sample);
        else if (choice < 4)
            check_whole_message(&model, &sample, peer);
        else
            check_short_message(&model, &sample, peer,
                                random_below(&maker.seed, sample.count * model.count));
        sample_free(&sample);
        model_free(&model);
    }
    return MPI_Finalize();
}
