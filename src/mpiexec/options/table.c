#include "mpiexec/options/table.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "config.h"
#include "mpiexec/options/config_file.h"
#include "mpiexec/options/options.h"
#include "util/text.h"
#include "wire/block_syntax.h"

enum { MAX_SPELLINGS = 7 };

struct option {
    const char *spellings[MAX_SPELLINGS]; /* --help shows the first two */
    const char *values;
    void (*apply)(use *given); /* or NULL, and then it sets `flag`, if there is one */
    bool *flag;
    bool is_single;   /* it holds for the whole job, though one might take it for a program's own */
    const char *help; /* an entry that has only this is a heading */
};

static void print_help(use *given);

/* ---- Options of one program ---- */

static program *own_program(const use *given)
{
    given->pending->has_options = true;
    return &given->pending->app;
}

static void set_size(use *given)
{
    own_program(given)->size = take_number(given, 1, MAX_RANKS);
}

/* The standard lets a launcher ignore these: we start what -n says, on host memory. */
static void ignore_value(use *given)
{
    take_text(given);
}

static void set_directory(use *given)
{
    take_copy(given, &own_program(given)->directory);
}

static void set_path(use *given)
{
    take_copy(given, &own_program(given)->path);
}

static void add_own_variable(use *given)
{
    take_variable(given, &own_program(given)->variables, true);
}

static void set_own_filter(use *given)
{
    take_filter(given, &own_program(given)->passed);
}

static void set_error_handler(use *given)
{
    const char *name = take_text(given);
    if (strcmp(name, "mpi_errors_are_fatal") != 0 && strcmp(name, "mpi_errors_abort") != 0 &&
        strcmp(name, "mpi_errors_return") != 0)
        reject(given->where,
               "%s takes mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return, not '%s'",
               given->spelling, name);
    strings_add(&own_program(given)->variables, "PMI_SLUICE_ERRHANDLER=%s", name);
}

static void set_block(use *given)
{
    const char *text = take_text(given);
    if (given->pending->app.block)
        reject(given->where, "a program runs in one block; define others in SLUICE_BLOCKS");
    char why[BLOCK_WHY_SIZE];
    block_definition defined;
    bool defines = strpbrk(text, "=:") != NULL;
    if (defines ? !block_parse(text, &defined, why) : !block_check_name(text, why))
        reject(given->where, "%s: %s", given->spelling, why);
    if (defines)
        strings_add(&options.blocks, "%s", text);
    own_program(given)->block = text_of("%s", defines ? defined.name : text);
}

static void add_hosts(use *given)
{
    hosts_add_list(&given->pending->app.hosts, take_text(given), given->where);
}

static void add_host_file(use *given)
{
    hosts_add_file(&given->pending->file_hosts, take_text(given));
}

/* ---- Options of the job ---- */

static void add_variable(use *given)
{
    take_variable(given, &options.variables, true);
}

/* As in Open MPI 5, what comes before the first program is for all, and the rest is not. */
static void export_variable(use *given)
{
    const bool is_own = given->pending->follows_colon || given->where.line > 0;
    take_variable(given, is_own ? &own_program(given)->variables : &options.variables, false);
}

static void set_check(use *given)
{
    (void)given;
    strings_add(&options.variables, "SLUICE_CHECK=1");
}

static void set_profile(use *given)
{
    (void)given;
    strings_add(&options.variables, "SLUICE_PROFILE=1");
    options.keeps_sheets = true;
}

/* The ranks may run in another folder. */
static void set_trace(use *given)
{
    const char *file = take_text(given);
    if (file[0] == '\0' || file[0] == '-')
        reject(given->where, "%s needs the name of a file, not '%s'", given->spelling, file);
    char *folder = file[0] == '/' ? NULL : get_current_dir_name();
    strings_add(&options.variables, "SLUICE_TRACE=%s%s%s", folder ? folder : "", folder ? "/" : "",
                file);
    free(folder);
    options.keeps_sheets = true;
}

static void set_filter(use *given)
{
    take_filter(given, &options.passed);
}

static void read_config_file(use *given)
{
    if (given->where.line > 0)
        reject(given->where, "a config file cannot name another");
    const char *path = take_text(given);
    size_t before = options.programs.count;
    config_file_read(path, given->parse_line);
    if (options.programs.count == before)
        die(EXIT_USAGE, "%s names no program", path);
}

static void set_universe(use *given)
{
    options.universe_size = take_word(given, "INFINITE") ? UNIVERSE_UNBOUNDED
                            : take_word(given, "SYSTEM") ? 0
                                                         : take_number(given, 1, INT_MAX);
}

static void set_timeout(use *given)
{
    options.timeout_s = take_number(given, 0, INT_MAX);
}

/* ---- Placement ---- */

static void set_binding(use *given)
{
    policy_parse_binding(&options.placement, take_text(given), given->where);
}

static void set_mapping(use *given)
{
    policy_parse_mapping(&options.placement, take_text(given), given->where);
}

static void set_ranking(use *given)
{
    policy_parse_ranking(&options.placement, take_text(given), given->where);
}

static void set_width(use *given)
{
    options.placement.said.cpus_per_proc = take_number(given, 1, MAX_RANKS);
}

static void set_ranks_per_package(use *given)
{
    options.placement.per_turn = take_number(given, 1, MAX_RANKS);
    options.placement.map_by = LEVEL_PACKAGE;
    options.placement.said.by_slot = false;
    options.placement.said.binds_to_map = true;
}

static void set_cpu_set(use *given)
{
    policy_parse_cpu_set(&options.placement, take_text(given), given->where);
}

static void set_rank_file(use *given)
{
    take_copy(given, &options.placement.rank_file);
    options.placement.listed = LISTING_RANK_FILE;
}

static void set_gpus(use *given)
{
    options.gpus_per_rank =
        take_word(given, "AUTO") ? GPUS_AS_GIVEN : take_number(given, 0, MAX_RANKS);
}

static void allow_oversubscribing(use *given)
{
    (void)given;
    options.placement.forbids_oversubscribing = false;
}

/* Of all that Open MPI can display, we have the map and the bindings. */
static void set_display(use *given)
{
    const char *list = take_text(given);
    options.report_bindings |= strcasestr(list, "map") || strcasestr(list, "bind");
}

/* ---- Several nodes ---- */

static void set_ranks_per_node(use *given)
{
    options.ranks_per_node = take_number(given, 1, MAX_RANKS);
}

static void set_launcher(use *given)
{
    take_copy(given, &options.launcher);
}

static void set_remote_shell(use *given)
{
    take_copy(given, &options.remote_shell);
}

static void add_launcher_argument(use *given)
{
    strings_add(&options.launcher_arguments, "%s", take_text(given));
}

static void set_resource_manager(use *given)
{
    options.ignores_allocation = take_word(given, "user");
    if (!options.ignores_allocation && !take_word(given, "slurm") && !take_word(given, "pbs") &&
        !take_word(given, "lsf"))
        reject(given->where, "%s takes slurm, pbs, lsf or user, not '%s'; name the nodes with -f",
               given->spelling, take_text(given));
}

static void set_interface(use *given)
{
    take_copy(given, &options.interface);
}

static void set_own_name(use *given)
{
    take_copy(given, &options.own_name);
}

/* ---- Other ---- */

static void ignore_mca(use *given)
{
    const char *name = take_text(given);
    take_text(given);
    fprintf(stderr, "mpiexec: warning: %s %s is Open MPI's, and is ignored\n", given->spelling,
            name);
}

static void print_version(use *given)
{
    (void)given;
    puts("mpiexec (Sluice) " PACKAGE_VERSION);
    exit(EXIT_SUCCESS);
}

/* ---- Input and output ---- */

static void set_input(use *given)
{
    streams_parse_input(&options.streams, take_text(given), given->where);
}

static void set_tag_pattern(use *given)
{
    streams_parse_pattern(&options.streams.tag_pattern, take_text(given), given->where);
}

static void set_out_pattern(use *given)
{
    streams_parse_pattern(&options.streams.out_pattern, take_text(given), given->where);
}

static void set_err_pattern(use *given)
{
    streams_parse_pattern(&options.streams.err_pattern, take_text(given), given->where);
}

static void set_output_folder(use *given)
{
    streams_parse_folder(&options.streams, take_text(given), given->where);
}

static void set_output(use *given)
{
    options.tag_output |= streams_parse_output(&options.streams, take_text(given), given->where);
}

/* clang-format off */
static const option table[] = {
    {.help = "For the program that follows"},
    {{"-n", "-np", "-c"}, "N", set_size, .help = "start N ranks"},
    {{"-wdir", "-wd"}, "DIR", set_directory, .help = "run in DIR"},
    {{"-path"}, "DIRS", set_path, .help = "look for the program there before PATH"},
    {{"-env"}, "NAME VALUE", add_own_variable, .help = "set a variable"},
    {{"-envlist"}, "NAMES", set_own_filter, .help = "pass on only these of mpiexec's variables"},
    {{"-envnone", "-envall"}, NULL, set_own_filter, .help = "pass on none of them, or all"},
    {{"-initial-errhandler"}, "NAME", set_error_handler, .help = "such as mpi_errors_return"},
    {{"--block"}, "NAME[=UNITS]", set_block,
     .help = "run in a resource block, as in solver=core:6,gpu:1"},

    {.help = "For the whole job"},
    {{"--drop-in"}, .flag = &options.drop_in, .help = "run programs built for MPICH or Open MPI on Sluice"},
    {{"-genv"}, "NAME VALUE", add_variable, .help = "set a variable"},
    {{"-x"}, "NAME[=VALUE]", export_variable, .help = "the same; after a colon, for one program"},
    {{"-genvlist"}, "NAMES", set_filter, .help = "pass on only these of mpiexec's variables"},
    {{"-genvnone", "-genvall"}, NULL, set_filter, .help = "pass on none of them, or all"},
    {{"-configfile", "--app"}, "FILE", read_config_file, .help = "read programs, one a line"},
    {{"-usize"}, "N", set_universe, .help = "set MPI_UNIVERSE_SIZE"},
    {{"--timeout"}, "SECONDS", set_timeout, .help = "end the job after that long, with status 124"},
    {{"--keep-deadlock"}, .flag = &options.keep_deadlock,
     .help = "report a deadlock, but leave the job for a debugger"},
    {{"--check"}, NULL, set_check, .help = "stop at the first wrong use of MPI, and say where"},
    {{"--profile"}, NULL, set_profile, .help = "say at the end where the time in MPI went"},
    {{"--trace"}, "FILE", set_trace, .help = "write a timeline that Perfetto opens"},

    {.help = "Input and output"},
    {{"--stdin"}, "RANK", set_input, .help = "give the input to RANK, all or none, not to rank 0"},
    {{"-l", "--tag-output", "-prepend-rank"}, .flag = &options.tag_output,
     .help = "put the rank before each line of output"},
    {{"-prepend-pattern"}, "PATTERN", set_tag_pattern,
     .help = "put PATTERN before each line; %r is the rank"},
    {{"--timestamp-output"}, .flag = &options.streams.stamps_time,
     .help = "put the time before each line"},
    {{"--merge-stderr-to-stdout"}, .flag = &options.streams.merges_errors,
     .help = "send the ranks' errors where their output goes"},
    {{"-outfile-pattern", "-outfile"}, "PATTERN", set_out_pattern,
     .help = "write output to files, such as out.%r"},
    {{"-errfile-pattern", "-errfile"}, "PATTERN", set_err_pattern, .help = "the same for errors"},
    {{"--output-filename", "--output-directory"}, "DIR", set_output_folder,
     .help = "copy both to DIR/1/rank.N/"},
    {{"--output"}, "LIST", set_output, .help = "tag, timestamp, merge, raw, dir=DIR, file=NAME"},
    {{"--pipe-output"}, .flag = &options.pipe_output,
     .help = "give ranks a pipe for output, even on a terminal"},
    {{"--terminal-output"}, .flag = &options.streams.wants_terminal,
     .help = "give ranks a terminal, even if output is redirected"},

    {.help = "Placement"},
    {{"-bind-to"}, "LEVEL", set_binding, .is_single = true,
     .help = "none, hwthread, core, numa, package, user:CPUS, ..."},
    {{"-map-by"}, "LEVEL[:PE=N]", set_mapping, .is_single = true,
     .help = "deal ranks out over a level, with N cores each"},
    {{"--rank-by"}, "ORDER", set_ranking, .is_single = true,
     .help = "slot (as dealt) or fill (along the machine)"},
    {{"--cpus-per-proc", "--cpus-per-rank"}, "N", set_width, .is_single = true,
     .help = "give each rank N cores"},
    {{"-npersocket"}, "N", set_ranks_per_package, .is_single = true,
     .help = "bind N ranks to each package"},
    {{"--cpu-set", "--cpu-list"}, "CORES", set_cpu_set, .is_single = true,
     .help = "keep to these cores, as in 0-3,8"},
    {{"-rf", "--rankfile"}, "FILE", set_rank_file, .is_single = true,
     .help = "read each rank's host and cores"},
    {{"--use-hwthread-cpus"}, .flag = &options.placement.counts_threads,
     .help = "count hardware threads in place of cores"},
    {{"-g", "--gpus-per-proc"}, "N", set_gpus, .is_single = true,
     .help = "give each rank N GPUs of its own"},
    {{"--nooversubscribe"}, .flag = &options.placement.forbids_oversubscribing,
     .help = "refuse more ranks than slots"},
    {{"--oversubscribe"}, NULL, allow_oversubscribing, .help = "allow them, which is the default"},
    {{"--dry-run"}, .flag = &options.dry_run, .help = "print the placement, and start nothing"},
    {{"--report-bindings"}, .flag = &options.report_bindings,
     .help = "print the placement, and run"},
    {{"--display"}, "LIST", set_display, .help = "the same, if the list has map or bind"},

    {.help = "Several nodes"},
    {{"-hosts", "-host", "-H"}, "A[:N],B[:N]", add_hosts, .help = "run there, with N slots each"},
    {{"-f", "-hostfile", "-machinefile"}, "FILE", add_host_file, .help = "read hosts, one a line"},
    {{"-ppn", "-npernode", "-N"}, "N", set_ranks_per_node, .is_single = true,
     .help = "put N ranks on each node"},
    {{"--launcher"}, "NAME", set_launcher, .help = "srun, prterun, hydra or local"},
    {{"--launcher-exec"}, "PROGRAM", set_remote_shell, .help = "use PROGRAM in place of ssh"},
    {{"--launcher-arg"}, "WORD", add_launcher_argument, .help = "pass WORD to that launcher"},
    {{"-iface"}, "NAME", set_interface, .help = "have it reach the nodes by that interface"},
    {{"-localhost"}, "NAME", set_own_name, .help = "have Hydra call this node NAME"},
    {{"-rmk"}, "NAME", set_resource_manager, .help = "user: take no nodes from a batch system"},

    {.help = "Other"},
    {{"--allow-run-as-root"}, .help = "accepted; never needed"},
    {{"-soft", "-arch"}, "VALUE", ignore_value,
     .help = "accepted and ignored"},
    {{"--mca", "--gmca", "--omca", "--prtemca", "--pmixmca", "--gpmixmca"}, "NAME VALUE",
     ignore_mca, .help = "ignored, with a warning"},
    {{"-file"}, "FILE", read_config_file, .help = "the same as -configfile"},
    {{"-h", "--help"}, NULL, print_help, .help = "print this"},
    {{"-V", "--version"}, NULL, print_version, .help = "print the version"},
};
/* clang-format on */

static void print_help(use *given)
{
    (void)given;
    puts("Usage: mpiexec [OPTIONS] PROGRAM [ARGUMENTS] [: [OPTIONS] PROGRAM [ARGUMENTS]]...");
    for (const option *each = table; each < table + COUNT_OF(table); each++) {
        if (!each->spellings[0]) {
            printf("\n%s:\n", each->help);
            continue;
        }
        const char *second = each->spellings[1];
        char *usage = text_of("%s%s%s %s", each->spellings[0], second ? ", " : "",
                              second ? second : "", each->values ? each->values : "");
        printf("  %-27s %s\n", usage, each->help);
        free(usage);
    }
    puts("\nEach option takes one dash or two. MPIEXEC_OPTIONS holds defaults. See mpiexec(1).");
    exit(EXIT_SUCCESS);
}

/* ---- Using the table ---- */

const char *without_dashes(const char *spelling)
{
    return spelling + (spelling[1] == '-' ? 2 : 1);
}

const option *option_find(const char *spelling, origin where)
{
    const char *names[COUNT_OF(table) * MAX_SPELLINGS];
    size_t count = 0;
    for (const option *each = table; each < table + COUNT_OF(table); each++) {
        for (const char *const *known = each->spellings; *known; known++) {
            if (strcmp(without_dashes(*known), without_dashes(spelling)) == 0)
                return each;
            names[count++] = *known;
        }
    }
    const char *nearest = text_nearest(spelling, names, count);
    if (nearest)
        reject(where, "unknown option %s; did you mean %s?", spelling, nearest);
    reject(where, "unknown option %s; see --help", spelling);
}

bool option_takes_value(const option *found)
{
    return found->values != NULL;
}

/* Two programs cannot each have their own value of an option that holds for the whole job. */
static void check_single(const option *found, const use *given)
{
    static struct {
        char *value;
        size_t program;
    } last[COUNT_OF(table)];
    if (given->where.path && given->where.line == 0)
        return; /* a default */
    const size_t row = (size_t)(found - table);
    if (last[row].value && last[row].program != options.programs.count &&
        strcasecmp(last[row].value, given->taken) != 0)
        reject(given->where,
               "%s holds for the whole job, and cannot be both %s and %s; give each program a "
               "--block or -hosts of its own, or use --rankfile",
               given->spelling, last[row].value, given->taken);
    text_replace(&last[row].value, given->taken);
    last[row].program = options.programs.count;
}

void option_apply(const option *found, use *given)
{
    if (found->apply)
        found->apply(given);
    else if (found->flag)
        *found->flag = true;
    if (found->is_single && given->taken)
        check_single(found, given);
}
