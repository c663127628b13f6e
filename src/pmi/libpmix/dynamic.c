/* Spawning and the name service under a PMIx launcher. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pmi/libpmix/module.h"

/* What a parent puts for its children travels as KEY=VALUE in this variable of theirs. */
#define PREPUT_VARIABLE "PMI_SLUICE_PREPUT"

enum { MAX_APP_INFO = 3 };

/* ---- Spawning ---- */

/* A program as libpmix takes it. The lists are ours; their texts belong to the program, or are in
 * `variables`. */
typedef struct app_parts {
    char **argv, **environment;
    char *variables;
    pmix_info_t info[MAX_APP_INFO];
} app_parts;

static char **list_arguments(const pmi_program *program)
{
    size_t count = 0;
    while (program->arguments && program->arguments[count])
        count++;
    char **argv = calloc(count + 2, sizeof *argv);
    for (size_t i = 0; argv && i <= count; i++)
        argv[i] = i == 0 ? (char *)program->command : program->arguments[i - 1];
    return argv;
}

static char **split_lines(char *text)
{
    size_t count = 1;
    for (const char *c = text; *c; c++)
        count += *c == '\n';
    char **lines = calloc(count + 1, sizeof *lines), **next = lines;
    for (char *line; lines && (line = strsep(&text, "\n"));)
        if (strchr(line, '='))
            *next++ = line;
    return lines;
}

static bool sets_variable(const char *lines, const char *variable)
{
    const size_t length = strcspn(variable, "=") + 1;
    for (const char *line = lines; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, variable, length) == 0)
            return true;
    }
    return false;
}

/* PRRTE gives children on other nodes none of their parent's environment. Without these they would
 * use every interface, or other channels than the parent. */
static bool is_setting(const char *variable)
{
    return (strncmp(variable, "UCX_", 4) == 0 || strncmp(variable, "SLUICE_", 7) == 0) &&
           !strchr(variable, '\n');
}

/* NAME=VALUE lines for the caller to free, or NULL. */
static char *list_variables(const pmi_program *program, pmi_info preput)
{
    char *lines = NULL;
    size_t size;
    FILE *stream = open_memstream(&lines, &size);
    if (!stream)
        return NULL;
    for (char **each = environ; each && *each; each++)
        if (is_setting(*each) && !sets_variable(program->variables, *each))
            fprintf(stream, "%s\n", *each);
    fprintf(stream, "%s\n" PREPUT_VARIABLE "=%s=%s", program->variables ? program->variables : "",
            preput.key, preput.value);
    const bool is_whole = !ferror(stream);
    if (fclose(stream) == 0 && is_whole)
        return lines;
    free(lines);
    return NULL;
}

static bool describe(const pmi_program *program, pmi_info preput, app_parts *parts, pmix_app_t *app)
{
    char *variables = list_variables(program, preput);
    if (!variables)
        return false;
    parts->variables = variables;
    parts->argv = list_arguments(program);
    parts->environment = split_lines(variables);
    *app = (pmix_app_t){.cmd = (char *)program->command,
                        .argv = parts->argv,
                        .env = parts->environment,
                        .cwd = (char *)program->directory,
                        .maxprocs = program->size};
    if (program->host)
        parts->info[app->ninfo++] = libpmix_text_info(PMIX_HOST, program->host);
    if (program->block)
        parts->info[app->ninfo++] = libpmix_text_info(PMI_RESOURCE_BLOCK_NAME, program->block);
    const char *allocation = libpmix_allocation_id(program->block);
    if (allocation)
        parts->info[app->ninfo++] = libpmix_text_info(PMIX_ALLOC_ID, allocation);
    app->info = app->ninfo > 0 ? parts->info : NULL;
    return parts->argv && parts->environment;
}

static pmix_status_t spawn_apps(const pmi_program *programs, const pmix_app_t *apps, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (programs[i].block)
            return libpmix_spawn_in_blocks(programs, apps, count);
    pmix_nspace_t children;
    return PMIx_Spawn(NULL, 0, apps, count, children);
}

int libpmix_spawn(const pmi_program *programs, size_t count, pmi_info preput)
{
    pmix_app_t *apps = calloc(count, sizeof *apps);
    app_parts *parts = calloc(count, sizeof *parts);
    bool complete = apps && parts;
    for (size_t i = 0; complete && i < count; i++)
        complete = describe(&programs[i], preput, &parts[i], &apps[i]);

    int status = complete ? libpmix_outcome(spawn_apps(programs, apps, count), "spawn processes")
                          : libpmix_out_of_memory();
    for (size_t i = 0; parts && i < count; i++) {
        free(parts[i].argv);
        free(parts[i].environment);
        free(parts[i].variables);
    }
    free(parts);
    free(apps);
    return status;
}

bool libpmix_was_spawned(void)
{
    return getenv(PREPUT_VARIABLE) != NULL;
}

static int copy_text(const char *text, char **copy)
{
    char *made = strdup(text);
    if (!made)
        return libpmix_out_of_memory();
    *copy = made;
    return PMI_OK;
}

int libpmix_get_preput(const char *key, char **value)
{
    const char *pair = getenv(PREPUT_VARIABLE);
    size_t length = strlen(key);
    if (!pair || strncmp(pair, key, length) != 0 || pair[length] != '=')
        return PMI_ERR_NOT_FOUND;
    return copy_text(pair + length + 1, value);
}

/* ---- Names ---- */

/* The prefix keeps a service clear of PMIx's own keys. */
static int key_of(const char *service, pmix_key_t key)
{
    if (snprintf(key, sizeof(pmix_key_t), "sluice.%s", service) >= (int)sizeof(pmix_key_t))
        return libpmix_fail(PMI_ERR_BAD_PARAM, "the service's name is too long for PMIx");
    return PMI_OK;
}

int libpmix_lookup(const char *service, char **port)
{
    pmix_pdata_t found = {.value.type = PMIX_UNDEF};
    TRY(key_of(service, found.key));
    TRY(libpmix_outcome(PMIx_Lookup(&found, 1, NULL, 0), "look a service up"));
    int status = found.value.type == PMIX_STRING && found.value.data.string
                     ? copy_text(found.value.data.string, port)
                     : PMI_ERR_NOT_FOUND;
    PMIx_Value_destruct(&found.value);
    return status;
}

int libpmix_publish(const char *service, const char *port)
{
    pmix_info_t entry = libpmix_text_info("", port);
    TRY(key_of(service, entry.key));
    return libpmix_outcome(PMIx_Publish(&entry, 1), "publish a service");
}

int libpmix_unpublish(const char *service)
{
    pmix_key_t key;
    TRY(key_of(service, key));
    return libpmix_outcome(PMIx_Unpublish((char *[]){key, NULL}, NULL, 0), "unpublish a service");
}
