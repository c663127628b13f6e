/* The command line of prterun, the launcher of PRRTE and Open MPI 5. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpiexec/handover/launchers.h"
#include "mpiexec/handover/words.h"
#include "mpiexec/plan/layout.h"
#include "util/text.h"

static const placement_policy *const policy = &options.placement;
static const stream_options *const streams = &options.streams;

/* ---- Output ---- */

static void add_streams(strings *argv)
{
    strings directives = {0};
    if (options.tag_output)
        strings_add(&directives, "tag");
    if (streams->stamps_time)
        strings_add(&directives, "timestamp");
    if (streams->merges_errors)
        strings_add(&directives, "merge-stderr-to-stdout");
    char *list = strings_join(&directives, ",");
    words_add_pair(argv, "--output", list[0] ? list : NULL);
    if (streams->input_rank != 0)
        words_add_input(argv, "--stdin=");
    free(list);
    strings_free(&directives);
}

static const char *lacks(void)
{
    if (policy->listed == LISTING_USER || policy->listed == LISTING_RR || policy->bind_count > 0)
        return "this -bind-to";
    if (policy->cpu_set && (policy->width > 0 || policy->map_by > LEVEL_CORE))
        return "--cpu-set with this -map-by";
    if (options.gpus_per_rank != GPUS_AS_GIVEN)
        return "--gpus-per-proc";
    for (size_t i = 0; i < options.programs.count; i++)
        if (options.programs.items[i].passed.kind == FILTER_LISTED)
            return "-envlist or -envnone";
    if (streams->tag_pattern)
        return "-prepend-pattern";
    /* Its own --output dir= and file= lose the output, with the PMIx of Open MPI 5.0.11. */
    return streams->out_pattern || streams->err_pattern
               ? "files for output (use -outfile-pattern and another launcher)"
               : NULL;
}

/* ---- Placement ---- */

static const char *prterun_level(const char *name)
{
    return name && strcmp(name, "socket") == 0 ? "package" : name;
}

/* Written anew, since prterun does not take every form of file that we do. */
static char *rank_file_mapping(void)
{
    strings lines = {0};
    for (size_t i = 0; i < (size_t)programs_size(&options.programs); i++)
        strings_add(&lines, "rank %zu=%s slot=%s", i, options.ranks.items[i].host,
                    options.ranks.items[i].cpus);
    char *path = words_make_file(&lines), *mapping = text_of("rankfile:FILE=%s", path);
    free(path);
    strings_free(&lines);
    return mapping;
}

static char *mapping(const host_list *layout)
{
    const char *inside = prterun_level(words_mapping_level());
    if (policy->listed == LISTING_RANK_FILE)
        return rank_file_mapping();
    if (policy->cpu_set)
        return text_of("pe-list=%s%s", policy->cpu_set,
                       policy->listed == LISTING_ORDERED ? ":ORDERED" : "");
    if (policy->per_turn > 0 && inside)
        return text_of("ppr:%d:%s", policy->per_turn, inside);
    if (options.ranks_per_node > 0 && layout->count == 0)
        return text_of("ppr:%d:node", options.ranks_per_node);
    if (policy->map_by == LEVEL_NODE && options.ranks_per_node == 0)
        return text_of("node");
    /* A core is too small for a rank of several. */
    return text_of("%s", inside && policy->map_by != LEVEL_CORE ? inside : "slot");
}

/* A layout has a slot for every rank, and prterun would ignore it if it could oversubscribe. By
 * itself it would also keep each rank, with all its threads, to one core. */
static void add_placement(strings *argv, const host_list *layout)
{
    char *base = mapping(layout), width[16] = "";
    if (policy->width > 0)
        snprintf(width, sizeof width, ":PE=%d", policy->width);
    strings_add(argv, "--map-by");
    strings_add(argv, "%s%s%s%s", base, width,
                policy->counts_threads || policy->bind_to == LEVEL_HWTHREAD ? ":HWTCPUS" : "",
                layout->count > 0 || policy->forbids_oversubscribing ? "" : ":OVERSUBSCRIBE");
    free(base);
    const bool says_nothing = policy->bind_to == LEVEL_DEFAULT && policy->width == 0 &&
                              !words_mapping_level() && !policy->cpu_set && !policy->rank_file;
    words_add_pair(argv, "--bind-to",
                   says_nothing ? "none" : prterun_level(level_name(policy->bind_to)));
    words_add_pair(argv, "--rank-by", words_need_ranking() ? "fill" : NULL);
}

/* prterun fills a host before it goes on, so programs that name their own hosts each get theirs. It
 * also refuses a file that gives a host's slots twice. */
static void add_hosts(strings *argv, const host_list *layout, int first, int count)
{
    bool several_lists = false;
    for (size_t i = 1; i < options.programs.count; i++)
        several_lists |= options.programs.items[i].hosts.count > 0;
    if (!several_lists && first > 0)
        return;
    host_list slice = layout_slice(layout, first, several_lists ? count : MAX_RANKS);
    hosts_merge(&slice);
    strings items = {0}, lines = {0};
    for (size_t i = 0; i < slice.count; i++) {
        strings_add(&items, "%s:%d", slice.items[i].name, slice.items[i].slots);
        strings_add(&lines, "%s slots=%d", slice.items[i].name, slice.items[i].slots);
    }
    words_add_list(argv, "--host", &items, "--hostfile", &lines);
    strings_free(&items);
    strings_free(&lines);
    hosts_free(&slice);
}

/* ---- The command ---- */

/* Unlike the others, prterun does not carry the environment to other nodes. */
static void add_variables(strings *argv, const program *app)
{
    static const char *const carried[] = {"SLUICE_", "UCX_", "OMP_", "LD_LIBRARY_PATH="};
    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < COUNT_OF(carried); i++)
            if (text_starts_with(*variable, carried[i]))
                words_add_pair(argv, "-x", *variable);
    for (size_t i = 0; i < app->variables.count; i++)
        words_add_pair(argv, "-x", app->variables.items[i]);
}

static void add_setting(strings *argv, const char *name, const char *value)
{
    if (value) {
        strings_add(argv, "--prtemca");
        words_add_pair(argv, name, value);
    }
}

static void translate(strings *argv, const host_list *layout)
{
    strings_add(argv, "--allow-run-as-root");
    add_setting(argv, "plm_ssh_agent", options.remote_shell);
    add_setting(argv, "oob_tcp_if_include", options.interface);
    add_placement(argv, layout);
    add_streams(argv);
    words_add_number(argv, "--timeout", options.timeout_s);
    strings_add_all(argv, &options.launcher_arguments);

    int first = 0;
    for (size_t i = 0; i < options.programs.count; i++) {
        const program *app = &options.programs.items[i];
        if (i > 0)
            strings_add(argv, ":");
        add_hosts(argv, layout, first, app->size);
        first += app->size;
        words_add_number(argv, "-n", app->size);
        words_add_pair(argv, "--wdir", app->directory);
        add_variables(argv, app);
        words_add_command(argv, app);
    }
}

const launcher launcher_prterun = {
    {"prterun", "prrte"}, "prterun", "PRRTE, which comes with Open MPI 5", lacks, translate};
