#include "mpiexec/streams/pattern.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <time.h>

#include "mpiexec/common/common.h"

static void print_time(FILE *out, bool as_date)
{
    struct timespec now;
    struct tm local;
    char date[32];
    clock_gettime(CLOCK_REALTIME, &now);
    if (as_date && localtime_r(&now.tv_sec, &local) && strftime(date, sizeof date, "%F %T", &local))
        fprintf(out, "%s.%03ld", date, now.tv_nsec / 1000000);
    else
        fprintf(out, "%lld.%06ld", (long long)now.tv_sec, now.tv_nsec / 1000);
}

static void print_field(FILE *out, char letter, pattern_values values)
{
    struct utsname system;
    switch (letter) {
    case 'r':
    case 'R':
        fprintf(out, "%0*d", letter == 'R' ? snprintf(NULL, 0, "%d", values.size) : 1, values.rank);
        break;
    case 'g':
    case 'j':
        fprintf(out, "%d", values.job + (letter == 'j'));
        break;
    case 'p':
        fputc('0', out);
        break;
    case 'h':
        fputs(uname(&system) == 0 ? system.nodename : "localhost", out);
        break;
    case 't':
    case 'T':
        print_time(out, letter == 'T');
        break;
    default:
        fputc(letter, out);
    }
}

char *pattern_expand(const char *pattern, pattern_values values)
{
    char *text;
    size_t length;
    FILE *out = checked(open_memstream(&text, &length));
    for (; *pattern; pattern++)
        if (pattern[0] == '%' && pattern[1])
            print_field(out, *++pattern, values);
        else
            fputc(*pattern, out);
    fclose(out);
    return checked(text);
}
