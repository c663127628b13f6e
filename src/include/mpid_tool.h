/* Settings and counters, for tools. Both are numbered from 0. These calls need the lock, but not
 * MPID_Init. */
#ifndef SLUICE_MPID_TOOL_H
#define SLUICE_MPID_TOOL_H

#include "mpid_core.h"

enum { MPID_MAX_SETTING = 4096 }; /* the size of the longest text, with its final zero */

typedef enum MPID_Variable_kind {
    MPID_VARIABLE_FLAG,   /* bool */
    MPID_VARIABLE_NUMBER, /* int */
    MPID_VARIABLE_SIZE,   /* size_t, in bytes */
    MPID_VARIABLE_TIME,   /* uint64_t, in nanoseconds */
    MPID_VARIABLE_TEXT,   /* const char * */
    MPID_VARIABLE_COUNT,  /* uint64_t that only grows */
    MPID_VARIABLE_LEVEL   /* uint64_t that rises and falls */
} MPID_Variable_kind;

typedef struct MPID_Variable {
    const char *name, *help;
    MPID_Variable_kind kind;
    const void *value;
    const char *fallback; /* a setting's default, as it is written */
} MPID_Variable;

/* Return NULL past the last. With several endpoints, a counter's value is as of the latest call. */
const MPID_Variable *MPID_Setting(int index);
const MPID_Variable *MPID_Counter(int index);

/* The rest are for a device that is not running. This takes the settings from the environment, as
 * MPID_Init will; with `warns` it prints a warning for each SLUICE_ variable that is unknown. */
int MPID_Settings_read(bool warns);
/* Gives a setting a value, written as in the environment, that wins over the environment's. */
int MPID_Setting_override(int index, const char *text);
/* Tries the network channel that the settings name, and writes a line for people about it. */
int MPID_Network_describe(char *text, size_t size);

#endif
