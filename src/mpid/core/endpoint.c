#include "mpid/core/endpoint.h"

device_state device;
endpoint endpoints[MPID_MOST_ENDPOINTS];

static void init_callbacks(callbacks *some)
{
    list_init(&some->requests);
    list_init(&some->hooks);
}

void endpoint_add(void)
{
    endpoint *added = &endpoints[device.endpoint_count];
    added->number = device.endpoint_count++;
    for (size_t i = 0; i < COUNT_OF(added->transfers); i++)
        list_init(&added->transfers[i]);
    list_init(&added->backlog);
    list_init(&added->unexpected);
    list_init(&added->match.spare_messages);
    list_init(&added->credit.starved);
    atomic_store_explicit(&added->has_new_failure, device_error() != 0, memory_order_relaxed);
    init_callbacks(&added->parallel);
    init_callbacks(&added->exclusive);
}
