/* Packs and unpacks array sections that are on a GPU. This is inside libmpi, which has the device.
 */
#include "fortran/gpu_section.h"

#include <stdlib.h>

#include "generated/fortran.h"
#include "mpi/core/error.h"

#if MPIR_ABI_IS_MPICH

static int make_layout(const shape *form, MPID_Layout **layout)
{
    TRY(MPID_Layout_new(&(MPID_Block){0, 1, form->run, NULL}, 1, 0, layout));
    for (int i = 0; i < form->depth; i++) {
        const MPID_Block turns = {0, form->loops[i].step, (size_t)form->loops[i].count, *layout};
        const int error = MPID_Layout_new(&turns, 1, 0, layout);
        MPID_Layout_release(turns.element);
        TRY(error);
    }
    return MPI_SUCCESS;
}

static int unpack_changes(const MPID_Data *section, char *packed)
{
    char *before = packed + section->bytes, *now = malloc(section->bytes);
    if (!now)
        return MPIR_No_memory("an array section");
    int error = MPID_Pack(section, 0, now, section->bytes);
    for (size_t i = 0; i < section->bytes; i++)
        if (packed[i] != before[i])
            now[i] = before[i] = packed[i];
    if (!error)
        error = MPID_Unpack(section, 0, now, section->bytes);
    free(now);
    return error;
}

static int move_section(const shape *form, const void *first, char *packed, section_move move)
{
    MPID_Layout *layout;
    TRY(make_layout(form, &layout));
    const MPID_Data section = MPID_Data_classify(first, form->size, layout);
    const int error = move == SECTION_PACK     ? MPID_Pack(&section, 0, packed, section.bytes)
                      : move == SECTION_UNPACK ? MPID_Unpack(&section, 0, packed, section.bytes)
                                               : unpack_changes(&section, packed);
    MPID_Layout_release(layout);
    return error;
}

int MPIR_Move_gpu_section_f(const void *form, const void *first, void *packed, int move)
{
    const MPID_Data first_byte = MPID_Data_classify(first, 1, NULL);
    if (!MPID_Data_is_on_gpu(&first_byte))
        return false;
    const int error = move_section(form, first, packed, (section_move)move);
    if (error)
        MPIR_Raise(error, "the copy of an array section", NULL);
    return true;
}

#endif
