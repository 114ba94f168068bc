// The kernels with which the engine checks results, cools the cache and marks timed runs.
#include "kernels/engine/checks.h"

#define EACH_INDEX(i, first, end)                                                                            \
  for (Bits i = (first) + (Bits)blockIdx.x * blockDim.x + threadIdx.x; i < (end);                            \
       i += (Bits)gridDim.x * blockDim.x)

// These two combine a warp's values first, since every thread of the grid aims at one word.
static __device__ void add_to(Bits *total, Bits value) {
  for (int distance = 16; distance; distance /= 2) value += __shfl_xor_sync(~0u, value, distance);
  if (value && threadIdx.x % 32 == 0) atomicAdd(total, value);
}

static __device__ void raise_to(Bits *most, Bits value) {
  for (int distance = 16; distance; distance /= 2) value = max(value, __shfl_xor_sync(~0u, value, distance));
  if (value && threadIdx.x % 32 == 0) atomicMax(most, value);
}

extern "C" __global__ void cuda_mcp_compare(CompareArguments in) {
  Comparison mine = {};
  EACH_INDEX(i, in.first, in.values.count) compare_value(&in, i, place_of(&in.values, i), &mine);
  Comparison *all = (Comparison *)in.result;
  add_to(&all->checked, mine.checked);
  add_to(&all->wrong, mine.wrong);
  add_to(&all->untouched, mine.untouched);
  add_to(&all->not_a_number, mine.not_a_number);
  raise_to(&all->first_wrong_inverted, mine.first_wrong_inverted);
  raise_to(&all->last_wrong, mine.last_wrong);
  raise_to(&all->largest_error, mine.largest_error);
  raise_to(&all->largest_strain, mine.largest_strain);
}

extern "C" __global__ void cuda_mcp_adopt(AdoptArguments in) {
  EACH_INDEX(i, 0, in.values.count) adopt_value(&in, i, place_of(&in.values, i));
}

extern "C" __global__ void cuda_mcp_histogram(HistogramArguments in) {
  __shared__ unsigned bins[HISTOGRAM_BINS];
  for (int bin = threadIdx.x; bin < HISTOGRAM_BINS; bin += blockDim.x) bins[bin] = 0;
  __syncthreads();
  EACH_INDEX(i, 0, in.values.count) {
    int bin = histogram_bin(&in, i);
    if (bin >= 0) atomicAdd(&bins[bin], 1);
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < HISTOGRAM_BINS; bin += blockDim.x)
    if (bins[bin]) atomicAdd((Bits *)in.bins + bin, (Bits)bins[bin]);
}

extern "C" __global__ void cuda_mcp_differ(DifferArguments in) {
  Difference mine = {};
  EACH_INDEX(i, in.first / 4, (in.end + 3) / 4) {
    unsigned changed = ((const unsigned *)in.data)[i] ^ ((const unsigned *)in.other)[i];
    for (Bits byte = 4 * i; changed; changed >>= 8, byte++) {
      if (!(changed & 0xff) || byte < in.first || byte >= in.end) continue;
      mine.bytes++;
      mine.first_inverted = max(mine.first_inverted, ~byte);
      mine.last = byte;
    }
  }
  Difference *all = (Difference *)in.result;
  add_to(&all->bytes, mine.bytes);
  raise_to(&all->first_inverted, mine.first_inverted);
  raise_to(&all->last, mine.last);
}

// Fills L2 by reading. Writing would leave dirty lines, whose write-back the next kernel would pay for.
extern "C" __global__ void cuda_mcp_flush(FlushArguments in) {
  uint4 *data = (uint4 *)in.data;
  unsigned seen = 0;
  EACH_INDEX(i, 0, in.size / sizeof *data) {
    uint4 value = __ldcg(data + i);
    seen |= value.x | value.y | value.z | value.w;
  }
  if (seen == 0x9e3779b9) *(unsigned *)in.sink = seen;
}

// Each step waits for the last, so that the time follows the clock alone.
extern "C" __global__ void cuda_mcp_mark(MarkArguments in) {
  float value = threadIdx.x;
#pragma unroll 64
  for (unsigned step = 0; step < (unsigned)in.steps; step++) value = value * value - 0.5f;
  if (value == 2) *(float *)in.sink = value;
}
