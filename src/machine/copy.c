#include "machine/copy.h"

#include "machine/profile.h"
#include "util/basics.h"

/* On AMD Zen 3, `rep movsb` is ten times slower if the target lies 1 to 31 bytes further into its
 * page than the source. A large block from malloc starts 16 bytes into its page, and a window
 * at 0, so that is common. Runs of COPY_RUN keep memcpy from using the instruction. */
static void copy_in_runs(char *to, const char *from, size_t length)
{
    const size_t lead = ((uintptr_t)to - (uintptr_t)from) % (4 * (size_t)KIB);
    const size_t run = lead > 0 && lead < 32 ? COPY_RUN : size_min(length, profile->longest_memcpy);
    for (size_t done = 0; done < length; done += run)
        memcpy(to + done, from + done, size_min(run, length - done));
}

#ifdef __x86_64__
#include <immintrin.h>

#define AVX __attribute__((target("avx")))
#define AVX_512 __attribute__((target("avx512f")))

/* Copies up to the first whole line of the target, and returns how much that was. */
static size_t copy_to_line(char *to, const char *from, size_t length)
{
    const size_t bytes = size_min(-(uintptr_t)to % CACHE_LINE, length);
    memcpy(to, from, bytes);
    return bytes;
}

AVX static inline void copy_line(char *to, const char *from)
{
    const __m256i *source = (const __m256i *)from;
    _mm256_store_si256((__m256i *)to, _mm256_loadu_si256(source));
    _mm256_store_si256((__m256i *)to + 1, _mm256_loadu_si256(source + 1));
}

/* Copies both halves in one loop, because memory delivers two streams faster than one. `to` is the
 * start of a line. Returns how much it copied, which leaves less than two lines. */
AVX static size_t copy_halves(char *to, const char *from, size_t length)
{
    const size_t half = length / 2 / CACHE_LINE * CACHE_LINE;
    for (size_t done = 0; done < half; done += CACHE_LINE) {
        copy_line(to + done, from + done);
        copy_line(to + half + done, from + half + done);
    }
    return 2 * half;
}

/* The same, with a line in each register. */
AVX_512 static size_t copy_halves_wide(char *to, const char *from, size_t length)
{
    const size_t half = length / 2 / CACHE_LINE * CACHE_LINE;
    for (size_t done = 0; done < half; done += CACHE_LINE) {
        _mm512_store_si512(to + done, _mm512_loadu_si512(from + done));
        _mm512_store_si512(to + half + done, _mm512_loadu_si512(from + half + done));
    }
    return 2 * half;
}

/* Stores past the cache, in one stream: with two, Zen 3 is three times slower for some lengths. */
AVX static size_t stream_lines(char *to, const char *from, size_t length)
{
    size_t done = 0;
    for (; done + CACHE_LINE <= length; done += CACHE_LINE) {
        const __m256i *source = (const __m256i *)(from + done);
        const __m256i first = _mm256_loadu_si256(source), second = _mm256_loadu_si256(source + 1);
        _mm256_stream_si256((__m256i *)(to + done), first);
        _mm256_stream_si256((__m256i *)(to + done) + 1, second);
    }
    return done;
}

static bool suits_avx(size_t length)
{
    return length >= profile->avx_copy_from && __builtin_cpu_supports("avx");
}

OUT_OF_LINE void copy_over_readers(void *to, const void *from, size_t length)
{
    size_t done = 0;
    if (suits_avx(length)) {
        done = copy_to_line(to, from, length);
        done += copy_halves((char *)to + done, (const char *)from + done, length - done);
    }
    copy_in_runs((char *)to + done, (const char *)from + done, length - done);
}

OUT_OF_LINE void copy_long(void *to, const void *from, size_t length)
{
    if (length > profile->avx512_copy_up_to || !__builtin_cpu_supports("avx512f")) {
        copy_over_readers(to, from, length);
        return;
    }
    size_t done = copy_to_line(to, from, length);
    done += copy_halves_wide((char *)to + done, (const char *)from + done, length - done);
    memcpy((char *)to + done, (const char *)from + done, length - done);
}

OUT_OF_LINE void copy_past_cache(void *to, const void *from, size_t length)
{
    size_t done = copy_to_line(to, from, length);
    if (suits_avx(length))
        done += stream_lines((char *)to + done, (const char *)from + done, length - done);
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
void copy_over_readers(void *to, const void *from, size_t length)
{
    copy_in_runs(to, from, length);
}

OUT_OF_LINE void copy_long(void *to, const void *from, size_t length)
{
    copy_in_runs(to, from, length);
}

void copy_past_cache(void *to, const void *from, size_t length)
{
    memcpy(to, from, length);
}
#endif
