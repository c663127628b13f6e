/* A digest reads the list of values as the digits of a number, modulo 2^64. So it does not depend
 * on how constructors have grouped them, and that of n repeats takes log n steps. Equal signatures
 * always get equal digests: a collision can only hide an error. */
#include "mpi/check/signature.h"

#include "mpi/core/search.h"
#include "util/hash.h"

#define RADIX UINT64_C(0x9e3779b97f4a7c15)
static const MPIR_Digest EMPTY = {.power = 1};

static MPIR_Digest join(MPIR_Digest first, MPIR_Digest second)
{
    return (MPIR_Digest){first.value * second.power + second.value, first.power * second.power,
                         first.is_untyped || second.is_untyped};
}

static MPIR_Digest repeat(MPIR_Digest digest, MPI_Count times)
{
    MPIR_Digest all = EMPTY;
    for (; times > 0; times /= 2, digest = join(digest, digest))
        if (times % 2)
            all = join(all, digest);
    return all;
}

static MPI_Count end_of_member(const MPIR_Datatype *type, size_t index)
{
    return index + 1 < type->member_count ? type->members[index + 1].bytes_before : type->size;
}

/* Of the members that end within `bytes`. Sets `next` to the index of the one after them. */
static MPIR_Digest digest_of_members(const MPIR_Datatype *type, MPI_Count bytes, size_t *next)
{
    MPIR_Digest digest = EMPTY;
    for (*next = 0; *next < type->member_count && end_of_member(type, *next) <= bytes; ++*next) {
        const MPIR_Member *member = &type->members[*next];
        const MPI_Count length = end_of_member(type, *next) - member->bytes_before;
        digest = join(digest, repeat(*signature_digest(member->type), length / member->type->size));
    }
    return digest;
}

/* Every datatype is asked when it is made, which keeps this recursion shallow. */
const MPIR_Digest *signature_digest(MPIR_Datatype *type)
{
    size_t next;
    if (type->digest.power != 0)
        return &type->digest;
    if (type->basic && type->basic != type)
        type->digest = repeat(*signature_digest(type->basic), type->size / type->basic->size);
    else
        type->digest = digest_of_members(type, type->size, &next);
    return &type->digest;
}

/* By its name, which unlike its handle is the same in every ABI. */
static bool give_digest(const void *object, const void *unused)
{
    (void)unused;
    MPIR_Datatype *type = (MPIR_Datatype *)object;
    const MPI_Datatype handle = MPIR_HANDLE(MPI_Datatype, type);
    const bool is_untyped = handle == MPI_BYTE || handle == MPI_PACKED;
    if (MPIR_Is_predefined(type) && type->size > 0 && type->member_count == 0)
        type->digest = (MPIR_Digest){hash_string(HASH_START, type->name), RADIX, is_untyped};
    return false;
}

static void make_alike(MPIR_Datatype *type, const MPIR_Datatype *other)
{
    if (type->size == other->size)
        type->digest = other->digest;
}

void signatures_start(void)
{
    MPIR_Object_search(MPIR_KIND_DATATYPE, give_digest, NULL);
    /* NumPy takes these for one type, and gives its arrays either name. */
    make_alike(MPIR_FIND(DATATYPE, MPI_LONG_LONG), MPIR_FIND(DATATYPE, MPI_LONG));
    make_alike(MPIR_FIND(DATATYPE, MPI_UNSIGNED_LONG_LONG), MPIR_FIND(DATATYPE, MPI_UNSIGNED_LONG));
}

/* Whether the first `bytes` of repeated elements are whole values, with that digest. */
static bool starts_with(MPIR_Datatype *type, MPI_Count bytes, uint64_t wanted)
{
    for (MPIR_Digest digest = EMPTY;;) {
        digest = join(digest, repeat(*signature_digest(type), bytes / type->size));
        if ((bytes %= type->size) == 0)
            return digest.value == wanted;
        if (type->member_count == 0)
            return false;
        size_t next;
        digest = join(digest, digest_of_members(type, bytes, &next));
        bytes -= type->members[next].bytes_before;
        type = type->members[next].type;
    }
}

Signature signature_of(MPI_Count count, MPIR_Datatype *type)
{
    const MPIR_Digest digest = repeat(*signature_digest(type), count);
    Signature made = {count * type->size, digest.value, .is_untyped = digest.is_untyped,
                      .is_chars = type->basic == MPIR_FIND(DATATYPE, MPI_UNSIGNED_CHAR)};
    MPI_Count offset = 0;
    for (size_t i = 0; i < COUNT_OF(made.runs) && offset < made.bytes; i++) {
        MPI_Count length = made.bytes - offset;
        const MPIR_Datatype *value = MPIR_Datatype_value_at(type, offset, &length);
        made.is_wide |= value->size > 1;
        made.runs[i].type = hash_string(HASH_START, value->name);
        made.runs[i].count = length / value->size;
        offset += length;
    }
    return made;
}

bool signatures_match(const Signature *one, const Signature *other)
{
    return one->bytes == other->bytes &&
           (one->digest == other->digest || one->is_untyped || other->is_untyped ||
            (one->is_chars && other->is_wide) || (other->is_chars && one->is_wide));
}

bool signature_fits(const Signature *signature, MPI_Count count, MPIR_Datatype *type)
{
    if (signature->bytes > count * type->size)
        return false;
    if (signature->bytes == count * type->size) {
        const Signature whole = signature_of(count, type);
        return signatures_match(signature, &whole);
    }
    return signature->bytes == 0 || signature->is_untyped || signature_digest(type)->is_untyped ||
           starts_with(type, signature->bytes, signature->digest);
}

/* ---- Words ---- */

static bool has_name(const void *type, const void *hash)
{
    return hash_string(HASH_START, ((const MPIR_Datatype *)type)->name) == *(const uint64_t *)hash;
}

phrase phrase_of_signature(const Signature *signature)
{
    phrase runs = {""};
    MPI_Count shown = 0;
    for (size_t i = 0; i < COUNT_OF(signature->runs) && shown < signature->bytes; i++) {
        const MPI_Count count = signature->runs[i].count;
        const MPIR_Datatype *type =
            MPIR_Object_search(MPIR_KIND_DATATYPE, has_name, &signature->runs[i].type);
        if (!type)
            break; /* only another ABI has it, or the other rank has renamed it */
        runs = phrase_of("%s%s%lld %s", runs.text, i > 0 ? ", " : "", (long long)count, type->name);
        shown += count * type->size;
    }
    if (shown < signature->bytes)
        return phrase_of("%lld bytes (%s, ...)", (long long)signature->bytes, runs.text);
    return shown > 0 ? runs : phrase_of("no data");
}

phrase phrase_of_data(MPI_Count count, MPIR_Datatype *type)
{
    const Signature signature = signature_of(count, type);
    return phrase_of_signature(&signature);
}
