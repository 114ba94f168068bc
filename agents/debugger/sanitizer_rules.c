#include "agents/debugger/sanitizer_rules.h"

#include "engine/base/files.h"
#include "engine/compiler/cubin.h"
#include "engine/gpu/sanitizer.h"

#include <ctype.h>
#include <inttypes.h>

typedef struct {
  const char *phrase, *detail; // In the record's headline; and, unless it is NULL, anywhere in it.
  Rule rule;
  const char *fix;
} Meaning;

static const char ALIGN[] = "check casts to wider types: a float4 must start at a multiple of 16 bytes";
static const char SHARED_BOUNDS[] =
    "check the index against the shared array's size, or the launch's dynamic shared bytes";
static const char BOUNDS[] =
    "guard the access, as with `if (i < n)`, and check the index for 32-bit overflow";
static const char BARRIER[] =
    "put __syncthreads() between the two, or __syncwarp() if the threads are of one warp";
static const char MASK[] =
    "make the mask name exactly the lanes that make the call, as with __ballot_sync before the branch";

// The first that fits counts.
static const Meaning meanings[] = {
    {"Potential invalid __shared__", NULL, RULE_SHARED_RACE,
     "call cluster.sync() before the first access to another block's shared memory, and after the last"},
    {"Invalid __", "is misaligned", RULE_MISALIGNED, ALIGN},
    {"Invalid __", "is potentially", RULE_OUT_OF_BOUNDS,
     "order the kernel after the allocation and before the free, with an event or one stream"},
    {"Invalid __shared__", NULL, RULE_OUT_OF_BOUNDS, SHARED_BOUNDS},
    {"Invalid __local__", NULL, RULE_OUT_OF_BOUNDS, "check the index against the local array's size"},
    {"Invalid __", NULL, RULE_OUT_OF_BOUNDS, BOUNDS},
    {"Misaligned", NULL, RULE_MISALIGNED, ALIGN},
    {"Out-of-range", NULL, RULE_OUT_OF_BOUNDS, SHARED_BOUNDS},
    {"Illegal address", NULL, RULE_OUT_OF_BOUNDS, BOUNDS},
    {"Tensor Memory", NULL, RULE_OUT_OF_BOUNDS,
     "keep to the columns that tcgen05.alloc gave, and free them before the block ends"},
    {"Stack overflow", NULL, RULE_OUT_OF_BOUNDS, "recurse less deeply, or raise cudaLimitStackSize"},
    {"Malloc/Free", NULL, RULE_OUT_OF_BOUNDS,
     "free each pointer from malloc once, and check that malloc did not return NULL"},
    {"Race reported", NULL, RULE_SHARED_RACE, BARRIER},
    {"hazard detected", NULL, RULE_SHARED_RACE, BARRIER},
    {"Uninitialized __shared__", NULL, RULE_UNINITIALIZED_READ,
     "write it, and pass a barrier, before the read: shared memory starts with no value"},
    {"Uninitialized __", NULL, RULE_UNINITIALIZED_READ,
     "give the buffer contents first, or have an earlier kernel write all that this one reads"},
    {"Deadlock detected", NULL, RULE_DEADLOCK,
     "have every thread that the barrier counts arrive, and every byte that it expects be copied"},
    {"Barrier error", "Invalid arguments", RULE_WARP_MASK, MASK},
    {"Barrier error", "Missing init", RULE_ASYNC_HAZARD,
     "have one thread initialise the mbarrier, and the block synchronize, before any uses it"},
    {"Barrier error", "Missing wait", RULE_ASYNC_HAZARD,
     "wait for each phase of the mbarrier before anything arrives for the next"},
    {"Barrier error", NULL, RULE_BARRIER_DIVERGENCE,
     "move the barrier out of the branch or loop, so that every thread reaches it; guard only the accesses"},
    {"Warpgroup MMA", NULL, RULE_BARRIER_DIVERGENCE,
     "have all four warps of the warpgroup run the same wgmma instructions, with every lane"},
    {"assert", NULL, RULE_ASSERTION, "find which input makes the condition false"},
    {"trap", NULL, RULE_ASSERTION, "look for __trap() or a failed assert"},
    {"", NULL, RULE_CRASH,
     "check function pointers, and the masks and counts of warp and barrier operations"},
};

static const Meaning ASYNC_COPY = {
    .rule = RULE_ASYNC_HAZARD,
    .fix = "commit and wait for the copy, then __syncthreads(), before its destination is read; and finish "
           "reading a stage before it is filled again"};

typedef struct {
  Arena *arena;
  SanitizedCode code;
  CodeLines lines; // Of its program's machine code.
} Reader;

// The launched kernel that the record names, or else the only one; or NULL.
static const char *symbol_in(const Reader *reader, const SanitizerRecord *record) {
  Strings symbols = {0};
  FOR_LAUNCHES (launch, &reader->code.program->plan.execution) {
    const char *name = symbol_demangle(reader->arena, launch->symbol);
    if (strings_find(symbols, launch->symbol) >= 0) continue;
    LIST_PUSH(reader->arena, &symbols, launch->symbol);
    FOR_EACH (site, record->sites) {
      const char *function = LIST_LAST(site->frames)->function;
      if (str_starts(function, "void ")) function += strlen("void ");
      if (str_starts(function, name) && strchr("(", function[strlen(name)])) return launch->symbol;
    }
  }
  return symbols.count == 1 ? *symbols.items : NULL;
}

static bool is_library_header(const char *path) {
  return str_ends(path, ".hpp")
             ? strstr(path, "intrinsics") || strstr(path, "functions") || strstr(path, "cuda_")
             : strstr(path, "/include/") || str_starts(path_name(path), "cuda_");
}

static Location locate(const Reader *reader, const SanitizerRecord *record, const SanitizerSite *site) {
  const Source *source = reader->code.source;
  FOR_EACH (frame, site->frames) {
    const SourceFile *file = source && frame->line ? source_file_like(source, frame->path) : NULL;
    if (file) return (Location){file->label, frame->line};
  }
  // racecheck gives no backtrace for what was inlined from a header.
  if (reader->code.program) {
    const char *symbol = site->frames.items->has_offset ? symbol_in(reader, record) : NULL;
    return symbol ? code_lines_locate(&reader->lines, symbol, LIST_LAST(site->frames)->offset)
                  : (Location){0};
  }
  FOR_EACH (frame, site->frames)
    if (frame->line && (frame == LIST_LAST(site->frames) || !is_library_header(frame->path)))
      return (Location){frame->path, frame->line};
  return (Location){0};
}

static bool names_async_copy(const char *text) {
  return strstr(text, "memcpy_async") || strstr(text, "cp_async") || strstr(text, "cp.async") ||
         strstr(text, "async operation");
}

static bool involves_async_copy(const Reader *reader, const SanitizerRecord *record) {
  FOR_EACH (site, record->sites) {
    const SanitizerFrame *frame = site->frames.items;
    if (!site->action || !str_equal(site->action, "write")) continue;
    if (names_async_copy(frame->function) || str_starts(path_name(frame->path), "cuda_pipeline") ||
        (reader->code.source && names_async_copy(source_line_text(reader->arena, reader->code.source,
                                                                  locate(reader, record, site)))))
      return true;
  }
  return names_async_copy(record->headline);
}

static const Meaning *meaning_of(const Reader *reader, const SanitizerRecord *record) {
  const char *all =
      str_printf(reader->arena, "%s %s", record->headline, str_join(reader->arena, record->details, " "));
  const Meaning *meaning = meanings;
  while (!strcasestr(record->headline, meaning->phrase) || (meaning->detail && !strstr(all, meaning->detail)))
    meaning++;
  return meaning->rule == RULE_SHARED_RACE && involves_async_copy(reader, record) ? &ASYNC_COPY : meaning;
}

// "element 1000 of x, which has 1000 elements", if the address is in or beside a buffer; else NULL.
static const char *element_at(const Reader *reader, uint64_t address) {
  if (!reader->code.buffers || !address) return NULL;
  const Problem *problem = &reader->code.program->plan.problem;
  for (size_t i = 0; i < problem->buffers.count; i++) {
    const PlanBuffer *buffer = &problem->buffers.items[i];
    int64_t offset = (int64_t)(address - reader->code.buffers[i]),
            size = (int64_t)buffer->shape.element_bytes, bytes = (int64_t)buffer_bytes(buffer),
            reach = SANITIZER_PADDING_BYTES / 2;
    if (!reader->code.buffers[i] || offset < -reach || offset >= bytes + reach) continue;
    if (offset >= 0 && offset < bytes)
      return str_printf(reader->arena, "%s%s",
                        offset % size ? str_printf(reader->arena, "byte %" PRId64 " of ", offset % size) : "",
                        buffer_element_name(reader->arena, buffer, (uint64_t)(offset / size)));
    return str_printf(reader->arena, "element %" PRId64 " of %s, which has %s",
                      (offset < 0 ? offset - size + 1 : offset) / size, buffer->name,
                      str_count(reader->arena, buffer->shape.count, "element"));
  }
  return NULL;
}

static const char *as_clause(Arena *arena, const char *sentence) {
  size_t length = strlen(sentence);
  while (length && strchr(" .:", sentence[length - 1])) length--;
  char *clause = str_copy(arena, sentence, length);
  const char *gap = strpbrk(clause, " /");
  bool starts_with_name = !gap || !islower((unsigned char)clause[1]) || isupper((unsigned char)gap[1]);
  if (!starts_with_name) *clause = (char)tolower((unsigned char)*clause);
  return clause;
}

// Without its parameters.
static const char *function_name(Arena *arena, const SanitizerSite *site) {
  const char *function = LIST_LAST(site->frames)->function, *parameters = strrchr(function, '(');
  return str_to_utf8(arena,
                     parameters ? str_copy(arena, function, (size_t)(parameters - function)) : function, 120);
}

static const char *describe_access(const Reader *reader, const SanitizerRecord *record) {
  Arena *arena = reader->arena;
  const SanitizerSite *site = record->sites.items;
  const char *element = element_at(reader, record->address), *function = function_name(arena, site);
  Text text = {arena};
  text_add(&text, as_clause(arena, record->headline));
  if (*function) text_printf(&text, ", in %s", function);
  if (site->thread) text_printf(&text, ", by %s", site->thread);
  if (element || record->details.count)
    text_printf(&text, ": %s", element ? element : as_clause(arena, str_join(arena, record->details, " ")));
  return text_string(&text);
}

static const char *describe_race_site(const Reader *reader, const SanitizerRecord *record,
                                      const SanitizerSite *site) {
  Location place = locate(reader, record, site);
  Text text = {reader->arena};
  text_printf(&text, "the %s", site->action ? site->action : "access");
  if (site->thread) text_printf(&text, " by %s", site->thread);
  if (place.file)
    text_printf(&text, " at %s:%d", path_name(place.file), place.line);
  else
    text_printf(&text, " at %s+0x%" PRIx64, function_name(reader->arena, site), site->frames.items->offset);
  return text_string(&text);
}

static const char *describe_race(const Reader *reader, const SanitizerRecord *record) {
  Strings others = {0};
  for (const SanitizerSite *site = record->sites.items + 1; site <= LIST_LAST(record->sites); site++)
    strings_intern(reader->arena, &others, describe_race_site(reader, record, site));
  return str_printf(reader->arena, "in shared memory, nothing orders %s and %s%s",
                    describe_race_site(reader, record, record->sites.items),
                    str_join(reader->arena, others, ", or "), record->is_warning ? ", within one warp" : "");
}

static bool share_a_line(const Finding *a, const Finding *b) {
  FOR_EACH (line, b->other_lines)
    if (finding_has_line(a, b->location.file, *line)) return true;
  return finding_has_line(a, b->location.file, b->location.line);
}

static bool is_race(const SanitizerRecord *record) {
  return record->sites.count > 1 && record->sites.items->action;
}

// A race is put where the value is read.
static Finding place_record(const Reader *reader, const SanitizerRecord *record) {
  const Meaning *meaning = meaning_of(reader, record);
  Finding finding = {meaning->rule,
                     record->is_warning && !is_race(record) ? SEVERITY_WARNING : SEVERITY_ERROR,
                     .fix = meaning->fix};
  FOR_EACH (site, record->sites)
    if (site->action && str_equal(site->action, "read"))
      finding_add_line(reader->arena, &finding, locate(reader, record, site));
  FOR_EACH (site, record->sites) finding_add_line(reader->arena, &finding, locate(reader, record, site));
  return finding;
}

typedef struct {
  Finding finding;
  const SanitizerRecord *first;
  uint64_t count;
} Group;

static bool belongs_to(const Group *group, const Finding *finding, const SanitizerRecord *record) {
  const SanitizerFrame *a = group->first->sites.items->frames.items, *b = record->sites.items->frames.items;
  if (group->finding.rule != finding->rule) return false;
  return finding->location.file ? share_a_line(&group->finding, finding)
                                : a->offset == b->offset && str_equal(a->function, b->function);
}

Findings sanitizer_findings(Arena *arena, const SanitizerLog *log, SanitizedCode code) {
  Reader reader = {arena, code};
  if (code.program && log->records.count)
    reader.lines = cubin_lines(arena, code.source, code.program->build.cubin);
  LIST(Group) groups = {0};
  FOR_EACH (record, log->records) {
    if (!record->sites.count) continue;
    Finding finding = place_record(&reader, record);
    size_t index = 0;
    while (index < groups.count && !belongs_to(&groups.items[index], &finding, record)) index++;
    if (index == groups.count) LIST_PUSH(arena, &groups, {finding, record});
    Group *group = &groups.items[index];
    finding_add_line(arena, &group->finding, finding.location);
    FOR_EACH (line, finding.other_lines)
      finding_add_line(arena, &group->finding, (Location){finding.location.file, *line});
    uint64_t hazards = 0;
    FOR_EACH (site, record->sites) hazards += site->hazards;
    group->count += hazards ? hazards : 1;
  }
  Findings findings = {0};
  FOR_EACH (group, groups) {
    const char *what = (is_race(group->first) ? describe_race : describe_access)(&reader, group->first);
    group->finding.message = group->count == 1 ? what
                                               : str_printf(arena, "%s; %s%" PRIu64 " more like it", what,
                                                            log->is_cut ? "at least " : "", group->count - 1);
    LIST_PUSH(arena, &findings, group->finding);
  }
  return findings;
}

// compute-sanitizer does not always tell the two of a pair apart.
static Rule family_of(Rule rule) {
  return rule == RULE_ASYNC_HAZARD ? RULE_SHARED_RACE
         : rule == RULE_WARP_MASK  ? RULE_BARRIER_DIVERGENCE
                                   : rule;
}

void report_merge(Report *report, size_t earlier_count, Finding finding) {
  static const char SEEN_TWICE[] = "; compute-sanitizer saw it too";
  for (size_t i = 0; i < report->findings.count; i++) {
    Finding *known = &report->findings.items[i];
    if (family_of(known->rule) != family_of(finding.rule) || known->severity > finding.severity ||
        !share_a_line(known, &finding))
      continue;
    if (i < earlier_count && !str_ends(known->message, SEEN_TWICE))
      known->message = str_printf(report->arena, "%s%s", known->message, SEEN_TWICE);
    return;
  }
  FOR_EACH (known, report->findings)
    if (known->severity == SEVERITY_ERROR && finding.severity == SEVERITY_ERROR &&
        known < report->findings.items + earlier_count && share_a_line(known, &finding))
      return finding_fold(report->arena, known, &finding, "");
  report_add(report, finding);
}
