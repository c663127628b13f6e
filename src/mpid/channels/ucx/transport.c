/* Which transports UCX has, and which it has given a link. Before 1.14 it tells that only in its
 * reports for people, so those are read. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/ucx/ucx.h"
#include "util/text.h"

/* UCX leaves rc for dc above 256 ranks. srd is Amazon's EFA. The last row takes all others. */
static const ucx_transport transports[] = {
    {"rc_", 8000, .is_card = true, .has_rdma = true, .reports_cost_rdma_from = INT_MAX},
    {"dc_", 8000, .is_card = true, .has_rdma = true, .reports_cost_rdma_from = 257},
    {"srd", 8000, .is_card = true, .has_rdma = true, .is_silent = true,
     .reports_cost_rdma_from = 1},
    {"ud_", 3900, .is_card = true, .reports_cost_rdma_from = INT_MAX},
    {"", 65300, .reports_cost_rdma_from = INT_MAX},
};

static const ucx_transport *transport_named(const char *name)
{
    const ucx_transport *row = transports;
    while (!text_starts_with(name, row->prefix))
        row++;
    return row;
}

/* The report on `ep`, or with NULL on the context, for the caller to free; or NULL. */
static char *report_on(ucp_ep_h ep)
{
    char *report = NULL;
    size_t size;
    FILE *stream = open_memstream(&report, &size);
    if (!stream)
        return NULL;
    if (ep)
        ucp_ep_print_info(ep, stream);
    else
        ucp_context_print_info(ucx.ucp, stream);
    fclose(stream);
    return report;
}

/* Lines end like this: "resource 1  :  md 1  dev 1  flags -- tcp/eth0". */
char *ucx_transports_list(void)
{
    char *report = report_on(NULL);
    size_t length = 0;
    for (char *rest = report; rest;) {
        const char *line = strsep(&rest, "\n");
        const char *name = strstr(line, " resource ") ? strrchr(line, ' ') : "";
        const size_t name_length = strlen(name);
        memmove(report + length, name, name_length);
        length += name_length;
    }
    if (report)
        report[length] = '\0';
    return report;
}

void ucx_transports_survey(void)
{
    char *names = ucx_transports_list();
    ucx.has_card = !names; /* the settings for a card are safe everywhere */
    for (char *rest = names; rest;) {
        const ucx_transport *found = transport_named(strsep(&rest, " "));
        ucx.has_card |= found->is_card;
        ucx.has_silent_transport |= found->is_silent;
        ucx.reports_cost_rdma |= ucx.host->job_size >= found->reports_cost_rdma_from;
    }
    free(names);
}

/* Lines look like this: "lane[0]:  2:rc_verbs/mlx5_0:1.0 md[2]  -> md[2]/ib rma_bw#0 am wireup". */
const ucx_transport *ucx_transport_of(ucp_ep_h ep, bool *has_rdma)
{
    const ucx_transport *for_messages = transport_named(ucx.has_card ? "ud_" : "tcp");
    char *report = ucx.has_card ? report_on(ep) : NULL;
    *has_rdma = false;
    for (char *rest = report; rest;) {
        char *line = strsep(&rest, "\n"), name[16];
        if (sscanf(line, "# lane[%*d]: %*d:%15[^/]", name) != 1)
            continue;
        const ucx_transport *found = transport_named(name);
        while (line) {
            const char *word = strsep(&line, " ");
            for_messages = strcmp(word, "am") == 0 ? found : for_messages;
            *has_rdma |= found->has_rdma && text_starts_with(word, "rma_bw#");
        }
    }
    free(report);
    return for_messages;
}
