#include "util/copy.h"

#include "util/basics.h"

/* On AMD Zen 3, `rep movsb` is ten times slower if the target lies 1 to 31 bytes further into its
 * page than the source. That is how a large block from malloc lies to any buffer of ours. */
OUT_OF_LINE void copy_long(void *to, const void *from, size_t length)
{
    const size_t lead = ((uintptr_t)to - (uintptr_t)from) % (4 * (size_t)KIB);
    const size_t run = lead > 0 && lead < 32 ? COPY_RUN : length;
    for (size_t done = 0; done < length; done += run)
        memcpy((char *)to + done, (const char *)from + done, size_min(run, length - done));
}

#ifdef __SSE2__
#include <emmintrin.h>

OUT_OF_LINE void copy_past_cache(void *to, const void *from, size_t length)
{
    size_t done = size_min(-(uintptr_t)to % CACHE_LINE, length);
    memcpy(to, from, done);
    for (; done + CACHE_LINE <= length; done += CACHE_LINE) {
        const __m128i *source = (const __m128i *)((const char *)from + done);
        __m128i *line = (__m128i *)((char *)to + done);
        _mm_stream_si128(line, _mm_loadu_si128(source));
        _mm_stream_si128(line + 1, _mm_loadu_si128(source + 1));
        _mm_stream_si128(line + 2, _mm_loadu_si128(source + 2));
        _mm_stream_si128(line + 3, _mm_loadu_si128(source + 3));
    }
    memcpy((char *)to + done, (const char *)from + done, length - done);
    /* Orders these stores, which are otherwise free to come late, before all that follow. */
    _mm_sfence();
}
#else
void copy_past_cache(void *to, const void *from, size_t length)
{
    memcpy(to, from, length);
}
#endif
