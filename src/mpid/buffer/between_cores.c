/* Packing and unpacking that choose in whose cache the bytes end up. */
#include "include/mpid.h"
#include "machine/copy.h"
#include "machine/handoff.h"
#include "machine/profile.h"
#include "util/basics.h"

enum { BATCH = 8 * KIB };

/* Stores of a few bytes into lines that another core holds are slow, so scattered data is first
 * packed into a batch on the stack. */
OUT_OF_LINE static void pack_in_batches(const MPID_Data *from, size_t offset, char *to,
                                        size_t length, MPID_Handoff *readers)
{
    _Alignas(CACHE_LINE) char batch[BATCH];
    for (size_t done = 0; done < length; done += BATCH) {
        const size_t size = size_min(length - done, BATCH);
        MPID_Pack(from, offset + done, batch, size);
        handoff_copy(readers, to + done, batch, size);
    }
}

int MPID_Pack_for_readers(const MPID_Data *from, size_t offset, void *to, size_t length,
                          MPID_Handoff *readers)
{
    if (UNLIKELY(MPID_Data_is_on_gpu(from)))
        return MPID_Pack(from, offset, to, length);
    if (from->layout)
        pack_in_batches(from, offset, to, length, readers);
    else if (length > 0)
        handoff_copy(readers, to, (const char *)from->base + offset, length);
    return MPID_SUCCESS;
}

int MPID_Unpack_past_cache(const MPID_Data *to, size_t offset, const void *from, size_t length)
{
    if (to->layout)
        return MPID_Unpack(to, offset, from, length);
    if (length > 0)
        copy_past_cache((char *)to->base + offset, from, length);
    return MPID_SUCCESS;
}

bool MPID_Has_fast_l3(void)
{
    return profile->has_fast_l3;
}
