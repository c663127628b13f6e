#include "mpid/wait/caller.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/basics.h"
#include "util/text.h"

enum { MAX_DEPTH = 48 };

typedef struct place {
    uintptr_t address;
    const struct link_map *object; /* NULL if the code is in no file */
    const char *symbol;            /* NULL unless the function is exported */
} place;

static place place_of(const void *address)
{
    Dl_info info;
    void *object;
    if (!dladdr1(address, &info, &object, RTLD_DL_LINKMAP))
        return (place){0};
    return (place){(uintptr_t)address, object, info.dli_sname};
}

static bool is_in(const place *at, const char *library)
{
    return at->object && text_starts_with(basename(at->object->l_name), library);
}

static void name_call(hang_account *account, const char *symbol)
{
    snprintf(account->call, sizeof account->call, "%s", symbol + text_starts_with(symbol, "PMPI"));
}

static void add_frame(hang_account *account, const place *at)
{
    hang_frame *frame = &account->frames[account->frame_count++];
    *frame = (hang_frame){.address = at->address - at->object->l_addr};
    /* The loader has no name for the program itself. */
    if (at->object->l_name[0] ||
        readlink("/proc/self/exe", frame->file, sizeof frame->file - 1) < 0)
        snprintf(frame->file, sizeof frame->file, "%s", at->object->l_name);
}

static const struct link_map *this_library(void)
{
    static const char inside;
    return place_of(&inside).object;
}

/* The code of the language or of Fortran's bindings, which tells the user nothing. */
static bool is_runtime(const place *at)
{
    static const char *const names[] = {"libc.so",     "libstdc++", "libc++",    "libgcc_s",
                                        "libgfortran", "libmpi",    "linux-vdso"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (is_in(at, names[i]))
            return true;
    return false;
}

void caller_find_interrupted(hang_account *account, const void *signal_return)
{
    const struct link_map *library = this_library();
    void *stack[MAX_DEPTH];
    const int depth = backtrace(stack, MAX_DEPTH);
    int first = 1;
    while (first < depth && stack[first - 1] != signal_return)
        first++;
    for (int i = first; i < depth && account->frame_count < HANG_MAX_FRAMES; i++) {
        /* The first is the very instruction, and the others are return addresses. */
        const place at = place_of((const char *)stack[i] - (i > first));
        if (at.object == library && at.symbol && account->frame_count == 0)
            name_call(account, at.symbol);
        else if (account->frame_count > 0 && is_in(&at, "libc.so"))
            break;
        else if (at.object && at.object != library && !is_runtime(&at))
            add_frame(account, &at);
    }
}

void caller_find(hang_account *account)
{
    const struct link_map *library = this_library();
    void *stack[MAX_DEPTH];
    const int depth = backtrace(stack, MAX_DEPTH);
    bool has_entered = false; /* a sanitizer's frame may come before ours */
    name_call(account, "MPI");
    for (int i = 0; i < depth && account->frame_count < HANG_MAX_FRAMES; i++) {
        /* The return address may be in the next line already. */
        const place at = place_of((const char *)stack[i] - 1);
        if (at.object == library) {
            has_entered = true;
            if (at.symbol && account->frame_count == 0)
                name_call(account, at.symbol);
        } else if (has_entered && is_in(&at, "libc.so")) {
            break; /* it has started the program, or the thread */
        } else if (has_entered && at.object && !is_in(&at, "libmpi")) { /* Fortran's bindings */
            add_frame(account, &at);
        }
    }
}
