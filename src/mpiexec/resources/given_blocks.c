#include "mpiexec/resources/given_blocks.h"

#include <string.h>

#include "mpiexec/options/options.h"
#include "mpiexec/resources/blocks.h"
#include "mpiexec/resources/visibility.h"
#include "wire/block_syntax.h"

static void define(const block_definition *defined)
{
    if (blocks_apply(PMI_BLOCK_DEFINE, defined->name, defined->units, defined->unit_count) !=
        PMI_OK)
        die(EXIT_USAGE, "%s", refusal());
}

/* Rank 0 defines the blocks of SLUICE_BLOCKS, but one that a program is to start in cannot wait. */
static void define_from_variable(const program *app)
{
    const char *list = program_getenv(app, "SLUICE_BLOCKS");
    block_definition listed[BLOCK_MAX_LIST];
    char why[BLOCK_WHY_SIZE];
    size_t count = 0;
    if (list && !block_parse_list(list, listed, &count, why))
        die(EXIT_USAGE, "SLUICE_BLOCKS: %s", why);
    for (size_t i = 0; i < count; i++)
        if (strcmp(listed[i].name, app->block) == 0)
            define(&listed[i]);
}

void given_blocks_define(void)
{
    for (size_t i = 0; i < options.programs.count; i++)
        if (options.programs.items[i].block)
            visibility_learn(&options.programs.items[i]);
    for (size_t i = 0; i < options.blocks.count; i++) {
        block_definition defined;
        char why[BLOCK_WHY_SIZE];
        if (block_parse(options.blocks.items[i], &defined, why))
            define(&defined);
    }
    for (size_t i = 0; i < options.programs.count; i++) {
        const program *app = &options.programs.items[i];
        if (app->block && !blocks_find(app->block))
            define_from_variable(app);
    }
}
