/* Resource blocks, which only Sluice's mpiexec serves. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pmi/pmi1/link.h"

/* The ranks of one program, up to `end`, and their block. */
typedef struct span {
    int end;
    char block[PMI_MAX_BLOCK_NAME]; /* empty if none */
} span;

static span *spans;
static size_t span_count;

int pmi1_resource_block(const pmi_block_request *request)
{
    wire_writer message = wire_begin("resource_block");
    wire_add(&message, "directive=%d", request->directive);
    wire_add_text(&message, "name", request->name);
    wire_add_units(&message, request->units, request->unit_count);
    return pmi1_ask(&message, NULL, PMI_ERROR);
}

int pmi1_query_block(const char *name, pmi_unit units[PMI_MAX_UNITS], size_t *unit_count)
{
    wire_writer request = wire_begin("query_block");
    wire_add_text(&request, "name", name);
    wire_message answer;
    int status = pmi1_ask(&request, &answer, PMI_ERROR);
    if (status == PMI_OK && !wire_get_units(&answer, units, unit_count))
        return pmi_fail(PMI_ERROR, "the launcher's description of block '%s' is damaged", name);
    return status;
}

int pmi1_allocation_request(uint8_t directive, const char *block)
{
    wire_writer request = wire_begin("allocation_request");
    wire_add(&request, "directive=%d", directive);
    wire_add_text(&request, "name", block);
    return pmi1_ask(&request, NULL, PMI_ERROR);
}

/* The list has "END:BLOCK," for each program, such as "6:solver,7:,". */
int pmi1_keep_blocks(const char *list)
{
    while (list && *list) {
        span *grown = realloc(spans, (span_count + 1) * sizeof *spans);
        if (!grown)
            return pmi_out_of_memory();
        spans = grown;
        char *colon;
        span *added = &spans[span_count];
        added->end = (int)strtol(list, &colon, 10);
        const char *comma = strchr(colon, ',');
        if (*colon != ':' || !comma)
            return pmi_fail(PMI_ERROR, "the launcher's list of blocks is damaged");
        snprintf(added->block, sizeof added->block, "%.*s", (int)(comma - colon - 1), colon + 1);
        span_count++;
        list = comma + 1;
    }
    return PMI_OK;
}

const char *pmi1_block_of(int rank)
{
    for (size_t i = 0; i < span_count; i++)
        if (rank < spans[i].end)
            return spans[i].block[0] ? spans[i].block : NULL;
    return NULL;
}
