/* ---- Layouts ----
 * A layout never changes once made, and is counted: each of these calls gives the caller one
 * reference, and takes its own to the layouts that it is made of. Offsets and strides are in bytes
 * and may be negative. Sizes and offsets must fit a ptrdiff_t. None needs MPID_Init. */

/* `count` elements, each its own extent after the last, from `offset` on. */
typedef struct MPID_Block {
    ptrdiff_t offset;
    size_t count;
    const MPID_Layout *element; /* NULL for a byte */
} MPID_Block;

/* The blocks, in that order; or one block `count` times, each `stride` after the last. In a buffer
 * or a block, the elements of the new layout are `extent` apart. */
int MPID_Layout_list(const MPID_Block *blocks, size_t count, ptrdiff_t extent,
                     MPID_Layout **layout);
int MPID_Layout_repeat(const MPID_Block *block, size_t count, ptrdiff_t stride, ptrdiff_t extent,
                       MPID_Layout **layout);
/* Accepts NULL. */
void MPID_Layout_release(MPID_Layout *layout);

/* Lists where the data's packed bytes lie, from `offset` on and in packed order, in at most
 * `capacity` spans, with neighbours joined. Returns how many, and sets `bytes` to their sum. Like
 * the packing calls, it needs no lock. */
struct iovec;
size_t MPID_Spans(const MPID_Data *data, size_t offset, struct iovec *spans, size_t capacity,
                  size_t *bytes);
