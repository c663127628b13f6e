#include "mpiexec/handover/handover.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpiexec/dropin/dropin.h"
#include "mpiexec/handover/launchers.h"
#include "mpiexec/handover/layout.h"
#include "mpiexec/options/options.h"
#include "mpiexec/run/environment.h"
#include "pmi/executable.h"
#include "util/text.h"

/* In order of preference outside a Slurm allocation. */
static const struct launcher {
    const char *names[3]; /* for --launcher; "ssh" and "slurm" are Hydra's own values for it */
    const char *command;
    const char *package;
    void (*translate)(strings *argv, const host_list *layout);
} launchers[] = {
    {{"prterun", "prrte"}, "prterun", "PRRTE, which comes with Open MPI 5", translate_for_prterun},
    {{"hydra", "ssh"}, "mpiexec.hydra", "Hydra, which comes with MPICH", translate_for_hydra},
    {{"srun", "slurm"}, "srun", "Slurm", translate_for_srun},
};
static const struct launcher *const srun = &launchers[2];

/* ---- Whether, and to whom ---- */

/* A task of an srun step is already one of many, and runs its own job where it is. Slurm gives
 * batch and interactive shells step numbers that are too large for an int. */
static bool in_slurm_allocation(int least_nodes)
{
    int number;
    return text_parse_int(getenv("SLURM_JOB_NUM_NODES"), least_nodes, INT_MAX, &number) &&
           !text_parse_int(getenv("SLURM_STEP_ID"), 0, INT_MAX, &number);
}

static bool needs_other_nodes(void)
{
    bool has_hosts = false;
    for (size_t i = 0; i < options.programs.count; i++) {
        const host_list *hosts = &options.programs.items[i].hosts;
        for (size_t j = 0; j < hosts->count; j++)
            if (!host_is_local(hosts->items[j].name))
                return true;
        has_hosts |= hosts->count > 0;
    }
    return !has_hosts && in_slurm_allocation(2);
}

static const struct launcher *named_launcher(const char *name)
{
    for (const struct launcher *each = launchers; each < launchers + COUNT_OF(launchers); each++) {
        for (const char *const *known = each->names; *known; known++) {
            if (strcmp(*known, name) != 0)
                continue;
            if (!options.dry_run && !executable_is_on_path(each->command))
                die(EXIT_NOT_FOUND, "%s is not on PATH; install %s", each->command, each->package);
            return each;
        }
    }
    die(EXIT_USAGE, "--launcher takes srun, prterun, hydra or local, not '%s'", name);
}

static const struct launcher *installed_launcher(void)
{
    if (in_slurm_allocation(1) && executable_is_on_path(srun->command))
        return srun;
    for (const struct launcher *each = launchers; each < launchers + COUNT_OF(launchers); each++)
        if (executable_is_on_path(each->command))
            return each;
    die(EXIT_NOT_FOUND,
        "the job needs other nodes, and none of srun, prterun and mpiexec.hydra is on PATH to "
        "reach "
        "them; install Hydra (Debian's mpich package), PRRTE (with Open MPI 5) or Slurm");
}

/* ---- Going ---- */

static void print_command(const strings *argv, FILE *to)
{
    for (size_t i = 0; i < argv->count; i++) {
        char *quoted = shell_quote(argv->items[i]);
        fprintf(to, "%s%c", quoted, i + 1 < argv->count ? ' ' : '\n');
        free(quoted);
    }
    fflush(to);
}

/* Were mpiexec itself started by a launcher, the new ranks would try to reach that one. */
static void forget_own_launcher(void)
{
    for (size_t i = 0; environ[i];) {
        char *name = text_of("%.*s", (int)strcspn(environ[i], "="), environ[i]);
        if (!environment_is_launchers(environ[i]) || !strchr(environ[i], '=') ||
            unsetenv(name) != 0)
            i++;
        free(name);
    }
}

/* A program that is here is named in full, and one that is not may be on the other nodes. */
static void prepare_programs(void)
{
    for (size_t i = 0; i < options.programs.count; i++) {
        program *app = &options.programs.items[i];
        if (app->block)
            die(EXIT_USAGE, "--block needs a job on this node alone, which mpiexec runs itself");
        if (program_find(app) != PMI_OK)
            app->file = text_of("%s", app->argv.items[0]);
        if (dropin_prepare(app) != PMI_OK)
            die(EXIT_CANNOT_RUN, "%s", refusal());
        if (options.universe_size > 0)
            strings_add(&app->variables, "PMI_SLUICE_UNIVERSE_SIZE=%d", options.universe_size);
    }
}

void handover_if_needed(void)
{
    const char *name = options.launcher;
    if (name ? strcmp(name, "local") == 0 || strcmp(name, "fork") == 0 : !needs_other_nodes())
        return;
    const struct launcher *chosen = name ? named_launcher(name) : installed_launcher();
    prepare_programs();
    forget_own_launcher();

    host_list layout = layout_make();
    strings argv = {0};
    strings_add(&argv, "%s", chosen->command);
    chosen->translate(&argv, &layout);
    hosts_free(&layout);
    if (options.dry_run || options.report_bindings)
        print_command(&argv, options.dry_run ? stdout : stderr);
    if (options.dry_run)
        _exit(EXIT_SUCCESS);
    execvp(argv.items[0], argv.items);
    die(EXIT_CANNOT_RUN, "cannot run %s: %s", chosen->command, strerror(errno));
}
