#include "mpiexec/options/use.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "util/text.h"

const char *take_text(use *given)
{
    const char *text = given->attached ? given->attached : *given->next;
    if (!text || (!given->attached && strcmp(text, ":") == 0))
        reject(given->where, "%s needs a value; see --help", given->spelling);
    if (!given->attached)
        given->next++;
    given->attached = NULL;
    return given->taken = text;
}

int take_number(use *given, int min, int max)
{
    const char *text = take_text(given);
    int number;
    if (!text_parse_int(text, min, max, &number))
        reject(given->where, "%s needs a number from %d to %d, not '%s'", given->spelling, min, max,
               text);
    return number;
}

void take_copy(use *given, char **text)
{
    text_replace(text, take_text(given));
}

bool take_word(use *given, const char *word)
{
    const char *text = given->attached ? given->attached : *given->next;
    return text && strcasecmp(text, word) == 0 && take_text(given);
}

/* NAME, or with a last '*' all names that start so. */
static void add_from_environment(strings *variables, const char *name)
{
    const size_t length = strlen(name);
    char *start =
        name[length - 1] == '*' ? text_of("%.*s", (int)length - 1, name) : text_of("%s=", name);
    for (char **variable = environ; *variable; variable++)
        if (text_starts_with(*variable, start) && strchr(*variable, '='))
            strings_add(variables, "%s", *variable);
    free(start);
}

void take_variable(use *given, strings *variables, bool value_follows)
{
    const char *text = take_text(given);
    if (text[0] == '\0' || text[0] == '=' || text[0] == '-')
        reject(given->where, "%s needs the name of a variable, not '%s'", given->spelling, text);
    if (strchr(text, '='))
        strings_add(variables, "%s", text);
    else if (value_follows)
        strings_add(variables, "%s=%s", text, take_text(given));
    else
        add_from_environment(variables, text);
}

void take_filter(use *given, name_filter *filter)
{
    strings_free(&filter->names);
    filter->kind = strstr(given->spelling, "all") ? FILTER_ALL : FILTER_LISTED;
    if (strstr(given->spelling, "list"))
        strings_split(&filter->names, take_text(given), ",");
}
