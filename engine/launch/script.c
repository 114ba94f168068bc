#include "engine/launch/script.h"

#include <ctype.h>
#include <sys/param.h>

// Editors put a star at the start of each line of a comment. Blanks keep the columns.
static void blank_margin_stars(char *text) {
  for (int blanking = 0; blanking < 2; blanking++) {
    for (char *at = strchr(text, '\n'); at; at = strchr(at, '\n')) {
      at += strspn(at, " \t\r\n");
      if (*at && *at != '*') return;
      if (*at && blanking) *at = ' ';
    }
  }
}

// The text after "/* launch", or NULL. Prose such as "/* launch the kernel */" is not a script.
static const char *after_opening(const char *comment) {
  if (!str_starts(comment, "/*")) return NULL;
  const char *at = comment + 2 + strspn(comment + 2, "* \t\r\n");
  if (!str_starts(at, "launch")) return NULL;
  at += strlen("launch");
  at += *at == ':';
  return isspace((unsigned char)*at) ? at : NULL;
}

bool script_find(Arena *arena, const char *label, Tokens comments, Script *script) {
  FOR_EACH (comment, comments) {
    char *text = str_copy(arena, comment->start, (size_t)comment->length - strlen("*/"));
    const char *body = after_opening(text);
    if (!body) continue;
    bool stands_alone = strchr("\r\n", body[strspn(body, " \t")]) && strchr(body, ';');
    if (!stands_alone && !(strstr(body, "<<<") && strchr(body, ';'))) continue;
    for (char *at = text; at < body; at++)
      if (*at != '\n') *at = ' ';
    blank_margin_stars((char *)body);
    *script =
        (Script){.label = label, .text = text, .first_line = comment->line, .first_column = comment->column};
    return true;
  }
  return false;
}

Script script_from_text(const char *text) {
  return (Script){.label = "launch", .text = text, .first_line = 1, .first_column = 1};
}

bool script_declares_scalar(const Script *script, const char *name) {
  FOR_EACH (statement, script->statements)
    if (statement->kind == STATEMENT_SCALAR && token_is(statement->at, name)) return true;
  return false;
}

bool script_holds(const Script *script, const Token *token) {
  return (uintptr_t)token->start - (uintptr_t)script->text <= strlen(script->text);
}

static void list_statements(Arena *arena, Statements statements, StatementList *list) {
  FOR_EACH (statement, statements) {
    LIST_PUSH(arena, list, statement);
    if (statement->kind != STATEMENT_BLOCK) continue;
    const BlockStatement *block = &statement->block;
    const Statements parts[] = {block->start, block->step, block->body, block->otherwise};
    for (size_t i = 0; i < COUNT_OF(parts); i++) list_statements(arena, parts[i], list);
  }
}

StatementList script_all_statements(Arena *arena, const Script *script) {
  StatementList list = {0};
  list_statements(arena, script->statements, &list);
  return list;
}

void script_error(Task *task, const Script *script, const Token *at, const char *format, ...) {
  enum { CONTEXT_BYTES = 100 };
  va_list arguments;
  va_start(arguments, format);
  const char *message = str_vprintf(task->arena, format, arguments);
  va_end(arguments);
  if (!script_holds(script, at)) return task_record_failure(task, FAILURE_REQUEST, "in `set`: %s", message);

  const char *start = at->start;
  while (start > script->text && start[-1] != '\n' && at->start - start < CONTEXT_BYTES) start--;
  while (start < at->start && isspace((unsigned char)*start)) start++;
  int before = (int)(at->start - start), after = (int)MIN(strcspn(at->start, "\r\n"), CONTEXT_BYTES);
  task_record_failure(task, FAILURE_REQUEST, "%s:%d:%d: %s\n  %.*s\n  %*s^", script->label, at->line,
                      at->column, message, before + after, start, before, "");
}
