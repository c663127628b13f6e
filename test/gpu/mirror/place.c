/* Chooses the kind of memory for each mirror, and allocates as a framework does: small blocks are
 * cut from slabs that stay, and large ones are kept for a while and then freed. */
#include "gpu/mirror/mirror.h"

enum { MOST_CHOICES = 32, SLAB = 2 << 20, LARGEST_CUT = 64 << 10, SIZES = 40, FREE_EVERY = 4 };

typedef struct Spare {
    struct Spare *next;
    Block block;
} Spare;

static Kind choices[2][MOST_CHOICES];
static int choice_count[2];
static uint64_t seed;
static Spare *spares[KINDS][SIZES];

/* The part of `text` with this number, counting round. */
static char *part(char *text, const char *separator, int number)
{
    int parts = 1;
    for (const char *c = text; *c; c++)
        parts += *c == *separator;
    for (number %= parts; number > 0; number--)
        strsep(&text, separator);
    return strsep(&text, separator);
}

static Kind kind_named(const char *name)
{
    for (Kind kind = 0; kind < KINDS; kind++)
        if (strcmp(name, KIND_NAMES[kind]) == 0)
            return kind;
    FAIL("GPU_KINDS has '%s', which is no kind of memory", name);
}

static void read_choices(Side side)
{
    const char *setting = getenv("GPU_KINDS");
    const char *number = getenv("PMI_RANK"); /* a session has no MPI_COMM_WORLD to ask */
    const int rank = number ? atoi(number) : 0;
    char *text = strdup(setting ? setting : "device");
    for (char *names = part(part(text, ",", rank), "/", side); names;) {
        CHECK(choice_count[side] < MOST_CHOICES);
        choices[side][choice_count[side]++] = kind_named(strsep(&names, "+"));
    }
    free(text);
    seed += rank;
    /* Odd ranks call MPI as a thread does that has never chosen a GPU. */
    if (rank % 2 == 0)
        CUDA(cuCtxSetCurrent(gpu_context()));
}

Kind choose_kind(Side side)
{
    if (choice_count[side] == 0)
        read_choices(side);
    return choices[side][random_below(&seed, choice_count[side])];
}

static int logarithm(size_t bytes)
{
    return 64 - __builtin_clzl(bytes - 1);
}

static void keep(Block block)
{
    Spare **list = &spares[block.kind][logarithm(block.bytes)], *spare = allocate(sizeof *spare);
    *spare = (Spare){*list, block};
    *list = spare;
}

static Block cut(Kind kind, size_t bytes)
{
    static Block rests[KINDS];
    Block *rest = &rests[kind];
    if (rest->bytes < bytes)
        *rest = gpu_allocate(kind, SLAB);
    rest->start += bytes;
    rest->bytes -= bytes;
    return (Block){rest->start - bytes, bytes, kind};
}

Block take_block(Kind kind, size_t bytes)
{
    Spare **list = &spares[kind][logarithm(bytes)], *spare = *list;
    bytes = (size_t)1 << logarithm(bytes);
    if (!spare)
        return bytes <= LARGEST_CUT ? cut(kind, bytes) : gpu_allocate(kind, bytes);
    const Block block = spare->block;
    *list = spare->next;
    free(spare);
    return block;
}

void return_block(Block block)
{
    static unsigned large_ones;
    if (block.bytes > LARGEST_CUT && ++large_ones % FREE_EVERY == 0)
        gpu_free(block);
    else
        keep(block);
}
