/* The kernels. maint/make-ptx turns this into kernels.ptx, which the driver compiles for its GPU.
 * They are bound by memory, so one reduces all formats, and chooses as it goes. */
#include "include/mpid_gpu.h"
#include "mpid/buffer/gpu/jobs.h"

#define KERNEL extern "C" __attribute__((global)) void
#define INLINE static inline __attribute__((device, always_inline))
#define REGISTER(name) ((uint64_t)__nvvm_read_ptx_sreg_##name())

typedef uint32_t Bytes16 __attribute__((vector_size(16)));

template <class T> INLINE T &at(uint64_t address)
{
    return *(T *)address;
}

INLINE uint64_t load(uint64_t address, uint32_t size)
{
    return size == 8   ? at<uint64_t>(address)
           : size == 4 ? at<uint32_t>(address)
           : size == 2 ? at<uint16_t>(address)
                       : at<uint8_t>(address);
}

INLINE void store(uint64_t address, uint32_t size, uint64_t bits)
{
    if (size == 8)
        at<uint64_t>(address) = bits;
    else if (size == 4)
        at<uint32_t>(address) = bits;
    else if (size == 2)
        at<uint16_t>(address) = bits;
    else
        at<uint8_t>(address) = bits;
}

/* ---- Copying ---- */

/* The blocks of column x of the grid share strip x, in the widest units that it is aligned to. */
KERNEL sluice_copy(const gpu_strip *strips)
{
    const gpu_strip strip = strips[REGISTER(ctaid_x)];
    const uint32_t bits =
        strip.to | strip.from | strip.to_pitch | strip.from_pitch | strip.width | 16;
    const uint32_t unit = bits & -bits;
    const uint64_t step = REGISTER(nctaid_y) * REGISTER(ntid_x) * unit;
    for (uint64_t byte = (REGISTER(ctaid_y) * REGISTER(ntid_x) + REGISTER(tid_x)) * unit;
         byte < strip.rows * strip.width; byte += step) {
        const uint64_t row = byte / strip.width, column = byte % strip.width;
        const uint64_t to = strip.to + row * strip.to_pitch + column;
        const uint64_t from = strip.from + row * strip.from_pitch + column;
        if (unit == 16)
            at<Bytes16>(to) = at<Bytes16>(from);
        else
            store(to, unit, load(from, unit));
    }
}

/* ---- Reducing. Each gives the bits that src/mpi/op/kernels.c gives ---- */

INLINE double real_of(uint64_t bits, uint32_t size)
{
    return size == 8 ? __builtin_bit_cast(double, bits) : __builtin_bit_cast(float, (uint32_t)bits);
}

INLINE bool is_less(uint64_t x, uint64_t y, uint32_t number, uint32_t size)
{
    const uint64_t sign = number == GPU_SIGNED ? (uint64_t)1 << (8 * size - 1) : 0;
    return number == GPU_REAL ? real_of(x, size) < real_of(y, size) : (x ^ sign) < (y ^ sign);
}

/* A GPU makes other NaNs than a processor. x86 passes on an operand's, or makes a negative one. */
template <class Real, class Bits> INLINE Real with_hosts_nan(Real z, Real x, Real y)
{
    const Bits quiet = (Bits)1 << (sizeof(Real) == 8 ? 51 : 22);
    const Bits nan = x != x   ? __builtin_bit_cast(Bits, x)
                     : y != y ? __builtin_bit_cast(Bits, y)
                              : -quiet;
    return z == z ? z : __builtin_bit_cast(Real, (Bits)(nan | quiet));
}

template <class Real, class Bits> INLINE void calculate(const gpu_reduce_job &job, uint64_t i)
{
    const auto add = [](Real x, Real y) { return with_hosts_nan<Real, Bits>(x + y, x, y); };
    const auto subtract = [](Real x, Real y) { return with_hosts_nan<Real, Bits>(x - y, x, y); };
    const auto multiply = [](Real x, Real y) { return with_hosts_nan<Real, Bits>(x * y, x, y); };
    const Real *x = (const Real *)job.left, *y = (const Real *)job.right;
    Real *z = (Real *)job.out;
    if (job.number == GPU_REAL) {
        z[i] = job.operation == MPID_OP_SUM ? add(x[i], y[i]) : multiply(x[i], y[i]);
        return;
    }
    const Real a = x[2 * i], b = x[2 * i + 1], c = y[2 * i], d = y[2 * i + 1];
    z[2 * i] = subtract(multiply(a, c), multiply(b, d));
    z[2 * i + 1] = add(multiply(a, d), multiply(b, c));
}

INLINE uint64_t combine_bits(const gpu_reduce_job &job, uint64_t x, uint64_t y)
{
    const uint32_t operation = job.operation;
    return operation == MPID_OP_SUM    ? x + y
           : operation == MPID_OP_PROD ? x * y
           : operation == MPID_OP_MIN  ? (is_less(x, y, job.number, job.size) ? x : y)
           : operation == MPID_OP_MAX  ? (is_less(y, x, job.number, job.size) ? x : y)
           : operation == MPID_OP_LAND ? x && y
           : operation == MPID_OP_LOR  ? x || y
           : operation == MPID_OP_LXOR ? !x != !y
           : operation == MPID_OP_BAND ? x & y
           : operation == MPID_OP_BOR  ? x | y
                                       : x ^ y;
}

/* Field by field, because a pair's padding is not the buffer's. */
INLINE void locate(const gpu_reduce_job &job, uint64_t i)
{
    const uint64_t half = job.size == 8 ? 8 : 4, value = 2 * half * i, index = value + half;
    const uint64_t x = load(job.left + value, job.size), y = load(job.right + value, job.size);
    const uint64_t x_index = load(job.left + index, job.index_size);
    const uint64_t y_index = load(job.right + index, job.index_size);
    const bool is_min = job.operation == MPID_OP_MINLOC;
    const bool is_tie =
        job.number == GPU_REAL ? real_of(x, job.size) == real_of(y, job.size) : x == y;
    const bool x_wins = is_tie ? is_less(x_index, y_index, job.index_number, job.index_size)
                               : is_less(is_min ? x : y, is_min ? y : x, job.number, job.size);
    store(job.out + value, job.size, x_wins ? x : y);
    store(job.out + index, job.index_size, x_wins ? x_index : y_index);
}

/* A complex sum comes as a real one of twice the count. */
KERNEL sluice_reduce(const gpu_reduce_job job)
{
    const bool is_arithmetic = job.number >= GPU_REAL && job.operation <= MPID_OP_PROD;
    for (uint64_t i = REGISTER(ctaid_x) * REGISTER(ntid_x) + REGISTER(tid_x); i < job.count;
         i += REGISTER(nctaid_x) * REGISTER(ntid_x)) {
        const uint64_t offset = i * job.size;
        if (is_arithmetic && job.size == 8)
            calculate<double, uint64_t>(job, i);
        else if (is_arithmetic)
            calculate<float, uint32_t>(job, i);
        else if (job.operation >= MPID_OP_MINLOC)
            locate(job, i);
        else
            store(job.out + offset, job.size,
                  combine_bits(job, load(job.left + offset, job.size),
                               load(job.right + offset, job.size)));
    }
}
