/* The table of --dry-run and --report-bindings. Cores have hwloc's logical numbers, as lstopo shows
 * them; CPUs and NUMA nodes have the kernel's, as taskset and numactl do. */
#include <stdlib.h>
#include <string.h>

#include "mpiexec/placement/placement.h"
#include "mpiexec/resources/devices.h"

static const char *const headings[] = {"rank", "program", "block",  "cores",
                                       "cpus", "numa",    "devices"};
enum { COLUMNS = COUNT_OF(headings) };

/* Frees the text. */
static void add_cell(strings *cells, char *text)
{
    strings_add(cells, "%s", text && text[0] ? text : "-");
    free(text);
}

static char *list_of(hwloc_const_bitmap_t numbers)
{
    char *text = NULL;
    hwloc_bitmap_list_asprintf(&text, numbers);
    return text;
}

static char *list_of_cores(hwloc_const_cpuset_t cpus)
{
    hwloc_bitmap_t numbers = bitmap_new();
    for (hwloc_obj_t core = NULL; (core = machine_next(HWLOC_OBJ_CORE, cpus, core));)
        hwloc_bitmap_set(numbers, core->logical_index);
    char *text = list_of(numbers);
    hwloc_bitmap_free(numbers);
    return text;
}

static char *list_of_memory(const share *held)
{
    hwloc_nodeset_t nodes = share_memory_nodes(held);
    char *text = list_of(nodes);
    hwloc_bitmap_free(nodes);
    return text;
}

static void add_row(strings *cells, const rank *member)
{
    const lease *own = member->lease;
    strings_add(cells, "%d", member->number);
    strings_add(cells, "%s", member->app->argv.items[0]);
    strings_add(cells, "%s", own ? own->block->name : "-");
    add_cell(cells, member->cpus ? list_of_cores(member->cpus) : text_of("unbound"));
    add_cell(cells, member->cpus ? list_of(member->cpus) : NULL);
    add_cell(cells, own ? list_of_memory(&own->held) : NULL);
    add_cell(cells, member->devices ? devices_names(member->devices) : NULL);
}

void placement_report(const job *placed, FILE *to)
{
    strings cells = {0};
    for (size_t i = 0; i < COLUMNS; i++)
        strings_add(&cells, "%s", headings[i]);
    for (int i = 0; i < placed->size; i++)
        add_row(&cells, &placed->ranks[i]);

    int widths[COLUMNS] = {0};
    for (size_t i = 0; i < cells.count; i++)
        if ((int)strlen(cells.items[i]) > widths[i % COLUMNS])
            widths[i % COLUMNS] = (int)strlen(cells.items[i]);
    for (size_t i = 0; i < cells.count; i++) {
        if (i % COLUMNS == COLUMNS - 1)
            fprintf(to, "%s\n", cells.items[i]);
        else
            fprintf(to, "%-*s  ", widths[i % COLUMNS], cells.items[i]);
    }
    strings_free(&cells);
}
