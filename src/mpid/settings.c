#include "mpid/settings.h"

#include <stdlib.h>

#include "config.h"

setting_values settings;

static uint64_t number(const char *text)
{
    char *unit;
    const uint64_t value = strtoull(text, &unit, 10);
    return value * (*unit == 'k'   ? 1024
                    : *unit == 'M' ? 1 << 20
                    : *unit == 'u' ? 1000
                    : *unit == 'm' ? 1000000
                                   : 1);
}
#define READ_FLAG number
#define READ_NUMBER number
#define READ_SIZE number
#define READ_TIME number
#define READ_TEXT

int settings_read(bool warns)
{
    (void)warns;
#define SETTING(kind, field, NAME, fallback, ...) \
    settings.field = READ_##kind(getenv("SLUICE_" #NAME) ? getenv("SLUICE_" #NAME) : fallback);
#include "mpid/settings.def"
    return 0;
}
