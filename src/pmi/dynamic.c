/* Spawning and the name service. */
#include "pmi/client.h"

int pmi_spawn(const pmi_program *programs, size_t count, pmi_info preput)
{
    const pmi_backend *backend = pmi_enter();
    if (!backend)
        return PMI_ERR_INIT;
    return pmi_leave(backend->spawn ? backend->spawn(programs, count, preput)
                                    : pmi_refuse(backend, "spawn processes"));
}

int pmi_get_preput(const char *key, char **value)
{
    const pmi_backend *backend = pmi_enter();
    if (!backend)
        return PMI_ERR_INIT;
    int status = backend->get_preput ? backend->get_preput(key, value) : PMI_ERR_NOT_FOUND;
    if (status == PMI_ERR_NOT_FOUND)
        pmi_fail(status, "no parent has given this job a value for '%s'", key);
    return pmi_leave(status);
}

/* Launchers differ in what they say, if anything, so the usual failures get our own words. */
static int explain(int status, const char *service)
{
    if (status == PMI_ERR_EXISTS)
        return pmi_fail(status, "the service '%s' is already published", service);
    if (status == PMI_ERR_NOT_FOUND)
        return pmi_fail(status, "the service '%s' is not published", service);
    return status;
}

int pmi_publish(const char *service, const char *port)
{
    const pmi_backend *backend = pmi_enter();
    return backend ? pmi_leave(explain(backend->publish(service, port), service)) : PMI_ERR_INIT;
}

int pmi_lookup(const char *service, char **port)
{
    const pmi_backend *backend = pmi_enter();
    return backend ? pmi_leave(explain(backend->lookup(service, port), service)) : PMI_ERR_INIT;
}

int pmi_unpublish(const char *service)
{
    const pmi_backend *backend = pmi_enter();
    return backend ? pmi_leave(explain(backend->unpublish(service), service)) : PMI_ERR_INIT;
}
