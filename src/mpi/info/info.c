/* Info objects: keys and values in the order in which the keys were first set. */
#include "mpi/info/info.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/core/error.h"
#include "mpi/info/pairs.h"

/* Only in MPICH's ABI does MPI_MAX_INFO_KEY leave out the final zero. */
enum { LONGEST_KEY = MPI_MAX_INFO_KEY - !MPIR_ABI_IS_MPICH };

struct MPIR_Info {
    MPIR_Object object;
    MPIR_Pairs pairs;
};

static MPIR_Info environment;

void MPIR_Info_set_up(void)
{
    MPIR_Object_predefine(&environment, MPIR_KIND_INFO, (intptr_t)MPI_INFO_ENV);
}

static void destroy(void *object)
{
    MPIR_Pairs_free(&((MPIR_Info *)object)->pairs);
}

MPIR_Info *MPIR_Info_new(void)
{
    return MPIR_Object_new(MPIR_KIND_INFO, sizeof(MPIR_Info), destroy);
}

int MPIR_Info_make(int (*fill)(MPIR_Info *, const void *), const void *subject, MPIR_Info **result)
{
    MPIR_Info *info = MPIR_Info_new();
    if (!info)
        return MPIR_No_memory("an info object");
    const int error = fill ? fill(info, subject) : MPI_SUCCESS;
    if (error)
        MPIR_Release(info);
    else
        *result = MPIR_Give(info);
    return error;
}

const char *MPIR_Info_value(const MPIR_Info *info, const char *key)
{
    const MPIR_Pair *found = info ? MPIR_Pairs_find(&info->pairs, key) : NULL;
    return found ? found->value : NULL;
}

bool MPIR_Info_flag(const MPIR_Info *info, const char *key, bool otherwise)
{
    const char *value = MPIR_Info_value(info, key);
    if (!value)
        return otherwise;
    return strcmp(value, "true") == 0 || (otherwise && strcmp(value, "false") != 0);
}

long long MPIR_Info_number(const MPIR_Info *info, const char *key, int base)
{
    const char *value = MPIR_Info_value(info, key);
    char *end = NULL;
    const long long number = value ? strtoll(value, &end, base) : 0;
    return end != value && *end == '\0' ? number : -1;
}

static int check_key(const char *key)
{
    if (!*key)
        return MPIR_Error(MPI_ERR_INFO_KEY, "key is empty");
    if (strlen(key) > LONGEST_KEY)
        return MPIR_Error(MPI_ERR_INFO_KEY,
                          "key \"%.20s...\" has %zu characters, but at most %d fit", key,
                          strlen(key), LONGEST_KEY);
    return MPI_SUCCESS;
}

int MPIR_Info_set(MPIR_Info *info, const char *key, const char *value)
{
    TRY(check_key(key));
    if (strlen(value) > MPI_MAX_INFO_VAL)
        return MPIR_Error(MPI_ERR_INFO_VALUE, "value has %zu characters, but at most %d fit",
                          strlen(value), MPI_MAX_INFO_VAL);
    char *copy = strdup(value);
    MPIR_Pair *place = MPIR_Pairs_find(&info->pairs, key);
    if (!copy || (!place && !(place = MPIR_Pairs_append(&info->pairs, key)))) {
        free(copy);
        return MPIR_No_memory("an info value");
    }
    free(place->value);
    place->value = copy;
    return MPI_SUCCESS;
}

int MPIR_Info_set_number(MPIR_Info *info, const char *key, long long number)
{
    char value[24];
    snprintf(value, sizeof value, "%lld", number);
    return MPIR_Info_set(info, key, value);
}

int MPIR_Info_delete(MPIR_Info *info, const char *key)
{
    TRY(check_key(key));
    MPIR_Pair *found = MPIR_Pairs_find(&info->pairs, key);
    if (!found)
        return MPIR_Error(MPI_ERR_INFO_NOKEY, "key \"%s\" is not set", key);
    MPIR_Pairs_delete(&info->pairs, found);
    return MPI_SUCCESS;
}

int MPIR_Info_merge(MPIR_Info *to, const MPIR_Info *from)
{
    for (int i = 0; from && i < from->pairs.count; i++) {
        const MPIR_Pair *pair = MPIR_Pairs_nth(&from->pairs, i);
        TRY(MPIR_Info_set(to, pair->key, pair->value));
    }
    return MPI_SUCCESS;
}

int MPIR_Info_create(MPIR_Info **info)
{
    return MPIR_Info_make(NULL, NULL, info);
}

static int fill_with_copy(MPIR_Info *info, const void *original)
{
    return MPIR_Info_merge(info, original);
}

int MPIR_Info_dup(MPIR_Info *info, MPIR_Info **duplicate)
{
    return MPIR_Info_make(fill_with_copy, info, duplicate);
}

int MPIR_Info_free(MPIR_Info **info)
{
    TRY(MPIR_Take_back(*info, "info"));
    MPIR_Release(*info);
    *info = NULL;
    return MPI_SUCCESS;
}

void MPIR_String_out(const char *string, char *buffer, int *size)
{
    if (*size > 0)
        snprintf(buffer, *size, "%s", string);
    *size = (int)strlen(string) + 1;
}

int MPIR_Info_get_string(MPIR_Info *info, const char *key, int *size, char *value, int *flag)
{
    TRY(check_key(key));
    if (*size > 0 && !value)
        return MPIR_Bad_null("value");
    const char *found = MPIR_Info_value(info, key);
    if (found)
        MPIR_String_out(found, value, size);
    *flag = found != NULL;
    return MPI_SUCCESS;
}

int MPIR_Info_get(MPIR_Info *info, const char *key, int length, char *value, int *flag)
{
    int size = (int)size_min(length, MPI_MAX_INFO_VAL) + 1;
    return MPIR_Info_get_string(info, key, &size, value, flag);
}

int MPIR_Info_get_valuelen(MPIR_Info *info, const char *key, int *length, int *flag)
{
    int size = 0;
    TRY(MPIR_Info_get_string(info, key, &size, NULL, flag));
    if (*flag)
        *length = size - 1;
    return MPI_SUCCESS;
}

int MPIR_Info_get_nkeys(MPIR_Info *info, int *count)
{
    *count = info->pairs.count;
    return MPI_SUCCESS;
}

int MPIR_Info_get_nthkey(MPIR_Info *info, int n, char *key)
{
    if (n >= info->pairs.count)
        return MPIR_Error(MPI_ERR_ARG, "n is %d, but info has %d keys", n, info->pairs.count);
    snprintf(key, LONGEST_KEY + 1, "%s", MPIR_Pairs_nth(&info->pairs, n)->key);
    return MPI_SUCCESS;
}
