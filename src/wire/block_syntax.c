#include "wire/block_syntax.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "util/text.h"

enum { TYPE_COUNT = 6 };
static const char *const type_names[TYPE_COUNT] = {"core",   "hwt", "cpu",
                                                   "memory", "gpu", "network"};
static const uint64_t types[TYPE_COUNT] = {PMI_UNIT_CORE,   PMI_UNIT_HWT, PMI_UNIT_CPU,
                                           PMI_UNIT_MEMORY, PMI_UNIT_GPU, PMI_UNIT_NETWORK};

__attribute__((format(printf, 2, 3))) static bool refuse(char *why, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, BLOCK_WHY_SIZE, format, arguments);
    va_end(arguments);
    return false;
}

const char *block_type_name(uint64_t type)
{
    for (int i = 0; i < TYPE_COUNT; i++)
        if (types[i] == type)
            return type_names[i];
    return NULL;
}

static size_t count_of_type(const block_definition *block, uint64_t type)
{
    for (size_t i = 0; i < block->unit_count; i++)
        if (block->units[i].type == type)
            return block->units[i].count;
    return 0;
}

bool block_same_units(const block_definition *a, const block_definition *b)
{
    for (size_t i = 0; i < a->unit_count; i++)
        if (count_of_type(b, a->units[i].type) != a->units[i].count)
            return false;
    return a->unit_count == b->unit_count;
}

bool block_check_name(const char *name, char why[BLOCK_WHY_SIZE])
{
    if (name[0] == '\0')
        return refuse(why, "the block has no name");
    if (strlen(name) >= PMI_MAX_BLOCK_NAME)
        return refuse(why, "a block's name has at most %d characters", PMI_MAX_BLOCK_NAME - 1);
    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("_.-", *c))
            return refuse(why, "the name '%s' may have only letters, digits, '_', '.' and '-'",
                          name);
    return true;
}

static bool parse_type(const char *name, uint64_t *type, char *why)
{
    for (int i = 0; i < TYPE_COUNT; i++) {
        if (strcasecmp(name, type_names[i]) == 0) {
            *type = types[i];
            return true;
        }
    }
    const char *nearest = text_nearest(name, type_names, TYPE_COUNT);
    if (nearest)
        return refuse(why, "unknown type '%.40s'; did you mean %s?", name, nearest);
    return refuse(
        why, "unknown type '%.40s'; the types are core, hwt, cpu, memory, gpu and network", name);
}

static bool parse_unit(char *text, block_definition *block, char *why)
{
    const char *name = text_trim(strsep(&text, ":"));
    if (!text)
        return refuse(why, "'%.40s' is not TYPE:COUNT, such as core:4", name);
    pmi_unit unit = {0};
    if (!parse_type(name, &unit.type, why))
        return false;

    const char *count = text_trim(text);
    bool is_size = unit.type == PMI_UNIT_MEMORY;
    bool only_digits = count[strspn(count, "0123456789")] == '\0';
    if (!(is_size || only_digits) || !text_parse_size(count, &unit.count) || unit.count == 0)
        return refuse(why, "%s needs %s, not '%.40s'", name,
                      is_size ? "a size such as 512M or 4G" : "a count from 1 up", count);
    if (count_of_type(block, unit.type) > 0)
        return refuse(why, "%s is given twice", name);
    block->units[block->unit_count++] = unit;
    return true;
}

static bool parse_span(const char *text, size_t length, block_definition *block, char *why)
{
    char copy[BLOCK_MAX_TEXT + 1], *rest = copy;
    if (length > BLOCK_MAX_TEXT)
        return refuse(why, "a block's definition has at most %d characters", BLOCK_MAX_TEXT);
    snprintf(copy, sizeof copy, "%.*s", (int)length, text);

    const char *name = text_trim(strsep(&rest, "="));
    if (!rest)
        return refuse(why, "'%.60s' is not NAME=TYPE:COUNT,..., such as solver=core:4,gpu:1", name);
    if (!block_check_name(name, why))
        return false;
    *block = (block_definition){0};
    memcpy(block->name, name, strlen(name) + 1);
    for (char *unit; (unit = strsep(&rest, ","));)
        if (!parse_unit(unit, block, why))
            return false;
    return true;
}

bool block_parse(const char *text, block_definition *block, char why[BLOCK_WHY_SIZE])
{
    return parse_span(text, strlen(text), block, why);
}

bool block_parse_list(const char *text, block_definition blocks[BLOCK_MAX_LIST], size_t *count,
                      char why[BLOCK_WHY_SIZE])
{
    size_t parsed = 0;
    while (*(text += strspn(text, "; \t\r\n"))) {
        size_t length = strcspn(text, ";");
        if (parsed == BLOCK_MAX_LIST)
            return refuse(why, "a list has at most %d blocks", BLOCK_MAX_LIST);
        if (!parse_span(text, length, &blocks[parsed], why))
            return false;
        for (size_t i = 0; i < parsed; i++)
            if (strcmp(blocks[i].name, blocks[parsed].name) == 0)
                return refuse(why, "block '%s' is defined twice", blocks[i].name);
        parsed++;
        text += length;
    }
    *count = parsed;
    return true;
}
