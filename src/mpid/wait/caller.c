#include "mpid/wait/caller.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/basics.h"
#include "util/python.h"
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

/* The script's frames take the place of the interpreter's, mpi4py's and ctypes'. Those of a
 * compiled module that the script has called come first, and get half of the room. */
static void add_script_frames(hang_account *account)
{
    account->frame_count = (int)size_min(account->frame_count, HANG_MAX_FRAMES / 2);
    for (python_frame at = {0}; account->frame_count < HANG_MAX_FRAMES && python_step(&at);) {
        hang_frame frame = {0};
        if (python_describe(&at, frame.file, sizeof frame.file))
            account->frames[account->frame_count++] = frame;
    }
}

static bool is_python(const place *at)
{
    return at->object && (at->object == place_of(python_interpreter()).object ||
                          strstr(at->object->l_name, "/mpi4py/") || is_in(at, "libffi"));
}

void caller_find(hang_account *account, const void *signal_return)
{
    static const char inside;
    const struct link_map *library = place_of(&inside).object;
    void *stack[MAX_DEPTH];
    const int depth = backtrace(stack, MAX_DEPTH);
    const bool runs_script = python_step(&(python_frame){0});
    int first = 0;
    if (signal_return) {
        while (first < depth && stack[first++] != signal_return)
            continue;
    } else {
        name_call(account, "MPI");
        while (first < depth && place_of(stack[first]).object != library)
            first++; /* a sanitizer's frame may come before ours */
    }
    for (int i = first; i < depth && account->frame_count < HANG_MAX_FRAMES; i++) {
        /* A return address may be in the next line already. A signal leaves the very address. */
        const place at = place_of((const char *)stack[i] - (i > first));
        if (at.object == library && at.symbol && account->frame_count == 0)
            name_call(account, at.symbol);
        else if (is_in(&at, "libc.so") && (account->frame_count > 0 || !signal_return))
            break; /* it has started the program, or the thread */
        else if (runs_script && is_python(&at))
            break;
        else if (at.object && at.object != library && !is_runtime(&at))
            add_frame(account, &at);
    }
    if (runs_script)
        add_script_frames(account);
}
