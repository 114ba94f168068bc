// The kernels with which the engine checks results and cools the cache.
#include "kernels/engine/arguments.h"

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

struct Place {
  Format format;
  Bits offset;
};

static __device__ Place place_of(const WantedValues &values, Bits index) {
  Bits element = values.lane_count == 1 ? index : index / values.lane_count;
  Lane lane = ((const Lane *)values.lanes)[index - element * values.lane_count];
  return {lane.format, element * values.element_bytes + lane.offset};
}

extern "C" __global__ void cuda_mcp_compare(CompareArguments in) {
  Comparison mine = {};
  EACH_INDEX(i, in.first, in.values.count) {
    Bits want = ((const Bits *)in.values.wanted)[i];
    if (want == UNCHECKED) continue;
    Place place = place_of(in.values, i);
    Bits got = in.got ? load_bits((const unsigned char *)in.got + place.offset, place.format) : 0;
    Judgement judgement = judge(place.format, widen(place.format, got), want, in.tolerance);
    mine.checked++;
    if (is_finite(judgement.error)) mine.largest_error = max(mine.largest_error, bits_of(judgement.error));
    if (judgement.right) continue;
    mine.wrong++;
    mine.first_wrong_inverted = max(mine.first_wrong_inverted, ~i);
    mine.last_wrong = i;
    if (got == load_bits((const unsigned char *)in.initial + place.offset, place.format))
      mine.untouched++;
    else
      mine.not_a_number += judgement.error != judgement.error;
  }
  Comparison *all = (Comparison *)in.result;
  add_to(&all->checked, mine.checked);
  add_to(&all->wrong, mine.wrong);
  add_to(&all->untouched, mine.untouched);
  add_to(&all->not_a_number, mine.not_a_number);
  raise_to(&all->first_wrong_inverted, mine.first_wrong_inverted);
  raise_to(&all->last_wrong, mine.last_wrong);
  raise_to(&all->largest_error, mine.largest_error);
}

extern "C" __global__ void cuda_mcp_histogram(HistogramArguments in) {
  __shared__ unsigned bins[HISTOGRAM_BINS];
  for (int bin = threadIdx.x; bin < HISTOGRAM_BINS; bin += blockDim.x) bins[bin] = 0;
  __syncthreads();
  EACH_INDEX(i, 0, in.values.count) {
    Bits magnitude = ((const Bits *)in.values.wanted)[i] << 1 >> 1, digits = magnitude >> in.shift;
    if (magnitude && is_finite(double_of(magnitude)) && digits >> HISTOGRAM_BITS == in.prefix &&
        format_is_float(place_of(in.values, i).format))
      atomicAdd(&bins[digits % HISTOGRAM_BINS], 1);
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

// Fills L2 by reading zeros. Writing would leave dirty lines, whose write-back the next kernel would pay for.
extern "C" __global__ void cuda_mcp_flush(FlushArguments in) {
  uint4 *data = (uint4 *)in.data;
  unsigned seen = 0;
  EACH_INDEX(i, 0, in.size / sizeof *data) {
    uint4 value = __ldcg(data + i);
    seen |= value.x | value.y | value.z | value.w;
  }
  if (seen) data->x = 0;
}
