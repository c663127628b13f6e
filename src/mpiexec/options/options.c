/* mpiexec [OPTIONS] PROGRAM [ARGUMENTS] [: [OPTIONS] PROGRAM [ARGUMENTS]]...
 *
 * Every option may have one dash or two, and its first value after '='. */
#include "mpiexec/options/options.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "mpiexec/options/config_file.h"
#include "mpiexec/options/foreign.h"
#include "mpiexec/options/table.h"
#include "util/text.h"

job_options options = {.gpus_per_rank = GPUS_AS_GIVEN};

static pending_program pending;

static void parse_words(char **words, origin where);

static void apply_foreign(const foreign_option *found, use *given)
{
    if (found->advice)
        reject(given->where, "%s is not supported; %s", given->spelling, found->advice);
    const char *value = found->takes == ONE_VALUE ? take_text(given) : "";
    if (found->means[0] == '\0')
        return;
    strings words = {0};
    strings_split(&words, found->means, " ");
    const char *own_value = words.items[1];
    char *attached =
        own_value ? text_of("%.*s%s", (int)strcspn(own_value, "%"), own_value, value) : NULL;
    use own = *given;
    own.attached = attached;
    option_apply(option_find(words.items[0], given->where), &own);
    free(attached);
    strings_free(&words);
}

/* Both return the words that are left. */
static char **parse_option(char **words, origin where)
{
    char *spelling = text_of("%s", words[0]), *attached = spelling;
    strsep(&attached, "=");
    use given = {.spelling = spelling,
                 .attached = attached,
                 .next = words + 1,
                 .where = where,
                 .pending = &pending,
                 .parse_line = parse_words};
    const foreign_option *foreign = foreign_find(without_dashes(spelling));
    const option *own = foreign ? NULL : option_find(spelling, where);
    if (attached &&
        (foreign ? !foreign->advice && foreign->takes == NO_VALUE : !option_takes_value(own)))
        reject(where, "%s takes no value", spelling);
    if (foreign)
        apply_foreign(foreign, &given);
    else
        option_apply(own, &given);
    free(spelling);
    return given.next;
}

/* With both a list and a file, the list chooses among the hosts of the file, as in Open MPI. */
static void settle_hosts(origin where)
{
    if (pending.app.hosts.count == 0) {
        pending.app.hosts = pending.file_hosts;
        pending.file_hosts = (host_list){0};
    } else if (pending.file_hosts.count > 0) {
        hosts_select(&pending.app.hosts, &pending.file_hosts, where);
        hosts_free(&pending.file_hosts);
    }
}

static char **parse_program(char **words, origin where)
{
    for (; *words && strcmp(*words, ":") != 0; words++)
        strings_add(&pending.app.argv, "%s", *words);
    if (pending.app.argv.count == 0)
        reject(where, "a program is missing%s; see --help", *words ? " before ':'" : "");
    settle_hosts(where);
    *programs_add(&options.programs) = pending.app;
    pending = (pending_program){.follows_colon = *words && where.line == 0};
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
    if (where.line > 0 && pending.has_options)
        reject(where, "a program is missing");
}

/* A program's own variables come last, so that they count. */
void options_share_variables(program *app)
{
    strings all = {0};
    strings_add_all(&all, &options.variables);
    strings_add_all(&all, &app->variables);
    strings_free(&app->variables);
    app->variables = all;
    if (app->passed.kind == FILTER_UNSAID) {
        app->passed.kind = options.passed.kind;
        strings_add_all(&app->passed.names, &options.passed.names);
    }
}

static void read_default(const char *variable, int *value)
{
    const char *text = getenv(variable);
    if (text && text[0] && !text_parse_int(text, 0, INT_MAX, value))
        die(EXIT_USAGE, "%s must be a whole number, not '%s'", variable, text);
}

static void read_default_options(void)
{
    const origin where = {"MPIEXEC_OPTIONS", 0};
    const char *text = getenv(where.path);
    strings words = config_line_split(text ? text : "", where);
    for (char **word = words.items; word && *word; word = parse_option(word, where))
        if (**word != '-' || strcmp(*word, "--") == 0)
            reject(where, "'%s' is not an option", *word);
    strings_free(&words);
    pending.has_options = false;
}

void options_parse(int argc, char **argv)
{
    read_default("MPIEXEC_TIMEOUT", &options.timeout_s);
    read_default("MPIEXEC_UNIVERSE_SIZE", &options.universe_size);
    read_default_options();
    if (argc > 1)
        parse_words(argv + 1, (origin){0});
    if (pending.has_options || options.programs.count == 0)
        die(EXIT_USAGE, "a program is missing; see --help");

    settle_hosts((origin){0});
    host_list *first_hosts = &options.programs.items[0].hosts;
    for (size_t i = 0; i < pending.app.hosts.count; i++) { /* they came after -configfile */
        const host *late = &pending.app.hosts.items[i];
        hosts_add(first_hosts, late->name, late->slots)->max_slots = late->max_slots;
    }
    policy_settle(&options.placement);
    for (size_t i = 0; i < options.programs.count; i++)
        options_share_variables(&options.programs.items[i]);
}

bool options_say_local(void)
{
    const char *name = options.launcher;
    return name && (strcmp(name, "local") == 0 || strcmp(name, "fork") == 0);
}
