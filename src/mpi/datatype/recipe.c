/* Keeps a constructor's arguments, and gives them back. */
#include "mpi/datatype/recipe.h"

#include <stdlib.h>

#include "generated/datatype.h"
#include "mpi/core/error.h"

static MPIR_Sort sort_of(const MPIR_Type_call *call, const MPIR_Argument *argument)
{
    return call->is_large && argument->counts ? MPIR_SORT_LARGE_COUNT : argument->sort;
}

/* Copies the arguments of one sort to `numbers`, and returns how many numbers they are. */
static MPI_Count note_numbers(const MPIR_Type_call *call, MPIR_Sort sort, MPI_Count *numbers)
{
    MPI_Count length = 0;
    for (size_t a = 0; a < call->argument_count; a++) {
        const MPIR_Argument *argument = &call->arguments[a];
        for (MPI_Count i = 0; sort_of(call, argument) == sort && i < argument->length; i++)
            numbers[length++] = argument->counts ? argument->counts[i] : argument->ints[i];
    }
    return length;
}

static MPIR_Recipe *recipe_of(const MPIR_Type_call *call)
{
    size_t total = 0;
    for (size_t a = 0; a < call->argument_count; a++)
        total += (size_t)call->arguments[a].length;
    MPIR_Recipe *recipe = malloc(sizeof *recipe + total * sizeof *recipe->numbers +
                                 (size_t)call->type_count * sizeof *recipe->types);
    if (!recipe)
        return NULL;
    recipe->combiner = call->combiner;
    MPI_Count *next = recipe->numbers;
    for (MPIR_Sort sort = 0; sort < MPIR_SORTS; sort++) {
        recipe->lengths[sort] = note_numbers(call, sort, next);
        next += recipe->lengths[sort];
    }
    recipe->type_count = call->type_count;
    recipe->types = (MPIR_Datatype **)next;
    for (MPI_Count i = 0; i < call->type_count; i++)
        recipe->types[i] = MPIR_Retain(call->types[i]);
    return recipe;
}

static long long depth_of(const MPIR_Type_call *call)
{
    int deepest = 0;
    for (MPI_Count i = 0; i < call->type_count; i++)
        if (call->types[i]->depth > deepest)
            deepest = call->types[i]->depth;
    return (long long)deepest + (call->dimensions > 0 ? call->dimensions : 1);
}

int MPIR_Type_call_check_depth(const MPIR_Type_call *call)
{
    if (depth_of(call) <= MPIR_DEEPEST_DATATYPE)
        return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_TYPE,
                      "the datatype would be nested to a depth of %lld, but the limit is %d",
                      depth_of(call), MPIR_DEEPEST_DATATYPE);
}

int MPIR_Draft_publish(MPIR_Draft *draft, const MPIR_Type_call *call, MPIR_Datatype **newtype)
{
    if (!draft->error)
        draft->error = MPIR_Type_call_check_depth(call);
    MPIR_Datatype *type;
    TRY(MPIR_Draft_finish(draft, &type));
    type->depth = (int)depth_of(call);
    type->recipe = recipe_of(call);
    if (!type->recipe) {
        MPIR_Release(type);
        return MPIR_No_memory("a datatype");
    }
    *newtype = MPIR_Give(type);
    return MPI_SUCCESS;
}

static const MPIR_Recipe *recipe_or_blank(const MPIR_Datatype *type)
{
    static const MPIR_Recipe named = {.combiner = MPI_COMBINER_NAMED};
    return type->recipe ? type->recipe : &named;
}

static int refuse_large(const MPIR_Datatype *type)
{
    if (recipe_or_blank(type)->lengths[MPIR_SORT_LARGE_COUNT] == 0)
        return MPI_SUCCESS;
    return MPIR_Bad_object(MPI_ERR_TYPE, "datatype", -1, type,
                           "was made with large counts, so only the _c form can decode it");
}

int MPIR_Type_get_envelope_c(MPIR_Datatype *datatype, MPI_Count *num_integers,
                             MPI_Count *num_addresses, MPI_Count *num_large_counts,
                             MPI_Count *num_datatypes, int *combiner)
{
    const MPIR_Recipe *recipe = recipe_or_blank(datatype);
    *num_integers = recipe->lengths[MPIR_SORT_INTEGER];
    *num_addresses = recipe->lengths[MPIR_SORT_ADDRESS];
    *num_large_counts = recipe->lengths[MPIR_SORT_LARGE_COUNT];
    *num_datatypes = recipe->type_count;
    *combiner = recipe->combiner;
    return MPI_SUCCESS;
}

int MPIR_Type_get_envelope(MPIR_Datatype *datatype, int *num_integers, int *num_addresses,
                           int *num_datatypes, int *combiner)
{
    TRY(refuse_large(datatype));
    const MPIR_Recipe *recipe = recipe_or_blank(datatype);
    *num_integers = (int)recipe->lengths[MPIR_SORT_INTEGER];
    *num_addresses = (int)recipe->lengths[MPIR_SORT_ADDRESS];
    *num_datatypes = (int)recipe->type_count;
    *combiner = recipe->combiner;
    return MPI_SUCCESS;
}

static int check_room(const char *what, const void *array, MPI_Count room, MPI_Count needed)
{
    if (room < needed)
        return MPIR_Error(MPI_ERR_ARG, "max_%s is %lld, but the datatype has %lld", what,
                          (long long)room, (long long)needed);
    if (needed > 0 && !array)
        return MPIR_Error(MPI_ERR_ARG, "array_of_%s is NULL", what);
    return MPI_SUCCESS;
}

int MPIR_Type_get_contents_c(MPIR_Datatype *datatype, MPI_Count max_integers,
                             MPI_Count max_addresses, MPI_Count max_large_counts,
                             MPI_Count max_datatypes, int integers[], MPI_Aint addresses[],
                             MPI_Count large_counts[], MPI_Datatype datatypes[])
{
    const MPIR_Recipe *recipe = datatype->recipe;
    if (!recipe)
        return MPIR_Bad_object(MPI_ERR_TYPE, "datatype", -1, datatype,
                               "is a named datatype, which has no contents");
    const MPI_Count *lengths = recipe->lengths, *number = recipe->numbers;
    TRY(check_room("integers", integers, max_integers, lengths[MPIR_SORT_INTEGER]));
    TRY(check_room("addresses", addresses, max_addresses, lengths[MPIR_SORT_ADDRESS]));
    TRY(check_room("large_counts", large_counts, max_large_counts, lengths[MPIR_SORT_LARGE_COUNT]));
    TRY(check_room("datatypes", datatypes, max_datatypes, recipe->type_count));

    for (MPI_Count i = 0; i < lengths[MPIR_SORT_INTEGER]; i++)
        integers[i] = (int)*number++;
    for (MPI_Count i = 0; i < lengths[MPIR_SORT_ADDRESS]; i++)
        addresses[i] = *number++;
    for (MPI_Count i = 0; i < lengths[MPIR_SORT_LARGE_COUNT]; i++)
        large_counts[i] = *number++;
    for (MPI_Count i = 0; i < recipe->type_count; i++)
        datatypes[i] = MPIR_HANDLE(MPI_Datatype, MPIR_Give(MPIR_Retain(recipe->types[i])));
    return MPI_SUCCESS;
}

int MPIR_Type_get_contents(MPIR_Datatype *datatype, int max_integers, int max_addresses,
                           int max_datatypes, int integers[], MPI_Aint addresses[],
                           MPI_Datatype datatypes[])
{
    TRY(refuse_large(datatype));
    return MPIR_Type_get_contents_c(datatype, max_integers, max_addresses, 0, max_datatypes,
                                    integers, addresses, NULL, datatypes);
}
