#include "mpid/core/settings.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "config.h"
#include "include/mpid.h"
#include "machine/profile.h"
#include "mpid/core/channel_choice.h"
#include "util/basics.h"
#include "util/text.h"

enum { LONGEST_VALUE = MPID_MAX_SETTING - 1 };

setting_values settings;

typedef struct setting {
    MPID_Variable variable;
    uint64_t least, most;
    char *text; /* the current value, as it was written */
    bool is_overridden;
} setting;

static setting table[] = {
#define SETTING(kind, field, NAME, fallback, low, high, help)                  \
    {{"SLUICE_" #NAME, help, MPID_VARIABLE_##kind, &settings.field, fallback}, \
     .least = (low),                                                           \
     .most = (high)},
#include "mpid/core/settings.def"
#undef SETTING
};

/* Variables of the compiler wrappers. */
static const char *const other_names[] = {"SLUICE_CC", "SLUICE_CXX", "SLUICE_FC"};

static bool parse_flag(const char *text, uint64_t *value)
{
    static const char *const words[] = {"0", "1", "no", "yes", "off", "on", "false", "true"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

static bool parse_number(const char *text, uint64_t *value)
{
    int number = 0;
    const bool is_valid = text_parse_int(text, 0, INT32_MAX, &number);
    *value = (uint64_t)number;
    return is_valid;
}

static bool parse_size(const char *text, uint64_t *value)
{
    size_t bytes = 0;
    const bool is_valid = text_parse_size(text, &bytes);
    *value = bytes;
    return is_valid;
}

/* Only 0 may come without a unit: nobody should have to guess which one is meant. */
static bool parse_time(const char *text, uint64_t *value)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    if (!isdigit((unsigned char)text[0]))
        return false;
    char *unit;
    *value = strtoull(text, &unit, 10);
    unit += strspn(unit, " ");
    for (uint64_t i = 0, scale = 1; i < COUNT_OF(units); i++, scale *= 1000)
        if (strcasecmp(unit, units[i]) == 0)
            return !__builtin_mul_overflow(*value, scale, value);
    return *value == 0 && unit[0] == '\0';
}

static const struct {
    bool (*parse)(const char *text, uint64_t *value);
    const char *expected, *unit;
} syntax[] = {
    [MPID_VARIABLE_FLAG] = {parse_flag, "0 or 1", ""},
    [MPID_VARIABLE_NUMBER] = {parse_number, "a whole number", ""},
    [MPID_VARIABLE_SIZE] = {parse_size, "a size such as 65536, 64k or 8MiB", " bytes"},
    [MPID_VARIABLE_TIME] = {parse_time, "a time such as 500ns, 100us, 10ms or 2s", " ns"},
};

static int set_quantity(const setting *entry, const char *text)
{
    const MPID_Variable *variable = &entry->variable;
    uint64_t value;
    if (!syntax[variable->kind].parse(text, &value))
        return MPID_Error(MPID_ERR_ARG, "%s is \"%.100s\", and must be %s", variable->name, text,
                          syntax[variable->kind].expected);
    if (value < entry->least || value > entry->most)
        return MPID_Error(
            MPID_ERR_ARG, "%s is \"%.100s\", and must be from %" PRIu64 " to %" PRIu64 "%s",
            variable->name, text, entry->least, entry->most, syntax[variable->kind].unit);
    void *field = (void *)variable->value;
    if (variable->kind == MPID_VARIABLE_FLAG)
        *(setting_FLAG *)field = value;
    else if (variable->kind == MPID_VARIABLE_NUMBER)
        *(setting_NUMBER *)field = (int)value;
    else if (variable->kind == MPID_VARIABLE_SIZE)
        *(setting_SIZE *)field = value;
    else
        *(setting_TIME *)field = value;
    return MPID_SUCCESS;
}

int settings_pretended_cores[3];

static bool parse_cores(const char *text)
{
    int *cores = memset(settings_pretended_cores, 0, sizeof settings_pretended_cores);
    if (strcasecmp(text, "no") == 0)
        return true;
    for (int i = 0; i < 3; i++) {
        char *end;
        const long count = strtol(text, &end, 10);
        if (count < 1 || count > INT_MAX || *end != (i < 2 ? ':' : '\0'))
            return false;
        cores[i] = (int)count;
        text = end + 1;
    }
    return true;
}

static int set_text(const setting *entry, const char *text)
{
    if (entry->variable.value == &settings.channels)
        TRY(channel_choose(text));
    if (entry->variable.value == &settings.processor && !profile_choose(text))
        return MPID_Error(MPID_ERR_ARG, "%s is \"%.100s\", and must be %s", entry->variable.name,
                          text, profile_names);
    if (entry->variable.value == &settings.pretend_cores && !parse_cores(text))
        return MPID_Error(MPID_ERR_ARG, "%s is \"%.100s\", and must be no, or such as 96:24:8",
                          entry->variable.name, text);
    *(setting_TEXT *)entry->variable.value = text;
    return MPID_SUCCESS;
}

/* A value that is blank stands for the default. */
static int set(setting *entry, const char *written)
{
    if (strlen(written) > LONGEST_VALUE)
        return MPID_Error(MPID_ERR_ARG, "%s is longer than %d characters", entry->variable.name,
                          LONGEST_VALUE);
    char *copy = strdup(written);
    if (!copy)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for %s", entry->variable.name);
    const char *text = text_trim(copy);
    if (text[0] == '\0')
        text = entry->variable.fallback;
    const int error = entry->variable.kind == MPID_VARIABLE_TEXT ? set_text(entry, text)
                                                                 : set_quantity(entry, text);
    if (error) {
        free(copy);
        return error;
    }
    free(entry->text);
    entry->text = copy;
    return MPID_SUCCESS;
}

static void warn_if_unknown(const char *name)
{
    const char *known[COUNT_OF(table) + COUNT_OF(other_names)];
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        known[i] = i < COUNT_OF(table) ? table[i].variable.name : other_names[i - COUNT_OF(table)];
        if (strcmp(name, known[i]) == 0)
            return;
    }
    const char *nearest = text_nearest(name, known, COUNT_OF(known));
    if (nearest)
        fprintf(stderr, "sluice: warning: %s is unknown; did you mean %s?\n", name, nearest);
    else
        fprintf(stderr, "sluice: warning: %s is unknown; sluice-info lists the settings\n", name);
}

static void warn_of_unknown_variables(void)
{
    for (char **variable = environ; variable && *variable; variable++) {
        if (text_starts_with(*variable, "SLUICE_")) {
            char name[128];
            snprintf(name, sizeof name, "%.*s", (int)strcspn(*variable, "="), *variable);
            warn_if_unknown(name);
        }
    }
}

int MPID_Settings_read(bool warns)
{
    static bool has_warned;
    if (warns && !has_warned) {
        warn_of_unknown_variables();
        has_warned = true;
    }
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const char *written = getenv(table[i].variable.name);
        if (!table[i].is_overridden)
            TRY(set(&table[i], written ? written : ""));
    }
    return MPID_SUCCESS;
}

const MPID_Variable *MPID_Setting(int index)
{
    return (size_t)index < COUNT_OF(table) ? &table[index].variable : NULL;
}

int MPID_Setting_override(int index, const char *text)
{
    TRY(set(&table[index], text));
    table[index].is_overridden = true;
    return MPID_SUCCESS;
}
