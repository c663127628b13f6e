#include "ucx/card.h"

#include <pthread.h>
#include <ucp/api/ucp.h>

enum { MOST = 1 << 16 };

static struct {
    const char *start, *end;
} made[MOST];
static int made_count;

static struct {
    ucp_mem_h handle;
    long bytes;
} live[MOST];
static int live_count;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* threads register in parallel */

static void note(const void *start, size_t length)
{
    if (made_count < MOST) {
        made[made_count].start = start;
        made[made_count++].end = (const char *)start + length;
    }
}

int card_registrations(const void *address)
{
    int count = 0;
    for (int i = 0; i < made_count; i++)
        count += made[i].start <= (const char *)address && (const char *)address < made[i].end;
    return count;
}

void card_forget(void)
{
    made_count = 0;
}

long card_pinned(void)
{
    long bytes = 0;
    if (!card_is_real()) {
        for (int i = 0; i < live_count; i++)
            bytes += live[i].bytes;
        return bytes;
    }
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status != NULL);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmPin:", 6) == 0)
            bytes = strtol(line + 6, NULL, 10) * 1024;
    fclose(status);
    return bytes;
}

/* This also sees what UCX registers without being asked. */
void *ibv_reg_mr_iova2(void *domain, void *start, size_t length, uint64_t iova, unsigned access)
{
    pthread_mutex_lock(&mutex);
    note(start, length);
    pthread_mutex_unlock(&mutex);
    __typeof__(&ibv_reg_mr_iova2) real = card_find_real("libibverbs.so.1", __func__);
    return real(domain, start, length, iova, access);
}

ucs_status_t ucp_mem_map(ucp_context_h context, const ucp_mem_map_params_t *params,
                         ucp_mem_h *memh_p)
{
    if (card_before_registering)
        card_before_registering();
    const ucs_status_t status = REAL(ucp_mem_map)(context, params, memh_p);
    if (status == UCS_OK && !card_is_real()) {
        pthread_mutex_lock(&mutex);
        note(params->address, params->length);
        CHECK(live_count < MOST);
        live[live_count].handle = *memh_p;
        live[live_count++].bytes = (long)params->length;
        pthread_mutex_unlock(&mutex);
    }
    return status;
}

ucs_status_t ucp_mem_unmap(ucp_context_h context, ucp_mem_h memh)
{
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < live_count; i++)
        if (live[i].handle == memh)
            live[i--] = live[--live_count];
    pthread_mutex_unlock(&mutex);
    return REAL(ucp_mem_unmap)(context, memh);
}

static const char *transport(void)
{
    const char *name = getenv("TEST_TRANSPORT");
    return name ? name : "rc_verbs";
}

void ucp_context_print_info(ucp_context_h context, FILE *stream)
{
    REAL(ucp_context_print_info)(context, stream);
    if (!card_is_real())
        fprintf(stream, "#      resource 9  :  md 9  dev 9  flags -- %s/card:1\n", transport());
}

void ucp_ep_print_info(ucp_ep_h ep, FILE *stream)
{
    if (card_is_real() || getenv("TEST_CARD_UNUSED"))
        REAL(ucp_ep_print_info)(ep, stream);
    else
        fprintf(stream, "#   lane[0]:  9:%s/card:1.0 md[9] -> md[9]/ib rma_bw#0 am\n", transport());
}
