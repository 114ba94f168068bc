#include "agents/optimizer/edits.h"

void change_replace(Arena *arena, Change *change, Span span, const char *text) {
  LIST_PUSH(arena, &change->edits,
            {span.first->start, (size_t)(token_end(span.end - 1) - span.first->start), text});
}

void change_insert(Arena *arena, Change *change, const char *at, const char *text) {
  LIST_PUSH(arena, &change->edits, {at, 0, text});
}

static bool is_within(const char *at, const char *text) {
  return (uintptr_t)at - (uintptr_t)text <= strlen(text);
}

// A script that was found in the file is a copy of its comment.
static const char *place_in_file(const Program *program, const char *at) {
  const Script *script = &program->script;
  FOR_EACH (comment, program->source.files.items->lexed.comments)
    if (comment->line == script->first_line && comment->column == script->first_column &&
        is_within(at, script->text))
      return comment->start + (at - script->text);
  return at;
}

static const char *edited(Arena *arena, const char *text, const Change *change) {
  Text result = {arena};
  bool *is_made = NEW_ARRAY(arena, bool, change->edits.count);
  for (const char *done = text;;) {
    const Edit *next = NULL;
    FOR_EACH (edit, change->edits)
      if (!is_made[edit - change->edits.items] && is_within(edit->at, done) && (!next || edit->at < next->at))
        next = edit;
    if (!next) return text_add(&result, done), text_string(&result);
    text_add_bytes(&result, done, (size_t)(next->at - done)), text_add(&result, next->text);
    is_made[next - change->edits.items] = true, done = next->at + next->length;
  }
}

Version version_with(Arena *arena, const Program *program, Version version, const Change *change) {
  Change placed = {0};
  FOR_EACH (edit, change->edits)
    LIST_PUSH(arena, &placed.edits,
              {version.launch ? edit->at : place_in_file(program, edit->at), edit->length, edit->text});
  Version next = {edited(arena, program->source.files.items->text, &placed),
                  version.launch ? edited(arena, program->script.text, &placed) : NULL};
  FOR_EACH (flag, version.flags) LIST_PUSH(arena, &next.flags, *flag);
  if (change->flag) LIST_PUSH(arena, &next.flags, change->flag);
  return next;
}
