#include "util/python.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "util/basics.h"
#include "util/hash.h"
#include "util/text.h"

enum { NONE = -1, TYPE_BASIC_SIZE = 32, OWNED_BY_INTERPRETER = 3, REFERENCE_TAG = 3 };

/* Offsets on a 64-bit machine, from each version's headers. */
typedef struct layout {
    const char *version;
    int thread_frame, cframe_frame; /* the way to the innermost frame, with one step or two */
    int code, previous, instruction, owner; /* in a frame */
    int file, name, code_size;              /* in a code object, which its bytecode follows */
    int unit; /* if `instruction` is an index, the bytes of a step; 0 if it is a pointer */
} layout;

static const layout layouts[] = {
    {"3.9.", 24, NONE, 32, 24, 104, NONE, 104, 112, 176, 1},
    {"3.10.", 24, NONE, 32, 24, 96, NONE, 104, 112, 176, 2},
    {"3.11.", 56, 8, 32, 48, 56, 69, 112, 120, 184, 0},
    {"3.12.", 56, 0, 0, 8, 56, 70, 112, 120, 192, 0},
    {"3.13.", 72, NONE, 0, 8, 56, 70, 112, 120, 200, 0},
    {"3.14.", 72, NONE, 0, 8, 56, 74, 112, 120, 208, 0},
    {"3.15.", 72, NONE, 0, 8, 56, 74, 112, 120, 208, 0},
};

/* These functions only read. */
static struct {
    const layout *layout; /* NULL unless all is known */
    int (*is_initialized)(void);
    const char *(*thread_state)(void);
    int (*line_of)(const void *code, int instruction);
    ptrdiff_t (*length_of)(const void *string);
    uint32_t (*character_of)(const void *string, ptrdiff_t index);
} python;

static const char *pointer_at(const char *object, int offset)
{
    const char *pointer;
    memcpy(&pointer, object + offset, sizeof pointer);
    return pointer;
}

#define FIND(function, name) ((function) = (__typeof__(function))dlsym(RTLD_DEFAULT, name))

/* The size of a code object shows up a build with other layouts, such as one without a GIL. */
static void find_python(void)
{
    const char *(*version)(void), *code_type;
    if (!FIND(version, "Py_GetVersion") || !FIND(code_type, "PyCode_Type") ||
        !FIND(python.is_initialized, "Py_IsInitialized") ||
        !FIND(python.thread_state, "PyGILState_GetThisThreadState") ||
        !FIND(python.line_of, "PyCode_Addr2Line") ||
        !FIND(python.length_of, "PyUnicode_GetLength") ||
        !FIND(python.character_of, "PyUnicode_ReadChar")) {
        dlerror(); /* the program's own next call must not find our failure */
        return;
    }
    for (const layout *each = layouts; each < layouts + COUNT_OF(layouts); each++)
        if (text_starts_with(version(), each->version) &&
            (intptr_t)pointer_at(code_type, TYPE_BASIC_SIZE) == each->code_size)
            python.layout = each;
}

const void *python_interpreter(void)
{
    return (const void *)python.line_of;
}

static const char *innermost_frame(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_python);
    const layout *in = python.layout;
    const char *thread = in && python.is_initialized() ? python.thread_state() : NULL;
    const char *frame = thread ? pointer_at(thread, in->thread_frame) : NULL;
    return frame && in->cframe_frame != NONE ? pointer_at(frame, in->cframe_frame) : frame;
}

bool python_step(python_frame *at)
{
    const char *frame =
        at->frame ? pointer_at(at->frame, python.layout->previous) : innermost_frame();
    const layout *in = python.layout;
    /* Where C calls Python, there is a frame that has no code. */
    while (frame && in->owner != NONE && frame[in->owner] >= OWNED_BY_INTERPRETER)
        frame = pointer_at(frame, in->previous);
    if (!frame)
        return false;
    const char *reference = pointer_at(frame, in->code);
    *at = (python_frame){frame, reference - ((uintptr_t)reference & REFERENCE_TAG), 0};
    if (in->unit == 0) {
        at->instruction = (int)(pointer_at(frame, in->instruction) - (at->code + in->code_size));
    } else {
        memcpy(&at->instruction, frame + in->instruction, sizeof at->instruction);
        at->instruction *= in->unit;
    }
    return true;
}

/* The file takes part, since other code may come to lie where freed code was. */
uint64_t python_key(const python_frame *at)
{
    const uint64_t code = hash_number((uintptr_t)at->code, (uint64_t)at->instruction << 48);
    return hash_number(code, (uintptr_t)pointer_at(at->code, python.layout->file));
}

/* Python's own conversion to UTF-8 allocates. In a file's name, U+DC80 to U+DCFF stand for bytes.
 */
static void copy_string(const char *string, char *text, size_t size)
{
    static const unsigned char marks[] = {0, 0xc0, 0xe0, 0xf0};
    size_t used = 0;
    for (ptrdiff_t i = 0, length = python.length_of(string); i < length && used + 5 <= size; i++) {
        const uint32_t code = python.character_of(string, i);
        int more =
            (code >> 7 == 0xdc80 >> 7) ? 0 : (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
        text[used++] = (char)(marks[more] | code >> (6 * more));
        while (more-- > 0)
            text[used++] = (char)(0x80 | (code >> (6 * more) & 0x3f));
    }
    text[used] = '\0';
}

bool python_describe(const python_frame *at, char *text, size_t size)
{
    char file[400], name[80];
    copy_string(pointer_at(at->code, python.layout->file), file, sizeof file);
    copy_string(pointer_at(at->code, python.layout->name), name, sizeof name);
    snprintf(text, size, "%s:%d, in %s", file, python.line_of(at->code, at->instruction), name);
    return !strstr(file, "-packages/mpi4py/") && !text_starts_with(file, "<frozen ");
}
