/* Setting views, and going between positions in their streams and offsets in the file. */
#include "mpi/io/view.h"

#include <stdio.h>

#include "generated/io.h"
#include "mpi/coll/coll.h"
#include "mpi/datatype/recipe.h"
#include "mpi/io/file.h"

/* ---- Positions and offsets ---- */

static bool is_dense(const View *view)
{
    return view->tile->contiguous_up_to == INT64_MAX;
}

/* The stream, up to the position `end`, as a buffer. */
static MPID_Data stream_of(const View *view, size_t end)
{
    if (is_dense(view))
        return (MPID_Data){(void *)(uintptr_t)(view->disp + view->tile->true_lb), end, NULL};
    return (MPID_Data){(void *)(uintptr_t)view->disp, end, view->tile->layout};
}

void MPIR_View_spans(const View *view, MPI_Offset position, size_t bytes, File_spans *spans)
{
    const MPID_Data stream = stream_of(view, (size_t)position + bytes);
    spans->count =
        MPID_Spans(&stream, (size_t)position, spans->list, COUNT_OF(spans->list), &spans->bytes);
}

MPI_Offset MPIR_View_offset(const View *view, MPI_Offset position)
{
    const MPID_Data stream = stream_of(view, (size_t)position + 1);
    struct iovec span;
    size_t bytes;
    MPID_Spans(&stream, (size_t)position, &span, 1, &bytes);
    return span_start(&span);
}

File_range MPIR_View_hull(const View *view, MPI_Offset position, size_t bytes)
{
    const MPIR_Datatype *tile = view->tile;
    const MPI_Offset start = view->disp + tile->true_lb, end = position + (MPI_Offset)bytes;
    if (is_dense(view))
        return (File_range){start + position, start + end};
    return (File_range){start + position / tile->size * tile->extent,
                        start + (end - 1) / tile->size * tile->extent + tile->true_extent};
}

static bool is_addressable(const View *view, MPI_Offset position, MPI_Count bytes)
{
    const MPIR_Datatype *tile = view->tile;
    MPI_Offset end;
    return !__builtin_add_overflow(position, bytes, &end) &&
           !__builtin_mul_overflow(tile->size > 0 ? end / tile->size : 0, tile->extent, &end) &&
           !__builtin_add_overflow(end, tile->true_lb + tile->true_extent, &end) &&
           !__builtin_add_overflow(end, view->disp, &end);
}

static int beyond_any_file(void)
{
    return MPIR_Error(MPI_ERR_ARG, "the position is beyond the largest offset of any file");
}

int MPIR_View_check_range(const View *view, MPI_Offset position, MPI_Count bytes)
{
    return is_addressable(view, position, bytes) ? MPI_SUCCESS : beyond_any_file();
}

int MPIR_View_position(const View *view, MPI_Offset origin, MPI_Offset offset, MPI_Offset *position)
{
    MPI_Offset sum;
    if (offset < -(origin / view->unit))
        return MPIR_Bad_value(MPI_ERR_ARG, "offset", -1, offset, "is before the view's start");
    if (__builtin_mul_overflow(offset, view->unit, &sum) ||
        __builtin_add_overflow(sum, origin, &sum) || !is_addressable(view, sum, 0))
        return beyond_any_file();
    *position = sum;
    return MPI_SUCCESS;
}

/* A filetype's displacements never fall, so bisection finds it. */
MPI_Offset MPIR_View_end(const View *view, MPI_Offset file_size)
{
    const MPIR_Datatype *tile = view->tile;
    MPI_Offset low = 0, high = (tile->extent > 0 ? INT64_MAX : tile->size) / view->unit;
    while (low < high && tile->size > 0) {
        const MPI_Offset middle = low + (high - low) / 2, position = middle * view->unit;
        if (is_addressable(view, position, 0) && MPIR_View_offset(view, position) < file_size)
            low = middle + 1;
        else
            high = middle;
    }
    return low * view->unit;
}

static MPI_Offset offset_or_disp(const View *view, MPI_Offset position)
{
    return view->tile->size > 0 ? MPIR_View_offset(view, position) : view->disp;
}

int MPIR_File_get_byte_offset(MPIR_File *fh, MPI_Offset offset, MPI_Offset *disp)
{
    MPI_Offset position = 0;
    TRY(MPIR_View_position(&fh->view, 0, offset, &position));
    *disp = offset_or_disp(&fh->view, position);
    return MPI_SUCCESS;
}

/* ---- Setting and getting ---- */

View MPIR_View_of_bytes(void)
{
    MPIR_Datatype *byte = MPIR_FIND(DATATYPE, MPI_BYTE);
    return (View){0, byte, byte, MPIR_Datarep_find("native"), byte, 1};
}

void MPIR_View_release(View *view)
{
    MPIR_Release(view->etype);
    MPIR_Release(view->filetype);
    MPIR_Release(view->tile);
}

static int check_disp(const MPIR_File *file, MPI_Offset disp)
{
    const bool is_sequential = file->amode & MPI_MODE_SEQUENTIAL;
    if (is_sequential != (disp == MPI_DISPLACEMENT_CURRENT))
        return MPIR_Bad_value(MPI_ERR_ARG, "disp", -1, disp,
                              "must be MPI_DISPLACEMENT_CURRENT with MPI_MODE_SEQUENTIAL, and only "
                              "then");
    if (!is_sequential && disp < 0)
        return MPIR_Bad_value(MPI_ERR_ARG, "disp", -1, disp, "must not be negative");
    return MPI_SUCCESS;
}

/* Looks at the first spans only, so that a huge view costs no more than a small one. Transfers do
 * not rely on the order. */
static const char *find_disorder(MPIR_Datatype *tile, bool is_writable)
{
    File_spans spans;
    MPIR_View_spans(&(View){.tile = tile}, 0, (size_t)tile->size, &spans);
    for (size_t i = 1; i < spans.count; i++) {
        if (span_start(&spans.list[i]) < span_start(&spans.list[i - 1]))
            return "has displacements that decrease";
        if (is_writable && span_start(&spans.list[i]) < span_end(&spans.list[i - 1]))
            return "overlaps itself, in a file that is open for writing";
    }
    return NULL;
}

static int check_types(const View *view, bool is_writable)
{
    MPIR_Datatype *tile = view->tile;
    if (tile->size == 0)
        return MPI_SUCCESS;
    if (view->unit == 0)
        return MPIR_Bad_object(MPI_ERR_TYPE, "etype", -1, view->etype, "is empty");
    if (tile->size % view->unit != 0)
        return MPIR_Bad_object(MPI_ERR_TYPE, "filetype", -1, view->filetype,
                               "is not made of whole etypes");
    const char *fault = tile->true_lb < 0 || tile->extent < 0 ? "has negative displacements"
                                                              : find_disorder(tile, is_writable);
    return fault ? MPIR_Bad_object(MPI_ERR_IO, "filetype", -1, view->filetype, fault) : MPI_SUCCESS;
}

/* Works out the rest of a view from what the program gave. */
static int complete(View *view, const MPIR_File *file, const char *datarep)
{
    TRY(check_disp(file, view->disp));
    view->datarep = MPIR_Datarep_find(datarep);
    if (!view->datarep)
        return MPIR_Error(MPI_ERR_UNSUPPORTED_DATAREP, "no data representation is called \"%s\"",
                          datarep);
    TRY(MPIR_Datarep_size(view->datarep, view->etype, &view->unit));
    TRY(MPIR_Datarep_type(view->datarep, view->filetype, &view->tile));
    TRY(check_types(view, !(file->amode & MPI_MODE_RDONLY)));
    view->unit = view->unit > 0 ? view->unit : 1;
    return MPI_SUCCESS;
}

/* Collective, once no rank uses the shared pointer. Gives the offset at which it was. */
static int rewind_shared_pointer(MPIR_File *file, MPI_Offset *offset)
{
    if (file_rank(file) == 0)
        *offset = offset_or_disp(&file->view, MPIR_Shared_pointer_swap(&file->shared, 0));
    return MPIR_Coll_bcast(offset, sizeof *offset, 0, file->comm);
}

int MPIR_File_set_view(MPIR_File *fh, MPI_Offset disp, MPIR_Datatype *etype,
                       MPIR_Datatype *filetype, const char *datarep, MPIR_Info *info)
{
    TRY(MPIR_File_drain(fh));
    View view = {.disp = disp, .etype = MPIR_Retain(etype), .filetype = MPIR_Retain(filetype)};
    MPI_Offset current = 0;
    int error = MPIR_Coll_agree(fh->comm, complete(&view, fh, datarep));
    if (!error)
        error = rewind_shared_pointer(fh, &current);
    if (error) {
        MPIR_View_release(&view);
        return error;
    }
    if (disp == MPI_DISPLACEMENT_CURRENT)
        view.disp = current;
    MPIR_View_release(&fh->view);
    fh->view = view;
    fh->position = 0;
    return MPIR_File_set_info(fh, info);
}

/* The program gets a handle of its own to free, unless the datatype is predefined. */
static MPIR_Datatype *give_type(MPIR_Datatype *type)
{
    const bool is_predefined = !type->recipe || MPIR_Recipe_is_predefined(type->recipe);
    return is_predefined ? type : MPIR_Give(MPIR_Retain(type));
}

int MPIR_File_get_view(MPIR_File *fh, MPI_Offset *disp, MPIR_Datatype **etype,
                       MPIR_Datatype **filetype, char *datarep)
{
    *disp = fh->view.disp;
    *etype = give_type(fh->view.etype);
    *filetype = give_type(fh->view.filetype);
    snprintf(datarep, MPI_MAX_DATAREP_STRING, "%s", fh->view.datarep->name);
    return MPI_SUCCESS;
}

int MPIR_File_get_type_extent(MPIR_File *fh, MPIR_Datatype *datatype, MPI_Count *extent)
{
    MPIR_Datatype *in_file;
    TRY(MPIR_Datarep_type(fh->view.datarep, datatype, &in_file));
    *extent = in_file->extent;
    MPIR_Release(in_file);
    return MPI_SUCCESS;
}
