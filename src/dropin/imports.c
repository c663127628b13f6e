#include "dropin/imports.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "dropin/libraries.h"

/* ---- Names ---- */

/* What follows `start` in `name`, or NULL. */
static const char *after(const char *name, const char *start)
{
    return strncmp(name, start, strlen(start)) == 0 ? name + strlen(start) : NULL;
}

/* The rest of a mangled name in the C++ namespace MPI, or NULL. */
static const char *in_cxx_namespace(const char *name)
{
    const char *rest = after(name, "_ZN3MPI");
    return rest ? rest : after(name, "_ZNK3MPI");
}

/* Fortran's mpi_ names are left out, since libraries give such names to routines of their own. */
static bool belongs_to_mpi(const char *name)
{
    static const char *const starts[] = {"MPI_",  "PMPI_", "MPIX_", "PMPIX_", "MPIR_",     "OMPI_",
                                         "mpix_", "ompi_", "opal_", "orte_",  "__mpi_f08_"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (after(name, starts[i]))
            return true;
    return in_cxx_namespace(name);
}

static void explain(const char *file, const char *name)
{
    const char *mangled = in_cxx_namespace(name);
    if (mangled && isdigit((unsigned char)*mangled)) {
        char *word;
        const int length = (int)strtol(mangled, &word, 10);
        fprintf(
            stderr,
            "sluice: %s uses MPI::%.*s (%s), of the C++ interface that MPI 3 removed; port it to "
            "the C interface, or run it on the MPI that it was built for\n",
            file, length, word, name);
        return;
    }
    fprintf(
        stderr,
        "sluice: %s imports %s, which Sluice lacks; rebuild it with Sluice's mpicc, or run it on "
        "the MPI that it was built for\n",
        file, name);
}

/* ---- The object's dynamic section ---- */

typedef ElfW(Dyn) elf_entry;
typedef ElfW(Rela) elf_relocation;
typedef ElfW(Sym) elf_symbol;

static uintptr_t value_of(const struct link_map *object, int tag)
{
    for (const elf_entry *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader has added the object's address to these, unless their section is read-only. */
static const void *table_of(const struct link_map *object, int tag)
{
    const uintptr_t address = value_of(object, tag);
    return (const void *)(address < object->l_addr ? object->l_addr + address : address);
}

static const dropin_library *mpi_needed_by(const struct link_map *object)
{
    const char *strings = table_of(object, DT_STRTAB);
    const dropin_library *library = NULL;
    for (const elf_entry *entry = object->l_ld; entry && entry->d_tag != DT_NULL && !library;
         entry++)
        if (entry->d_tag == DT_NEEDED)
            library = dropin_library_named(strings + entry->d_un.d_val);
    return library;
}

/* The list has a line break before and after each name. */
static bool is_listed(const char *list, const char *name)
{
    char line[256];
    snprintf(line, sizeof line, "\n%s\n", name);
    return strstr(list, line);
}

/* Goes by a table of relocations, since the table of symbols does not say how long it is. */
static const char *first_lacking(const struct link_map *object, int table_tag, int size_tag,
                                 const char *exported)
{
    const elf_relocation *relocations = table_of(object, table_tag);
    const elf_symbol *symbols = table_of(object, DT_SYMTAB);
    const char *strings = table_of(object, DT_STRTAB);
    /* The program also imports variables that it defines, which the loader copies into it. */
    const bool is_program = object->l_name[0] == '\0';
    for (size_t i = 0, count = value_of(object, size_tag) / sizeof *relocations; i < count; i++) {
        const elf_symbol *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        const char *name = strings + symbol->st_name;
        if (ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL &&
            (symbol->st_shndx == SHN_UNDEF || is_program) && belongs_to_mpi(name) &&
            !is_listed(exported, name))
            return name;
    }
    return NULL;
}

/* The caller frees it. NULL if Sluice was built without that ABI. */
static char *read_exports(const char *folder, const char *abi)
{
    char path[2 * PATH_MAX], *text = NULL;
    snprintf(path, sizeof path, "%s/%s.symbols", folder, abi);
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    const bool has_read = getdelim(&text, &(size_t){0}, '\0', file) > 0;
    fclose(file);
    if (!has_read)
        free(text);
    return has_read ? text : NULL;
}

void imports_check(const struct link_map *object, const char *folder)
{
    const dropin_library *mpi = mpi_needed_by(object);
    char *exported = mpi ? read_exports(folder, mpi->abi) : NULL;
    if (!exported)
        return;
    const char *name = first_lacking(object, DT_RELA, DT_RELASZ, exported);
    name = name ? name : first_lacking(object, DT_JMPREL, DT_PLTRELSZ, exported);
    if (name)
        explain(object->l_name[0] ? object->l_name : program_invocation_name, name);
    free(exported);
}
