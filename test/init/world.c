/* The stages of the world model, its thread level, and what can be asked at any time. */
// test: args=alone
// test: ranks=3
#include <sys/utsname.h>
#include <unistd.h>

#include "support/check.h"

static void check_stage(bool is_initialized, bool is_finalized)
{
    int flag;
    MPI_Initialized(&flag);
    CHECK_EQ(flag, is_initialized);
    MPI_Finalized(&flag);
    CHECK_EQ(flag, is_finalized);

    int major, minor, length;
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_version(&major, &minor);
    CHECK(major == MPI_VERSION && minor == MPI_SUBVERSION);
    MPI_Get_library_version(text, &length);
    CHECK(strncmp(text, "Sluice ", 7) == 0 && length == (int)strlen(text));
    MPI_Abi_get_version(&major, &minor);
#ifdef MPI_ABI_VERSION
    CHECK(major == MPI_ABI_VERSION && minor == MPI_ABI_SUBVERSION);
#else
    CHECK(major == -1 && minor == -1);
#endif
}

static void the_clock_and_the_name(void)
{
    const double start = MPI_Wtime();
    usleep(2000);
    CHECK(MPI_Wtime() - start >= 0.002);
    CHECK(MPI_Wtick() > 0 && MPI_Wtick() <= 0.01);

    char name[MPI_MAX_PROCESSOR_NAME];
    int length;
    struct utsname system;
    uname(&system);
    MPI_Get_processor_name(name, &length);
    CHECK(strcmp(name, system.nodename) == 0 && length == (int)strlen(name));
    CHECK_EQ(MPI_Pcontrol(1, "ignored"), MPI_SUCCESS);
}

static void the_process_is_inside_its_machine(void)
{
    MPI_Info info;
    char value[8] = "";
    int size = sizeof value, found;
    MPI_Get_hw_resource_info(&info);
    MPI_Info_get_string(info, "hwloc://Machine", &size, value, &found);
    CHECK(found && strcmp(value, "true") == 0);
    MPI_Info_free(&info);
}

static long number_in(MPI_Info info, const char *key)
{
    char value[16] = "";
    int size = sizeof value, found;
    MPI_Info_get_string(info, key, &size, value, &found);
    return strtol(value, NULL, 10);
}

static void the_abi_is_described(void)
{
    MPI_Info info;
    MPI_Abi_get_info(&info);
    CHECK_EQ(number_in(info, "mpi_aint_size"), sizeof(MPI_Aint));
    MPI_Info_free(&info);

    int size, truth, falsehood, is_set;
    MPI_Type_size(MPI_DOUBLE_PRECISION, &size);
    MPI_Abi_get_fortran_info(&info);
    CHECK_EQ(number_in(info, "mpi_double_precision_size"), size);
    MPI_Abi_get_fortran_booleans(sizeof truth, &truth, &falsehood, &is_set);
    CHECK(is_set && truth == 1 && falsehood == 0);

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI, "built in");
    CHECK_ERROR(MPI_Abi_set_fortran_booleans(4, &truth, &falsehood), MPI_ERR_ABI, "built in");
    CHECK_ERROR(MPI_Abi_get_fortran_booleans(3, &truth, &falsehood, &is_set), MPI_ERR_ARG, "is 3");
    MPI_Info_free(&info);
}

int main(int argc, char **argv)
{
    const bool is_alone = argc > 1;
    int level, is_main;
    check_stage(false, false);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    CHECK_EQ(level, MPI_THREAD_FUNNELED);
    check_stage(true, false);
    CHECK_EQ(world_size(), is_alone ? 1 : 3);
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    CHECK(level == MPI_THREAD_FUNNELED && is_main);
    the_clock_and_the_name();
    the_process_is_inside_its_machine();
    the_abi_is_described();
    MPI_Finalize();
    check_stage(true, true);
    return 0;
}
