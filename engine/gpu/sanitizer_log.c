#include "engine/gpu/sanitizer_log.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static const char PREFIX[] = "=========";

// What follows `prefix`, in either case; or NULL.
static const char *after(const char *text, const char *prefix) {
  return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *beyond(const char *text, const char *part) {
  const char *found = strstr(text, part);
  return found ? found + strlen(part) : NULL;
}

static const char *last_of(const char *text, const char *part) {
  const char *last = NULL;
  for (const char *at = text; (at = strstr(at, part)); at++) last = at;
  return last;
}

// Takes the first "path:12" of `text`, and returns what follows it; or NULL.
static const char *read_place(Arena *arena, const char *text, SanitizerFrame *frame) {
  for (const char *colon = text; (colon = strchr(colon, ':')); colon++) {
    char *end;
    long line = isdigit((unsigned char)colon[1]) ? strtol(colon + 1, &end, 10) : 0;
    if (line <= 0 || line > INT32_MAX || !strchr(": ", *end)) continue;
    frame->path = str_copy(arena, text, (size_t)(colon - text)), frame->line = (int)line;
    return *end ? end + 1 : end;
  }
  return NULL;
}

// "f(int)+0x10 in a.cu:6", or in older releases "0x10 in a.cu:6:f(int)" and "a.cu:6:f(int) [0x10]". Any part
// may be missing.
static SanitizerFrame read_frame(Arena *arena, const char *text) {
  SanitizerFrame frame = {"", ""};
  text += strspn(text, " ");
  const char *offset = str_starts(text, "0x") ? text : NULL, *in = strstr(text, " in ");
  if (offset || !in) {
    const char *rest = offset ? (in ? in + strlen(" in ") : "") : text,
               *function = read_place(arena, rest, &frame);
    frame.function = function ? function : rest;
  } else {
    read_place(arena, in + strlen(" in "), &frame);
    frame.function = str_copy(arena, text, (size_t)(in - text));
  }
  for (const char *mark = "+:["; *mark && !offset; mark++) {
    const char *found = last_of(frame.function, (char[]){*mark, '0', 'x', 0});
    if (!found) continue;
    offset = found + 1;
    frame.function = str_trim(arena, str_copy(arena, frame.function, (size_t)(found - frame.function)));
  }
  if (offset) frame.has_offset = true, frame.offset = strtoull(offset, NULL, 16);
  return frame;
}

static SanitizerSite *add_site(Arena *arena, SanitizerRecord *record, const char *frame) {
  LIST_PUSH(arena, &record->sites, {0});
  SanitizerSite *site = LIST_LAST(record->sites);
  LIST_PUSH(arena, &site->frames, read_frame(arena, frame));
  return site;
}

// "Read access at f()+0x10 in a.cu:6 [4 hazards]", or "Write Thread (1,0,0) at f()+0x10 in a.cu:6".
static bool read_race_site(Arena *arena, const char *text, SanitizerRecord *record) {
  const char *rest = after(text, "Write ") ? after(text, "Write ") : after(text, "Read ");
  const char *place = rest ? beyond(rest, " at ") : NULL;
  if (!place) return false;
  const char *count = strstr(place, " hazard") ? last_of(place, " [") : NULL;
  SanitizerSite *site =
      add_site(arena, record, count ? str_copy(arena, place, (size_t)(count - place)) : place);
  site->action = after(text, "Write ") ? "write" : "read";
  site->hazards = count ? strtoull(count + strlen(" ["), NULL, 10) : 0;
  const char *thread = after(rest, "Thread ");
  if (thread) site->thread = str_printf(arena, "thread %.*s", (int)strcspn(thread, " "), thread);
  return true;
}

static void read_detail(Arena *arena, const char *text, SanitizerRecord *record) {
  SanitizerSite *site = record->sites.count ? LIST_LAST(record->sites) : NULL;
  const char *rest;
  if (after(text, "Host Frame") || after(text, "Saved host") || after(text, "in ") ||
      read_race_site(arena, after(text, "and ") ? after(text, "and ") : text, record))
    return;
  if ((rest = after(text, "at "))) {
    add_site(arena, record, rest);
  } else if (site && (rest = after(text, "Device Frame:"))) {
    LIST_PUSH(arena, &site->frames, read_frame(arena, rest));
  } else if (site && after(text, "by thread")) {
    site->thread = after(text, "by ");
  } else {
    if (!record->address && (after(text, "Address ") || after(text, "Access ")) &&
        (rest = strstr(text, "0x")))
      record->address = strtoull(rest, NULL, 16);
    LIST_PUSH(arena, &record->details, text);
  }
}

static SanitizerRecord read_headline(Arena *arena, const char *text) {
  SanitizerRecord record = {text, .is_warning = after(text, "Warning: ")};
  if (record.is_warning || after(text, "Error: ")) record.headline = beyond(text, ": ");
  const char *race = after(record.headline, "Race reported between ");
  const char *place = after(record.headline, "Deadlock detected") ? last_of(record.headline, " at ") : NULL;
  if (race && read_race_site(arena, race, &record)) record.headline = "Race reported";
  if (place) {
    add_site(arena, &record, place + strlen(" at "));
    record.headline = str_copy(arena, record.headline, (size_t)(place - record.headline));
  }
  return record;
}

static bool read_total(const char *text, SanitizerLog *log) {
  const char *count = beyond(text, " SUMMARY: ");
  if (strstr(text, "errors were not printed") || strstr(text, "errors were skipped"))
    return log->is_cut = true;
  if (str_equal(text, "COMPUTE-SANITIZER") || str_equal(text, "CUDA-MEMCHECK")) return log->has_banner = true;
  if (count && !after(text, "LEAK")) log->has_summary = true, log->errors += strtoull(count, NULL, 10);
  return count;
}

// A log that was pasted may have lost its indentation.
static bool continues_record(const char *text, size_t indentation) {
  enum { LEAST_INDENTATION = 3 };
  return indentation >= LEAST_INDENTATION ||
         word_is_in(text, strcspn(text, " "), "at by and in Address Access Saved Current Write Read") ||
         after(text, "Device Frame") || after(text, "Host Frame");
}

SanitizerLog sanitizer_log_read(Arena *arena, const char *text) {
  SanitizerLog log = {0};
  Strings lines = str_split(arena, str_plain_lines(arena, text), '\n');
  FOR_EACH (line, lines) {
    const char *start = beyond(*line, PREFIX);
    if (!start || *start != ' ') continue;
    const char *words = str_trim(arena, start);
    if (!*words || str_ends(words, "==") || read_total(words, &log)) continue;
    if (!continues_record(words, strspn(start, " ")))
      LIST_PUSH(arena, &log.records, read_headline(arena, words));
    else if (log.records.count)
      read_detail(arena, words, LIST_LAST(log.records));
  }
  return log;
}
