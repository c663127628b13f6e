/* Datatypes.
 *
 * A datatype answers three questions, and keeps a structure for each:
 *
 *     where are its bytes?       the layout, which the device packs and unpacks by
 *     what values are they?      the signature, for counting elements and for external32
 *     how was it constructed?    the recipe, for MPI_Type_get_contents
 */
#ifndef SLUICE_MPIR_DATATYPE_H
#define SLUICE_MPIR_DATATYPE_H

#include "mpi/core/object.h"
#include "mpi/op/kernels.h"

/* The standard's classes of predefined datatypes, which decide what operations they take. */
typedef enum MPIR_Family {
    MPIR_FAMILY_NONE = 0,
    MPIR_FAMILY_INTEGER = 1,
    MPIR_FAMILY_FLOATING = 2,
    MPIR_FAMILY_COMPLEX = 4,
    MPIR_FAMILY_LOGICAL = 8,
    MPIR_FAMILY_BYTE = 16,
    MPIR_FAMILY_PAIR = 32
} MPIR_Family;

/* A signature is a list of these: one datatype, repeated until the next member starts. */
typedef struct MPIR_Member {
    MPIR_Datatype *type; /* a reference; never empty */
    MPI_Count bytes_before, elements_before;
} MPIR_Member;

/* Of a signature, for --check: see check/signature.c. */
typedef struct MPIR_Digest {
    uint64_t value, power; /* `power` is 0 until it has been worked out */
    bool is_untyped;
} MPIR_Digest;

/* How deep constructors may nest. Packing finds each run of bytes from the top, so a chain costs
 * the square of its depth: at this one, about a tenth of a second for an element. */
enum { MPIR_DEEPEST_DATATYPE = 32768 };

struct MPIR_Datatype {
    MPIR_Object object;
    bool committed;
    MPI_Count size;
    MPI_Count contiguous_up_to; /* the most elements that are one run of bytes from true_lb */
    MPI_Aint lb, extent, true_lb, true_extent;
    MPID_Layout *layout; /* NULL in a predefined datatype without holes */

    /* A predefined datatype has these, and so have its duplicates. */
    MPIR_Family family;
    MPIR_Format format;

    MPIR_Datatype *basic; /* the predefined datatype that it is made of, if there is just one */
    MPI_Count elements;   /* as MPI_Get_elements counts them */
    MPI_Count external_size;
    MPIR_Member *members; /* none in a single value */
    size_t member_count;
    MPIR_Digest digest;

    MPI_Aint alignment;
    bool has_lb_marker, has_ub_marker; /* that bound was set, and is not just where the data ends */
    struct MPIR_Recipe *recipe;        /* NULL in a named datatype */
    int depth;                         /* of the constructors; each dimension counts as one */
    MPID_Attr *attributes;
    MPIR_Datatype *next_doomed;
    char name[MPI_MAX_OBJECT_NAME];
};

/* Sets up the predefined datatypes. MPIR_FIND(DATATYPE, MPI_BYTE) then gives one's object. */
void MPIR_Datatype_set_up(void);

/* Returns an empty datatype with one reference, or NULL. */
MPIR_Datatype *MPIR_Datatype_new(void);

/* Run the attributes' copy callbacks for a duplicate, and their delete callbacks. */
int MPIR_Attr_copy_type(MPIR_Datatype *type, MPIR_Datatype *duplicate);
int MPIR_Attr_clear_type(MPIR_Datatype *type);

/* For messages: its name, or "a derived datatype". */
const char *MPIR_Datatype_describe(const MPIR_Datatype *type);

/* The type of the single value at `offset` in the packed form of repeated elements. Lowers `bytes`
 * to how many from there on are known to be values of that type. */
const MPIR_Datatype *MPIR_Datatype_value_at(const MPIR_Datatype *type, MPI_Count offset,
                                            MPI_Count *bytes);

/* A buffer in the device's terms, which is valid while the datatype lives. Unless it
 * `may_be_on_gpu`, it is taken to be the host's without asking. */
static inline MPID_Data MPIR_Data_in(bool may_be_on_gpu, const void *buffer, MPI_Count count,
                                     const MPIR_Datatype *type)
{
    const size_t bytes = (size_t)count * (size_t)type->size;
    const MPID_Layout *layout = NULL;
    if (LIKELY(count <= type->contiguous_up_to))
        buffer = (void *)((uintptr_t)buffer + (uintptr_t)type->true_lb);
    else
        layout = type->layout;
    return may_be_on_gpu ? MPID_Data_classify(buffer, bytes, layout)
                         : MPID_Data_on_host(buffer, bytes, layout);
}

static inline MPID_Data MPIR_Data(const void *buffer, MPI_Count count, const MPIR_Datatype *type)
{
    return MPIR_Data_in(true, buffer, count, type);
}

/* The same for a function of the program's, which takes the buffer: the base never moves on to the
 * first byte. */
static inline MPID_Data MPIR_Elements(const void *buffer, MPI_Count count,
                                      const MPIR_Datatype *type)
{
    return MPID_Data_classify(buffer, (size_t)count * (size_t)type->size, type->layout);
}

/* GPU memory that the processor has to work on comes to the host so much at a time. A copy of that
 * length takes some four times as long as the shortest. */
enum { MPIR_STAGE_BYTES = 512 * KIB };

/* How many elements that is, with their gaps; at least one. */
static inline MPI_Count MPIR_Elements_a_stage(const MPIR_Datatype *type)
{
    const size_t stride = (size_t)(type->extent < 0 ? -type->extent : type->extent);
    const size_t each = size_max(size_max(stride, (size_t)type->size), 1);
    return (MPI_Count)size_max(MPIR_STAGE_BYTES / each, 1);
}

#endif
