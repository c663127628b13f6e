/* A spawn request comes as one message a program, and is answered after the last. */
#include <stdio.h>
#include <string.h>

#include "mpiexec/failure/ending.h"
#include "mpiexec/options/options.h"
#include "mpiexec/options/this_host.h"
#include "mpiexec/plan/create.h"
#include "mpiexec/server/request.h"
#include "mpiexec/server/server.h"

static job_starter *start_job;

void server_set_starter(job_starter *starter)
{
    start_job = starter;
}

static char *numbered_field(const request *asked, const char *prefix, int number)
{
    char key[32];
    snprintf(key, sizeof key, "%s%d", prefix, number);
    return wire_get(&asked->message, key);
}

/* Only our own client escapes the texts of this request. */
static char *decode(const request *asked, char *text)
{
    return asked->from->connection->ours ? wire_unescape(text) : text;
}

static void read_info(program *app, const char *key, char *value)
{
    if (strcmp(key, "wdir") == 0)
        text_replace(&app->directory, value);
    else if (strcmp(key, "path") == 0)
        text_replace(&app->path, value);
    else if (strcmp(key, "resource_block") == 0)
        text_replace(&app->block, value);
    else if (strcmp(key, "host") == 0)
        hosts_add(&app->hosts, value, 0);
    else if (strcmp(key, "env") == 0)
        for (const char *line; (line = strsep(&value, "\n"));)
            if (strchr(line, '='))
                strings_add(&app->variables, "%s", line);
}

static void read_program(const request *asked, program *app)
{
    app->size = wire_get_int(&asked->message, "nprocs", 0);
    const char *command = decode(asked, wire_get(&asked->message, "execname"));
    strings_add(&app->argv, "%s", command ? command : "");
    for (char *argument; (argument = numbered_field(asked, "arg", (int)app->argv.count));)
        strings_add(&app->argv, "%s", decode(asked, argument));

    options_share_variables(app);
    char *key, *value;
    for (int i = 0; (key = numbered_field(asked, "info_key_", i)) &&
                    (value = numbered_field(asked, "info_val_", i));
         i++)
        read_info(app, key, decode(asked, value));
}

static int check_programs(const program_list *programs)
{
    if (session_is_ending())
        return refuse(PMI_ERROR, "cannot spawn: the job is ending");
    for (const program *app = programs->items; app < programs->items + programs->count; app++) {
        if (app->size < 1 || app->size > MAX_RANKS)
            return refuse(PMI_ERR_BAD_PARAM, "cannot spawn %d ranks of '%s'", app->size,
                          app->argv.items[0]);
        if (app->hosts.count > 0 && !host_is_local(app->hosts.items[0].name))
            return refuse(
                PMI_ERR_NOT_SUPPORTED,
                "cannot spawn on %s: this job runs on one node; name the others with -hosts",
                app->hosts.items[0].name);
    }
    return PMI_OK;
}

static void preput(const request *asked, job *child)
{
    const char *key, *value;
    for (int i = 0; (key = numbered_field(asked, "preput_key_", i)) &&
                    (value = numbered_field(asked, "preput_val_", i));
         i++)
        if (!store_put(&child->values, key, value, strlen(value)))
            checked(NULL);
}

int serve_spawn(request *asked)
{
    program_list *programs = &asked->from->connection->spawning;
    int position = wire_get_int(&asked->message, "spawnssofar", 1);
    if (position == 1)
        programs_free(programs); /* of a request that the client could not finish */
    read_program(asked, programs_add(programs));
    asked->answer_later = position < wire_get_int(&asked->message, "totspawns", 1);
    if (asked->answer_later)
        return PMI_OK;

    job *child = NULL;
    int status = check_programs(programs);
    if (status == PMI_OK)
        status = job_create(programs, &child);
    programs_free(programs);
    if (status != PMI_OK)
        return status;
    preput(asked, child);
    return start_job(child);
}
