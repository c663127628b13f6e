#include "mpi/check/claim.h"

#include <string.h>

#include "mpi/check/memory.h"
#include "util/hash.h"
#include "util/list.h"

/* A claim is compared with so many of the latest, so that deep queues do not take quadratic time.
 */
enum { MOST_COMPARED = 1000 };
/* Each copy from a GPU takes about 10 us, so a seal covers only the start of such a buffer. */
enum { GPU_RUNS = 16, GPU_BYTES = 64 * KIB };

static MPID_Link readers = LIST_EMPTY_AT(readers), writers = LIST_EMPTY_AT(writers);

static void describe(Report *report, const Claim *claim)
{
    const Span all = claim->spans.bounds;
    report_call(report, claim->call, ", whose %s is %s %#lx to %#lx", claim->name,
                claim->spans.count > 1 ? "scattered from" : "from", (unsigned long)all.low,
                (unsigned long)all.high);
}

static _Noreturn void accuse(const Claim *claim, Topic topic, const char *fault)
{
    Report report;
    report_begin(&report, "a buffer %s", fault);
    describe(&report, claim);
    report_end(&report, topic);
}

void claim_check_memory(const Claim *claim)
{
    if (claim->spans.count == 0 || !is_checked(TOPIC_MEMORY))
        return;
    const char *fault = memory_fault(&claim->spans, claim->writes);
    if (fault)
        accuse(claim, TOPIC_MEMORY, fault);
}

static void compare_with(const Claim *claim, const MPID_Link *held)
{
    const MPID_Link *link = held->previous;
    for (int i = 0; i < MOST_COMPARED && link != held; i++, link = link->previous) {
        const Claim *other = CONTAINER_OF(link, Claim, link);
        const uintptr_t shared = spans_shared(&claim->spans, &other->spans);
        if (!shared)
            continue;
        Report report;
        report_begin(&report, "two buffers that are in use overlap at %#lx, and MPI writes to %s",
                     (unsigned long)shared, claim->writes && other->writes ? "both" : "one");
        describe(&report, other);
        describe(&report, claim);
        report_end(&report, TOPIC_OVERLAPS);
    }
}

void claim_hold(Claim *claim)
{
    if (claim->spans.count == 0 || claim->is_held)
        return;
    spans_sort(&claim->spans);
    const MPID_Data first = MPID_Data_classify((void *)claim->spans.bounds.low, 1, NULL);
    claim->is_on_gpu = MPID_Data_is_on_gpu(&first);
    if (!claim->is_on_gpu)
        claim_check_memory(claim);
    if (is_checked(TOPIC_OVERLAPS)) {
        if (claim->writes && spans_repeated(&claim->spans))
            accuse(claim, TOPIC_OVERLAPS, "that MPI writes to overlaps itself");
        compare_with(claim, &writers);
        if (claim->writes)
            compare_with(claim, &readers);
    }
    list_append(claim->writes ? &writers : &readers, &claim->link);
    claim->is_held = true;
}

/* ---- Seals ---- */

/* Each step is one to one, so a change of a single word always shows. */
static uint64_t stir(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return digest << 29 | digest >> 35;
}

/* Four digests side by side keep the processor's multiplier busy. */
static uint64_t digest_bytes(uint64_t digest, const char *bytes, size_t length)
{
    uint64_t lanes[4] = {digest}, words[4];
    const size_t whole = length / sizeof words * sizeof words;
    for (size_t at = 0; at < whole; at += sizeof words) {
        memcpy(words, bytes + at, sizeof words);
        for (size_t i = 0; i < COUNT_OF(lanes); i++)
            lanes[i] = stir(lanes[i], words[i]);
    }
    digest = whole ? stir(stir(stir(lanes[0], lanes[1]), lanes[2]), lanes[3]) : digest;
    size_t at = whole;
    for (; at + sizeof *words <= length; at += sizeof *words) {
        memcpy(words, bytes + at, sizeof *words);
        digest = stir(digest, *words);
    }
    for (; at < length; at++)
        digest = stir(digest, (unsigned char)bytes[at]);
    return digest;
}

/* The program may have freed the buffer since its memory was checked. */
static bool can_be_read(const Claim *claim, Span span)
{
    if (memory_is_mapped(span))
        return true;
    if (is_checked(TOPIC_MEMORY))
        accuse(claim, TOPIC_MEMORY, "is not all mapped");
    return false;
}

static uint64_t digest_span(uint64_t digest, const Claim *claim, Span span, bool is_mapped)
{
    static char copy[GPU_BYTES];
    size_t length = span.high - span.low;
    const MPID_Data data = MPID_Data_classify((void *)span.low, length, NULL);
    if (MPID_Data_is_addressable(&data))
        return is_mapped || can_be_read(claim, span)
                   ? digest_bytes(digest, MPID_Data_address(&data), length)
                   : digest;
    length = size_min(length, sizeof copy);
    return MPID_Pack(&data, 0, copy, length) ? digest : digest_bytes(digest, copy, length);
}

uint64_t claim_digest(const Claim *claim, size_t most_runs, size_t most_bytes)
{
    const bool is_mapped =
        claim->is_held && claim->spans.count > 1 && memory_is_mapped(claim->spans.bounds);
    uint64_t digest = HASH_START;
    for (size_t i = 0; i < size_min(claim->spans.count, most_runs) && most_bytes > 0; i++) {
        const Span span = claim->spans.each[i];
        const size_t length = size_min(span.high - span.low, most_bytes);
        digest = digest_span(digest, claim, (Span){span.low, span.low + length}, is_mapped);
        most_bytes -= length;
    }
    return digest;
}

static uint64_t digest_of(const Claim *claim)
{
    return claim->is_on_gpu ? claim_digest(claim, GPU_RUNS, GPU_BYTES)
                            : claim_digest(claim, SIZE_MAX, SIZE_MAX);
}

void claim_accuse_of_change(const Claim *claim)
{
    accuse(claim, TOPIC_CHANGES, "was changed before its operation was completed");
}

void claim_seal(Claim *claim)
{
    if (!claim->is_held || claim->is_sealed || !is_checked(TOPIC_CHANGES))
        return;
    claim->seal = digest_of(claim);
    claim->is_sealed = true;
}

void claim_release(Claim *claim)
{
    if (claim->is_held && !claim->is_on_gpu)
        claim_check_memory(claim);
    if (claim->is_sealed && digest_of(claim) != claim->seal)
        claim_accuse_of_change(claim);
    claim_drop(claim);
}

void claim_drop(Claim *claim)
{
    if (claim->is_held)
        list_remove(&claim->link);
    claim->is_held = claim->is_sealed = false;
}
