#include "mpi/check/spans.h"

#include <stdlib.h>
#include <sys/uio.h>

#include "mpi/check/report.h"

enum { MOST_SPANS = 65536, BATCH = 128 };

static void add(Spans *spans, uintptr_t low, size_t length)
{
    if (spans->count > 0 && spans->each[spans->count - 1].high == low) {
        spans->each[spans->count - 1].high += length;
        return;
    }
    if (spans->count == spans->capacity) {
        spans->capacity = 4 * spans->capacity + 1;
        spans->each = check_allocate(spans->each, spans->capacity, sizeof *spans->each);
    }
    spans->each[spans->count++] = (Span){low, low + length};
}

void spans_add(Spans *spans, uintptr_t base, MPI_Count count, const MPIR_Datatype *type)
{
    spans_add_bytes(spans, base, count * type->size, type);
}

void spans_add_bytes(Spans *spans, uintptr_t base, MPI_Count length, const MPIR_Datatype *type)
{
    const MPID_Data data = MPID_Data_on_host((void *)base, (size_t)length, type->layout);
    if (length > 0 && (length - 1) / type->size < type->contiguous_up_to) {
        add(spans, base + (uintptr_t)type->true_lb, data.bytes);
        return;
    }
    for (size_t done = 0, bytes; done < data.bytes && spans->count < MOST_SPANS; done += bytes) {
        struct iovec batch[BATCH];
        const size_t listed = MPID_Spans(&data, done, batch, BATCH, &bytes);
        for (size_t i = 0; i < listed; i++)
            add(spans, (uintptr_t)batch[i].iov_base, batch[i].iov_len);
    }
}

static int by_address(const void *a, const void *b)
{
    const Span *one = a, *other = b;
    return (one->low > other->low) - (one->low < other->low);
}

void spans_sort(Spans *spans)
{
    bool is_sorted = true;
    uintptr_t high = 0;
    for (size_t i = 0; i < spans->count; i++) {
        is_sorted &= i == 0 || spans->each[i - 1].low <= spans->each[i].low;
        high = size_max(high, spans->each[i].high);
    }
    if (!is_sorted)
        qsort(spans->each, spans->count, sizeof *spans->each, by_address);
    spans->bounds = (Span){spans->count > 0 ? spans->each[0].low : 0, high};
}

uintptr_t spans_shared(const Spans *one, const Spans *other)
{
    if (one->bounds.high <= other->bounds.low || other->bounds.high <= one->bounds.low)
        return 0;
    for (size_t i = 0, j = 0; i < one->count && j < other->count;) {
        if (one->each[i].high <= other->each[j].low)
            i++;
        else if (other->each[j].high <= one->each[i].low)
            j++;
        else
            return size_max(one->each[i].low, other->each[j].low);
    }
    return 0;
}

uintptr_t spans_repeated(const Spans *spans)
{
    for (size_t i = 1; i < spans->count; i++)
        if (spans->each[i].low < spans->each[i - 1].high)
            return spans->each[i].low;
    return 0;
}

void spans_free(Spans *spans)
{
    free(spans->each);
    *spans = (Spans){0};
}
