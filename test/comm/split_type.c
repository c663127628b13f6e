/* For split_type.sh. Prints the size of each rank's part after MPI_Comm_split_type, 0 for none.
 * Usage: split_type shared | unguided | across | hardware VALUE | pset NAME | info KEY | psets */
#include "support/check.h"

static void print_value(MPI_Info info, const char *key)
{
    char value[64] = "none";
    int size = sizeof value, found;
    MPI_Info_get_string(info, key, &size, value, &found);
    printf("%s ", value);
}

static int size_of_part(int type, const char *key, const char *value)
{
    MPI_Info info;
    MPI_Comm part;
    MPI_Info_create(&info);
    if (key)
        MPI_Info_set(info, key, value);
    MPI_Comm_split_type(MPI_COMM_WORLD, type, 0, info, &part);
    if (type == MPI_COMM_TYPE_HW_UNGUIDED && world_rank() == 0)
        print_value(info, "mpi_hw_resource_type");
    MPI_Info_free(&info);
    int size = 0;
    if (part != MPI_COMM_NULL) {
        MPI_Allreduce((int[]){1}, &size, 1, MPI_INT, MPI_SUM, part);
        MPI_Comm_free(&part);
    }
    return size;
}

/* Between rank 0 and the others. Gives the size of the part's other group. */
static int split_across(void)
{
    MPI_Comm side, both, part;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() > 0, 0, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, world_rank() == 0, 0, &both);
    MPI_Comm_split_type(both, MPI_COMM_TYPE_HW_UNGUIDED, 0, MPI_INFO_NULL, &part);
    int size = 0;
    if (part != MPI_COMM_NULL) {
        MPI_Comm_remote_size(part, &size);
        MPI_Comm_free(&part);
    }
    MPI_Comm_free(&both);
    MPI_Comm_free(&side);
    return size;
}

static int is_bound_inside(const char *key)
{
    MPI_Info info;
    char value[8];
    int size = sizeof value, found;
    MPI_Get_hw_resource_info(&info);
    MPI_Info_get_string(info, key, &size, value, &found);
    MPI_Info_free(&info);
    CHECK(found);
    return strcmp(value, "true") == 0;
}

/* Rank 0 prints the sets' names and sizes. */
static int count_psets(void)
{
    MPI_Session session;
    int count;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    for (int n = 0; n < count && world_rank() == 0; n++) {
        char name[MPI_MAX_PSET_NAME_LEN];
        int length = sizeof name, size;
        MPI_Group group;
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &length, name);
        MPI_Group_from_session_pset(session, name, &group);
        MPI_Group_size(group, &size);
        MPI_Group_free(&group);
        printf("%s=%d ", name, size);
    }
    MPI_Session_finalize(&session);
    return count;
}

static int answer(const char *question, const char *value)
{
    if (strcmp(question, "shared") == 0)
        return size_of_part(world_rank() == 0 ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED, NULL, NULL);
    if (strcmp(question, "unguided") == 0)
        return size_of_part(MPI_COMM_TYPE_HW_UNGUIDED, NULL, NULL);
    if (strcmp(question, "across") == 0)
        return split_across();
    if (strcmp(question, "hardware") == 0)
        return size_of_part(MPI_COMM_TYPE_HW_GUIDED, "mpi_hw_resource_type", value);
    if (strcmp(question, "pset") == 0)
        return size_of_part(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", value);
    return strcmp(question, "info") == 0 ? is_bound_inside(value) : count_psets();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int mine = answer(argv[1], argv[2]);
    int all[8];
    MPI_Gather(&mine, 1, MPI_INT, all, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (int rank = 0; world_rank() == 0 && rank < world_size(); rank++)
        printf(rank + 1 < world_size() ? "%d " : "%d\n", all[rank]);
    return MPI_Finalize();
}
