/* How the program was started: MPI_INFO_ENV and MPI_Info_create_env. */
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "mpi/errhan/errhan.h"
#include "mpi/info/info.h"
#include "mpi/init/init.h"

/* Each is cut off where an info value ends. */
typedef struct command_line {
    char command[MPI_MAX_INFO_VAL], arguments[MPI_MAX_INFO_VAL];
    int words;
} command_line;

static void add_word(command_line *line, const char *word)
{
    char *text = line->words == 0 ? line->command : line->arguments;
    const size_t used = strlen(text);
    snprintf(text + used, MPI_MAX_INFO_VAL - used, line->words > 1 ? " %s" : "%s", word);
    line->words++;
}

/* Programs need not pass their arguments to MPI, but the kernel has them. */
static void read_own_words(command_line *line)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    if (!file)
        return;
    char words[2 * MPI_MAX_INFO_VAL] = "";
    const size_t length = fread(words, 1, sizeof words - 1, file);
    fclose(file);
    for (size_t at = 0; at < length; at += strlen(words + at) + 1)
        add_word(line, words + at);
}

/* Only what is the same before, during and after the life of MPI. */
static int describe(MPIR_Info *info, const void *subject)
{
    const command_line *line = subject;
    if (line->words > 0)
        TRY(MPIR_Info_set(info, "command", line->command));
    if (line->words > 1)
        TRY(MPIR_Info_set(info, "argv", line->arguments));
    struct utsname system;
    if (uname(&system) == 0) {
        TRY(MPIR_Info_set(info, "host", system.nodename));
        TRY(MPIR_Info_set(info, "arch", system.machine));
    }
    char folder[MPI_MAX_INFO_VAL];
    if (getcwd(folder, sizeof folder))
        TRY(MPIR_Info_set(info, "wdir", folder));
    return MPIR_Info_set_memory_kinds(info);
}

int MPIR_Info_fill_environment(int thread_level)
{
    MPIR_Info *info = MPIR_FIND(INFO, MPI_INFO_ENV);
    command_line line = {0};
    read_own_words(&line);
    TRY(describe(info, &line));
    TRY(MPIR_Info_set_number(info, "maxprocs", MPIR_Process.size));
    TRY(MPIR_Info_set(info, "mpi_initial_errhandler", MPIR_Initial_errhandler_name()));
    return MPIR_Info_set(info, "thread_level", MPIR_Thread_level_name(thread_level));
}

int MPIR_Info_create_env(int argc, char **argv, MPIR_Info **info)
{
    command_line line = {0};
    for (int i = 0; argv && i < argc && argv[i]; i++)
        add_word(&line, argv[i]);
    if (line.words == 0)
        read_own_words(&line);
    return MPIR_Info_make(describe, &line, info);
}
