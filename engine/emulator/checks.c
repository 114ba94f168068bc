#include "engine/emulator/checks.h"

#include "engine/emulator/memory.h"
#include "engine/emulator/threads.h"
#include "kernels/engine/checks.h"

#include <assert.h>
#include <sys/param.h>

enum { ITEMS_FOR_A_THREAD = 1 << 16 };

// Items [first, end) are shared out among the threads.
typedef struct {
  Bits first, end;
  size_t threads;
} Range;

static Range range_of(Bits first, Bits end) {
  return (Range){first, end, MIN(threads_available(), (end - first) / ITEMS_FOR_A_THREAD + 1)};
}

static Range share_of(Range range, size_t thread) {
  Bits each = howmany(range.end - range.first, range.threads), first = range.first + thread * each;
  return (Range){first, MIN(first + each, range.end)};
}

static Address on_host(Address address) { return address ? (Address)(uintptr_t)memory_host(address) : 0; }

static void move_to_host(WantedValues *values) {
  values->wanted = on_host(values->wanted), values->lanes = on_host(values->lanes);
}

CompareArguments checks_on_host(CompareArguments in) {
  move_to_host(&in.values);
  in.got = on_host(in.got), in.initial = on_host(in.initial);
  return in;
}

typedef struct {
  Range range;
  CompareArguments in;
  const Allocation *got;
  Comparison parts[MOST_THREADS];
} Comparing;

// A constant `format` is that of all values, and gives a loop of its own with no dispatch in it.
static inline __attribute__((always_inline)) Comparison compare_range(const Comparing *work, Range range,
                                                                      int format) {
  const CompareArguments in = work->in;
  const Allocation *doubtful = work->got && work->got->unknown ? work->got : NULL;
  Comparison mine = {0};
  for (Bits i = range.first; i < range.end && !(in.is_search && mine.wrong); i++) {
    ValuePlace place =
        format < 0 ? place_of(&in.values, i) : (ValuePlace){(Format)format, i * in.values.element_bytes};
    if (!doubtful || !memory_is_unknown(doubtful, place.offset, format_bytes(place.format)))
      compare_value(&in, i, place, &mine);
  }
  return mine;
}

static void compare_share(void *argument, size_t thread) {
  Comparing *work = argument;
  Range range = share_of(work->range, thread);
  ValuePlace first = place_of(&work->in.values, 0);
  switch (work->in.values.lane_count == 1 && !first.offset ? (int)first.format : -1) {
  case FORMAT_F32: work->parts[thread] = compare_range(work, range, FORMAT_F32); break;
  case FORMAT_I32: work->parts[thread] = compare_range(work, range, FORMAT_I32); break;
  case FORMAT_F16: work->parts[thread] = compare_range(work, range, FORMAT_F16); break;
  default: work->parts[thread] = compare_range(work, range, -1);
  }
}

static void compare(CompareArguments in) {
  Comparing work = {range_of(MIN(in.first, in.values.count), in.values.count), checks_on_host(in),
                    memory_near(in.got)};
  threads_run(work.range.threads, compare_share, &work);
  Comparison *all = memory_host(in.result);
  for (const Comparison *part = work.parts; part < work.parts + work.range.threads; part++)
    *all = (Comparison){all->checked + part->checked,
                        all->wrong + part->wrong,
                        all->untouched + part->untouched,
                        all->not_a_number + part->not_a_number,
                        MAX(all->first_wrong_inverted, part->first_wrong_inverted),
                        MAX(all->last_wrong, part->last_wrong),
                        MAX(all->largest_error, part->largest_error),
                        MAX(all->largest_strain, part->largest_strain)};
}

typedef struct {
  Range range;
  HistogramArguments in;
} BinCounting;

static void count_share(void *argument, size_t thread) {
  const BinCounting *work = argument;
  const HistogramArguments in = work->in;
  Range range = share_of(work->range, thread);
  Bits bins[HISTOGRAM_BINS] = {0}, *all = memory_host(in.bins);
  for (Bits i = range.first; i < range.end; i++) {
    int bin = histogram_bin(&in, i);
    if (bin >= 0) bins[bin]++;
  }
  for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++)
    if (bins[bin]) __atomic_fetch_add(&all[bin], bins[bin], __ATOMIC_RELAXED);
}

static void count(HistogramArguments in) {
  BinCounting work = {range_of(0, in.values.count), in};
  move_to_host(&work.in.values);
  threads_run(work.range.threads, count_share, &work);
}

// With no guard zones, all that is asked is whether a buffer changed.
static void differ(DifferArguments in) {
  Difference *result = memory_host(in.result);
  result->bytes =
      memcmp(memory_host(in.data + in.first), memory_host(in.other + in.first), in.end - in.first) != 0;
}

static void adopt(AdoptArguments in) {
  const Allocation *got = memory_near(in.got);
  move_to_host(&in.values);
  in.got = on_host(in.got), in.poison = on_host(in.poison);
  assert(!in.values.count || (in.got && in.values.wanted && in.values.lanes));
  for (Bits i = 0; i < in.values.count; i++) {
    ValuePlace place = place_of(&in.values, i);
    if (!memory_is_unknown(got, place.offset, format_bytes(place.format))) adopt_value(&in, i, place);
  }
}

void emulator_check(CheckKernel kernel, const void *arguments) {
  if (kernel == CHECK_COMPARE) compare(*(const CompareArguments *)arguments);
  if (kernel == CHECK_HISTOGRAM) count(*(const HistogramArguments *)arguments);
  if (kernel == CHECK_ADOPT) adopt(*(const AdoptArguments *)arguments);
  if (kernel == CHECK_DIFFER) differ(*(const DifferArguments *)arguments);
}
