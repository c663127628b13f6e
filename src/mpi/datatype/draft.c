/* Works out a derived datatype's bounds, signature and layout, a block at a time. */
#include "mpi/datatype/draft.h"

#include <stdlib.h>
#include <sys/uio.h>

#include "mpi/core/error.h"

MPIR_Draft MPIR_Draft_begin(MPI_Count capacity)
{
    const size_t room = size_max((size_t)capacity, 1);
    MPIR_Draft draft = {.type = MPIR_Datatype_new()};
    if (draft.type) {
        draft.type->members = reallocarray(NULL, room, sizeof *draft.type->members);
        draft.blocks = reallocarray(NULL, room, sizeof *draft.blocks);
    }
    if (!draft.type || !draft.type->members || !draft.blocks)
        draft.error = MPIR_No_memory("a datatype");
    return draft;
}

/* ---- Arithmetic that fails the draft when it overflows ---- */

static MPI_Aint overflow(MPIR_Draft *draft)
{
    if (!draft->error)
        draft->error =
            MPIR_Error(MPI_ERR_VALUE_TOO_LARGE, "the datatype's size or extent overflows MPI_Aint");
    return 0;
}

MPI_Aint MPIR_Draft_multiply(MPIR_Draft *draft, MPI_Count a, MPI_Count b)
{
    MPI_Aint product;
    return __builtin_mul_overflow(a, b, &product) ? overflow(draft) : product;
}

static MPI_Aint sum(MPIR_Draft *draft, MPI_Count a, MPI_Count b)
{
    MPI_Aint result;
    return __builtin_add_overflow(a, b, &result) ? overflow(draft) : result;
}

static MPI_Aint difference(MPIR_Draft *draft, MPI_Count a, MPI_Count b)
{
    MPI_Aint result;
    return __builtin_sub_overflow(a, b, &result) ? overflow(draft) : result;
}

/* ---- Adding blocks ---- */

static void reach_down(MPIR_Bounds *bounds, MPI_Aint low)
{
    if (!bounds->has_low || low < bounds->low)
        bounds->low = low;
    bounds->has_low = true;
}

static void reach_up(MPIR_Bounds *bounds, MPI_Aint high)
{
    if (!bounds->has_high || high > bounds->high)
        bounds->high = high;
    bounds->has_high = true;
}

/* Widens the bounds to take in an element at `offset`. */
static void take_in(MPIR_Draft *draft, MPI_Aint offset, const MPIR_Datatype *element)
{
    const MPI_Aint lb = sum(draft, offset, element->lb), ub = sum(draft, lb, element->extent);
    if (element->has_lb_marker)
        reach_down(&draft->markers, lb);
    if (element->has_ub_marker)
        reach_up(&draft->markers, ub);
    if (element->size == 0 && !element->has_lb_marker && !element->has_ub_marker)
        return;
    reach_down(&draft->padded, lb);
    reach_up(&draft->padded, ub);
    if (element->size == 0)
        return;
    const MPI_Aint true_lb = sum(draft, offset, element->true_lb);
    reach_down(&draft->data, true_lb);
    reach_up(&draft->data, sum(draft, true_lb, element->true_extent));
}

static void extend_signature(MPIR_Draft *draft, MPI_Count count, MPIR_Datatype *element)
{
    MPIR_Datatype *type = draft->type;
    const bool is_first = type->member_count == 0;
    if (is_first || type->members[type->member_count - 1].type != element)
        type->members[type->member_count++] =
            (MPIR_Member){MPIR_Retain(element), type->size, type->elements};
    type->basic = is_first || type->basic == element->basic ? element->basic : NULL;
    type->alignment = (MPI_Aint)size_max(type->alignment, element->alignment);
    type->size = sum(draft, type->size, MPIR_Draft_multiply(draft, count, element->size));
    if (draft->error)
        return;
    /* Neither is more than the size. */
    type->elements += count * element->elements;
    type->external_size += count * element->external_size;
}

static void add_strided(MPIR_Draft *draft, MPI_Aint offset, MPI_Count count, MPI_Aint stride,
                        MPIR_Datatype *element)
{
    if (draft->error || count == 0)
        return;
    take_in(draft, offset, element);
    if (count > 1)
        take_in(draft, sum(draft, offset, MPIR_Draft_multiply(draft, count - 1, stride)), element);
    if (element->size == 0)
        return;
    extend_signature(draft, count, element);

    /* Single values have no layout: a row of them is just bytes. */
    draft->blocks[draft->block_count++] =
        element->layout ? (MPID_Block){offset, stride, (size_t)count, element->layout}
                        : (MPID_Block){offset, 1, (size_t)count * (size_t)element->size, NULL};
}

void MPIR_Draft_add(MPIR_Draft *draft, MPI_Aint offset, MPI_Count count, MPIR_Datatype *element)
{
    add_strided(draft, offset, count, element->extent, element);
}

void MPIR_Draft_nest(MPIR_Draft *draft, MPI_Aint offset, MPI_Count count, MPI_Aint stride,
                     MPIR_Draft *inner)
{
    MPIR_Datatype *element = NULL;
    const int error = MPIR_Draft_finish(inner, &element);
    if (error)
        draft->error = error;
    else
        add_strided(draft, offset, count, stride, element);
    MPIR_Release(element);
}

void MPIR_Draft_resize(MPIR_Draft *draft, MPI_Aint lb, MPI_Aint extent)
{
    draft->markers = (MPIR_Bounds){lb, sum(draft, lb, extent), true, true};
}

/* ---- Finishing ---- */

static void settle_bounds(MPIR_Draft *draft)
{
    MPIR_Datatype *type = draft->type;
    type->has_lb_marker = draft->markers.has_low;
    type->has_ub_marker = draft->markers.has_high;
    type->lb = type->has_lb_marker ? draft->markers.low : draft->padded.low;
    const MPI_Aint ub = type->has_ub_marker ? draft->markers.high : draft->padded.high;
    type->extent = difference(draft, ub, type->lb);
    type->true_lb = draft->data.low;
    type->true_extent = difference(draft, draft->data.high, draft->data.low);

    if (draft->is_structure && !type->has_ub_marker && type->alignment > 0) {
        const MPI_Aint excess = type->extent % type->alignment;
        type->extent = sum(draft, type->extent, excess > 0 ? type->alignment - excess : 0);
    }
}

/* How many elements in a row are one run of bytes: none, one, or any number. */
static MPI_Count count_contiguous(const MPIR_Datatype *type)
{
    /* A member with gaps settles it, without a descent into a layout that may be deep. */
    for (size_t i = 0; i < type->member_count; i++)
        if (type->members[i].type->contiguous_up_to == 0)
            return 0;
    struct iovec first_span;
    size_t bytes;
    MPID_Spans(&(MPID_Data){NULL, (size_t)type->size, type->layout}, 0, &first_span, 1, &bytes);
    if ((MPI_Count)bytes < type->size)
        return 0;
    return type->size == type->extent || type->size == 0 ? INT64_MAX : 1;
}

static int complete(MPIR_Draft *draft)
{
    TRY(draft->error);
    settle_bounds(draft);
    TRY(draft->error);
    MPIR_Datatype *type = draft->type;
    TRY(MPID_Layout_new(draft->blocks, draft->block_count, type->extent, &type->layout));
    type->contiguous_up_to = count_contiguous(type);

    MPIR_Member *fitted =
        reallocarray(type->members, size_max(type->member_count, 1), sizeof *fitted);
    type->members = fitted ? fitted : type->members;
    return MPI_SUCCESS;
}

int MPIR_Draft_finish(MPIR_Draft *draft, MPIR_Datatype **type)
{
    const int error = complete(draft);
    free(draft->blocks);
    if (error)
        MPIR_Release(draft->type);
    else
        *type = draft->type;
    return error;
}
