/* Fortran's strings, and the calls that take arrays of them. */
#include <string.h>

#include "fortran/fortran.h"

static size_t trimmed_length(const char *padded, size_t length)
{
    while (length > 0 && padded[length - 1] == ' ')
        length--;
    return length;
}

char *fortran_to_c_string(const char *padded, size_t length)
{
    return strndup(padded, trimmed_length(padded, length));
}

char *fortran_to_c_word(const char *padded, size_t length)
{
    while (length > 0 && *padded == ' ')
        padded++, length--;
    return fortran_to_c_string(padded, length);
}

void fortran_from_c_string(char *padded, size_t length, const char *text)
{
    const size_t used = strnlen(text, length);
    memcpy(padded, text, used);
    memset(padded + used, ' ', length - used);
}

/* ---- Spawning ---- */

static void free_words(char **words)
{
    for (char **word = words; word && *word; word++)
        free(*word);
    free(words);
}

/* `count` strings, each `step` bytes after the last, and then NULL. */
static char **to_c_words(fortran_strings strings, size_t step, int count)
{
    char **words = calloc((size_t)count + 1, sizeof *words);
    for (int i = 0; words && i < count; i++) {
        words[i] = fortran_to_c_word(strings.first + i * step, strings.length);
        if (!words[i]) {
            free_words(words);
            return NULL;
        }
    }
    return words;
}

/* A blank string ends the arguments. */
static char **to_c_arguments(fortran_strings strings, size_t step)
{
    int count = 0;
    while (trimmed_length(strings.first + count * step, strings.length) > 0)
        count++;
    return to_c_words(strings, step, count);
}

/* Only at the root do the strings mean anything. Elsewhere they may have no end. */
int fortran_spawn(const char *command, fortran_strings argv, int maxprocs, MPI_Info info, int root,
                  MPI_Comm comm, MPI_Comm *intercomm, int errcodes[])
{
    char **arguments = MPI_ARGV_NULL;
    if (!IS_ARGV_NULL(argv.first) && fortran_is_root(root, comm)) {
        arguments = to_c_arguments(argv, argv.length);
        if (!arguments)
            return fortran_no_memory("MPI_Comm_spawn");
    }
    const int error =
        MPI_Comm_spawn(command, arguments, maxprocs, info, root, comm, intercomm, errcodes);
    free_words(arguments);
    return error;
}

static void free_rows(char ***rows)
{
    for (char ***row = rows; row && *row; row++)
        free_words(*row);
    free(rows);
}

/* Each command has a row of the matrix, which Fortran stores by columns. */
static char ***to_c_rows(fortran_strings matrix, int count)
{
    char ***rows = calloc((size_t)count + 1, sizeof *rows);
    for (int i = 0; rows && i < count; i++) {
        const fortran_strings row = {matrix.first + i * matrix.length, matrix.length};
        rows[i] = to_c_arguments(row, count * matrix.length);
        if (!rows[i]) {
            free_rows(rows);
            return NULL;
        }
    }
    return rows;
}

int fortran_spawn_multiple(int count, fortran_strings commands, fortran_strings argvs,
                           const int maxprocs[], const MPI_Info infos[], int root, MPI_Comm comm,
                           MPI_Comm *intercomm, int errcodes[])
{
    const bool has_commands = count > 0 && fortran_is_root(root, comm);
    const bool has_arguments = has_commands && !IS_ARGVS_NULL(argvs.first);
    char **words = has_commands ? to_c_words(commands, commands.length, count) : NULL;
    char ***rows = has_arguments ? to_c_rows(argvs, count) : MPI_ARGVS_NULL;
    const int error = (has_commands && !words) || (has_arguments && !rows)
                          ? fortran_no_memory("MPI_Comm_spawn_multiple")
                          : MPI_Comm_spawn_multiple(count, words, rows, maxprocs, infos, root, comm,
                                                    intercomm, errcodes);
    free_words(words);
    free_rows(rows);
    return error;
}
