/* What a window tells of itself, and the memory that MPI allocates. */
// test: ranks=2
#include "window.h"

static void *attribute(MPI_Win win, int keyval)
{
    void *value;
    int is_set;
    MPI_Win_get_attr(win, keyval, &value, &is_set);
    return is_set ? value : NULL;
}

static void check_predefined(MPI_Win win, int flavor, void *base, MPI_Aint size, int disp_unit)
{
    CHECK_EQ(*(int *)attribute(win, MPI_WIN_CREATE_FLAVOR), flavor);
    CHECK(attribute(win, MPI_WIN_BASE) == base);
    CHECK_EQ(*(MPI_Aint *)attribute(win, MPI_WIN_SIZE), size);
    CHECK_EQ(*(int *)attribute(win, MPI_WIN_DISP_UNIT), disp_unit);
    CHECK_EQ(*(int *)attribute(win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
}

static int count_deletion(MPI_Win win, int keyval, void *value, void *state)
{
    CHECK(win != MPI_WIN_NULL && keyval != MPI_KEYVAL_INVALID && !state);
    ++*(int *)value;
    return MPI_SUCCESS;
}

static void attributes_and_names(void)
{
    int memory[4], keyval, deletions = 0, length, comparison;
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Win win;
    MPI_Win_create_c(memory, sizeof memory, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    check_predefined(win, MPI_WIN_FLAVOR_CREATE, memory, sizeof memory, sizeof(int));

    MPI_Aint size;
    int unit, *first;
    MPI_Win_shared_query(win, MPI_PROC_NULL, &size, &unit, &first);
    CHECK(world_rank() == 0 ? first == memory && size == sizeof memory : !first && size == 0);

    MPI_Win_get_name(win, name, &length);
    CHECK_EQ(length, 0);
    MPI_Win_get_name(MPI_WIN_NULL, name, &length);
    CHECK(strcmp(name, "MPI_WIN_NULL") == 0);
    MPI_Win_set_name(win, "halo");
    MPI_Win_get_name(win, name, &length);
    CHECK(strcmp(name, "halo") == 0 && length == 4);

    MPI_Group group, world;
    MPI_Win_get_group(win, &group);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_compare(group, world, &comparison);
    CHECK_EQ(comparison, MPI_IDENT);
    MPI_Group_free(&group);
    MPI_Group_free(&world);

    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &keyval, NULL);
    MPI_Win_set_attr(win, keyval, &deletions);
    CHECK(attribute(win, keyval) == &deletions);
    MPI_Win_delete_attr(win, keyval);
    CHECK(attribute(win, keyval) == NULL && deletions == 1);
    MPI_Win_set_attr(win, keyval, &deletions);
    MPI_Win_free_keyval(&keyval);
    MPI_Win_free(&win);
    CHECK_EQ(deletions, 2);
}

static bool has_hint(MPI_Win win, const char *key, const char *wanted)
{
    MPI_Info info;
    char value[64] = "";
    int size = sizeof value, is_set;
    MPI_Win_get_info(win, &info);
    MPI_Info_get_string(info, key, &size, value, &is_set);
    MPI_Info_free(&info);
    return is_set && strcmp(value, wanted) == 0;
}

static void hints(void)
{
    MPI_Info info;
    MPI_Win win;
    MPI_Info_create(&info);
    MPI_Info_set(info, "no_locks", "true");
    MPI_Info_set(info, "unheard_of", "1");
    MPI_Win_create_dynamic(info, MPI_COMM_WORLD, &win);
    check_predefined(win, MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1);
    CHECK(has_hint(win, "no_locks", "true") && !has_hint(win, "unheard_of", "1"));
    CHECK(has_hint(win, "accumulate_ordering", "rar,raw,war,waw"));
    MPI_Info_set(info, "accumulate_ordering", "none");
    MPI_Win_set_info(win, info);
    CHECK(has_hint(win, "accumulate_ordering", "none"));
    MPI_Win_free(&win);
    MPI_Info_free(&info);
}

static void alignment(void)
{
    enum { ALIGNMENT = 1 << 20, SIZE = 5000 };
    MPI_Info info;
    MPI_Win win;
    char *memory;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "1048576");
    MPI_Info_set(info, "alloc_shared_noncontig", "true");

    MPI_Alloc_mem(SIZE, info, &memory);
    CHECK_EQ((uintptr_t)memset(memory, 1, SIZE) % ALIGNMENT, 0);
    MPI_Free_mem(memory);

    MPI_Win_allocate_shared_c(SIZE, 2, info, MPI_COMM_SELF, &memory, &win);
    check_predefined(win, MPI_WIN_FLAVOR_SHARED, memory, SIZE, 2);
    CHECK_EQ((uintptr_t)memset(memory, 1, SIZE) % ALIGNMENT, 0);
    MPI_Win_free(&win);

    MPI_Win_allocate_shared(0, 1, info, MPI_COMM_SELF, &memory, &win);
    CHECK(memory == NULL);
    MPI_Win_free(&win);

    MPI_Win_allocate_c(SIZE, 2, info, MPI_COMM_WORLD, &memory, &win);
    check_predefined(win, MPI_WIN_FLAVOR_ALLOCATE, memory, SIZE, 2);
    CHECK_EQ((uintptr_t)memset(memory, 0, SIZE) % ALIGNMENT, 0);
    MPI_Win_fence(0, win);
    MPI_Put("ab", 2, MPI_CHAR, rank_after(1), SIZE / 2 - 1, 2, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    CHECK(memcmp(memory + SIZE - 3, "\0ab", 3) == 0);
    MPI_Win_free(&win);
    MPI_Info_free(&info);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    attributes_and_names();
    hints();
    alignment();

    /* Programs forget to free windows, and must end all the same. */
    static int cell;
    MPI_Win forgotten;
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &forgotten);
    return MPI_Finalize();
}
