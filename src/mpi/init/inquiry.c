/* The clock, versions, the processor's name, and the facts of the ABI. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "generated/init.h"
#include "mpi/core/error.h"
#include "mpi/info/info.h"
#include "mpi/profile/profile.h"

static double seconds_of(struct timespec time)
{
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* No rank subtracts a start time of its own, so that the ranks of a node read one clock. */
double MPIR_Wtime(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return seconds_of(now);
}

double MPIR_Wtick(void)
{
    struct timespec resolution;
    clock_getres(CLOCK_MONOTONIC, &resolution);
    return seconds_of(resolution);
}

/* The call exists for profilers to intercept. */
int MPIR_Pcontrol(int level)
{
    MPIR_Profile_control(level);
    return MPI_SUCCESS;
}

int MPIR_Get_version(int *version, int *subversion)
{
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

int MPIR_Get_library_version(char *version, int *length)
{
    *length = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "%s, MPI %d.%d, %s ABI",
                       PACKAGE_STRING, MPI_VERSION, MPI_SUBVERSION,
                       MPIR_ABI_IS_MPICH     ? "libmpi.so.12"
                       : MPIR_ABI_IS_OPENMPI ? "libmpi.so.40"
                                             : "standard");
    return MPI_SUCCESS;
}

int MPIR_Get_processor_name(char *name, int *length)
{
    struct utsname system;
    if (uname(&system) != 0)
        return MPIR_Error(MPI_ERR_OTHER, "cannot read the host name: %s", strerror(errno));
    *length = snprintf(name, MPI_MAX_PROCESSOR_NAME, "%s", system.nodename);
    return MPI_SUCCESS;
}

/* ---- The ABI ---- */

/* -1 says that the library is not of the standard ABI; mpi4py chooses its own build by that. */
int MPIR_Abi_get_version(int *major, int *minor)
{
#if !MPIR_ABI_IS_STANDARD
    *major = *minor = -1;
#else
    *major = MPI_ABI_VERSION;
    *minor = MPI_ABI_SUBVERSION;
#endif
    return MPI_SUCCESS;
}

static int describe_abi(MPIR_Info *info, const void *unused)
{
    (void)unused;
    TRY(MPIR_Info_set_number(info, "mpi_aint_size", sizeof(MPI_Aint)));
    TRY(MPIR_Info_set_number(info, "mpi_count_size", sizeof(MPI_Count)));
    return MPIR_Info_set_number(info, "mpi_offset_size", sizeof(MPI_Offset));
}

int MPIR_Abi_get_info(MPIR_Info **info)
{
    return MPIR_Info_make(describe_abi, NULL, info);
}

/* The Fortran datatypes are built in, with gfortran's defaults. For that case the standard has the
 * calls that would set them fail, and those that get them say what they are. */

static int already_set(void)
{
    return MPIR_Error(MPI_ERR_ABI, "the Fortran types are built in, as gfortran's defaults");
}

static int describe_fortran(MPIR_Info *info, const void *unused)
{
    static const char *const types[] = {
        "logical1", "logical2", "logical4",  "logical8",  "logical16",     "integer1", "integer2",
        "integer4", "integer8", "integer16", "real2",     "real4",         "real8",    "real16",
        "complex4", "complex8", "complex16", "complex32", "double_complex"};
    (void)unused;
    TRY(MPIR_Info_set_number(info, "mpi_logical_size", sizeof(int)));
    TRY(MPIR_Info_set_number(info, "mpi_integer_size", sizeof(int)));
    TRY(MPIR_Info_set_number(info, "mpi_real_size", sizeof(float)));
    TRY(MPIR_Info_set_number(info, "mpi_double_precision_size", sizeof(double)));
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        char key[40];
        snprintf(key, sizeof key, "mpi_%s_supported", types[i]);
        TRY(MPIR_Info_set(info, key, "true"));
    }
    return MPI_SUCCESS;
}

int MPIR_Abi_get_fortran_info(MPIR_Info **info)
{
    return MPIR_Info_make(describe_fortran, NULL, info);
}

int MPIR_Abi_set_fortran_info(MPIR_Info *info)
{
    (void)info;
    return already_set();
}

int MPIR_Abi_get_fortran_booleans(int size, void *truth, void *falsehood, int *is_set)
{
    if (size < 1 || size > 16 || (size & (size - 1)) != 0)
        return MPIR_Bad_value(MPI_ERR_ARG, "logical_size", -1, size, "must be 1, 2, 4, 8 or 16");
    memset(falsehood, 0, size);
    memset(truth, 0, size);
    ((char *)truth)[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : size - 1] = 1;
    *is_set = true;
    return MPI_SUCCESS;
}

int MPIR_Abi_set_fortran_booleans(int size, void *truth, void *falsehood)
{
    (void)size, (void)truth, (void)falsehood;
    return already_set();
}
