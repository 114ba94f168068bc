#include "agents/debugger/hazard_rules.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

const char *deed_verb(Actor actor, bool is_past) {
  static const char *const verbs[][2] = {
      [DEED_NONE] = {"uses", "used"},
      [DEED_READ] = {"reads", "read"},
      [DEED_WRITE] = {"writes", "wrote"},
      [DEED_UPDATE] = {"atomically updates", "atomically updated"},
      [DEED_COPY] = {"starts an asynchronous copy to", "copied to asynchronously"}};
  return verbs[actor.deed][is_past];
}

// An index that is billions off, but whose low 32 bits are near the array, has wrapped.
static void blame_wrapping(Arena *arena, Datum datum, Naming naming, Text *message, Finding *finding) {
  int64_t size = (int64_t)naming.element_bytes, index = datum.offset / size,
          count = (int64_t)datum.extent / size;
  int64_t near = (int32_t)datum.offset / size, slack = MAX(count, 1 << 20);
  if (llabs(datum.offset) < 1LL << 30 ||
      (llabs(near) > slack + count && (index > INT32_MIN / 2 || index < INT32_MIN)))
    return;
  bool went_below_zero = index > 0 && near < 0;
  text_add(message, went_below_zero ? "; an unsigned 32-bit index has gone below zero and wrapped"
                                    : "; a 32-bit index has overflowed and wrapped");
  if (llabs(near) <= slack + count) text_printf(message, ", since its low bits give %" PRId64, near);
  finding->fix = str_printf(
      arena, "%s",
      went_below_zero
          ? "test the index before subtracting from it, or make it signed and check that it is not negative"
          : "work the index out in 64 bits: cast to size_t or long long before multiplying, not after");
}

static const char *stray_fix(Arena *arena, const Hazard *hazard, Naming naming) {
  Datum datum = hazard->datum;
  uint64_t needed = (uint64_t)hazard->highest + datum.bytes;
  if (datum.offset < 0) return "guard the access, or clamp its index, at the first element, row or block";
  if (datum.kind == DATUM_DYNAMIC_SHARED)
    return str_printf(
        arena, "give the launch at least %" PRIu64 " bytes as its third argument, or correct the index",
        needed);
  if (datum.kind == DATUM_GLOBAL)
    return str_printf(arena,
                      "guard the access, as with `if (i < n)`, or correct its index; it goes %s past the end",
                      naming.element_bytes > 1
                          ? str_count(arena, howmany(needed - datum.extent, naming.element_bytes), "element")
                          : str_count(arena, needed - datum.extent, "byte"));
  return str_printf(
      arena, "correct the index or its guard, or give %s room for %s", naming.name,
      str_count(arena, howmany(needed, naming.element_bytes), naming.element_bytes > 1 ? "element" : "byte"));
}

static Finding stray(const Scene *scene, const Hazard *hazard, Finding finding, Text *message) {
  Arena *arena = scene->arena;
  Datum datum = hazard->datum;
  finding.rule = RULE_OUT_OF_BOUNDS;
  text_printf(message, " %s ", deed_verb(hazard->actor, false));
  if (datum.kind == DATUM_NONE) {
    text_printf(message, "%#" PRIx64 ", which is %s", (uint64_t)datum.offset,
                (uint64_t)datum.offset < UINT32_MAX ? "a null pointer, or an offset from one"
                                                    : "in no buffer");
    finding.fix = "check where the pointer comes from, and that the launch passes a buffer for it";
    return finding;
  }
  Naming naming = scene_naming(scene, datum, hazard->actor);
  if (datum.kind == DATUM_GONE) {
    text_printf(message, "%s, a local variable of a function that has returned", naming.name);
    finding.fix = "return the value and not its address, or have the caller own the variable";
  } else if (datum.kind == DATUM_FREED) {
    text_printf(message, "%s, which has been freed", naming.element);
    finding.fix = "call free after the last use, and after a barrier if other threads use it";
  } else if (datum.offset >= 0 && (uint64_t)datum.offset + datum.bytes <= datum.extent) {
    text_printf(message, "%s, which is read-only", naming.element);
    finding.fix = "write to a buffer or a __device__ variable instead";
  } else {
    if (datum.bytes > naming.element_bytes)
      text_printf(message, "%s at ", str_count(arena, datum.bytes, "byte"));
    text_printf(message, "%s, %s %s, which has %s", naming.element,
                datum.offset < 0 ? "before the start of" : "past the end of",
                datum.kind == DATUM_DYNAMIC_SHARED ? "the launch's dynamic shared memory" : naming.name,
                naming.size);
    finding.fix = stray_fix(arena, hazard, naming);
    blame_wrapping(arena, datum, naming, message, &finding);
  }
  return finding;
}

static Finding misaligned(const Scene *scene, const Hazard *hazard, Finding finding, Text *message) {
  Datum datum = hazard->datum;
  Naming naming = scene_naming(scene, datum, hazard->actor);
  uint64_t slip = (uint64_t)datum.offset % datum.bytes;
  finding.rule = RULE_MISALIGNED;
  text_printf(message, " %s %s at %s, whose address is not a multiple of %" PRIu64,
              deed_verb(hazard->actor, false), str_count(scene->arena, datum.bytes, "byte"), naming.element,
              datum.bytes);
  if (slip)
    text_printf(message, ": it is %s into %s", str_count(scene->arena, (uint64_t)datum.offset, "byte"),
                naming.name);
  finding.fix =
      slip ? str_printf(scene->arena,
                        "round offsets and row lengths up to a multiple of %" PRIu64
                        " bytes, or use narrower accesses where they are not",
                        datum.bytes)
           : str_printf(scene->arena, "declare %s with __align__(%" PRIu64 ")", naming.name, datum.bytes);
  return finding;
}

static Finding barrier(const Scene *scene, const Hazard *hazard, Finding finding, Text *message) {
  const char *other = scene_thread(scene, hazard->other, false),
             *line = scene_line(scene, hazard->other, finding.location);
  finding.rule = RULE_BARRIER_DIVERGENCE;
  text_printf(message,
              hazard->kind == HAZARD_SPLIT_BARRIER
                  ? " waits at this barrier while %s waits at another, on %s"
                  : " waits at this barrier, but %s goes round it and on to %s",
              other, line);
  finding.fix = "have every thread of the block reach the same __syncthreads() equally often: move it out of "
                "the condition or "
                "loop that differs between threads, and guard only the work";
  return finding;
}

static const char NAME_THE_LANES[] =
    "move the call out of the condition so that all the mask's lanes make it, or name only those "
    "that do: take the mask from __ballot_sync(0xffffffff, condition) before the branch";

static Finding mask(const Scene *scene, const Hazard *hazard, Finding finding, Text *message) {
  finding.rule = RULE_WARP_MASK, finding.fix = NAME_THE_LANES;
  if (hazard->kind == HAZARD_SKIPPED_COLLECTIVE) {
    text_printf(message, " names %s in its mask, which goes round this call and on to %s",
                scene_thread(scene, hazard->other, false),
                scene_line(scene, hazard->other, finding.location));
    return finding;
  }
  text_printf(message, " gives the mask %#010x", hazard->mask);
  if (hazard->kind == HAZARD_STALLED_COLLECTIVE) {
    text_printf(message, ", but the lanes %#010x never make this call", hazard->other_mask);
  } else if (hazard->kind == HAZARD_NOT_IN_MASK) {
    text_add(message, ", which leaves out its own lane");
    finding.fix = "name every lane that makes the call; for part of a warp, shift the mask to that part's "
                  "lanes, or keep the others out of the call";
  } else {
    text_printf(message, ", but %s, which is in it, gives %#010x", scene_thread(scene, hazard->other, false),
                hazard->other_mask);
    finding.fix = "have all the lanes of a mask give that same mask";
  }
  return finding;
}

static void add_sink(const Scene *scene, const Hazard *hazard, Location from, Text *message) {
  static const char *const sinks[] = {[SINK_BRANCH] = "decides a branch",
                                      [SINK_ADDRESS] = "goes into an address",
                                      [SINK_OPERAND] = "is given to an atomic",
                                      [SINK_TARGET] = "is updated by an atomic"};
  const char *line = scene_line(scene, hazard->actor, from);
  if (hazard->sink < SINK_OUTPUT)
    text_printf(message, "; the value %s on %s", sinks[hazard->sink], line);
  else
    text_printf(message, "; the value reaches %s, written on %s",
                scene_naming(scene, hazard->datum, hazard->actor).element, line);
}

static const char *unset_fix(const Scene *scene, Datum datum, const char *name) {
  if (datum.kind == DATUM_GLOBAL && datum.buffer >= 0)
    return str_printf(scene->arena,
                      "write that element before this line, as by summing in a register that starts at 0; if "
                      "the host sets %s, give it contents in the script",
                      name);
  if (datum.kind == DATUM_SHARED || datum.kind == DATUM_DYNAMIC_SHARED)
    return str_printf(scene->arena,
                      "shared memory starts with garbage: set every element of %s that is read, padding and "
                      "tails too, and then __syncthreads()",
                      name);
  return str_printf(scene->arena, "give %s a value on every path before this line", name);
}

// It is reported where the value came from.
static Finding taint(const Scene *scene, const Hazard *hazard, Finding finding, Text *message) {
  const Origin *origin = &hazard->origin;
  if (origin->kind == ORIGIN_ABSENT_LANE) {
    static const char *const reasons[] = {[ABSENT_UNNAMED] = "is not in the mask",
                                          [ABSENT_EXITED] = "has exited",
                                          [ABSENT_NEVER_WAS] = "the block does not have"};
    finding.rule = RULE_WARP_MASK;
    text_printf(message, " shuffles a value from lane %u, which %s", origin->lane, reasons[origin->absence]);
    finding.fix = origin->absence == ABSENT_NEVER_WAS
                      ? "launch whole warps and give the spare lanes a neutral value, or use the result only "
                        "where the source lane exists"
                      : "keep all the lanes in the shuffle, with a neutral value in those that have no work, "
                        "or use the result only where the source lane takes part";
  } else if (origin->datum.kind) {
    Naming naming = scene_naming(scene, origin->datum, origin->actor);
    finding.rule = RULE_UNINITIALIZED_READ, finding.fix = unset_fix(scene, origin->datum, naming.name);
    text_printf(message, " reads %s, which nothing has set", naming.element);
  } else {
    finding.rule = RULE_UNINITIALIZED_READ, finding.fix = unset_fix(scene, origin->datum, "the variable");
    text_add(message, " uses a variable that was never set");
  }
  add_sink(scene, hazard, finding.location, message);
  // What nothing checks may be scratch. With no checks at all, a shuffle's stray value is still taken to be
  // used.
  const Problem *problem = &scene->program->plan.problem;
  bool is_all_unchecked = !problem->checks.count && !problem->properties.count;
  if (hazard->sink == SINK_UNCHECKED_OUTPUT && !(is_all_unchecked && origin->kind == ORIGIN_ABSENT_LANE))
    finding.severity = SEVERITY_WARNING;
  return finding;
}

Finding finding_of_hazard(const Scene *scene, const Hazard *hazard, Hazards all) {
  static Finding (*const rules[])(const Scene *, const Hazard *, Finding,
                                  Text *) = {[HAZARD_STRAY] = stray,
                                             [HAZARD_MISALIGNED] = misaligned,
                                             [HAZARD_SPLIT_BARRIER] = barrier,
                                             [HAZARD_SKIPPED_BARRIER] = barrier,
                                             [HAZARD_SKIPPED_COLLECTIVE] = mask,
                                             [HAZARD_STALLED_COLLECTIVE] = mask,
                                             [HAZARD_NOT_IN_MASK] = mask,
                                             [HAZARD_MASKS_DIFFER] = mask,
                                             [HAZARD_TAINT] = taint};
  if (!rules[hazard->kind]) return finding_of_race(scene, hazard, all);
  Actor first = hazard->origin.kind ? hazard->origin.actor : hazard->actor;
  Text message = {scene->arena};
  text_add(&message, scene_thread(scene, first, true));
  Finding finding =
      rules[hazard->kind](scene, hazard, (Finding){.location = scene_location(scene, first)}, &message);
  text_add(&message, more_like_it(scene->arena, hazard->count));
  finding.message = message.data;
  scene_involve(scene, &finding, first), scene_involve(scene, &finding, hazard->actor),
      scene_involve(scene, &finding, hazard->other);
  return finding;
}
