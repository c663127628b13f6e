/* What libmpi.so.40 exports besides MPI's functions: the objects whose addresses are its predefined
 * handles, the predefined callbacks, and Fortran's common blocks. */
#include "mpi/core/object.h"

/* A program may have its own copy of a variable, which is then the only one that counts. Being weak
 * keeps any compiler from reaching ours directly. */
#define REPLACEABLE __attribute__((weak, aligned(16)))

/* ---- Predefined handles ---- */

/* The loader warns unless each has the size that a program was linked with. */
#define OBJECT_TYPE(Kind, size)            \
    struct ompi_predefined_##Kind {        \
        int in_fortran;                    \
        char unused[(size) - sizeof(int)]; \
    }

OBJECT_TYPE(Comm, 512);
OBJECT_TYPE(Datatype, 512);
OBJECT_TYPE(Errhandler, 1024);
OBJECT_TYPE(File, 1536);
OBJECT_TYPE(Group, 256);
OBJECT_TYPE(Info, 256);
OBJECT_TYPE(Message, 256);
OBJECT_TYPE(Op, 2048);
OBJECT_TYPE(Request, 256);
OBJECT_TYPE(Session, 512);
OBJECT_TYPE(Win, 512);

#define DEFINE(Kind, KIND, name, number) \
    struct ompi_predefined_##Kind name REPLACEABLE = {.in_fortran = (number)};
MPIR_EXPORTED_OBJECTS(DEFINE)

enum { FORTRAN_NUMBERS = 80 };
#define BY_NUMBER(Kind, KIND, name, number) [MPIR_KIND_##KIND][number] = &(name),
static const void *const by_number[][FORTRAN_NUMBERS] = {MPIR_EXPORTED_OBJECTS(BY_NUMBER)};

uint64_t MPIR_predefined_multiplier;

static bool hash_is_perfect(void)
{
#define ADDRESS(Kind, KIND, name, number) &(name),
    static const void *const objects[] = {MPIR_EXPORTED_OBJECTS(ADDRESS)};
    uint64_t taken[(1 << MPIR_PREDEFINED_BITS) / 64] = {0};
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        const size_t slot = MPIR_Handle_hash((intptr_t)objects[i]);
        const uint64_t bit = (uint64_t)1 << slot % 64;
        if (taken[slot / 64] & bit)
            return false;
        taken[slot / 64] |= bit;
    }
    return true;
}

/* Even for addresses without any order, one multiplier in a thousand will do. */
__attribute__((constructor)) static void find_perfect_hash(void)
{
    do
        MPIR_predefined_multiplier = MPIR_predefined_multiplier * 6364136223846793005U + 1;
    while (!hash_is_perfect());
}

/* Open MPI's Fortran handles are never negative, so the others go without their sign. */
#define SIGN 0x80000000U

int MPIR_Handle_to_int(intptr_t handle)
{
    if (!MPIR_Handle_is_predefined(handle))
        return (int)((uint32_t)handle & ~SIGN);
    return handle ? *(const int *)handle : -1;
}

intptr_t MPIR_Handle_from_int(MPIR_Kind kind, int number)
{
    if ((unsigned)number < FORTRAN_NUMBERS)
        return (intptr_t)by_number[kind][number];
    return number >= (int)(MPIR_HANDLE_MARK & ~SIGN) ? (int)((uint32_t)number | SIGN) : 0;
}

/* ---- Callbacks ---- */

#define COPIER(name, Handle, copies)                                                 \
    int name(Handle object, int keyval, void *state, void *in, void *out, int *flag) \
    {                                                                                \
        (void)object, (void)keyval, (void)state;                                     \
        *flag = (copies);                                                            \
        if (*flag)                                                                   \
            *(void **)out = in;                                                      \
        return MPI_SUCCESS;                                                          \
    }

#define CALLBACKS(prefix, Handle)                                                    \
    COPIER(prefix##_DUP_FN, Handle, true)                                            \
    COPIER(prefix##_NULL_COPY_FN, Handle, false)                                     \
    int prefix##_NULL_DELETE_FN(Handle object, int keyval, void *value, void *state) \
    {                                                                                \
        (void)object, (void)keyval, (void)value, (void)state;                        \
        return MPI_SUCCESS;                                                          \
    }

CALLBACKS(OMPI_C_MPI, MPI_Comm)
CALLBACKS(OMPI_C_MPI_COMM, MPI_Comm)
CALLBACKS(OMPI_C_MPI_TYPE, MPI_Datatype)
CALLBACKS(OMPI_C_MPI_WIN, MPI_Win)

/* ---- Common blocks ---- */

/* They are here and not in the Fortran library, since C libraries import them too. */
MPI_Fint mpi_fortran_bottom_ REPLACEABLE, mpi_fortran_in_place_ REPLACEABLE;
MPI_Fint mpi_fortran_buffer_automatic_ REPLACEABLE, mpi_fortran_errcodes_ignore_ REPLACEABLE;
MPI_Fint mpi_fortran_unweighted_ REPLACEABLE, mpi_fortran_weights_empty_ REPLACEABLE;
MPI_Status mpi_fortran_status_ignore_ REPLACEABLE, mpi_fortran_statuses_ignore_ REPLACEABLE;
char mpi_fortran_argv_null_ REPLACEABLE, mpi_fortran_argvs_null_ REPLACEABLE;
