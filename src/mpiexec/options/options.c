/* mpiexec [OPTIONS] PROGRAM [ARGUMENTS] [: [OPTIONS] PROGRAM [ARGUMENTS]]...
 *
 * Every option may have one dash or two, and its first value after '='. */
#include "mpiexec/options/options.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "mpiexec/options/config_file.h"
#include "pmi/block_syntax.h"
#include "util/text.h"

enum { MAX_SPELLINGS = 7 };

job_options options;

/* An option as it was met, and the words that follow it. */
typedef struct use {
    const char *spelling;
    const char *attached; /* the value after '=', until it is taken */
    char **next;
    origin where;
} use;

typedef struct option {
    const char *spellings[MAX_SPELLINGS]; /* --help shows the first two */
    const char *values;
    void (*apply)(use *given); /* or NULL, and then it sets `flag`, if there is one */
    bool *flag;
    const char *help; /* an entry that has only this is a heading */
} option;

static program pending; /* the options so far of the program to come */
static bool has_pending;

static void parse_words(char **words, origin where);
static void print_help(use *given);

/* ---- Taking values ---- */

static const char *take_text(use *given)
{
    const char *text = given->attached ? given->attached : *given->next;
    if (!text || (!given->attached && strcmp(text, ":") == 0))
        reject(given->where, "%s needs a value; see --help", given->spelling);
    if (!given->attached)
        given->next++;
    given->attached = NULL;
    return text;
}

static int take_number(use *given, int max)
{
    const char *text = take_text(given);
    int number;
    if (!text_parse_int(text, 1, max, &number))
        reject(given->where, "%s needs a number from 1 to %d, not '%s'", given->spelling, max,
               text);
    return number;
}

static void take_copy(use *given, char **text)
{
    free(*text);
    *text = text_of("%s", take_text(given));
}

/* NAME=VALUE, or else NAME with the value in the next word or in our own environment. */
static void take_variable(use *given, strings *variables, bool value_follows)
{
    const char *text = take_text(given), *value;
    if (text[0] == '\0' || text[0] == '=' || text[0] == '-')
        reject(given->where, "%s needs the name of a variable, not '%s'", given->spelling, text);
    if (strchr(text, '='))
        strings_add(variables, "%s", text);
    else if ((value = value_follows ? take_text(given) : getenv(text)))
        strings_add(variables, "%s=%s", text, value);
}

/* ---- Options of one program ---- */

static program *own_program(void)
{
    has_pending = true;
    return &pending;
}

static void set_size(use *given)
{
    own_program()->size = take_number(given, MAX_RANKS);
}

/* The standard lets a launcher ignore these: we start what -n says, on host memory. */
static void ignore_value(use *given)
{
    take_text(given);
}

static void set_directory(use *given)
{
    take_copy(given, &own_program()->directory);
}

static void set_path(use *given)
{
    take_copy(given, &own_program()->path);
}

static void add_own_variable(use *given)
{
    take_variable(given, &own_program()->variables, true);
}

static void set_error_handler(use *given)
{
    const char *name = take_text(given);
    if (strcmp(name, "mpi_errors_are_fatal") != 0 && strcmp(name, "mpi_errors_abort") != 0 &&
        strcmp(name, "mpi_errors_return") != 0)
        reject(given->where,
               "%s takes mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return, not '%s'",
               given->spelling, name);
    strings_add(&own_program()->variables, "PMI_SLUICE_ERRHANDLER=%s", name);
}

static void set_block(use *given)
{
    const char *text = take_text(given);
    if (pending.block)
        reject(given->where, "a program runs in one block; define others in SLUICE_BLOCKS");
    char why[BLOCK_WHY_SIZE];
    block_definition defined;
    bool defines = strpbrk(text, "=:") != NULL;
    if (defines ? !block_parse(text, &defined, why) : !block_check_name(text, why))
        reject(given->where, "%s: %s", given->spelling, why);
    if (defines)
        strings_add(&options.blocks, "%s", text);
    own_program()->block = text_of("%s", defines ? defined.name : text);
}

static void add_hosts(use *given)
{
    hosts_add_list(&pending.hosts, take_text(given), given->where);
}

static void add_host_file(use *given)
{
    hosts_add_file(&pending.hosts, take_text(given));
}

/* ---- Options of the job ---- */

static void add_variable(use *given)
{
    take_variable(given, &options.variables, true);
}

static void export_variable(use *given)
{
    take_variable(given, &options.variables, false);
}

static void read_config_file(use *given)
{
    if (given->where.path)
        reject(given->where, "a config file cannot name another");
    const char *path = take_text(given);
    size_t before = options.programs.count;
    config_file_read(path, parse_words);
    if (options.programs.count == before)
        die(EXIT_USAGE, "%s names no program", path);
}

static void set_universe(use *given)
{
    options.universe_size = take_number(given, INT_MAX);
}

static void set_timeout(use *given)
{
    options.timeout_s = take_number(given, INT_MAX);
}

static void set_binding(use *given)
{
    policy_parse_binding(&options.placement, take_text(given), given->where);
}

static void set_mapping(use *given)
{
    policy_parse_mapping(&options.placement, take_text(given), given->where);
    if (options.placement.map_by == LEVEL_NODE && options.placement.per_turn > 0)
        options.ranks_per_node = options.placement.per_turn;
}

static void set_ranks_per_node(use *given)
{
    options.ranks_per_node = take_number(given, MAX_RANKS);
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

static void ignore_mca(use *given)
{
    const char *name = take_text(given);
    take_text(given);
    fprintf(stderr, "mpiexec: warning: --mca %s is Open MPI's, and is ignored\n", name);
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
    {{"-initial-errhandler"}, "NAME", set_error_handler, .help = "such as mpi_errors_return"},
    {{"--block"}, "NAME[=UNITS]", set_block,
     .help = "run in a resource block, as in solver=core:6,gpu:1"},

    {.help = "For the whole job"},
    {{"--drop-in"}, .flag = &options.drop_in, .help = "run programs built for MPICH on Sluice"},
    {{"-genv"}, "NAME VALUE", add_variable, .help = "set a variable"},
    {{"-x"}, "NAME[=VALUE]", export_variable, .help = "set a variable, or pass one on"},
    {{"-configfile", "--app"}, "FILE", read_config_file, .help = "read programs, one a line"},
    {{"-usize"}, "N", set_universe, .help = "set MPI_UNIVERSE_SIZE"},
    {{"--timeout"}, "SECONDS", set_timeout, .help = "end the job after that long, with status 124"},
    {{"--keep-deadlock"}, .flag = &options.keep_deadlock,
     .help = "report a deadlock, but leave the job for a debugger"},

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
    {{"-bind-to"}, "LEVEL", set_binding,
     .help = "none, hwthread, core, l3cache, numa, package, ..."},
    {{"-map-by"}, "LEVEL[:PE=N]", set_mapping,
     .help = "deal ranks out over a level, with N cores each"},
    {{"--dry-run"}, .flag = &options.dry_run, .help = "print the placement, and start nothing"},
    {{"--report-bindings"}, .flag = &options.report_bindings,
     .help = "print the placement, and run"},

    {.help = "Several nodes"},
    {{"-hosts", "-host", "-H"}, "A[:N],B[:N]", add_hosts, .help = "run there, with N slots each"},
    {{"-f", "-hostfile", "-machinefile"}, "FILE", add_host_file, .help = "read hosts, one a line"},
    {{"-ppn", "-npernode", "-N"}, "N", set_ranks_per_node, .help = "put N ranks on each node"},
    {{"--launcher"}, "NAME", set_launcher, .help = "srun, prterun, hydra or local"},
    {{"--launcher-exec"}, "PROGRAM", set_remote_shell, .help = "use PROGRAM in place of ssh"},
    {{"--launcher-arg"}, "WORD", add_launcher_argument, .help = "pass WORD to that launcher"},

    {.help = "Other"},
    {{"--oversubscribe", "--allow-run-as-root", "--use-hwthread-cpus", "-genvall", "-envall"},
     .help = "accepted; never needed"},
    {{"-soft", "-arch", "-memory-alloc-kinds"}, "VALUE", ignore_value,
     .help = "accepted and ignored"},
    {{"--mca"}, "NAME VALUE", ignore_mca, .help = "ignored, with a warning"},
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
    puts("\nEach option takes one dash or two. See mpiexec(1) for more.");
    exit(EXIT_SUCCESS);
}

/* ---- The command line ---- */

static const char *without_dashes(const char *spelling)
{
    return spelling + (spelling[1] == '-' ? 2 : 1);
}

static const option *find_option(const char *spelling, origin where)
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

/* Both return the words that are left. */
static char **parse_option(char **words, origin where)
{
    char *spelling = text_of("%s", words[0]), *attached = spelling;
    strsep(&attached, "=");
    use given = {spelling, attached, words + 1, where};
    const option *found = find_option(spelling, where);
    if (attached && !found->values)
        reject(where, "%s takes no value", spelling);
    if (found->apply)
        found->apply(&given);
    else if (found->flag)
        *found->flag = true;
    free(spelling);
    return given.next;
}

static char **parse_program(char **words, origin where)
{
    for (; *words && strcmp(*words, ":") != 0; words++)
        strings_add(&pending.argv, "%s", *words);
    if (pending.argv.count == 0)
        reject(where, "a program is missing%s; see --help", *words ? " before ':'" : "");
    *programs_add(&options.programs) = pending;
    pending = (program){0};
    has_pending = false;
    return *words ? words + 1 : words;
}

static void parse_words(char **words, origin where)
{
    while (*words) {
        if (strcmp(*words, "--") == 0)
            words = parse_program(words + 1, where);
        else if (**words == '-')
            words = parse_option(words, where);
        else
            words = parse_program(words, where);
    }
    if (where.path && has_pending)
        reject(where, "a program is missing");
}

/* A program's own variables come last, so that they count. */
static void share_variables(program *app)
{
    strings all = {0};
    strings_add_all(&all, &options.variables);
    strings_add_all(&all, &app->variables);
    strings_free(&app->variables);
    app->variables = all;
}

static void read_default(const char *variable, int *value)
{
    const char *text = getenv(variable);
    if (text && text[0] && !text_parse_int(text, 0, INT_MAX, value))
        die(EXIT_USAGE, "%s must be a whole number, not '%s'", variable, text);
}

void options_parse(int argc, char **argv)
{
    read_default("MPIEXEC_TIMEOUT", &options.timeout_s);
    read_default("MPIEXEC_UNIVERSE_SIZE", &options.universe_size);
    if (argc > 1)
        parse_words(argv + 1, (origin){0});
    if (has_pending || options.programs.count == 0)
        die(EXIT_USAGE, "a program is missing; see --help");

    host_list *first_hosts = &options.programs.items[0].hosts;
    for (size_t i = 0; i < pending.hosts.count; i++) /* they came after -configfile */
        hosts_add(first_hosts, pending.hosts.items[i].name, pending.hosts.items[i].slots);
    for (size_t i = 0; i < options.programs.count; i++)
        share_variables(&options.programs.items[i]);
}
