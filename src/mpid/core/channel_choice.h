/* Which channels the settings name, and loading the one that is a module. */
#ifndef SLUICE_CHANNEL_CHOICE_H
#define SLUICE_CHANNEL_CHOICE_H

#include "mpid/channel.h"

typedef struct channel_names {
    bool shm;
    char network[32]; /* empty if there is none */
} channel_names;

extern channel_names channel_choice;

/* Fills `channel_choice` from the text of SLUICE_CHANNELS, or says what is wrong with it. */
int channel_choose(const char *list);

/* Loads sluice/NAME.so, for good. */
int channel_load(const char *name, const channel **loaded);

#endif
