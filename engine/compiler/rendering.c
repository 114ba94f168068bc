// Turns a source into the unit that a compiler sees.
#include "engine/compiler/headers.h"

#include <sys/param.h>

static const char IMPLICIT_HEADER[] = "kernels/standins/implicit.h", HEADERS_PATH[] = "/cuda-mcp/headers";

// Each token's replacement, as for SourceFile.replacements.
typedef const char **Edits;

static int count_newlines(const Token *token) {
  int count = 0;
  for (int i = 0; i < token->length; i++) count += token->start[i] == '\n';
  return count;
}

static void add_token(Text *text, const Token *token, const char *replacement) {
  if (replacement)
    text_add(text, replacement);
  else
    text_add_bytes(text, token->start, (size_t)token->length);
}

// Comments are left out, so editing one, the launch script included, does not cost a compile.
static const char *render_whole(Arena *arena, const SourceFile *file, Edits edits) {
  Text text = {arena};
  int line = 1, column = 1, directive_line = 0;
  const Token *tokens = file->lexed.tokens.items;
  for (const Token *token = tokens; token->kind != TOKEN_END; token++) {
    const char *replacement = edits[token - tokens];
    if (replacement && !*replacement) continue;
    for (; line < token->line; line++, column = 1)
      text_add(&text, token->in_directive && !token->starts_line && line >= directive_line ? " \\\n" : "\n");
    if (token->starts_line) directive_line = line;
    text_repeat(&text, ' ', (size_t)MAX(token->column - column, 0));
    add_token(&text, token, replacement);
    column = token->column + token->length;
    if (!replacement) line += count_newlines(token);
  }
  text_add(&text, "\n");
  return text.data;
}

// `const float` is not a constant expression in C++, but the script may look it up as one.
static bool *tokens_needing_constexpr(Arena *arena, const Source *source, int file) {
  Tokens tokens = source->files.items[file].lexed.tokens;
  bool *marks = NEW_ARRAY(arena, bool, tokens.count);
  FOR_EACH (declaration, source->outline.declarations) {
    if (declaration->kind != DECLARED_CONSTANT || declaration->file != file) continue;
    Span head = {declaration->whole.first, declaration->at};
    const Token *word = span_find(head, "const");
    if (word && !span_find(head, "constexpr extern volatile * &")) marks[word - tokens.items] = true;
  }
  return marks;
}

static const char *render_skeleton(Arena *arena, const Source *source, int index, Edits edits) {
  const SourceFile *file = &source->files.items[index];
  const Token *tokens = file->lexed.tokens.items;
  const bool *needs_constexpr = tokens_needing_constexpr(arena, source, index);
  Text text = {arena};
  bool was_directive = false;
  for (size_t i = 0; tokens[i].kind != TOKEN_END; i++) {
    const Token *token = &tokens[i];
    bool is_pragma = token->in_directive && token->starts_line && token_is(token + 1, "pragma");
    if (is_pragma && token_is_in(token + 2, "unroll nounroll")) {
      i = (size_t)(directive_end(token) - tokens) - 1;
      continue;
    }
    if (file->in_body[i] || (edits[i] && !*edits[i])) continue;
    if (token->in_directive ? token->starts_line : was_directive)
      text_add(&text, "\n");
    else if (i && !token_touches_previous(token))
      text_add(&text, " ");
    add_token(&text, token, needs_constexpr[i] ? "constexpr" : edits[i]);
    was_directive = token->in_directive;
  }
  text_add(&text, "\n");
  return text.data;
}

static void describe_shared_variables(Arena *arena, const SourceFile *file, Edits edits) {
  const Token *tokens = file->lexed.tokens.items;
  for (const Token *token = tokens; token->kind != TOKEN_END; token++) {
    if (!file->in_body[token - tokens] || token->in_directive || !token_is(token, "__shared__")) continue;
    Text pointers = {arena};
    for (int angles = 0; token->kind != TOKEN_END && !token->in_directive && !token_is_in(token, "; ) }");
         token++) {
      angles += token_is(token, "<") - token_is(token, ">") - 2 * token_is(token, ">>");
      if (token->kind == TOKEN_NAME && !angles && token_is_in(token + 1, "[ , ;") &&
          !token_is(token - 1, "]"))
        text_printf(&pointers, " decltype(%.*s) *" SHARED_TYPE_PREFIX "%.*s;", token->length, token->start,
                    token->length, token->start);
      if (token_is_in(token, "( [ {") && (token = token_closing(token))->kind == TOKEN_END) return;
    }
    if (token->kind == TOKEN_END) return;
    if (token_is(token, ";") && !edits[token - tokens])
      edits[token - tokens] = str_printf(arena, ";%s", text_string(&pointers));
  }
}

// A macro that the toolkit's headers test must come before them, so then they cannot go first.
static bool configures_toolkit(const Source *source) {
  FOR_EACH (macro, source->outline.declarations)
    if (declaration_is_macro(macro) && headers_depend_on(macro->name)) return true;
  return false;
}

// What stands in place of a system header's name; NULL if the include goes.
static const char *operand_for(Arena *arena, const Source *source, const Include *include, bool has_prelude,
                               Unit *unit) {
  if (include->target >= 0 || has_prelude) return NULL;
  if (!source->needs_nvcc) return str_printf(arena, "\"%s\"", HEADERS_PATH);
  // nvcc has the system's headers, but maybe not those of every library.
  const char *path = str_printf(arena, "/cuda-mcp/optional-%zu", (size_t)(include - source->includes.items));
  LIST_PUSH(arena, &unit->files,
            {path, str_printf(arena, "#if __has_include(<%s>)\n#include <%s>\n#endif\n", include->name,
                              include->name)});
  return str_printf(arena, "\"%s\"", path);
}

static Edits edits_for(Arena *arena, const Source *source, int index, bool has_prelude, Unit *unit) {
  const SourceFile *file = &source->files.items[index];
  const Token *tokens = file->lexed.tokens.items;
  Edits edits = NEW_ARRAY(arena, const char *, file->lexed.tokens.count);
  for (size_t i = 0; i < file->lexed.tokens.count; i++)
    edits[i] = file->is_dropped[i] ? "" : file->replacements[i];
  FOR_EACH (include, source->includes) {
    if (include->file != index || include->fate == INCLUDE_KEPT) continue;
    const char *operand = operand_for(arena, source, include, has_prelude, unit);
    FOR_TOKENS (token, include->directive)
      edits[token - tokens] = operand && token < include->directive.first + 2 ? NULL : "";
    if (operand) edits[include->directive.first + 2 - tokens] = operand;
  }
  return edits;
}

Unit source_unit(Arena *arena, const Source *source, Target target, Rendering rendering) {
  Unit unit = {.reads_disk = source->reads_disk, .needs_nvcc = source->needs_nvcc}, optional = {0};
  bool has_prelude = !source->needs_nvcc && !configures_toolkit(source);
  LIST_PUSH(arena, &unit.options, str_printf(arena, "-arch=%s", target_name(arena, target)));
  if (!source->needs_nvcc) LIST_PUSH(arena, &unit.options, str_printf(arena, "-include=%s", IMPLICIT_HEADER));
  // What is left without __device__ is constexpr.
  LIST_PUSH(arena, &unit.options, "-default-device");
  if (source->launches_on_device) LIST_PUSH(arena, &unit.options, "-rdc=true");
  for (int i = 0; i < (int)source->files.count; i++) {
    const SourceFile *file = &source->files.items[i];
    if (!file->is_needed) continue;
    Edits edits = edits_for(arena, source, i, has_prelude, &optional);
    if (rendering == RENDER_DEBUG) describe_shared_variables(arena, file, edits);
    LIST_PUSH(arena, &unit.files,
              {file->path, rendering != RENDER_SKELETON ? render_whole(arena, file, edits)
                                                        : render_skeleton(arena, source, i, edits)});
    if (str_starts(file->path, DEFINES_PATH))
      LIST_PUSH(arena, &unit.options, str_printf(arena, "-include=%s", file->path));
  }
  FOR_EACH (file, optional.files) LIST_PUSH(arena, &unit.files, *file);
  if (has_prelude)
    unit.prelude = source->prelude;
  else
    LIST_PUSH(arena, &unit.files, {HEADERS_PATH, str_printf(arena, "#pragma once\n%s", source->prelude)});
  unit_add_embedded(arena, &unit, "kernels/standins/");
  FOR_EACH (option, source->flags.options) strings_intern(arena, &unit.options, *option);
  FOR_EACH (directory, source->flags.include_directories)
    LIST_PUSH(arena, &unit.options, str_printf(arena, "-I%s", *directory));
  return unit;
}
