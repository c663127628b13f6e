/* The kinds of memory that hints and queries name. */
#include <string.h>

#include "include/mpid.h"
#include "mpi/info/info.h"

/* A program looks for the very words that it asked for, so CUDA's restrictors are spelt out. */
int MPIR_Info_set_memory_kinds(MPIR_Info *info)
{
    return MPIR_Info_set(info, "mpi_memory_alloc_kinds",
                         MPID_Gpu_has_driver()
                             ? "mpi,system,cuda,cuda:host,cuda:device,cuda:managed"
                             : "mpi,system");
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return length == strlen(word) && strncmp(text, word, length) == 0;
}

/* Of the first kind in a list. A restrictor may follow its name. */
static MPIR_Memory_kinds first_kind(const char *kinds)
{
    const size_t name = strcspn(kinds, ":,"), whole = strcspn(kinds, ",");
    if (is_word(kinds, name, "mpi") || is_word(kinds, name, "system"))
        return MPIR_HOST_KINDS;
    if (!is_word(kinds, name, "cuda") || !MPID_Gpu_has_driver())
        return MPIR_UNSUPPORTED_KINDS;
    return is_word(kinds, whole, "cuda:host") ? MPIR_HOST_KINDS : MPIR_GPU_KINDS;
}

MPIR_Memory_kinds MPIR_Judge_memory_kinds(const char *kinds)
{
    MPIR_Memory_kinds widest = MPIR_HOST_KINDS;
    for (const char *kind = kinds; *kind; kind += *kind == ',') {
        if (first_kind(kind) > widest)
            widest = first_kind(kind);
        kind += strcspn(kind, ",");
    }
    return widest;
}
