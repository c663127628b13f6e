/* Spawning and the name service. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/network.h"
#include "mpid/services/launch.h"
#include "mpid/wait/death.h"
#include "pmi/pmi.h"

/* Its value is the parent's machine in hexadecimal, then '+' if the parent has peers on other
 * machines or else '-', and then the port. */
#define PARENT_KEY "sluice.parent"
enum { MACHINE_DIGITS = 16 };

int MPID_Check_launcher(void)
{
    return pmi_check_launcher() == PMI_OK ? MPID_SUCCESS
                                          : MPID_Error(MPID_ERR_SPAWN, "%s", pmi_error_text());
}

/* ---- Spawning ---- */

/* The blocks are ours only until the children hold them. */
static int spawn_in_blocks(const pmi_program *programs, int count, const char *parent)
{
    int status = PMI_OK, allocated = 0;
    while (status == PMI_OK && allocated < count) {
        if (programs[allocated].block)
            status = pmi_allocation_request(PMI_ALLOC_NEW, programs[allocated].block);
        allocated += status == PMI_OK;
    }
    if (status == PMI_OK)
        status = pmi_spawn(programs, (size_t)count, (pmi_info){PARENT_KEY, parent});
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
    char *parent;
    if (!described ||
        asprintf(&parent, "%0*" PRIx64 "%c%s", MACHINE_DIGITS, MPID_Own_site().machine,
                 network_reaches_far() ? '+' : '-', port) < 0) {
        free(described);
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a spawn request");
    }
    for (int i = 0; i < count; i++) {
        const MPID_Program *each = &programs[i];
        described[i] = (pmi_program){each->command, each->arguments, each->size, each->directory,
                                     each->path,    each->variables, each->host, each->block};
    }
    death_look_for_launcher(); /* before a new mpiexec takes its place */
    int depth = MPID_Lock_suspend();
    int error = spawn_in_blocks(described, count, parent);
    MPID_Lock_resume(depth);
    death_note_spawn();
    free(described);
    free(parent);
    return error;
}

/* ---- In a spawned job ---- */

/* The caller frees *parent. */
static int get_parent(char **parent)
{
    const int status = pmi_get_preput(PARENT_KEY, parent);
    if (status != PMI_OK || strlen(*parent) > MACHINE_DIGITS)
        return status;
    free(*parent);
    *parent = NULL;
    return PMI_ERR_BAD_PARAM;
}

static bool is_far(bool counts_its_peers)
{
    char *parent = NULL;
    if (!MPIR_Process.spawned || get_parent(&parent) != PMI_OK)
        return false;
    const bool result = strtoull(parent, NULL, 16) != MPID_Own_site().machine ||
                        (counts_its_peers && parent[MACHINE_DIGITS] == '+');
    free(parent);
    return result;
}

bool MPID_Parent_is_far(void)
{
    return is_far(false);
}

bool launch_parent_reaches_far(void)
{
    return is_far(true);
}

static int get_parent_port(const char *key, char **port)
{
    (void)key;
    TRY(get_parent(port));
    memmove(*port, *port + MACHINE_DIGITS + 1, strlen(*port) - MACHINE_DIGITS);
    return PMI_OK;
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
    return fetch_port(get_parent_port, PARENT_KEY, MPID_ERR_SPAWN, port, size);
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
