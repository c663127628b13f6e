/* Error codes that carry a message: seven bits of class, under the number of a slot in a ring. */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "include/mpid.h"
#include "util/limit.h"

enum { CLASS_COUNT = 128, SLOT_COUNT = 128, TEXT_SIZE = 400 };

static pthread_mutex_t ring_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int code;
    char text[TEXT_SIZE];
} ring[SLOT_COUNT];
static int newest; /* never 0 once used, so that no code is a bare class */

/* Done here, it covers every message, also those that quote the launcher's client or the loader. */
static void name_limit(int error_class, char text[TEXT_SIZE])
{
    if (error_class == MPID_ERR_NO_MEM && !strstr(text, "limit"))
        limit_name(ENOMEM, text, TEXT_SIZE);
    else if (strstr(text, strerror(EMFILE)) && !strstr(text, "ulimit"))
        limit_name(EMFILE, text, TEXT_SIZE);
}

int MPID_Error(int error_class, const char *format, ...)
{
    pthread_mutex_lock(&ring_mutex);
    newest = newest % (SLOT_COUNT - 1) + 1;
    const int code = newest * CLASS_COUNT + error_class;
    ring[newest].code = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ring[newest].text, TEXT_SIZE, format, arguments);
    va_end(arguments);
    name_limit(error_class, ring[newest].text);
    pthread_mutex_unlock(&ring_mutex);
    return code;
}

int MPID_Error_class(int code)
{
    return code % CLASS_COUNT;
}

bool MPID_Error_text(int code, char *text, size_t size)
{
    const int slot = code / CLASS_COUNT;
    if (slot < 1 || slot >= SLOT_COUNT)
        return false;
    pthread_mutex_lock(&ring_mutex);
    const bool known = ring[slot].code == code;
    if (known)
        snprintf(text, size, "%s", ring[slot].text);
    pthread_mutex_unlock(&ring_mutex);
    return known;
}
