/* ---- Layouts ----
 * Offsets, strides and extents are in bytes, and may be negative. None of these needs MPID_Init. */

/* `count` elements from `offset` on, each `stride` after the last. */
typedef struct MPID_Block {
    ptrdiff_t offset, stride;
    size_t count;
    MPID_Layout *element; /* NULL for a byte */
} MPID_Block;

/* Compiles the blocks, in that order, into a layout whose elements are `extent` apart in a buffer.
 * Its size and offsets must fit a ptrdiff_t. It keeps alive the layouts that it is made of, so
 * each may be released at any time. Releasing NULL does nothing. */
int MPID_Layout_new(const MPID_Block *blocks, size_t count, ptrdiff_t extent, MPID_Layout **layout);
void MPID_Layout_release(MPID_Layout *layout);

/* Lists where the data's packed bytes lie, from `offset` on and in packed order, in at most
 * `capacity` spans, with neighbours joined. Returns how many, and sets `bytes` to their sum. Like
 * the packing calls, it needs no lock. */
struct iovec;
size_t MPID_Spans(const MPID_Data *data, size_t offset, struct iovec *spans, size_t capacity,
                  size_t *bytes);
