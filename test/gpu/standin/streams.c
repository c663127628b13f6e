/* Streams and copies. Nothing is done until a stream is synchronized or has been queried a few
 * times, so whoever forgets to wait gets the old bytes. */
#include "gpu/standin/inside.h"

enum { QUERIES_UNTIL_DONE = 3 };

typedef struct Work {
    struct Work *next;
    void (*perform)(CUcontext, const void *);
    _Alignas(16) char details[];
} Work;

static CUstream streams;

static CUstream stream_new(bool is_blocking)
{
    CUstream stream = zeroed(sizeof *stream);
    *stream = (struct CUstream_st){.context = current_context(),
                                   .last = &stream->first,
                                   .resets = current_context()->resets,
                                   .is_blocking = is_blocking,
                                   .next = streams};
    return streams = stream;
}

CUstream live_stream(CUstream stream)
{
    CUcontext context = current_context();
    if (!stream && context && !context->default_stream)
        context->default_stream = stream_new(true);
    if (!stream)
        return context ? context->default_stream : NULL;
    for (CUstream each = streams; each; each = each->next)
        if (each == stream && each->resets == each->context->resets)
            return stream;
    return NULL;
}

static void finish_what_comes_before(CUstream stream)
{
    CUstream by_default = stream->context->default_stream;
    for (CUstream each = streams; stream->is_blocking && each; each = each->next)
        if (each != stream && each->context == stream->context && each->is_blocking &&
            (each == by_default || stream == by_default))
            finish(each);
}

void enqueue(CUstream stream, void (*perform)(CUcontext, const void *), const void *details,
             size_t bytes)
{
    finish_what_comes_before(stream);
    Work *work = zeroed(sizeof *work + bytes);
    work->perform = perform;
    memcpy(work->details, details, bytes);
    *stream->last = work;
    stream->last = &work->next;
    usage.unfinished++;
}

void finish(CUstream stream)
{
    for (Work *work; (work = stream->first); usage.unfinished--) {
        stream->first = work->next;
        work->perform(stream->context, work->details);
        free(work);
    }
    stream->last = &stream->first;
    stream->queries = 0;
}

void finish_all(void)
{
    for (CUstream stream = streams; stream; stream = stream->next)
        finish(stream);
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    ENTER(CONTEXT);
    REQUIRE(Flags <= CU_STREAM_NON_BLOCKING, INVALID_VALUE);
    *phStream = stream_new(Flags == CU_STREAM_DEFAULT);
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream hStream)
{
    ENTER(STARTED);
    REQUIRE((hStream = live_stream(hStream)), INVALID_HANDLE);
    REQUIRE(!hStream->first || ++hStream->queries >= QUERIES_UNTIL_DONE, NOT_READY);
    finish(hStream);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    ENTER(STARTED);
    REQUIRE((hStream = live_stream(hStream)), INVALID_HANDLE);
    finish(hStream);
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    static _Thread_local CUstreamCaptureMode current;
    ENTER(STARTED);
    const CUstreamCaptureMode previous = current;
    current = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

/* ---- Copies ---- */

typedef struct Copy {
    CUdeviceptr to, from;
    size_t width, height, to_pitch, from_pitch;
    uint64_t to_id, from_id; /* of the ranges when it was asked for */
} Copy;

static char *reach_rows(CUdeviceptr start, size_t pitch, const Copy *copy)
{
    return reach(start, (copy->height - 1) * pitch + copy->width);
}

static uint64_t id_at(CUdeviceptr address)
{
    const Range *range = range_at(address);
    return range ? range->id : 0;
}

static void perform_copy(CUcontext context, const void *details)
{
    (void)context;
    const Copy *copy = details;
    char *to = reach_rows(copy->to, copy->to_pitch, copy);
    const char *from = reach_rows(copy->from, copy->from_pitch, copy);
    if (!to || !from || id_at(copy->to) != copy->to_id || id_at(copy->from) != copy->from_id)
        MISUSE("memory went away under a copy");
    if (to != from && to < from + copy->width && from < to + copy->width)
        MISUSE("the two sides of a copy overlap");
    for (size_t row = 0; row < copy->height; row++)
        memmove(to + row * copy->to_pitch, from + row * copy->from_pitch, copy->width);
}

static CUresult start_copy(Copy copy, CUstream stream)
{
    REQUIRE((stream = live_stream(stream)), INVALID_HANDLE);
    if (copy.width == 0 || copy.height == 0)
        return CUDA_SUCCESS;
    REQUIRE(reach_rows(copy.to, copy.to_pitch, &copy), INVALID_VALUE);
    REQUIRE(reach_rows(copy.from, copy.from_pitch, &copy), INVALID_VALUE);
    copy.to_id = id_at(copy.to);
    copy.from_id = id_at(copy.from);
    enqueue(stream, perform_copy, &copy, sizeof copy);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream)
{
    ENTER(CONTEXT);
    return start_copy((Copy){dst, src, .width = ByteCount, .height = 1}, hStream);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *pCopy, CUstream hStream)
{
    ENTER(CONTEXT);
    const CUDA_MEMCPY2D *rows = pCopy;
    if (rows->srcMemoryType != CU_MEMORYTYPE_UNIFIED ||
        rows->dstMemoryType != CU_MEMORYTYPE_UNIFIED || rows->srcXInBytes || rows->srcY ||
        rows->dstXInBytes || rows->dstY)
        MISUSE("only rows at unified addresses are there yet");
    REQUIRE(rows->srcPitch >= rows->WidthInBytes && rows->srcPitch <= INT32_MAX, INVALID_VALUE);
    REQUIRE(rows->dstPitch >= rows->WidthInBytes && rows->dstPitch <= INT32_MAX, INVALID_VALUE);
    return start_copy((Copy){rows->dstDevice, rows->srcDevice, rows->WidthInBytes, rows->Height,
                             .to_pitch = rows->dstPitch, .from_pitch = rows->srcPitch},
                      hStream);
}

static void perform_fill(CUcontext context, const void *details)
{
    (void)context;
    const Copy *fill = details;
    uint32_t *words = (uint32_t *)reach(fill->to, fill->width);
    if (!words)
        MISUSE("memory went away under a fill");
    for (size_t i = 0; i < fill->width / sizeof *words; i++)
        words[i] = (uint32_t)fill->from;
}

CUresult cuMemsetD32Async(CUdeviceptr dstDevice, unsigned ui, size_t N, CUstream hStream)
{
    ENTER(CONTEXT);
    const Copy fill = {dstDevice, ui, .width = N * sizeof ui};
    REQUIRE((hStream = live_stream(hStream)), INVALID_HANDLE);
    REQUIRE(range_at(dstDevice) && reach(dstDevice, fill.width), INVALID_VALUE);
    enqueue(hStream, perform_fill, &fill, sizeof fill);
    return CUDA_SUCCESS;
}
