#include "engine/emulator/inspect/outputs.h"

#include "engine/base/bits.h"
#include "engine/emulator/checks.h"
#include "engine/emulator/inspect/reports.h"
#include "engine/emulator/inspect/watches.h"
#include "kernels/engine/checks.h"

static Record last_write(const Watch *watch, uint64_t offset) {
  Record latest = {0};
  for (Plane plane = PLANE_WRITE; plane <= PLANE_OTHER_WRITE; plane++)
    if (watch->planes[plane] && watch->planes[plane][offset >> watch->cell_shift].when >= latest.when)
      latest = watch->planes[plane][offset >> watch->cell_shift];
  return latest;
}

// With no thread if no launch wrote there.
static Actor writer_of(const Inspector *inspector, const Watch *watch, uint64_t offset) {
  Record latest = last_write(watch, offset);
  return latest.when ? actor_of_record(inspector, owner_of(inspector, latest.when), latest) : (Actor){0};
}

static Shadow shadow_of_value(const Watch *watch, ValuePlace place) {
  unsigned bytes = format_bytes(place.format);
  Shadow low = watch_shadow(watch, place.offset);
  if (bytes > 4) return shadow_of_words(low, watch_shadow(watch, place.offset + 4));
  return (low & ((1U << bytes) - 1) << (UNSET_SHIFT + place.offset % 4)) | (low & ORIGIN_BITS);
}

void outputs_check_unset(Inspector *inspector, const CompareArguments *values, bool is_checked) {
  const Allocation *allocation = memory_near(values->got);
  const Watch *watch = watch_of_allocation(inspector, allocation);
  if (!watch || !watch->shadows || inspector->origins.count == 1) return;
  CompareArguments in = checks_on_host(*values);
  for (Bits i = 0; i < in.values.count; i++) {
    ValuePlace place = place_of(&in.values, i);
    Shadow shadow = shadow_of_value(watch, place);
    if (!(shadow & UNSET_BITS) || !shadow_origin(shadow) || memory_is_unknown(allocation, place.offset, 1))
      continue;
    Actor writer = writer_of(inspector, watch, place.offset);
    if (!writer.ptx_line || (in.values.wanted && ((const Bits *)in.values.wanted)[i] == UNCHECKED)) continue;
    Hazard *hazard = suspect(inspector, HAZARD_TAINT, NULL, NULL, allocation->start + shadow_origin(shadow));
    if (!is_first(hazard)) continue;
    hazard->actor = writer, hazard->origin = inspector->origins.items[shadow_origin(shadow)];
    hazard->datum =
        datum_of_allocation(inspector, allocation, (int64_t)place.offset, format_bytes(place.format));
    hazard->sink = is_checked ? SINK_OUTPUT : SINK_UNCHECKED_OUTPUT;
  }
}

void outputs_blame(Inspector *inspector, Arena *arena, const CompareArguments *values, Blame *blame) {
  const Allocation *allocation = memory_near(values->got);
  const Watch *watch = watch_of_allocation(inspector, allocation);
  CompareArguments in = checks_on_host(*values);
  size_t bytes = howmany(in.values.count / in.values.lane_count, 8);
  uint8_t *elements = arena_alloc(arena, bytes);
  *blame = (Blame){{elements, bytes}};
  for (Bits i = 0; watch && i < in.values.count; i++) {
    ValuePlace place = place_of(&in.values, i);
    Comparison one = {0};
    if (!memory_is_unknown(allocation, place.offset, format_bytes(place.format)))
      compare_value(&in, i, place, &one);
    if (!one.wrong) continue;
    bit_set(elements, i / in.values.lane_count);
    blame->unwritten += !last_write(watch, place.offset).when;
    if (!blame->writer.ptx_line)
      blame->writer = writer_of(inspector, watch, place.offset), blame->written_index = i;
    const Origin *origin = &inspector->origins.items[shadow_origin(shadow_of_value(watch, place))];
    bool is_number =
        is_finite(double_of(widen(place.format, load_bits(allocation->host + place.offset, place.format))));
    if (!blame->origin.kind && !is_number && (origin->kind == ORIGIN_NAN || origin->kind == ORIGIN_INFINITY))
      blame->origin = *origin;
  }
}
