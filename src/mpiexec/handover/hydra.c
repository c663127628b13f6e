/* The command line of Hydra, MPICH's launcher. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpiexec/handover/launchers.h"
#include "mpiexec/handover/words.h"

static const placement_policy *const policy = &options.placement;
static const stream_options *const streams = &options.streams;

static const char *lacks(void)
{
    if (policy->listed == LISTING_RANK_FILE || policy->cpu_set)
        return policy->cpu_set ? "--cpu-set" : "--rankfile";
    if (words_need_ranking())
        return "--rank-by";
    if (streams->input_rank != 0 && streams->input_rank != INPUT_NONE)
        return "--stdin";
    if (streams->stamps_time || streams->merges_errors)
        return streams->stamps_time ? "--timestamp-output" : "--merge-stderr-to-stdout";
    const bool has_files = !streams->copies &&
                           words_pattern_keeps_to(streams->out_pattern, "rgpht%") &&
                           words_pattern_keeps_to(streams->err_pattern, "rgpht%");
    return has_files ? NULL : "Open MPI's files for output (use -outfile-pattern)";
}

static void add_hosts(strings *argv, const host_list *layout)
{
    strings runs = {0};
    for (size_t i = 0; i < layout->count; i++)
        strings_add(&runs, "%s:%d", layout->items[i].name, layout->items[i].slots);
    words_add_list(argv, "-hosts", &runs, "-f", &runs);
    strings_free(&runs);
    words_add_number(argv, "-ppn", layout->count == 0 ? options.ranks_per_node : 0);
    words_add_pair(argv, "-launcher", options.remote_shell ? "ssh" : NULL);
    words_add_pair(argv, "-launcher-exec", options.remote_shell);
    words_add_pair(argv, "-iface", options.interface);
    words_add_pair(argv, "-localhost", options.own_name);
    words_add_pair(argv, "-rmk", options.ignores_allocation ? "user" : NULL);
}

static void add_counted(strings *argv, const char *option, int count)
{
    const bool threads = policy->bind_to == LEVEL_HWTHREAD || policy->counts_threads;
    strings_add(argv, "%s", option);
    strings_add(argv, "%s:%d", threads ? "hwthread" : "core", count);
}

static void add_placement(strings *argv)
{
    if (policy->listed != LISTING_NONE) {
        strings_add(argv, "-bind-to");
        strings_add(argv, "%s%s", policy->listed == LISTING_USER ? "user:" : "rr",
                    policy->listed == LISTING_USER ? policy->user_cpus : "");
    } else if (policy->bind_count > 0) {
        add_counted(argv, "-bind-to", policy->bind_count);
        add_counted(argv, "-map-by", policy->width);
    } else if (policy->width > 0 && policy->bind_to <= LEVEL_CORE) {
        add_counted(argv, "-bind-to", policy->width);
    } else {
        words_add_pair(argv, "-bind-to", level_name(policy->bind_to));
        words_add_pair(argv, "-map-by", words_mapping_level());
    }
    if (options.gpus_per_rank != GPUS_AS_GIVEN) {
        strings_add(argv, "-gpus-per-proc");
        strings_add(argv, "%d", options.gpus_per_rank);
    }
}

static void add_streams(strings *argv)
{
    if (options.tag_output && !streams->tag_pattern)
        strings_add(argv, "-prepend-rank");
    words_add_pair(argv, "-prepend-pattern", streams->tag_pattern);
    words_add_pair(argv, "-outfile-pattern", streams->out_pattern);
    words_add_pair(argv, "-errfile-pattern", streams->err_pattern);
    if (streams->input_rank == INPUT_NONE && !freopen("/dev/null", "r", stdin))
        die(EXIT_FAILURE, "cannot open /dev/null: %s", strerror(errno));
}

static void add_program(strings *argv, const program *app)
{
    words_add_number(argv, "-n", app->size);
    words_add_pair(argv, "-wdir", app->directory);
    if (app->passed.kind == FILTER_LISTED && app->passed.names.count == 0) {
        strings_add(argv, "-envnone");
    } else if (app->passed.kind == FILTER_LISTED) {
        char *names = strings_join(&app->passed.names, ",");
        words_add_pair(argv, "-envlist", names);
        free(names);
    }
    for (size_t i = 0; i < app->variables.count; i++) {
        const char *variable = app->variables.items[i];
        strings_add(argv, "-env");
        strings_add(argv, "%.*s", (int)strcspn(variable, "="), variable);
        strings_add(argv, "%s", strchr(variable, '=') + 1);
    }
    words_add_command(argv, app);
}

static void translate(strings *argv, const host_list *layout)
{
    add_hosts(argv, layout);
    add_placement(argv);
    add_streams(argv);
    char seconds[16];
    snprintf(seconds, sizeof seconds, "%d", options.timeout_s);
    if (options.timeout_s > 0)
        setenv("MPIEXEC_TIMEOUT", seconds, 1);
    else
        unsetenv("MPIEXEC_TIMEOUT");
    strings_add_all(argv, &options.launcher_arguments);
    for (size_t i = 0; i < options.programs.count; i++) {
        if (i > 0)
            strings_add(argv, ":");
        add_program(argv, &options.programs.items[i]);
    }
}

const launcher launcher_hydra = {
    {"hydra", "ssh"}, "mpiexec.hydra", "Hydra, which comes with MPICH", lacks, translate};
