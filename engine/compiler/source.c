#include "engine/compiler/source.h"

#include "engine/base/files.h"
#include "engine/base/toolkit.h"
#include "engine/compiler/compile_commands.h"
#include "engine/compiler/headers.h"
#include "engine/compiler/host_code.h"
#include "engine/compiler/instances.h"
#include "engine/compiler/ptx_source.h"

#include <ctype.h>

enum { MAIN_FILE, DEFINES_FILE, MOST_FILES = 4096 };

static SourceFile lex_file(Arena *arena, const char *path, const char *label, const char *text) {
  Lexed lexed = lex(arena, text, 1, 1);
  items_set_aside(arena, lexed.tokens);
  return (SourceFile){.path = path,
                      .label = label,
                      .text = text,
                      .lexed = lexed,
                      .items = items_read(arena, (Span){lexed.tokens.items, LIST_LAST(lexed.tokens)}),
                      .is_dropped = NEW_ARRAY(arena, bool, lexed.tokens.count),
                      .in_body = NEW_ARRAY(arena, bool, lexed.tokens.count),
                      .replacements = NEW_ARRAY(arena, const char *, lexed.tokens.count)};
}

static const char UNNAMED_PATH[] = "/cuda-mcp/source.cu";

static void add_file(Arena *arena, Source *source, const char *path, const char *label, const char *text) {
  SourceFile file = lex_file(arena, path, label, text);
  outline_add_file(arena, &source->outline, (int)source->files.count, file.lexed.tokens, file.items,
                   file.in_body);
  LIST_PUSH(arena, &source->files, file);
}

static void add_ptx_file(Arena *arena, Source *source, const char *path, const char *label,
                         const char *text) {
  Lexed lexed = lex(arena, text, 1, 1);
  SourceFile file = lex_file(arena, path, label, "");
  file.text = text, file.lexed.comments = lexed.comments;
  LIST_PUSH(arena, &source->files, file);
  source->ptx = lexed.tokens;
  ptx_outline(arena, source->ptx, &source->outline);
}

static void replace(const SourceFile *file, Span span, const char *text) {
  for (const Token *token = span.first; token < span.end; token++)
    file->replacements[token - file->lexed.tokens.items] = token == span.first ? text : "";
}

// A name that can stand between quotes in an #include, and in the compiler's own tables.
static const char *compiler_path(Arena *arena, const char *path) {
  Text plain = {arena};
  for (const unsigned char *at = (const unsigned char *)path; *at; at++)
    text_printf(&plain, isprint(*at) && !strchr("\"\\%", *at) ? "%c" : "%%%02x", *at);
  return text_string(&plain);
}

static const char *find_include(Arena *arena, const Source *source, const char *beside, const char *name) {
  const char *path = beside ? path_join(arena, beside, name) : "";
  FOR_EACH (directory, source->flags.include_directories)
    if (!file_is_regular(path)) path = path_join(arena, *directory, name);
  return file_is_regular(path) ? path_real(arena, path) : NULL;
}

static bool follow_include(Task *task, Source *source, Include include) {
  Arena *arena = task->arena;
  const SourceFile file = source->files.items[include.file];
  Span operand = {include.directive.first + 2, include.directive.end};
  bool is_quoted = operand.first->kind == TOKEN_STRING;
  if (!is_quoted && !token_is(operand.first, "<")) return source->reads_disk = true;
  const char *start = operand.first->start + 1,
             *name = include.name = str_copy(arena, start, strcspn(start, "\">\n"));
  const char *beside = path_directory(arena, path_join(arena, source->workspace, file.label));
  const char *path = find_include(arena, source, is_quoted ? beside : NULL, name), *text;
  // The compiler would look beside a symbolic link's target, and the cache would not know what it found.
  if (!path && is_quoted) path = find_include(arena, source, path_directory(arena, file.path), name);
  if (path && !str_starts(path, toolkit_find()->include)) {
    const char *included = compiler_path(arena, path), *label = path_relative(source->workspace, path);
    replace(&file, operand, str_printf(arena, "\"%s\"", included));
    if (!source_file_at(source, included)) {
      if (source->files.count == MOST_FILES)
        return FAIL(task, "the source includes over %d files", MOST_FILES);
      if (!file_read_text(task, path, label, MOST_SOURCE_BYTES, &text)) return false;
      add_file(arena, source, included, label, text);
      LIST_LAST(source->files)->is_included = true;
    }
    include.target = (int)(source_file_at(source, included) - source->files.items);
  }
  LIST_PUSH(arena, &source->includes, include);
  return true;
}

static bool is_include_guard(const Token *hash) {
  const Token *next = directive_end(hash);
  return token_is(hash + 1, "ifndef") && next->in_directive && token_is(next + 1, "define") &&
         tokens_equal(hash + 2, next + 2);
}

static bool follow_includes(Task *task, Source *source, int index) {
  const Tokens tokens = source->files.items[index].lexed.tokens;
  int conditions = 0;
  FOR_EACH (include, source->includes) conditions |= include->target == index && include->is_conditional;
  FOR_EACH (token, tokens) {
    if (!token->in_directive) continue;
    if (token_is(token, "__has_include") && token_is(token + 1, "("))
      source->reads_disk |= source->flags.include_directories.count || !token_is(token + 2, "<");
    if (!token->starts_line) continue;
    if (token != tokens.items || !is_include_guard(token))
      conditions += token_is_in(token + 1, "if ifdef ifndef") - token_is(token + 1, "endif");
    Span directive = {token, directive_end(token)};
    if (token_is(token + 1, "include") && token + 2 < directive.end &&
        !follow_include(task, source, (Include){index, -1, directive, .is_conditional = conditions > 0}))
      return false;
  }
  return true;
}

static const char *defines_text(Arena *arena, Strings defines) {
  Text text = {arena};
  FOR_EACH (define, defines) {
    const char *equals = strchrnul(*define, '=');
    text_printf(&text, "#define %.*s %s\n", (int)(equals - *define), *define, *equals ? equals + 1 : "1");
  }
  return text_string(&text);
}

bool source_load(Task *task, const char *workspace, const char *path, const char *text, Flags flags,
                 Source *source) {
  Arena *arena = task->arena;
  *source = (Source){.flags = flags, .workspace = workspace};
  if (!toolkit_require(task)) return false;
  if (!path) text = str_plain_lines(arena, text);
  const char *full = path_join(arena, workspace,
                               path                ? path
                               : text_is_ptx(text) ? "source.ptx"
                                                   : "source.cu");
  if (!text && !file_read_text(task, full, path, MOST_SOURCE_BYTES, &text)) return false;
  if (strlen(text) > MOST_SOURCE_BYTES)
    return FAIL(task, "the source is over the limit of %s", str_bytes(arena, MOST_SOURCE_BYTES));
  const char *real = path ? path_real(arena, full) : UNNAMED_PATH;
  bool is_ptx = str_ends(full, ".ptx") || text_is_ptx(text);
  (is_ptx ? add_ptx_file : add_file)(arena, source, compiler_path(arena, real ? real : full),
                                     path_relative(workspace, full), text);
  if (!is_ptx && !compile_commands_apply(task, workspace, path && real ? real : full, &source->flags))
    return false;
  add_file(arena, source, DEFINES_PATH, "flags", defines_text(arena, source->flags.defines));
  for (size_t i = 0; i < source->files.count; i++)
    if (!follow_includes(task, source, (int)i)) return false;
  return true;
}

// As a local, a member, a type or a template parameter.
static bool is_declared_at(const Token *name) {
  bool follows_type =
      name[-1].kind == TOKEN_NAME && !name[-1].in_directive && !token_is_in(name - 1, "return case const");
  return !name->in_directive &&
         (token_is(name + 1, "=") || (follows_type && token_is_in(name + 1, ", ; > ) {")));
}

// A name that the source tests in a directive, or uses as a macro is used, without defining it.
static bool expects_macro(const Source *source, const char *name) {
  bool is_capitals = !strpbrk(name, "abcdefghijklmnopqrstuvwxyz"), is_used = false;
  FOR_EACH (file, source->files) {
    FOR_EACH (token, file->lexed.tokens) {
      if (token->kind != TOKEN_NAME || !token_is(token, name)) continue;
      const Token *line = token;
      while (!line->starts_line) line--;
      if (token->in_directive && token_is_in(line + 1, "if ifdef ifndef elif")) return true;
      if (token > file->lexed.tokens.items && is_declared_at(token)) return false;
      is_used = true;
    }
  }
  return is_used && is_capitals;
}

static bool is_settable(const Declaration *declaration) {
  return declaration->kind != DECLARED_FUNCTION_MACRO && declaration->value.first;
}

bool source_set(Arena *arena, Source *source, const char *name, const char *value) {
  bool found = false;
  FOR_EACH (declaration, source->outline.declarations) {
    bool is_macro = declaration->kind == DECLARED_MACRO;
    if (!is_settable(declaration) || !str_equal(declaration->name, name)) continue;
    const SourceFile *file = &source->files.items[declaration->file];
    if (is_macro)
      replace(file, (Span){declaration->at, declaration->value.end}, str_printf(arena, "%s %s", name, value));
    else
      replace(file, declaration->value, value);
    found = true;
  }
  if (found || outline_find(&source->outline, name) || !expects_macro(source, name)) return found;
  source_define(arena, source, name, value);
  return true;
}

void source_define(Arena *arena, Source *source, const char *name, const char *value) {
  const char *path = str_printf(arena, "%s-%s", DEFINES_PATH, name);
  add_file(arena, source, path, "set", str_printf(arena, "#define %s %s\n", name, value));
}

Strings source_settable_names(Arena *arena, const Source *source) {
  Strings names = {0};
  FOR_EACH (declaration, source->outline.declarations)
    if (is_settable(declaration)) LIST_PUSH(arena, &names, declaration->name);
  return names;
}

void source_keep_device_code(Arena *arena, Source *source, Wanted wanted) {
  if (source_is_ptx(source)) return;
  if (!wanted.only_its_kernels) source->instances = instances_find(arena, source, &source->other_instances);
  wanted.text = str_printf(arena, "%s\n%s", str_join(arena, source->instances, "\n"), wanted.text);
  host_code_remove(arena, source, wanted);
  headers_choose(arena, source);
}

bool source_has_string(const Source *source, const char *text) {
  FOR_EACH (file, source->files)
    FOR_EACH (token, file->lexed.tokens)
      if (token->kind == TOKEN_STRING && !file->is_dropped[token - file->lexed.tokens.items] &&
          memmem(token->start, (size_t)token->length, text, strlen(text)))
        return true;
  return false;
}

const SourceFile *source_file_at(const Source *source, const char *path) {
  FOR_EACH (file, source->files)
    if (str_equal(file->path, path)) return file;
  return NULL;
}

const SourceFile *source_file_like(const Source *source, const char *path) {
  const SourceFile *exact = source_file_at(source, path), *main = source->files.items;
  if (exact || str_starts(path, toolkit_find()->include)) return exact;
  FOR_EACH (file, source->files)
    if (!str_starts(file->path, DEFINES_PATH) && str_equal(path_name(file->path), path_name(path)))
      return file;
  bool is_a_main_file = str_ends(path, ".cu") || str_equal(path, "default_program");
  return is_a_main_file && str_equal(main->path, UNNAMED_PATH) ? main : NULL;
}

Location source_location_of(const Source *source, const Declaration *declaration) {
  return (Location){source->files.items[declaration->file].label, declaration->at->line};
}

const char *source_line_text(Arena *arena, const Source *source, Location location) {
  FOR_EACH (file, source->files) {
    if (!location.file || !str_equal(file->label, location.file)) continue;
    const char *at = file->text;
    for (int line = 1; line < location.line && *at; at++) line += *at == '\n';
    return str_trim(arena, str_copy(arena, at, strcspn(at, "\n")));
  }
  return "";
}
