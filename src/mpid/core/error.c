/* Error codes that carry a message. A code is | serial number | class: 7 |, and each class counts
 * its own serial numbers. No code ever stands for two messages, so a saved code finds its own
 * message among the latest, or none. */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "include/mpid.h"
#include "mpid/core/error.h"
#include "util/limit.h"

enum { CLASS_COUNT = 128, REMEMBERED = 512, TEXT_SIZE = 400 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int last_codes[CLASS_COUNT]; /* by class; 0 before the first */

/* A ring. The codes are apart from the texts, so that a search reads little memory. */
static int codes[REMEMBERED];
static char texts[REMEMBERED][TEXT_SIZE];
static int newest;

static bool *death_flag;

void error_flag_deaths(bool *flag)
{
    pthread_mutex_lock(&mutex);
    death_flag = flag;
    pthread_mutex_unlock(&mutex);
}

/* Done here, it covers every message, also those that quote the launcher's client or the loader. */
static void name_limit(int error_class, char text[TEXT_SIZE])
{
    if (error_class == MPID_ERR_NO_MEM && !strstr(text, "limit"))
        limit_name(ENOMEM, text, TEXT_SIZE);
    else if (strstr(text, strerror(EMFILE)) && !strstr(text, "ulimit"))
        limit_name(EMFILE, text, TEXT_SIZE);
}

/* Whether it is its class's last code. That one has no text, since every message gets it once the
 * others are used up. */
static bool is_spent(int code)
{
    return code > MPID_LAST_LONG_CODE - CLASS_COUNT;
}

static int new_code(int error_class)
{
    const int last = last_codes[error_class] ? last_codes[error_class] : error_class;
    if (is_spent(last))
        return last;
    int code = last + CLASS_COUNT;
    if (code > MPID_LAST_SHORT_CODE && code < MPID_FIRST_LONG_CODE)
        code = MPID_FIRST_LONG_CODE + error_class;
    last_codes[error_class] = code;
    return code;
}

/* A message that comes again gets its earlier code, so a loop of failing calls uses none up. */
static int code_for(int error_class, const char *text)
{
    for (int age = 0; age < REMEMBERED; age++) {
        const int slot = (newest + REMEMBERED - age) % REMEMBERED;
        if (MPID_Error_class(codes[slot]) == error_class && strcmp(texts[slot], text) == 0)
            return codes[slot];
    }
    return new_code(error_class);
}

int MPID_Error(int error_class, const char *format, ...)
{
    char text[TEXT_SIZE];
    pthread_mutex_lock(&mutex);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    name_limit(error_class, text);
    if (error_class == MPID_ERR_PROC_ABORTED && death_flag)
        *death_flag = true;
    const int code = code_for(error_class, text);
    newest = (newest + 1) % REMEMBERED;
    codes[newest] = code;
    memcpy(texts[newest], text, strlen(text) + 1);
    pthread_mutex_unlock(&mutex);
    return code;
}

int MPID_Error_class(int code)
{
    return code % CLASS_COUNT;
}

bool MPID_Error_text(int code, char *text, size_t size)
{
    if (code < CLASS_COUNT || is_spent(code))
        return false;
    pthread_mutex_lock(&mutex);
    int slot = 0;
    while (slot < REMEMBERED && codes[slot] != code)
        slot++;
    if (slot < REMEMBERED)
        snprintf(text, size, "%s", texts[slot]);
    pthread_mutex_unlock(&mutex);
    return slot < REMEMBERED;
}
