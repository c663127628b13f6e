/* Compiles blocks into a layout with as few loops as it can: neighbouring runs are joined, short
 * loops are unrolled, and a loop that carries on where its inner one stops is fused with it. */
#include <stdlib.h>

#include "mpid/buffer/layout.h"

/* A layout whose parts are still being added. Once memory has run out, adding does nothing. */
typedef struct Draft {
    MPID_Layout *layout;
    size_t capacity;
} Draft;

static size_t bytes_for(size_t part_count)
{
    return sizeof(MPID_Layout) + (part_count + 1) * sizeof(Part);
}

static Draft draft_begin(size_t turns, ptrdiff_t stride)
{
    const Draft draft = {malloc(bytes_for(1)), 1};
    if (draft.layout) {
        *draft.layout =
            (MPID_Layout){.references = 1, .turns = turns, .stride = stride, .is_flat = true};
        draft.layout->parts[0] = (Part){0};
    }
    return draft;
}

static void draft_abandon(Draft *draft)
{
    MPID_Layout_release(draft->layout);
    draft->layout = NULL;
}

static bool make_room(Draft *draft)
{
    if (draft->layout->part_count < draft->capacity)
        return true;
    MPID_Layout *larger = realloc(draft->layout, bytes_for(2 * draft->capacity));
    if (!larger) {
        draft_abandon(draft);
        return false;
    }
    *draft = (Draft){larger, 2 * draft->capacity};
    return true;
}

static bool ends_in_run_up_to(const MPID_Layout *layout, ptrdiff_t offset)
{
    if (layout->part_count == 0)
        return false;
    const Part *last = &layout->parts[layout->part_count - 1];
    return !last->nested && last->offset + (ptrdiff_t)part_size(last) == offset;
}

static void add_part(Draft *draft, ptrdiff_t offset, size_t size, MPID_Layout *nested)
{
    if (!draft->layout)
        return;
    if (!nested && ends_in_run_up_to(draft->layout, offset)) {
        draft->layout->parts[draft->layout->part_count].start += size;
        return;
    }
    if (!make_room(draft))
        return;
    Part *part = &draft->layout->parts[draft->layout->part_count++];
    part[0].offset = offset;
    part[0].nested = nested;
    part[1] = (Part){.start = part[0].start + size};
    if (nested) {
        nested->references++;
        draft->layout->is_flat = false;
    }
}

static void add_turn_of(Draft *draft, ptrdiff_t offset, const MPID_Layout *layout)
{
    for (const Part *part = layout->parts; part < layout->parts + layout->part_count; part++)
        add_part(draft, offset + part->offset, part_size(part), part->nested);
}

static bool is_one_run(const MPID_Layout *layout)
{
    return layout->is_flat && layout->part_count == 1 && layout->turns == 1;
}

/* Whether the next element's first turn comes where one more turn of this element would. */
static bool carries_on(const MPID_Layout *element, ptrdiff_t stride)
{
    ptrdiff_t length;
    return !__builtin_mul_overflow(element->stride, element->turns, &length) && length == stride;
}

static size_t element_size(const MPID_Block *block)
{
    return block->element ? layout_size(block->element) : 1;
}

/* The block as a layout of its own, or NULL. */
static MPID_Layout *loop_over(const MPID_Block *block)
{
    MPID_Layout *element = block->element;
    const bool is_short = element && element->part_count <= FEW_PARTS;
    Draft loop;
    if (is_short && element->turns == 1) {
        loop = draft_begin(block->count, block->stride);
        add_turn_of(&loop, block->offset, element);
    } else if (is_short && (block->count == 1 || carries_on(element, block->stride))) {
        loop = draft_begin(block->count * element->turns, element->stride);
        add_turn_of(&loop, block->offset, element);
    } else {
        loop = draft_begin(block->count, block->stride);
        add_part(&loop, block->offset, element_size(block), element);
    }
    return loop.layout;
}

static bool is_contiguous(const MPID_Block *block)
{
    return (!block->element || is_one_run(block->element)) &&
           (block->count == 1 || block->stride == (ptrdiff_t)element_size(block));
}

static bool is_worth_unrolling(const MPID_Block *block)
{
    const MPID_Layout *element = block->element;
    return element && block->count * element->turns * element->part_count <= FEW_PARTS;
}

static bool needs_loop(const MPID_Block *block)
{
    return block->count * element_size(block) > 0 && !is_contiguous(block) &&
           !is_worth_unrolling(block);
}

static void add_unrolled(Draft *draft, const MPID_Block *block)
{
    const MPID_Layout *element = block->element;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)block->count; i++)
        for (ptrdiff_t turn = 0; turn < (ptrdiff_t)element->turns; turn++)
            add_turn_of(draft, block->offset + i * block->stride + turn * element->stride, element);
}

static void add_block(Draft *draft, const MPID_Block *block)
{
    const size_t size = block->count * element_size(block);
    if (size == 0)
        return;
    if (is_contiguous(block)) {
        const ptrdiff_t first = block->element ? block->element->parts[0].offset : 0;
        add_part(draft, block->offset + first, size, NULL);
    } else if (is_worth_unrolling(block)) {
        add_unrolled(draft, block);
    } else if (block->count == 1) {
        add_part(draft, block->offset, size, block->element);
    } else {
        MPID_Layout *loop = loop_over(block);
        if (loop)
            add_part(draft, 0, size, loop);
        else
            draft_abandon(draft);
        MPID_Layout_release(loop);
    }
}

static MPID_Layout *list_of(const MPID_Block *blocks, size_t count)
{
    Draft list = draft_begin(1, 0);
    for (size_t i = 0; i < count; i++)
        add_block(&list, &blocks[i]);
    return list.layout;
}

int MPID_Layout_new(const MPID_Block *blocks, size_t count, ptrdiff_t extent, MPID_Layout **layout)
{
    MPID_Layout *made =
        count == 1 && needs_loop(blocks) ? loop_over(blocks) : list_of(blocks, count);
    if (!made)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a layout of %zu blocks", count);
    made->extent = extent;
    *layout = made;
    return MPID_SUCCESS;
}

static void drop_reference(MPID_Layout *layout, MPID_Layout **unused)
{
    if (layout && --layout->references == 0) {
        layout->next_unused = *unused;
        *unused = layout;
    }
}

/* With a list and not by recursion, because layouts may nest deeper than the stack. */
void MPID_Layout_release(MPID_Layout *layout)
{
    MPID_Layout *unused = NULL;
    drop_reference(layout, &unused);
    while (unused) {
        MPID_Layout *first = unused;
        unused = first->next_unused;
        for (size_t i = 0; !first->is_flat && i < first->part_count; i++)
            drop_reference(first->parts[i].nested, &unused);
        free(first);
    }
}
