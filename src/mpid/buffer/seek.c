/* Finds where a buffer's packed bytes lie in memory. */
#include <sys/uio.h>

#include "mpid/buffer/layout.h"

/* The part of a turn that holds the packed `offset`. */
static const Part *part_at(const MPID_Layout *layout, size_t offset)
{
    const Part *part = layout->parts;
    for (size_t count = layout->part_count; count > 1; count -= count / 2)
        part += part[count / 2].start <= offset ? count / 2 : 0;
    return part;
}

/* Just after the last of the runs from `first` on that fit `limit` whole. */
static const Part *end_of_runs(const MPID_Layout *layout, const Part *first, size_t limit)
{
    const Part *end = layout->parts + layout->part_count;
    if (end->start - first->start > limit)
        end = part_at(layout, first->start + limit);
    if (layout->is_flat)
        return end;
    while (first < end && !first->nested)
        first++;
    return first;
}

static void set_runs(Stretch *stretch, const Part *first, const Part *end)
{
    stretch->runs = first;
    stretch->run_count = (size_t)(end - first);
    stretch->turn_size = end->start - first->start;
}

static void set_fragment(Stretch *stretch, ptrdiff_t offset, size_t size)
{
    stretch->fragment[0] = (Part){.offset = offset};
    stretch->fragment[1] = (Part){.start = size};
    set_runs(stretch, &stretch->fragment[0], &stretch->fragment[1]);
}

/* Moves the stretch's base on by whole strides. Returns how many. */
static size_t skip_whole(Stretch *stretch, size_t *offset, size_t size, ptrdiff_t stride)
{
    if (*offset < size)
        return 0;
    /* A layout with bytes to seek is not empty. NOLINTNEXTLINE(clang-analyzer-core.DivideZero) */
    const size_t skipped = *offset / size;
    *offset %= size;
    stretch->base += skipped * (size_t)stride;
    return skipped;
}

void layout_seek(const MPID_Data *data, size_t offset, size_t limit, Stretch *stretch)
{
    stretch->base = (uintptr_t)data->base;
    stretch->rounds = stretch->turns = 1;
    stretch->round_stride = stretch->stride = 0;
    const MPID_Layout *layout = MPID_Data_layout(data);
    if (!layout) {
        set_fragment(stretch, (ptrdiff_t)offset, limit);
        return;
    }

    /* The buffer is one more loop, and takes the place of a layout's own if that turns once. */
    size_t turns = SIZE_MAX;
    ptrdiff_t stride = layout->extent;
    if (layout->turns > 1) {
        skip_whole(stretch, &offset, layout_size(layout), layout->extent);
        turns = layout->turns;
        stride = layout->stride;
    }

    const Part *part;
    for (;;) {
        const size_t turn_size = layout_turn_size(layout);
        turns -= skip_whole(stretch, &offset, turn_size, stride);
        if (layout->is_flat && offset == 0 && limit >= turn_size) {
            stretch->turns = size_min(turns, limit / turn_size);
            stretch->stride = stride;
            set_runs(stretch, layout->parts, layout->parts + layout->part_count);
            return;
        }
        part = part_at(layout, offset);
        offset -= part->start;
        if (!part->nested)
            break;
        stretch->base += (uintptr_t)part->offset;
        /* Two loops, one straight inside the other, make one stretch. */
        if (layout->part_count == 1 && part->nested->is_flat && offset == 0 && limit >= turn_size) {
            stretch->rounds = size_min(turns, limit / turn_size);
            stretch->round_stride = stride;
        }
        layout = part->nested;
        turns = layout->turns;
        stride = layout->stride;
    }

    const size_t rest = part_size(part) - offset;
    if (offset == 0 && rest <= limit)
        set_runs(stretch, part, end_of_runs(layout, part, limit));
    else
        set_fragment(stretch, part->offset + (ptrdiff_t)offset, size_min(rest, limit));
}

typedef struct Span_list {
    struct iovec *spans;
    size_t count, capacity, bytes;
} Span_list;

/* These two return false once the list is full. */
static bool list_run(Span_list *list, uintptr_t address, size_t size)
{
    struct iovec *last = list->count > 0 ? &list->spans[list->count - 1] : NULL;
    if (last && (uintptr_t)last->iov_base + last->iov_len == address)
        last->iov_len += size;
    else if (list->count < list->capacity)
        list->spans[list->count++] = (struct iovec){(void *)address, size};
    else
        return false;
    list->bytes += size;
    return true;
}

static bool list_round(Span_list *list, const Stretch *stretch)
{
    if (stretch->run_count == 1 && stretch->stride == (ptrdiff_t)stretch->turn_size)
        return list_run(list, stretch->base + (uintptr_t)stretch->runs->offset,
                        stretch->turns * stretch->turn_size);
    uintptr_t base = stretch->base;
    for (size_t turn = 0; turn < stretch->turns; turn++, base += (uintptr_t)stretch->stride)
        for (const Part *run = stretch->runs; run < stretch->runs + stretch->run_count; run++)
            if (!list_run(list, base + (uintptr_t)run->offset, part_size(run)))
                return false;
    return true;
}

size_t MPID_Spans(const MPID_Data *data, size_t offset, struct iovec *spans, size_t capacity,
                  size_t *bytes)
{
    Span_list list = {.spans = spans, .capacity = capacity};
    while (offset + list.bytes < data->bytes) {
        Stretch stretch;
        layout_seek(data, offset + list.bytes, data->bytes - offset - list.bytes, &stretch);
        if (!list_round(&list, &stretch))
            break;
    }
    *bytes = list.bytes;
    return list.count;
}
