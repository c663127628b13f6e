#include "mpid/core/channel_choice.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "include/mpid.h"
#include "util/basics.h"
#include "util/module.h"
#include "util/text.h"

channel_names channel_choice;

/* UCX acts on these while it is being loaded, before any code of a module runs. The first two keep
 * it from taking the program's signals. The last keeps it from patching libc, which takes up to
 * 0.4 s, and serves only caches that the channel does without. */
static const struct {
    const char *name, *value;
} while_loading[] = {
    {"UCX_DEBUG_SIGNO", "0"},
    {"UCX_ERROR_SIGNALS", ""},
    {"UCX_MEM_EVENTS", "n"},
};

int channel_load(const char *name, const channel **loaded)
{
    bool is_ours[COUNT_OF(while_loading)];
    for (size_t i = 0; i < COUNT_OF(while_loading); i++)
        is_ours[i] = !getenv(while_loading[i].name) &&
                     setenv(while_loading[i].name, while_loading[i].value, false) == 0;

    char why[256];
    const channel *found = module_open(name, "sluice_channel_1", why, sizeof why);

    for (size_t i = 0; i < COUNT_OF(while_loading); i++)
        if (is_ours[i])
            unsetenv(while_loading[i].name);
    if (!found)
        return MPID_Error(MPID_ERR_OTHER, "SLUICE_CHANNELS: cannot load the channel \"%s\": %s",
                          name, why);
    *loaded = found;
    return MPID_SUCCESS;
}

static int choose_one(const char *name, channel_names *choice)
{
    static const char name_letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_-";
    if (strcmp(name, "shm") == 0) {
        if (!SLUICE_WITH_SHM)
            return MPID_Error(MPID_ERR_ARG, "SLUICE_CHANNELS: this build has no shm channel");
        choice->shm = true;
        return MPID_SUCCESS;
    }
    if (name[0] == '\0' || name[strspn(name, name_letters)] != '\0' ||
        strlen(name) >= sizeof choice->network)
        return MPID_Error(MPID_ERR_ARG, "SLUICE_CHANNELS: \"%.99s\" is no name of a channel", name);
    if (choice->network[0] != '\0')
        return MPID_Error(MPID_ERR_ARG,
                          "SLUICE_CHANNELS: only one of \"%s\" and \"%s\" can be used",
                          choice->network, name);
    memcpy(choice->network, name, strlen(name) + 1);

    /* Only loading it shows whether a name that the build does not know is a channel's. */
    const channel *loaded;
    return SLUICE_WITH_UCX && strcmp(name, "ucx") == 0 ? MPID_SUCCESS : channel_load(name, &loaded);
}

int channel_choose(const char *list)
{
    char names[MPID_MAX_SETTING]; /* a longer setting has been refused */
    snprintf(names, sizeof names, "%s", list);
    channel_names choice = {0};
    for (char *rest = names; rest;)
        TRY(choose_one(text_trim(strsep(&rest, ",")), &choice));
    channel_choice = choice;
    return MPID_SUCCESS;
}
