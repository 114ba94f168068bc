#include "engine/launch/updates.h"

static const char ATOMIC_UPDATES[] = "+= -= |= &= ^= ++ --", OTHER_UPDATES[] = "*= /= %= <<= >>=";

// From a buffer's name to the end of its subscripts and members.
static Span element_at(const Token *name) {
  const Token *end = name + 1;
  while (token_is_in(end, "[ .") && end[1].kind != TOKEN_END)
    end = (token_is(end, "[") ? token_closing(end) : end + 1) + 1;
  return (Span){name, end};
}

static Spans elements_in(Arena *arena, Span code, const PlanBuffer *buffer) {
  Spans elements = {0};
  for (const Token *token = code.first; token < code.end; token++)
    if (token_is(token, buffer->name) && (buffer->is_scalar || token_is(token + 1, "[")) &&
        !token_is(token - 1, "."))
      LIST_PUSH(arena, &elements, element_at(token));
  return elements;
}

// Each loop index is a whole subscript.
static bool is_surely_private(Span element, Axes loops) {
  FOR_EACH (loop, loops) {
    const Token *open = element.first + 1;
    while (token_is(open, "[") && !(token_is(open + 1, loop->name) && token_is(open + 2, "]")))
      open = token_closing(open) + 1;
    if (!token_is(open, "[")) return false;
  }
  return true;
}

// Some loop index has no part in the subscripts, except through another buffer's contents, and no local
// variable could stand for it.
static bool is_surely_shared(const Scope *scope, Span element, Axes loops) {
  Arena *arena = scope->task->arena;
  Strings indices = {0}, seen = {0};
  FOR_EACH (loop, loops) LIST_PUSH(arena, &indices, loop->name);
  for (const Token *token = element.first + 1; token < element.end; token++) {
    if (token->kind != TOKEN_NAME || token_is(token - 1, ".")) continue;
    const char *name = token_text(arena, token);
    const Symbol *symbol = scope_find(scope, token);
    if (strings_find(indices, name) >= 0)
      strings_intern(arena, &seen, name);
    else if (symbol && symbol->kind == SYMBOL_BUFFER)
      token = element_at(token).end - 1;
    else if (!symbol)
      return false;
  }
  return seen.count < indices.count;
}

static bool is_read(Arena *arena, Span element, Spans elements) {
  FOR_EACH (other, elements)
    if (!token_is(other->end, "=") && str_equal(span_text(arena, *other), span_text(arena, element)))
      return true;
  return false;
}

static bool check_buffer(Scope *scope, const PlanBuffer *buffer, const Expectation *expectation,
                         Spans *shared) {
  Arena *arena = scope->task->arena;
  Spans elements = elements_in(arena, expectation->statement->expect.code, buffer);
  bool has_value = buffer->has_contents;
  FOR_EACH (element, elements) has_value |= token_is(element->end, "=");
  FOR_EACH (element, elements) {
    bool is_atomic = token_is_in(element->end, ATOMIC_UPDATES) || token_is_in(element->first - 1, "++ --");
    bool is_update = is_atomic || token_is_in(element->end, OTHER_UPDATES);
    if (is_update && !has_value)
      return SCOPE_FAIL(scope, element->first,
                        "`%s` has no contents for this to start from; declare it with `= 0`, or assign the "
                        "element first",
                        buffer->name);
    if (is_atomic && !is_surely_private(*element, expectation->axes)) LIST_PUSH(arena, shared, *element);
    bool is_rewritten = is_update || (token_is(element->end, "=") && is_read(arena, *element, elements));
    if (is_rewritten && !is_atomic && is_surely_shared(scope, *element, expectation->axes))
      return SCOPE_FAIL(
          scope, element->first,
          "the passes of this `for` run in parallel, and would race on `%s`; use `+=` for a sum, or "
          "move the loop inside the braces, where it runs in order",
          span_text(arena, *element));
  }
  return true;
}

bool updates_find_shared(Scope *scope, const Problem *problem, const Expectation *expectation,
                         Spans *shared) {
  FOR_EACH (buffer, expectation->buffers)
    if (!check_buffer(scope, &problem->buffers.items[buffer->buffer], expectation, shared)) return false;
  return true;
}
