/* What a datatype looks like in a file whose values have other sizes than in memory.
 *
 * The standard has it constructed again, by the same calls, from values of the file's sizes. So
 * displacements that count elements are scaled, and those that count bytes are not. */
#include <search.h>
#include <stdlib.h>

#include "generated/datatype.h"
#include "mpi/core/error.h"
#include "mpi/datatype/recipe.h"
#include "mpi/io/datarep.h"

/* Hands out a recipe's numbers in the order of its constructor's parameters. */
typedef struct Reader {
    const MPI_Count *next[MPIR_SORTS];
    bool is_large;
} Reader;

static Reader reader_of(const MPIR_Recipe *recipe)
{
    Reader reader = {.next = {recipe->numbers},
                     .is_large = recipe->lengths[MPIR_SORT_LARGE_COUNT] > 0};
    for (MPIR_Sort sort = 1; sort < MPIR_SORTS; sort++)
        reader.next[sort] = reader.next[sort - 1] + recipe->lengths[sort - 1];
    return reader;
}

static const MPI_Count *take(Reader *reader, MPIR_Sort sort, MPI_Count length)
{
    reader->next[sort] += length;
    return reader->next[sort] - length;
}

static int integer(Reader *reader)
{
    return (int)*take(reader, MPIR_SORT_INTEGER, 1);
}

static const MPI_Count *counts(Reader *reader, MPI_Count length)
{
    return take(reader, reader->is_large ? MPIR_SORT_LARGE_COUNT : MPIR_SORT_INTEGER, length);
}

static const MPI_Count *addresses(Reader *reader, MPI_Count length)
{
    return take(reader, reader->is_large ? MPIR_SORT_LARGE_COUNT : MPIR_SORT_ADDRESS, length);
}

static int repeat_subarray(Reader *in, MPIR_Datatype *old, MPIR_Datatype **type)
{
    const int ndims = integer(in);
    const MPI_Count *sizes = counts(in, ndims), *subsizes = counts(in, ndims);
    const MPI_Count *starts = counts(in, ndims);
    return MPIR_Type_create_subarray(ndims, sizes, subsizes, starts, integer(in), old, type, true);
}

static int repeat_darray(Reader *in, MPIR_Datatype *old, MPIR_Datatype **type)
{
    const int size = integer(in), rank = integer(in), ndims = integer(in);
    const MPI_Count *gsizes = counts(in, ndims);
    int *distribs = calloc((size_t)ndims, 3 * sizeof *distribs);
    if (!distribs)
        return MPIR_No_memory("a datatype");
    const int *dargs = distribs + ndims, *psizes = dargs + ndims;
    for (int i = 0; i < 3 * ndims; i++)
        distribs[i] = integer(in);
    const int error = MPIR_Type_create_darray(size, rank, ndims, gsizes, distribs, dargs, psizes,
                                              integer(in), old, type, true);
    free(distribs);
    return error;
}

/* The constructors that take a count, then one or many block lengths, then where the blocks are. */
static int repeat_blocks(int combiner, Reader *in, MPIR_Datatype *const old[], MPIR_Datatype **type)
{
    const MPI_Count n = *counts(in, 1);
    const bool lengths_vary = combiner == MPI_COMBINER_INDEXED ||
                              combiner == MPI_COMBINER_HINDEXED || combiner == MPI_COMBINER_STRUCT;
    const MPI_Count *lengths = counts(in, lengths_vary ? n : 1);
    switch (combiner) {
    case MPI_COMBINER_VECTOR:
        return MPIR_Type_vector(n, *lengths, *counts(in, 1), *old, type, true);
    case MPI_COMBINER_HVECTOR:
        return MPIR_Type_create_hvector(n, *lengths, *addresses(in, 1), *old, type, true);
    case MPI_COMBINER_INDEXED:
        return MPIR_Type_indexed(n, lengths, counts(in, n), *old, type, true);
    case MPI_COMBINER_HINDEXED:
        return MPIR_Type_create_hindexed(n, lengths, addresses(in, n), *old, type, true);
    case MPI_COMBINER_INDEXED_BLOCK:
        return MPIR_Type_create_indexed_block(n, *lengths, counts(in, n), *old, type, true);
    case MPI_COMBINER_HINDEXED_BLOCK:
        return MPIR_Type_create_hindexed_block(n, *lengths, addresses(in, n), *old, type, true);
    default:
        return MPIR_Type_create_struct(n, lengths, addresses(in, n), old, type, true);
    }
}

/* Calls a recipe's constructor again, with other datatypes. */
static int repeat(const MPIR_Recipe *recipe, MPIR_Datatype *const old[], MPIR_Datatype **type)
{
    Reader in = reader_of(recipe);
    switch (recipe->combiner) {
    case MPI_COMBINER_DUP:
        return MPIR_Type_contiguous(1, *old, type, true);
    case MPI_COMBINER_CONTIGUOUS:
        return MPIR_Type_contiguous(*counts(&in, 1), *old, type, true);
    case MPI_COMBINER_RESIZED: {
        const MPI_Count *bounds = addresses(&in, 2);
        return MPIR_Type_create_resized(*old, bounds[0], bounds[1], type, true);
    }
    case MPI_COMBINER_SUBARRAY:
        return repeat_subarray(&in, *old, type);
    case MPI_COMBINER_DARRAY:
        return repeat_darray(&in, *old, type);
    default:
        return repeat_blocks(recipe->combiner, &in, old, type);
    }
}

/* A value, or a pair such as MPI_DOUBLE_INT, is a row of bytes without padding. */
static int translate_predefined(const Datarep *datarep, MPIR_Datatype *type,
                                MPIR_Datatype **in_file)
{
    MPI_Count total = 0, size;
    for (MPI_Count offset = 0; offset < type->size; total += size) {
        const MPIR_Datatype *value = MPIR_Datatype_value_at(type, offset, &(MPI_Count){1});
        TRY(MPIR_Datarep_value_size(datarep, value, &size));
        offset += value->size;
    }
    TRY(MPIR_Type_contiguous(total, MPIR_FIND(DATATYPE, MPI_BYTE), in_file, true));
    (*in_file)->depth = type->depth; /* or the deepest datatypes would come out too deep */
    return MPI_SUCCESS;
}

/* ---- The walk through a datatype's parts. It keeps a stack of its own, since they may nest deeper
 * than a thread's, and translates each part once, however often it is used. ---- */

typedef struct Translation {
    MPIR_Datatype *type;
    MPIR_Datatype *in_file;      /* a reference, once it is known */
    struct Translation *waiting; /* the one below it on the stack */
    MPI_Count parts_done;
    MPIR_Datatype *parts[]; /* of its recipe, as they are in the file */
} Translation;

static int by_type(const void *a, const void *b)
{
    const uintptr_t one = (uintptr_t)((const Translation *)a)->type;
    const uintptr_t other = (uintptr_t)((const Translation *)b)->type;
    return (one > other) - (one < other);
}

static void free_translation(void *translation)
{
    MPIR_Release(((Translation *)translation)->in_file);
    free(translation);
}

static MPI_Count part_count(const MPIR_Datatype *type)
{
    return type->recipe ? type->recipe->type_count : 0;
}

/* Finds the translation in the tree, or else adds one that is still to do. Returns NULL if memory
 * has run out. */
static Translation *translation_of(void **tree, MPIR_Datatype *type)
{
    Translation *const *node = tfind(&(Translation){.type = type}, tree, by_type);
    if (node)
        return *node;
    Translation *added = calloc(1, sizeof *added + part_count(type) * sizeof(MPIR_Datatype *));
    if (!added)
        return NULL;
    added->type = type;
    if (tsearch(added, tree, by_type))
        return added;
    free(added);
    return NULL;
}

/* Its parts are done. */
static int translate_one(const Datarep *datarep, Translation *translation)
{
    MPIR_Datatype *type = translation->type;
    if (type->recipe && !MPIR_Recipe_is_predefined(type->recipe))
        return repeat(type->recipe, translation->parts, &translation->in_file);
    if (type->size > 0)
        return translate_predefined(datarep, type, &translation->in_file);
    translation->in_file = MPIR_Retain(type);
    return MPI_SUCCESS;
}

static int translate(const Datarep *datarep, void **tree, Translation *top)
{
    while (top) {
        if (top->parts_done == part_count(top->type)) {
            TRY(translate_one(datarep, top));
            top = top->waiting;
            continue;
        }
        Translation *part = translation_of(tree, top->type->recipe->types[top->parts_done]);
        if (!part)
            return MPIR_No_memory("a datatype");
        if (part->in_file) {
            top->parts[top->parts_done++] = part->in_file;
        } else {
            part->waiting = top;
            top = part;
        }
    }
    return MPI_SUCCESS;
}

int MPIR_Datarep_type(const Datarep *datarep, MPIR_Datatype *type, MPIR_Datatype **in_file)
{
    if (datarep->kind == DATAREP_NATIVE) {
        *in_file = MPIR_Retain(type);
        return MPI_SUCCESS;
    }
    void *tree = NULL;
    Translation *whole = translation_of(&tree, type);
    if (!whole)
        return MPIR_No_memory("a datatype");
    const int error = translate(datarep, &tree, whole);
    if (!error)
        *in_file = MPIR_Retain(whole->in_file);
    tdestroy(tree, free_translation);
    return error;
}

int MPIR_Datarep_size(const Datarep *datarep, MPIR_Datatype *type, MPI_Count *size)
{
    if (datarep->kind != DATAREP_REGISTERED)
        return MPIR_Datarep_value_size(datarep, type, size);
    MPIR_Datatype *in_file;
    TRY(MPIR_Datarep_type(datarep, type, &in_file));
    *size = in_file->size;
    MPIR_Release(in_file);
    return MPI_SUCCESS;
}
