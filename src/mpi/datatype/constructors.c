/* The constructors that take a list of blocks, or a rule for one. */
#include "generated/datatype.h"
#include "mpi/datatype/recipe.h"

int MPIR_Type_contiguous(MPI_Count count, MPIR_Datatype *oldtype, MPIR_Datatype **newtype,
                         bool is_large)
{
    const MPIR_Argument numbers[] = {COUNTS(1, &count)};
    const MPIR_Type_call call =
        MPIR_TYPE_CALL(MPI_COMBINER_CONTIGUOUS, numbers, 1, &oldtype, is_large);
    MPIR_Draft draft = MPIR_Draft_begin(1);
    MPIR_Draft_add(&draft, 0, count, oldtype);
    return MPIR_Draft_publish(&draft, &call, newtype);
}

/* The stride counts `unit`s of bytes. */
static MPIR_Draft draft_vector(MPI_Count count, MPI_Count blocklength, MPI_Count stride,
                               MPI_Aint unit, MPIR_Datatype *oldtype)
{
    MPIR_Draft block = MPIR_Draft_begin(1), vector = MPIR_Draft_begin(1);
    MPIR_Draft_add(&block, 0, blocklength, oldtype);
    MPIR_Draft_nest(&vector, 0, count, MPIR_Draft_multiply(&vector, stride, unit), &block);
    return vector;
}

int MPIR_Type_vector(MPI_Count count, MPI_Count blocklength, MPI_Count stride,
                     MPIR_Datatype *oldtype, MPIR_Datatype **newtype, bool is_large)
{
    const MPIR_Argument numbers[] = {COUNTS(1, &count), COUNTS(1, &blocklength),
                                     COUNTS(1, &stride)};
    const MPIR_Type_call call = MPIR_TYPE_CALL(MPI_COMBINER_VECTOR, numbers, 1, &oldtype, is_large);
    MPIR_Draft draft = draft_vector(count, blocklength, stride, oldtype->extent, oldtype);
    return MPIR_Draft_publish(&draft, &call, newtype);
}

int MPIR_Type_create_hvector(MPI_Count count, MPI_Count blocklength, MPI_Count stride,
                             MPIR_Datatype *oldtype, MPIR_Datatype **newtype, bool is_large)
{
    const MPIR_Argument numbers[] = {COUNTS(1, &count), COUNTS(1, &blocklength),
                                     ADDRESSES(1, &stride)};
    const MPIR_Type_call call =
        MPIR_TYPE_CALL(MPI_COMBINER_HVECTOR, numbers, 1, &oldtype, is_large);
    MPIR_Draft draft = draft_vector(count, blocklength, stride, 1, oldtype);
    return MPIR_Draft_publish(&draft, &call, newtype);
}

int MPIR_Type_indexed(MPI_Count count, const MPI_Count blocklengths[],
                      const MPI_Count displacements[], MPIR_Datatype *oldtype,
                      MPIR_Datatype **newtype, bool is_large)
{
    const MPIR_Argument numbers[] = {COUNTS(1, &count), COUNTS(count, blocklengths),
                                     COUNTS(count, displacements)};
    const MPIR_Type_call call =
        MPIR_TYPE_CALL(MPI_COMBINER_INDEXED, numbers, 1, &oldtype, is_large);
    MPIR_Draft draft = MPIR_Draft_begin(count);
    for (MPI_Count i = 0; i < count; i++) {
        const MPI_Aint offset = MPIR_Draft_multiply(&draft, displacements[i], oldtype->extent);
        MPIR_Draft_add(&draft, offset, blocklengths[i], oldtype);
    }
    return MPIR_Draft_publish(&draft, &call, newtype);
}

int MPIR_Type_create_hindexed(MPI_Count count, const MPI_Count blocklengths[],
                              const MPI_Count displacements[], MPIR_Datatype *oldtype,
                              MPIR_Datatype **newtype, bool is_large)
{
    const MPIR_Argument numbers[] = {COUNTS(1, &count), COUNTS(count, blocklengths),
                                     ADDRESSES(count, displacements)};
    const MPIR_Type_call call =
        MPIR_TYPE_CALL(MPI_COMBINER_HINDEXED, numbers, 1, &oldtype, is_large);
    MPIR_Draft draft = MPIR_Draft_begin(count);
    for (MPI_Count i = 0; i < count; i++)
        MPIR_Draft_add(&draft, displacements[i], blocklengths[i], oldtype);
    return MPIR_Draft_publish(&draft, &call, newtype);
}

int MPIR_Type_create_indexed_block(MPI_Count count, MPI_Count blocklength,
                                   const MPI_Count displacements[], MPIR_Datatype *oldtype,
                                   MPIR_Datatype **newtype, bool is_large)
{
    const MPIR_Argument numbers[] = {COUNTS(1, &count), COUNTS(1, &blocklength),
                                     COUNTS(count, displacements)};
    const MPIR_Type_call call =
        MPIR_TYPE_CALL(MPI_COMBINER_INDEXED_BLOCK, numbers, 1, &oldtype, is_large);
    MPIR_Draft draft = MPIR_Draft_begin(count);
    for (MPI_Count i = 0; i < count; i++) {
        const MPI_Aint offset = MPIR_Draft_multiply(&draft, displacements[i], oldtype->extent);
        MPIR_Draft_add(&draft, offset, blocklength, oldtype);
    }
    return MPIR_Draft_publish(&draft, &call, newtype);
}

int MPIR_Type_create_hindexed_block(MPI_Count count, MPI_Count blocklength,
                                    const MPI_Count displacements[], MPIR_Datatype *oldtype,
                                    MPIR_Datatype **newtype, bool is_large)
{
    const MPIR_Argument numbers[] = {COUNTS(1, &count), COUNTS(1, &blocklength),
                                     ADDRESSES(count, displacements)};
    const MPIR_Type_call call =
        MPIR_TYPE_CALL(MPI_COMBINER_HINDEXED_BLOCK, numbers, 1, &oldtype, is_large);
    MPIR_Draft draft = MPIR_Draft_begin(count);
    for (MPI_Count i = 0; i < count; i++)
        MPIR_Draft_add(&draft, displacements[i], blocklength, oldtype);
    return MPIR_Draft_publish(&draft, &call, newtype);
}

int MPIR_Type_create_struct(MPI_Count count, const MPI_Count blocklengths[],
                            const MPI_Count displacements[], MPIR_Datatype *const types[],
                            MPIR_Datatype **newtype, bool is_large)
{
    const MPIR_Argument numbers[] = {COUNTS(1, &count), COUNTS(count, blocklengths),
                                     ADDRESSES(count, displacements)};
    const MPIR_Type_call call =
        MPIR_TYPE_CALL(MPI_COMBINER_STRUCT, numbers, count, types, is_large);
    MPIR_Draft draft = MPIR_Draft_begin(count);
    draft.is_structure = true;
    for (MPI_Count i = 0; i < count; i++)
        MPIR_Draft_add(&draft, displacements[i], blocklengths[i], types[i]);
    return MPIR_Draft_publish(&draft, &call, newtype);
}

int MPIR_Type_create_resized(MPIR_Datatype *oldtype, MPI_Count lb, MPI_Count extent,
                             MPIR_Datatype **newtype, bool is_large)
{
    const MPIR_Argument numbers[] = {ADDRESSES(1, &lb), ADDRESSES(1, &extent)};
    const MPIR_Type_call call =
        MPIR_TYPE_CALL(MPI_COMBINER_RESIZED, numbers, 1, &oldtype, is_large);
    MPIR_Draft draft = MPIR_Draft_begin(1);
    MPIR_Draft_add(&draft, 0, 1, oldtype);
    MPIR_Draft_resize(&draft, lb, extent);
    return MPIR_Draft_publish(&draft, &call, newtype);
}

int MPIR_Datatype_alias(MPIR_Datatype *original, const MPIR_Type_call *call, MPIR_Datatype **alias)
{
    MPIR_Draft draft = MPIR_Draft_begin(1);
    MPIR_Draft_add(&draft, 0, 1, original);
    TRY(MPIR_Draft_publish(&draft, call, alias));
    (*alias)->committed = original->committed;
    (*alias)->family = original->family;
    (*alias)->format = original->format;
    return MPI_SUCCESS;
}

int MPIR_Type_dup(MPIR_Datatype *oldtype, MPIR_Datatype **newtype)
{
    const MPIR_Type_call call = {.combiner = MPI_COMBINER_DUP, .type_count = 1, .types = &oldtype};
    TRY(MPIR_Datatype_alias(oldtype, &call, newtype));
    const int error = oldtype->attributes ? MPIR_Attr_copy_type(oldtype, *newtype) : MPI_SUCCESS;
    if (error)
        MPIR_Release(*newtype);
    return error;
}
