/* The datatypes of half precision. */
// test: ranks=1
#include "support/check.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Datatype type;
    MPI_Type_match_size(MPI_TYPECLASS_REAL, 2, &type);
    CHECK(type == MPI_REAL2);
    MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 4, &type);
    CHECK(type == MPI_COMPLEX4);
    int size;
    MPI_Type_create_f90_real(1, MPI_UNDEFINED, &type);
    MPI_Type_size(type, &size);
    CHECK_EQ(size, 4);
#ifdef MPIX_C_FLOAT16
    uint16_t out = 0x3c00, in = 0;
    MPI_Allgather(&out, 1, MPIX_C_FLOAT16, &in, 1, MPIX_C_FLOAT16, MPI_COMM_SELF);
    CHECK_EQ(in, out);
#endif
#ifdef MPIX_BFLOAT16
    MPI_Type_size(MPIX_BFLOAT16, &size);
    CHECK_EQ(size, 2);
#endif
    return MPI_Finalize();
}
