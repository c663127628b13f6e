#include "mpiexec/handover/launchers.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpiexec/handover/layout.h"
#include "mpiexec/options/options.h"
#include "util/text.h"

char *shell_quote(const char *word)
{
    bool plain = word[0] != '\0';
    for (const char *c = word; *c; c++)
        plain = plain && (isalnum((unsigned char)*c) || strchr("_-+=.,:/@", *c));
    if (plain)
        return text_of("%s", word);
    char *quoted = allocate(4 * strlen(word) + 3, 1), *to = quoted;
    *to++ = '\'';
    for (; *word; word++)
        to += *word == '\'' ? sprintf(to, "'\\''") : sprintf(to, "%c", *word);
    *to = '\'';
    return quoted;
}

static void add_pair(strings *argv, const char *option, const char *value)
{
    if (value) {
        strings_add(argv, "%s", option);
        strings_add(argv, "%s", value);
    }
}

static void add_number(strings *argv, const char *option, int value)
{
    if (value > 0) {
        strings_add(argv, "%s", option);
        strings_add(argv, "%d", value);
    }
}

/* "a:2,b:1", or with a name for each rank, "a,a,b". */
static void add_hosts(strings *argv, const char *option, const host_list *layout, bool each_rank)
{
    char *text = NULL;
    size_t length = 0;
    FILE *list = checked(open_memstream(&text, &length));
    for (const host *run = layout->items; run < layout->items + layout->count; run++) {
        for (int i = 0; i < (each_rank ? run->slots : 1); i++)
            fprintf(list, ",%s", run->name);
        if (!each_rank)
            fprintf(list, ":%d", run->slots);
    }
    fclose(list);
    add_pair(argv, option, length > 0 ? text + 1 : NULL);
    free(text);
}

static void add_slice(strings *argv, const char *option, host_list slice, bool each_rank)
{
    add_hosts(argv, option, &slice, each_rank);
    hosts_free(&slice);
}

static void add_command(strings *argv, const program *app)
{
    strings_add(argv, "%s", app->file);
    for (size_t i = 1; i < app->argv.count; i++)
        strings_add(argv, "%s", app->argv.items[i]);
}

/* The level inside a node that ranks are dealt over, or NULL. */
static const char *mapping_level(void)
{
    level map_by = options.placement.map_by;
    return map_by == LEVEL_NODE ? NULL : level_name(map_by);
}

/* ---- Hydra ---- */

static void add_hydra_placement(strings *argv)
{
    const placement_policy *policy = &options.placement;
    if (policy->width > 0 && policy->bind_to <= LEVEL_CORE) {
        strings_add(argv, "-bind-to");
        strings_add(argv, "%s:%d", policy->bind_to == LEVEL_HWTHREAD ? "hwthread" : "core",
                    policy->width);
    } else {
        add_pair(argv, "-bind-to", level_name(policy->bind_to));
        add_pair(argv, "-map-by", mapping_level());
    }
}

void translate_for_hydra(strings *argv, const host_list *layout)
{
    add_hosts(argv, "-hosts", layout, false);
    add_number(argv, "-ppn", layout->count == 0 ? options.ranks_per_node : 0);
    add_pair(argv, "-launcher", options.remote_shell ? "ssh" : NULL);
    add_pair(argv, "-launcher-exec", options.remote_shell);
    add_hydra_placement(argv);
    if (options.tag_output)
        strings_add(argv, "-prepend-rank");
    if (options.timeout_s > 0) {
        char seconds[16];
        snprintf(seconds, sizeof seconds, "%d", options.timeout_s);
        setenv("MPIEXEC_TIMEOUT", seconds, 1);
    }
    strings_add_all(argv, &options.launcher_arguments);

    for (size_t i = 0; i < options.programs.count; i++) {
        const program *app = &options.programs.items[i];
        if (i > 0)
            strings_add(argv, ":");
        add_number(argv, "-n", app->size);
        add_pair(argv, "-wdir", app->directory);
        for (size_t j = 0; j < app->variables.count; j++) {
            const char *variable = app->variables.items[j];
            strings_add(argv, "-env");
            strings_add(argv, "%.*s", (int)strcspn(variable, "="), variable);
            strings_add(argv, "%s", strchr(variable, '=') + 1);
        }
        add_command(argv, app);
    }
}

/* ---- PRRTE ---- */

static const char *prterun_level(const char *name)
{
    return name && strcmp(name, "socket") == 0 ? "package" : name;
}

/* A layout has a slot for every rank, and prterun would ignore it if it could oversubscribe. */
static void add_prterun_placement(strings *argv, const host_list *layout)
{
    const placement_policy *policy = &options.placement;
    const char *inside = prterun_level(mapping_level());
    if (!inside || policy->map_by == LEVEL_CORE) /* which is too small for a rank of several */
        inside = "slot";
    char modifiers[48], width[16] = "";
    if (policy->width > 0)
        snprintf(width, sizeof width, ":PE=%d", policy->width);
    snprintf(modifiers, sizeof modifiers, "%s%s", width, layout->count > 0 ? "" : ":OVERSUBSCRIBE");

    strings_add(argv, "--map-by");
    if (options.ranks_per_node > 0 && layout->count == 0)
        strings_add(argv, "ppr:%d:node%s", options.ranks_per_node, modifiers);
    else if (policy->per_turn > 0 && mapping_level())
        strings_add(argv, "ppr:%d:%s%s", policy->per_turn, prterun_level(mapping_level()),
                    modifiers);
    else if (policy->map_by == LEVEL_NODE && options.ranks_per_node == 0)
        strings_add(argv, "node%s", modifiers);
    else
        strings_add(argv, "%s%s", inside, modifiers);
    add_pair(argv, "--bind-to", prterun_level(level_name(policy->bind_to)));
}

/* prterun fills a host before it goes on, so programs that name their own hosts each get theirs. */
static void add_prterun_hosts(strings *argv, const host_list *layout, int first, int count)
{
    bool several_lists = false;
    for (size_t i = 1; i < options.programs.count; i++)
        several_lists |= options.programs.items[i].hosts.count > 0;
    if (several_lists)
        add_slice(argv, "--host", layout_slice(layout, first, count), false);
    else if (first == 0)
        add_hosts(argv, "--host", layout, false);
}

/* Unlike the others, prterun does not carry the environment to other nodes. */
static void add_prterun_variables(strings *argv, const program *app)
{
    static const char *const carried[] = {"SLUICE_", "UCX_", "OMP_", "LD_LIBRARY_PATH="};
    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < COUNT_OF(carried); i++)
            if (text_starts_with(*variable, carried[i]))
                add_pair(argv, "-x", *variable);
    for (size_t i = 0; i < app->variables.count; i++)
        add_pair(argv, "-x", app->variables.items[i]);
}

void translate_for_prterun(strings *argv, const host_list *layout)
{
    strings_add(argv, "--allow-run-as-root");
    if (options.remote_shell) {
        strings_add(argv, "--prtemca");
        add_pair(argv, "plm_ssh_agent", options.remote_shell);
    }
    add_prterun_placement(argv, layout);
    add_pair(argv, "--output", options.tag_output ? "tag" : NULL);
    add_number(argv, "--timeout", options.timeout_s);
    strings_add_all(argv, &options.launcher_arguments);

    int first = 0;
    for (size_t i = 0; i < options.programs.count; i++) {
        const program *app = &options.programs.items[i];
        if (i > 0)
            strings_add(argv, ":");
        add_prterun_hosts(argv, layout, first, app->size);
        first += app->size;
        add_number(argv, "-n", app->size);
        add_pair(argv, "--wdir", app->directory);
        add_prterun_variables(argv, app);
        add_command(argv, app);
    }
}

/* ---- Slurm ---- */

static void write_word(FILE *script, const char *word)
{
    char *quoted = shell_quote(word);
    fprintf(script, " %s", quoted);
    free(quoted);
}

/* srun runs one program, unless it is given a file. So each task runs a script that picks its own,
 * and tells it its place on our command line. */
static void add_srun_script(strings *argv)
{
    char *text = NULL;
    size_t length;
    FILE *script = checked(open_memstream(&text, &length));
    int end = 0;
    for (size_t i = 0; i < options.programs.count; i++) {
        const program *app = &options.programs.items[i];
        end += app->size;
        fprintf(script, "if [ $SLURM_PROCID -lt %d ]; then", end);
        if (app->directory) {
            fputs(" cd", script);
            write_word(script, app->directory);
            fputs(" || exit;", script);
        }
        fprintf(script, " export PMI_SLUICE_APPNUM=%zu", i);
        for (size_t j = 0; j < app->variables.count; j++)
            write_word(script, app->variables.items[j]);
        fputs("; exec", script);
        write_word(script, app->file);
        for (size_t j = 1; j < app->argv.count; j++)
            write_word(script, app->argv.items[j]);
        fputs("; fi; ", script);
    }
    fclose(script);
    strings_add(argv, "/bin/sh");
    add_pair(argv, "-c", text);
    free(text);
}

static void add_srun_placement(strings *argv, const host_list *layout)
{
    static const char *const bindings[] = {
        [LEVEL_HWTHREAD] = "threads", [LEVEL_CORE] = "cores", [LEVEL_L1] = "cores",
        [LEVEL_L2] = "cores",         [LEVEL_L3] = "ldoms",   [LEVEL_NUMA] = "ldoms",
        [LEVEL_PACKAGE] = "sockets",  [LEVEL_NODE] = "none",
    };
    add_slice(argv, "--nodelist", layout_slice(layout, 0, programs_size(&options.programs)), true);
    if (layout->count > 0)
        strings_add(argv, "--distribution=arbitrary");
    else if (options.placement.map_by == LEVEL_NODE && options.ranks_per_node == 0)
        strings_add(argv, "--distribution=cyclic");
    add_number(argv, "--ntasks-per-node", layout->count == 0 ? options.ranks_per_node : 0);
    add_number(argv, "--cpus-per-task", options.placement.width);
    if (bindings[options.placement.bind_to])
        strings_add(argv, "--cpu-bind=%s", bindings[options.placement.bind_to]);
}

/* Every Slurm has the pmi2 plugin, and not every one has pmix. */
void translate_for_srun(strings *argv, const host_list *layout)
{
    if (!getenv("SLURM_MPI_TYPE"))
        strings_add(argv, "--mpi=pmi2");
    strings_add(argv, "--kill-on-bad-exit=1");
    strings_add(argv, "--input=0");
    add_number(argv, "--ntasks", programs_size(&options.programs));
    add_srun_placement(argv, layout);
    add_number(argv, "--time", options.timeout_s / 60 + (options.timeout_s % 60 > 0));
    if (options.tag_output)
        strings_add(argv, "--label");
    strings_add_all(argv, &options.launcher_arguments);
    add_srun_script(argv);
}
