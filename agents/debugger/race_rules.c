// What to say of a race, and how to mend it.
#include "agents/debugger/hazard_rules.h"

typedef struct {
  const Scene *scene;
  const Hazard *hazard;
  Location location;
  const char *name;
  bool has_many_writers; // Several threads write the same element on one of its lines.
} Race;

static const char *line_of(const Race *race, Actor actor) {
  return str_printf(race->scene->arena, "%s%s", scene_line(race->scene, actor, race->location),
                    scene_call(race->scene, actor));
}

static bool has_many_writers(const Scene *scene, const Hazard *race, Hazards all) {
  int line = scene_location(scene, race->actor.deed == DEED_READ ? race->other : race->actor).line;
  FOR_EACH (hazard, all)
    if ((hazard->kind == HAZARD_RACE || hazard->kind == HAZARD_SAME_VALUE) &&
        hazard->actor.deed == DEED_WRITE && hazard->other.deed == DEED_WRITE &&
        is_same_variable(hazard->datum, race->datum) && scene_location(scene, hazard->actor).line == line &&
        scene_location(scene, hazard->other).line == line)
      return true;
  return false;
}

static bool has_narrow_scope(const Hazard *hazard) {
  return hazard->actor.strength && hazard->other.strength && hazard->distance == APART_IN_GRID;
}

static const char *reason_for(const Scene *scene, const Hazard *hazard) {
  static const char *const reasons[] = {
      [RACE_IN_FLIGHT] = "and has not waited for",
      [RACE_SIGNALLED] = "with no fence that publishes it before the signal between the blocks",
      [RACE_UNACQUIRED] = "and published, but the reader has not fenced since it saw the signal",
      [RACE_RELAYED] =
          "and published; the reading block has only a barrier, and no fence, since it saw the signal"};
  if (hazard->race == RACE_SIGNALLED && scene_launch(scene, hazard->actor)->shape.is_cooperative)
    return "with no grid.sync() between";
  if (hazard->kind == HAZARD_SAME_VALUE) return "with the same value, so the order does not matter";
  if (has_narrow_scope(hazard)) return "in another block, though an atomic's scope is only its own";
  if (reasons[hazard->race]) return reasons[hazard->race];
  return hazard->distance == APART_IN_GRID ? "with nothing to order the two blocks"
         : hazard->distance == APART_IN_BLOCK
             ? "with no barrier between"
             : "with no __syncwarp() between; a warp's lanes need not run in step";
}

static const char *fix_copy(const Race *race) {
  const Hazard *hazard = race->hazard;
  Arena *arena = race->scene->arena;
  const char *own = line_of(race, hazard->actor), *other = line_of(race, hazard->other);
  if (hazard->race == RACE_IN_FLIGHT && hazard->actor.deed == DEED_COPY && str_equal(own, other))
    return "an earlier pass of this line still has a copy on its way there: keep no more copies pending than "
           "there are stages";
  if (hazard->race == RACE_IN_FLIGHT)
    return str_printf(arena,
                      "before %s, commit the copy of %s and wait for its group (the wait's count is of the "
                      "latest groups that may stay pending), then "
                      "__syncthreads(); or, if it is a prefetch, send it to a stage that is not in use",
                      own, other);
  if (hazard->actor.deed == DEED_COPY && hazard->other.deed != DEED_COPY)
    return str_printf(arena,
                      "put __syncthreads() after %s and before the copy of %s refills it, or copy to a stage "
                      "that is not in use",
                      other, own);
  return str_printf(
      arena, "a wait covers only the thread's own copies: put __syncthreads() after it, before %s", own);
}

static const char *fix_across_blocks(const Race *race) {
  const Hazard *hazard = race->hazard;
  Arena *arena = race->scene->arena;
  if (has_narrow_scope(hazard))
    return "use atomics of device scope, such as atomicAdd and not atomicAdd_block, on what several blocks "
           "share";
  const char *own = line_of(race, hazard->actor), *other = line_of(race, hazard->other);
  if (scene_launch(race->scene, hazard->actor)->shape.is_cooperative)
    return str_printf(arena, "put grid.sync() between %s and %s, in both directions if they are in a loop",
                      other, own);
  if (hazard->race == RACE_SIGNALLED)
    return str_printf(arena,
                      "if a flag or one lock is meant to order them, call __threadfence() after %s and "
                      "before the signal (after a __syncthreads(), "
                      "if another thread signals), and again between seeing the signal and %s; "
                      "__threadfence_block() does not reach other blocks. If not, "
                      "do it all in one atomic, or use another buffer or launch",
                      other, own);
  return "blocks run in any order: write to another buffer than the one that is read, or split the kernel in "
         "two launches";
}

static const char *fix_for(const Race *race) {
  const Hazard *hazard = race->hazard;
  Arena *arena = race->scene->arena;
  Actor first = hazard->is_other_first ? hazard->other : hazard->actor,
        second = hazard->is_other_first ? hazard->actor : hazard->other;
  int first_line = scene_location(race->scene, first).line,
      second_line = scene_location(race->scene, second).line;
  const char *barrier = hazard->distance == APART_IN_WARP ? "__syncwarp()" : "__syncthreads()";
  bool reads = first.deed == DEED_READ || second.deed == DEED_READ;
  if (first.deed == DEED_COPY || second.deed == DEED_COPY) return fix_copy(race);
  if (hazard->race >= RACE_UNACQUIRED)
    return str_printf(arena,
                      "call %s after the atomic or volatile read that sees the signal, and before %s, or a "
                      "stale value may be read",
                      hazard->distance == APART_IN_GRID ? "__threadfence()" : "__threadfence_block()",
                      line_of(race, hazard->actor));
  if (race->has_many_writers && hazard->race != RACE_SIGNALLED &&
      (first_line == second_line || hazard->distance == APART_IN_GRID))
    return reads ? str_printf(arena,
                              "update %s with an atomic, such as atomicAdd, or reduce first and let one "
                              "thread write it",
                              race->name)
                 : str_printf(arena, "give each thread its own element of %s, or let one thread write it",
                              race->name);
  if (hazard->distance == APART_IN_GRID) {
    if (hazard->race == RACE_SIGNALLED || !first.strength == !second.strength) return fix_across_blocks(race);
    Actor plain = first.strength ? second : first;
    return str_printf(arena,
                      plain.deed == DEED_READ
                          ? "other blocks may still be updating %s: use the value that the atomic returns in "
                            "place of the read of %s, or read it in a later launch"
                          : "blocks run in any order: set %s before the launch, with cudaMemset or an "
                            "earlier kernel, in place of the write of %s; or make that an atomic too",
                      race->name, line_of(race, plain));
  }
  if (!scene_is_own(race->scene, first) && !scene_is_own(race->scene, second) &&
      hazard->datum.kind != DATUM_GLOBAL && !first.strength && !second.strength)
    return str_printf(arena, "put %s before %s uses %s again, or give each call its own storage", barrier,
                      line_of(race, first_line < second_line ? second : first), race->name);
  if (first_line == second_line)
    return str_printf(arena,
                      "put %s after each step of this line; if a step reads what it also writes, read into a "
                      "register, call %s, and then write",
                      barrier, barrier);
  if (hazard->datum.kind == DATUM_GLOBAL && reads && first_line < second_line)
    return str_printf(arena,
                      "if the read is needed, put %s after %s and before %s, where every thread reaches it; "
                      "if not, guard it",
                      barrier, line_of(race, first), line_of(race, second));
  return str_printf(arena,
                    first_line < second_line ? "put %s after %s and before %s, where every thread reaches it"
                                             : "put %s after %s, before %s runs again",
                    barrier, line_of(race, first), line_of(race, second));
}

Finding finding_of_race(const Scene *scene, const Hazard *hazard, Hazards all) {
  Arena *arena = scene->arena;
  Naming naming = scene_naming(scene, hazard->datum, hazard->actor);
  Race race = {scene, hazard, scene_location(scene, hazard->actor), naming.name,
               has_many_writers(scene, hazard, all)};
  bool is_copy = hazard->actor.deed == DEED_COPY || hazard->other.deed == DEED_COPY,
       is_far = hazard->distance == APART_IN_GRID;
  Finding finding = {is_copy                              ? RULE_ASYNC_HAZARD
                     : hazard->datum.kind == DATUM_GLOBAL ? RULE_GLOBAL_RACE
                                                          : RULE_SHARED_RACE,
                     hazard->kind == HAZARD_SAME_VALUE ? SEVERITY_NOTE
                     : hazard->race == RACE_RELAYED    ? SEVERITY_WARNING
                                                       : SEVERITY_ERROR,
                     race.location};
  finding.message = str_printf(
      arena, "%s %s %s%s, which %s %s on %s %s%s", scene_thread(scene, hazard->actor, is_far),
      deed_verb(hazard->actor, false), naming.element, scene_call(scene, hazard->actor),
      hazard->distance ? scene_thread(scene, hazard->other, is_far) : "it", deed_verb(hazard->other, true),
      line_of(&race, hazard->other), reason_for(scene, hazard), more_like_it(arena, hazard->count));
  if (hazard->kind == HAZARD_RACE) finding.fix = fix_for(&race);
  scene_involve(scene, &finding, hazard->other), scene_involve(scene, &finding, hazard->actor);
  return finding;
}
