#include "agents/optimizer/rewrites.h"

static bool span_holds(Span span, const Token *token) { return token >= span.first && token < span.end; }

bool is_device_function(const Item *item) {
  return item->kind == ITEM_FUNCTION && item->body.first && span_find(item->head, "__device__");
}

const Item *workpiece_function_at(const Workpiece *piece, Location location) {
  if (!location.file || !str_equal(location.file, piece->file->label)) return NULL;
  const Item *found = NULL;
  FOR_EACH (item, piece->file->items)
    if (item->kind == ITEM_FUNCTION && item->body.first && item->parameters &&
        item->whole.first->line <= location.line && location.line <= item->whole.end[-1].line &&
        (!found || str_starts(piece->profile->kernel->name, token_text(piece->arena, item->name))))
      found = item;
  return found;
}

bool workpiece_open(Arena *arena, const Program *program, const Report *profiled, Workpiece *piece) {
  *piece = (Workpiece){arena, program, program->source.files.items, .profile = profiled->profile,
                       profiled->memory};
  if (!piece->profile || !(piece->kernel = workpiece_function_at(piece, piece->profile->kernel->location)))
    return false;
  StatementList statements = script_all_statements(arena, &program->script);
  FOR_EACH (each, statements) {
    bool is_its = false;
    FOR_LAUNCHES (launch, &program->plan.execution)
      is_its |=
          str_equal(launch->symbol, piece->profile->kernel->symbol) && span_holds((*each)->whole, launch->at);
    if (is_its && (*each)->kind == STATEMENT_LAUNCH) LIST_PUSH(arena, &piece->launches, *each);
  }
  return piece->launches.count;
}

void workpiece_offer(const Workpiece *piece, Change change) {
  if (change.edits.count || change.flag) LIST_PUSH(piece->arena, piece->changes, change);
}

Span workpiece_value_of(const Workpiece *piece, const Token *name) {
  const Program *program = piece->program;
  FOR_EACH (setting, program->options.settings)
    if (token_is(name, setting->name)) return (Span){0};
  StatementList statements = script_all_statements(piece->arena, &program->script);
  FOR_EACH (each, statements)
    if ((*each)->kind == STATEMENT_SCALAR && tokens_equal((*each)->at, name) && (*each)->scalar.value)
      return (*each)->scalar.value->span;
  const Declaration *declared = outline_find(&program->source.outline, token_text(piece->arena, name));
  bool is_own = declared && !declared->file &&
                (declared->kind == DECLARED_MACRO || declared->kind == DECLARED_CONSTANT);
  return is_own && declared->value.first < declared->value.end ? declared->value : (Span){0};
}

static bool span_uses(Span span, const char *words, const char *member) {
  FOR_TOKENS (token, span)
    if (token_is_in(token, words) && (!member || (token_is(token + 1, ".") && token_is(token + 2, member))))
      return true;
  return false;
}

bool workpiece_uses(const Workpiece *piece, const char *words, const char *member) {
  FOR_EACH (item, piece->file->items)
    if ((item == piece->kernel || is_device_function(item)) && span_uses(item->body, words, member))
      return true;
  FOR_EACH (declared, piece->program->source.outline.declarations)
    if (declaration_is_macro(declared) && span_uses(declared->value, words, member)) return true;
  return false;
}

bool workpiece_mentions(const Workpiece *piece, const char *words) {
  return workpiece_uses(piece, words, NULL);
}
