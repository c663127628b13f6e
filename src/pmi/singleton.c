/* The back end of a process that no launcher started: a world of one, which is its own server. */
#include <stdlib.h>
#include <string.h>

#include "pmi/client.h"
#include "pmi/store.h"
#include "pmi/unique.h"

static pmi_store values, services;

static int connect_alone(pmi_membership *membership)
{
    unique_name(membership->name);
    membership->size = 1;
    membership->appnum = 0;
    return PMI_OK;
}

static int copy_out(const pmi_store *store, const char *key, void **value, size_t *length)
{
    size_t size;
    const char *found = store_get(store, key, &size);
    if (!found)
        return PMI_ERR_NOT_FOUND;
    void *copy = malloc(size + 1);
    if (!copy)
        return pmi_out_of_memory();
    *value = memcpy(copy, found, size + 1);
    *length = size;
    return PMI_OK;
}

static int put(const char *key, const void *value, size_t length)
{
    return store_put(&values, key, value, length) ? PMI_OK : pmi_out_of_memory();
}

static int get(int rank, const char *key, void **value, size_t *length)
{
    (void)rank;
    return copy_out(&values, key, value, length);
}

static int publish(const char *service, const char *port)
{
    return store_put(&services, service, port, strlen(port)) ? PMI_OK : pmi_out_of_memory();
}

static int lookup(const char *service, char **port)
{
    void *value = NULL;
    size_t length;
    int status = copy_out(&services, service, &value, &length);
    if (status == PMI_OK)
        *port = value;
    return status;
}

static int unpublish(const char *service)
{
    return store_remove(&services, service) ? PMI_OK : PMI_ERR_NOT_FOUND;
}

const pmi_backend pmi_singleton_backend = {
    .connect = connect_alone,
    .is_ours = true,
    .put = put,
    .get = get,
    .publish = publish,
    .lookup = lookup,
    .unpublish = unpublish,
};
