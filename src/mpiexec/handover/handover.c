#include "mpiexec/handover/handover.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpiexec/dropin/dropin.h"
#include "mpiexec/handover/launchers.h"
#include "mpiexec/handover/words.h"
#include "mpiexec/options/allocation.h"
#include "mpiexec/options/this_host.h"
#include "mpiexec/plan/layout.h"
#include "wire/executable.h"

/* In order of preference outside a Slurm allocation. */
static const launcher *const launchers[] = {&launcher_prterun, &launcher_hydra, &launcher_srun};

/* ---- Whether, and to whom ---- */

static bool needs_other_nodes(void)
{
    bool has_hosts = false;
    for (size_t i = 0; i < options.programs.count; i++) {
        const host_list *hosts = &options.programs.items[i].hosts;
        if (hosts_count_local(hosts) < hosts->count)
            return true;
        has_hosts |= hosts->count > 0;
    }
    const slurm_allocation given = allocation_of_slurm();
    return !has_hosts && (given.nodes > 1 || (given.nodes == 1 && !given.has_this_node));
}

static const launcher *named_launcher(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        const launcher *each = launchers[i];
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

/* The first that can do all that is asked, or else the first. */
static const launcher *installed_launcher(void)
{
    const launcher *chosen = NULL;
    if (allocation_of_slurm().nodes > 0 && executable_is_on_path(launcher_srun.command))
        chosen = &launcher_srun;
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if ((!chosen || (chosen->lacks() && !launchers[i]->lacks())) &&
            executable_is_on_path(launchers[i]->command))
            chosen = launchers[i];
    if (!chosen)
        die(EXIT_NOT_FOUND,
            "the job needs other nodes, and none of srun, prterun and mpiexec.hydra is on PATH to "
            "reach them; install Hydra (Debian's mpich package), PRRTE (with Open MPI 5) or Slurm");
    return chosen;
}

static void check_able(const launcher *chosen)
{
    if (!chosen->lacks())
        return;
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (!launchers[i]->lacks())
            die(EXIT_USAGE, "%s, which is to start the job, has nothing for %s; --launcher %s has",
                chosen->command, chosen->lacks(), launchers[i]->names[0]);
    die(EXIT_USAGE,
        "%s, which is to start the job, has nothing for %s; --launcher-arg passes it an option of "
        "its own",
        chosen->command, chosen->lacks());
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
        if (!variable_is_launchers(environ[i]) || !strchr(environ[i], '=') || unsetenv(name) != 0)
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
        if (options.keep_deadlock)
            strings_add(&app->variables, "SLUICE_KEEP_DEADLOCK=1");
    }
}

void handover_if_needed(void)
{
    const char *name = options.launcher;
    /* "ssh" is Hydra's own word for how it reaches other nodes, if there are any. */
    if (options_say_local() || ((!name || strcmp(name, "ssh") == 0) && !needs_other_nodes()))
        return;
    const launcher *chosen = name ? named_launcher(name) : installed_launcher();
    check_able(chosen);
    prepare_programs();
    forget_own_launcher();
    static char guard[] = DROPIN_OPEN_MPI_GUARD;
    putenv(guard);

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
