/* The tunables of settings.def, as MPID_Settings_read finds them in the environment. */
#ifndef SLUICE_SETTINGS_H
#define SLUICE_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef bool setting_FLAG;
typedef int setting_NUMBER;
typedef size_t setting_SIZE;
typedef const char *setting_TEXT;
typedef uint64_t setting_TIME;

typedef struct setting_values {
#define SETTING(kind, field, ...) setting_##kind field;
#include "mpid/core/settings.def"
#undef SETTING
} setting_values;

extern setting_values settings;
/* From `pretend_cores`: the ranks of a package, a NUMA node and an L3 cache; or zeros. */
extern int settings_pretended_cores[3];

#endif
