#include "fortran/section.h"

#include <stdalign.h>
#include <stddef.h>
#include <string.h>

#include "fortran/gpu_section.h"

/* As gfortran has laid it out since version 8. */
struct descriptor {
    char *first;
    size_t offset, element_size;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span; /* the bytes in a stride of 1 */
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
};

static void measure(const descriptor *array, shape *form)
{
    form->run = form->size = array->element_size;
    form->depth = 0;
    for (int i = 0; i < array->rank; i++) {
        const ptrdiff_t unit = array->span > 0 ? array->span : (ptrdiff_t)array->element_size;
        const struct loop loop = {array->dimensions[i].upper - array->dimensions[i].lower + 1,
                                  array->dimensions[i].stride * unit};
        if (loop.count <= 0 || form->run == 0) { /* it is empty, or of assumed size */
            form->depth = 0;
            return;
        }
        form->size *= loop.count;
        if (form->depth == 0 && loop.step == (ptrdiff_t)form->run)
            form->run *= loop.count;
        else if (loop.count > 1)
            form->loops[form->depth++] = loop;
    }
}

section section_first(const descriptor *array)
{
    return (section){.address = array->first, .array = array};
}

section section_contiguous(const descriptor *array)
{
    section made = section_first(array);
    shape form;
    measure(array, &form);
    if (form.depth > 0)
        made.error_class = MPI_ERR_UNSUPPORTED_OPERATION;
    return made;
}

/* ---- Copying ---- */

typedef void run_mover(const shape *form, char *scattered, char *packed);

static void pack(const shape *form, char *scattered, char *packed)
{
    memcpy(packed, scattered, form->run);
}

static void unpack(const shape *form, char *scattered, char *packed)
{
    memcpy(scattered, packed, form->run);
}

/* The program may have changed the bytes that the operation does not write, so those stay. */
static void unpack_changes(const shape *form, char *scattered, char *packed)
{
    char *before = packed + form->size;
    for (size_t i = 0; i < form->run; i++)
        if (packed[i] != before[i])
            scattered[i] = before[i] = packed[i];
}

/* Returns where `packed` goes on. */
static char *copy(const shape *form, int depth, char *scattered, char *packed, run_mover *move)
{
    if (depth == 0) {
        move(form, scattered, packed);
        return packed + form->run;
    }
    const struct loop loop = form->loops[depth - 1];
    for (ptrdiff_t i = 0; i < loop.count; i++)
        packed = copy(form, depth - 1, scattered + i * loop.step, packed, move);
    return packed;
}

static inline void move_section(const shape *form, char *first, char *packed, section_move move)
{
    run_mover *mover = move == SECTION_PACK     ? pack
                       : move == SECTION_UNPACK ? unpack
                                                : unpack_changes;
    if (!MPIX_Move_gpu_section_f(form, first, packed, move))
        copy(form, form->depth, first, packed, mover);
}

section section_copied(const descriptor *array, bool is_written)
{
    section made = section_first(array);
    shape form;
    measure(array, &form);
    if (form.depth == 0)
        return made;
    made.address = malloc(form.size);
    if (!made.address) {
        made.error_class = MPI_ERR_NO_MEM;
        return made;
    }
    /* An output is copied in too, since the call may fill only a part of it. */
    move_section(&form, array->first, made.address, SECTION_PACK);
    made.state = is_written ? SECTION_WRITTEN : SECTION_READ;
    return made;
}

/* ---- Copies that last as long as a request ---- */

typedef struct loan {
    struct loan *next; /* of the same request */
    shape form;
    char *first;
    bool is_written;
    /* The copy. If it is written, a second follows, which has what the section got or gave last. */
    alignas(max_align_t) char bytes[];
} loan;

static int copy_loans_in(void *loans)
{
    for (loan *each = loans; each; each = each->next) {
        move_section(&each->form, each->first, each->bytes, SECTION_PACK);
        if (each->is_written)
            memcpy(each->bytes + each->form.size, each->bytes, each->form.size);
    }
    return MPI_SUCCESS;
}

static int copy_loans_out(void *loans)
{
    for (loan *each = loans; each; each = each->next)
        if (each->is_written)
            move_section(&each->form, each->first, each->bytes, SECTION_UNPACK_CHANGES);
    return MPI_SUCCESS;
}

static int free_loans(void *loans)
{
    for (loan *each = loans, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    return MPI_SUCCESS;
}

section section_lent(const descriptor *array, bool is_written)
{
    section made = section_first(array);
    shape form;
    measure(array, &form);
    if (form.depth == 0)
        return made;
    made.loan = malloc(sizeof(loan) + (is_written ? 2 : 1) * form.size);
    if (!made.loan) {
        made.error_class = MPI_ERR_NO_MEM;
        return made;
    }
    *made.loan = (loan){.form = form, .first = array->first, .is_written = is_written};
    made.address = made.loan->bytes;
    copy_loans_in(made.loan);
    return made;
}

void section_hand_over(section *sent, section *received, MPI_Request request, MPI_Fint *ierror)
{
    if (sent->loan)
        sent->loan->next = received->loan;
    loan *loans = sent->loan ? sent->loan : received->loan;
    if (request == MPI_REQUEST_NULL || !loans) {
        free_loans(loans);
        return;
    }
    /* After a failure the copies have to stay, since the operation may be using them. */
    fortran_return(ierror,
                   MPIX_Request_watch_f(request, copy_loans_in, copy_loans_out, free_loans, loans));
}

/* ---- Describing ---- */

/* Puts `rest` at `offset` behind *type, and frees both. */
static int append(MPI_Datatype *type, MPI_Aint offset, MPI_Datatype rest)
{
    MPI_Datatype parts[] = {*type, rest};
    const int error =
        PMPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offset}, parts, type);
    PMPI_Type_free(&parts[0]);
    PMPI_Type_free(&parts[1]);
    return error;
}

/* The datatype of the first `count` items of a section, of which `capacity` fit in its inner
 * `depth` loops: whole turns of the outermost of those, and then a part of one turn. */
static int describe(const shape *form, int depth, MPI_Count capacity, MPI_Count count,
                    MPI_Datatype item, MPI_Datatype *type)
{
    if (depth == 0)
        return PMPI_Type_contiguous_c(count, item, type);
    const struct loop loop = form->loops[depth - 1];
    const MPI_Count per_turn = capacity / loop.count, turns = count / per_turn;
    MPI_Datatype turn, rest;
    int error = describe(form, depth - 1, per_turn, per_turn, item, &turn);
    if (error)
        return error;
    error = PMPI_Type_create_hvector_c(turns, 1, loop.step, turn, type);
    PMPI_Type_free(&turn);
    if (error || count % per_turn == 0)
        return error;
    error = describe(form, depth - 1, per_turn, count % per_turn, item, &rest);
    if (!error)
        return append(type, turns * loop.step, rest);
    PMPI_Type_free(type);
    return error;
}

/* The extent of an item, or 0 if items would reach across the section's gaps. */
static MPI_Count item_extent(MPI_Datatype item, size_t run)
{
    MPI_Count lb, extent, start, length;
    if (PMPI_Type_get_extent_c(item, &lb, &extent) != MPI_SUCCESS ||
        PMPI_Type_get_true_extent_c(item, &start, &length) != MPI_SUCCESS)
        return 0;
    return extent > 0 && run % extent == 0 && start >= 0 && start + length <= extent ? extent : 0;
}

section section_described(const descriptor *array, MPI_Count count, MPI_Datatype datatype)
{
    section made = {.address = array->first, .count = count, .datatype = datatype};
    shape form;
    measure(array, &form);
    if (form.depth == 0 || count <= 0)
        return made;
    const MPI_Count extent = item_extent(datatype, form.run);
    const MPI_Count capacity = extent > 0 ? (MPI_Count)form.size / extent : 0;
    if (extent == 0) {
        made.error_class = MPI_ERR_UNSUPPORTED_OPERATION;
    } else if (count > capacity) {
        made.error_class = MPI_ERR_COUNT;
    } else if (describe(&form, form.depth, capacity, count, datatype, &made.datatype)) {
        made.error_class = MPI_ERR_NO_MEM;
    } else {
        made.state = SECTION_DESCRIBED;
        made.count = 1;
        PMPI_Type_commit(&made.datatype);
    }
    return made;
}

/* ---- Around the call ---- */

bool section_check(const section *made, const char *call, MPI_Fint *ierror)
{
    if (made->error_class == MPI_SUCCESS)
        return true;
    const char *cause = made->error_class == MPI_ERR_NO_MEM ? "out of memory for an array section"
                        : made->error_class == MPI_ERR_COUNT
                            ? "count exceeds the array section"
                            : "the buffer is an array section with "
                              "gaps; pass a contiguous array";
    fortran_return(ierror, MPIX_Raise_f(made->error_class, call, cause));
    return false;
}

void section_release(section *made)
{
    if (made->state == SECTION_WRITTEN) {
        shape form;
        measure(made->array, &form);
        move_section(&form, made->array->first, made->address, SECTION_UNPACK);
    }
    if (made->state == SECTION_READ || made->state == SECTION_WRITTEN)
        free(made->address);
    if (made->state == SECTION_DESCRIBED)
        PMPI_Type_free(&made->datatype);
}
