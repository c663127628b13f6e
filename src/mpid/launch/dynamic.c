/* Spawning and the name service. */
#include <stdlib.h>
#include <string.h>

#include "include/mpid.h"
#include "pmi/pmi.h"

#define PARENT_KEY "sluice.parent"

/* ---- Spawning ---- */

/* The blocks are ours only until the children hold them. */
static int spawn_in_blocks(const pmi_program *programs, int count, const char *port)
{
    int status = PMI_OK, allocated = 0;
    while (status == PMI_OK && allocated < count) {
        if (programs[allocated].block)
            status = pmi_allocation_request(PMI_ALLOC_NEW, programs[allocated].block);
        allocated += status == PMI_OK;
    }
    if (status == PMI_OK)
        status = pmi_spawn(programs, (size_t)count, (pmi_info){PARENT_KEY, port});
    int error =
        status == PMI_OK ? MPID_SUCCESS : MPID_Error(MPID_ERR_SPAWN, "%s", pmi_error_text());
    for (int i = 0; i < allocated; i++)
        if (programs[i].block)
            pmi_allocation_request(PMI_ALLOC_RELEASE, programs[i].block);
    return error;
}

int MPID_Spawn(const MPID_Program *programs, int count, const char *port)
{
    pmi_program *described = calloc((size_t)count, sizeof *described);
    if (!described)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a spawn request");
    for (int i = 0; i < count; i++) {
        const MPID_Program *each = &programs[i];
        described[i] = (pmi_program){each->command, each->arguments, each->size, each->directory,
                                     each->path,    each->variables, each->host, each->block};
    }
    int depth = MPID_Lock_suspend();
    int error = spawn_in_blocks(described, count, port);
    MPID_Lock_resume(depth);
    free(described);
    return error;
}

/* ---- Ports ---- */

static int outcome(int status, int error_class)
{
    if (status == PMI_OK)
        return MPID_SUCCESS;
    return MPID_Error(status == PMI_ERR_NOT_SUPPORTED ? MPID_ERR_UNSUPPORTED_OPERATION
                                                      : error_class,
                      "%s", pmi_error_text());
}

static int fetch_port(int (*fetch)(const char *, char **), const char *key, int error_class,
                      char *port, size_t size)
{
    char *found = NULL;
    int depth = MPID_Lock_suspend();
    int error = outcome(fetch(key, &found), error_class);
    MPID_Lock_resume(depth);
    if (found && strlen(found) >= size)
        error =
            MPID_Error(MPID_ERR_PORT, "the port of '%s' is longer than %zu bytes", key, size - 1);
    else if (found)
        memcpy(port, found, strlen(found) + 1);
    free(found);
    return error;
}

int MPID_Parent_port(char *port, size_t size)
{
    return fetch_port(pmi_get_preput, PARENT_KEY, MPID_ERR_SPAWN, port, size);
}

int MPID_Lookup(const char *service, char *port, size_t size)
{
    return fetch_port(pmi_lookup, service, MPID_ERR_NAME, port, size);
}

int MPID_Publish(const char *service, const char *port)
{
    int depth = MPID_Lock_suspend();
    int error = outcome(pmi_publish(service, port), MPID_ERR_SERVICE);
    MPID_Lock_resume(depth);
    return error;
}

int MPID_Unpublish(const char *service)
{
    int depth = MPID_Lock_suspend();
    int error = outcome(pmi_unpublish(service), MPID_ERR_SERVICE);
    MPID_Lock_resume(depth);
    return error;
}
