/* The command line of Slurm's srun. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpiexec/handover/launchers.h"
#include "mpiexec/handover/words.h"
#include "mpiexec/plan/layout.h"

static const placement_policy *const policy = &options.placement;
static const stream_options *const streams = &options.streams;

/* ---- Variables and output ---- */

/* The value of --export. The caller frees it. */
static char *exported_by(const program *app)
{
    if (app->passed.kind == FILTER_LISTED && app->passed.names.count > 0)
        return strings_join(&app->passed.names, ",");
    return text_of("%s", app->passed.kind == FILTER_LISTED ? "NONE" : "ALL");
}

static bool export_alike(void)
{
    bool alike = true;
    char *first = exported_by(&options.programs.items[0]);
    for (size_t i = 1; i < options.programs.count; i++) {
        char *other = exported_by(&options.programs.items[i]);
        alike &= strcmp(first, other) == 0;
        free(other);
    }
    free(first);
    return alike;
}

static const char *lacks(void)
{
    if (policy->listed == LISTING_RANK_FILE || policy->cpu_set)
        return policy->cpu_set ? "--cpu-set" : "--rankfile";
    if (policy->listed != LISTING_NONE || policy->bind_count > 0)
        return "this -bind-to";
    if (words_need_ranking())
        return "--rank-by";
    if (!export_alike())
        return "-envlist or -envnone for one program";
    if (streams->stamps_time || streams->tag_pattern)
        return streams->stamps_time ? "--timestamp-output" : "-prepend-pattern";
    const bool has_files = !streams->copies &&
                           words_pattern_keeps_to(streams->out_pattern, "rh%") &&
                           words_pattern_keeps_to(streams->err_pattern, "rh%");
    return has_files ? NULL : "these files for output (use -outfile-pattern with %r)";
}

/* Hydra's %r and %h are Slurm's %t and %N. */
static void add_file_pattern(strings *argv, const char *option, const char *pattern)
{
    if (!pattern)
        return;
    strings_add(argv, "%s=%s", option, pattern);
    for (char *mark = argv->items[argv->count - 1]; (mark = strchr(mark, '%')); mark += 2)
        if (mark[1] != '%')
            mark[1] = mark[1] == 'r' ? 't' : 'N';
}

static void add_streams(strings *argv)
{
    words_add_input(argv, "--input=");
    if (options.tag_output)
        strings_add(argv, "--label");
    add_file_pattern(argv, "--output", streams->out_pattern);
    /* Errors would otherwise go where the output does. */
    add_file_pattern(argv, "--error",
                     streams->err_pattern || !streams->out_pattern ? streams->err_pattern : "all");
}

/* ---- The command ---- */

static void write_word(FILE *script, const char *word)
{
    char *quoted = shell_quote(word);
    fprintf(script, " %s", quoted);
    free(quoted);
}

/* srun runs one program, unless it is given a file. So each task runs a script that picks its own,
 * and tells it its place on our command line. */
static void add_script(strings *argv)
{
    char *text = NULL;
    size_t length;
    FILE *script = checked(open_memstream(&text, &length));
    fputs("export MPI_LOCALRANKID=$SLURM_LOCALID PMI_LOCAL_RANK=$SLURM_LOCALID "
          "OMPI_COMM_WORLD_LOCAL_RANK=$SLURM_LOCALID; ",
          script);
    if (streams->merges_errors)
        fputs("exec 2>&1; ", script);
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
    words_add_pair(argv, "-c", text);
    free(text);
}

/* A name for each rank. */
static void add_nodes(strings *argv, const host_list *layout)
{
    host_list slice = layout_slice(layout, 0, programs_size(&options.programs));
    strings names = {0};
    for (const host *run = slice.items; run < slice.items + slice.count; run++)
        for (int i = 0; i < run->slots; i++)
            strings_add(&names, "%s", host_without_user(run->name));
    words_add_list(argv, "--nodelist", &names, "--nodelist", &names);
    strings_free(&names);
    hosts_free(&slice);
}

static void add_placement(strings *argv, const host_list *layout)
{
    static const char *const bindings[] = {
        [LEVEL_HWTHREAD] = "threads", [LEVEL_CORE] = "cores", [LEVEL_L1] = "cores",
        [LEVEL_L2] = "cores",         [LEVEL_L3] = "ldoms",   [LEVEL_NUMA] = "ldoms",
        [LEVEL_PACKAGE] = "sockets",  [LEVEL_NODE] = "none",
    };
    add_nodes(argv, layout);
    if (layout->count > 0)
        strings_add(argv, "--distribution=arbitrary");
    else if (policy->map_by == LEVEL_NODE && options.ranks_per_node == 0)
        strings_add(argv, "--distribution=cyclic");
    words_add_number(argv, "--ntasks-per-node", layout->count == 0 ? options.ranks_per_node : 0);
    words_add_number(argv, "--cpus-per-task", policy->width);
    words_add_number(argv, "--gpus-per-task", options.gpus_per_rank);
    if (options.gpus_per_rank == 0)
        strings_add(argv, "--gres=none");
    if (bindings[policy->bind_to])
        strings_add(argv, "--cpu-bind=%s", bindings[policy->bind_to]);
}

/* Every Slurm has the pmi2 plugin, and not every one has pmix. */
static void translate(strings *argv, const host_list *layout)
{
    if (!getenv("SLURM_MPI_TYPE"))
        strings_add(argv, "--mpi=pmi2");
    strings_add(argv, "--kill-on-bad-exit=1");
    add_streams(argv);
    words_add_number(argv, "--ntasks", programs_size(&options.programs));
    add_placement(argv, layout);
    words_add_number(argv, "--time", options.timeout_s / 60 + (options.timeout_s % 60 > 0));
    char *exported = exported_by(&options.programs.items[0]);
    words_add_pair(argv, "--export", strcmp(exported, "ALL") != 0 ? exported : NULL);
    free(exported);
    strings_add_all(argv, &options.launcher_arguments);
    add_script(argv);
}

const launcher launcher_srun = {{"srun", "slurm"}, "srun", "Slurm", lacks, translate};
