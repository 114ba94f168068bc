#include "engine/compiler/host_code.h"

#include "engine/compiler/headers.h"
#include "engine/compiler/roles.h"

// One item at file level, and what is decided about it.
typedef struct Part {
  const Item *item;
  SourceFile *file;
  Role role;
  bool is_kept;
} Part;

typedef struct {
  Arena *arena;
  Source *source;
  Names *names;
  LIST(Part *) parts;
  LIST(Name *) unvisited;
  bool pastes_names; // Some macro that is used has ##, so any name may be needed.
} Stripper;

// A macro that opens or closes a namespace has no semicolon, and so seems to be part of the next item.
static bool is_bracket_macro(Stripper *stripper, const Token *token) {
  if (token->kind != TOKEN_NAME || !token->starts_line || !token[1].starts_line) return false;
  FOR_EACH (macro, name_of(stripper->names, token)->macros) {
    const Token *open = span_find((*macro)->value, "{"), *close = span_find((*macro)->value, "}");
    if (!open != !close) return true;
  }
  return false;
}

static void drop(Stripper *stripper, SourceFile *file, Span span) {
  const Token *first = span.first;
  while (span.first < span.end && is_bracket_macro(stripper, span.first)) span.first++;
  FOR_TOKENS (token, span) {
    bool is_pragma = token->in_directive && token->starts_line && token_is(token + 1, "pragma");
    for (const Token *end = is_pragma ? directive_end(token) - 1 : token; token < end; token++)
      file->is_dropped[token - file->lexed.tokens.items] = true;
    file->is_dropped[token - file->lexed.tokens.items] |=
        is_pragma || !token->in_directive || first->in_directive;
  }
}

static void drop_host_members(Stripper *stripper, SourceFile *file, const Item *record) {
  FOR_EACH (member, record->members) {
    drop_host_members(stripper, file, member);
    if (!is_host_method(stripper->names, member)) continue;
    drop(stripper, file, member->whole);
    if (member->name) name_of(stripper->names, member->name)->is_host = true;
  }
}

// A macro may define a kernel together with the function that launches it.
static void drop_launchers_in_macro(Stripper *stripper, const Declaration *macro) {
  if (!span_find(macro->value, "__global__")) return;
  Items items = items_read(stripper->arena, macro->value);
  FOR_EACH (item, items)
    if (item->kind == ITEM_FUNCTION && role_of(stripper->names, item) == ROLE_HOST)
      drop(stripper, &stripper->source->files.items[macro->file], item->whole);
}

// ---- What each part declares

static bool opens_namespace(const Item *item) {
  return item->head.end - item->head.first > 2 && token_is(item->head.first, "using") &&
         token_is(item->head.first + 1, "namespace");
}

static void declare(Stripper *stripper, Part *part, const Token *token) {
  Name *name = name_of(stripper->names, token);
  name->is_host |= part->role == ROLE_HOST;
  if (part->role != ROLE_HOST) LIST_PUSH(stripper->arena, &name->parts, part);
}

static void declare_declarators(Stripper *stripper, Part *part, Span span) {
  bool in_value = false;
  FOR_OUTER_TOKENS (token, span) {
    const Token *close = token_is(token, "<") && !in_value ? angle_closing(token, span.end) : NULL,
                *next = token_step(token, span.end);
    if (close) token = close;
    in_value = token_is(token, "=") || (in_value && !token_is(token, ","));
    if (in_value || close) continue;
    if (token_is(token, "(") && token_is_in(token + 1, "* &") && token[2].kind == TOKEN_NAME)
      declare(stripper, part, token + 2);
    bool is_last = next == span.end || token_is_in(next, "= ; , [ ( { :") ||
                   (part->item->template_parameters.first && token_is(next, "<"));
    if (token->kind == TOKEN_NAME && is_last && !str_starts(token->start, "__align") &&
        !token_is_in(token, "__attribute__ alignas decltype"))
      declare(stripper, part, token);
  }
}

static void declare_part(Stripper *stripper, Part *part) {
  const Item *item = part->item;
  if (opens_namespace(item)) return;
  if (item->name) declare(stripper, part, item->name);
  if (item->kind == ITEM_STATEMENT && !is_function_declaration(item))
    declare_declarators(stripper, part, item->head);
  if (item->kind == ITEM_RECORD || item->kind == ITEM_ENUM)
    declare_declarators(stripper, part, (Span){item->body.end + 1, item->whole.end});
  if (item->kind == ITEM_ENUM) declare_declarators(stripper, part, item->body);
}

// ---- What is needed

static void use(Stripper *stripper, Name *name) {
  if (!name->is_used) LIST_PUSH(stripper->arena, &stripper->unvisited, name);
  name->is_used = true;
}

static void use_span(Stripper *stripper, const SourceFile *file, Span span) {
  FOR_TOKENS (token, span) {
    if ((file && file->is_dropped[token - file->lexed.tokens.items]) ||
        (token->in_directive && !span.first->in_directive))
      continue;
    stripper->pastes_names |= token_is(token, "##");
    stripper->source->launches_on_device |= file && token_is(token, "<<<");
    if (token->kind != TOKEN_NAME) continue;
    Name *name = name_of(stripper->names, token);
    name->is_std |= token - span.first >= 2 && token_is(token - 1, "::") && token_is(token - 2, "std") &&
                    !(token - span.first >= 4 && token_is(token - 4, "cuda"));
    name->is_scope |= token_is(token + 1, "::") || (token > span.first && token_is(token - 1, "namespace"));
    use(stripper, name);
  }
}

static void need_file(Stripper *stripper, SourceFile *file) {
  if (file->is_needed) return;
  file->is_needed = true;
  FOR_EACH (token, file->lexed.tokens)
    if (token->in_directive && token->starts_line && token_is_in(token + 1, "if ifdef ifndef elif include") &&
        !(token_is(token + 1, "include") && token[2].kind != TOKEN_NAME))
      use_span(stripper, NULL, (Span){token + 1, directive_end(token)});
  FOR_EACH (include, stripper->source->includes)
    if (include->target == file - stripper->source->files.items)
      need_file(stripper, &stripper->source->files.items[include->file]);
}

static void use_fragments(Stripper *stripper, const SourceFile *file, Span span) {
  Source *source = stripper->source;
  FOR_EACH (include, source->includes) {
    const Token *hash = include->directive.first;
    if (&source->files.items[include->file] != file || hash < span.first || hash >= span.end ||
        include->is_in_use || (!file->is_fragment && !span_find((Span){span.first, hash}, "{ ( =")) ||
        hash->is_aside)
      continue;
    include->is_in_use = true;
    if (include->target < 0) continue;
    SourceFile *fragment = &source->files.items[include->target];
    Span all = {fragment->lexed.tokens.items, LIST_LAST(fragment->lexed.tokens)};
    need_file(stripper, fragment);
    use_span(stripper, fragment, all);
    use_fragments(stripper, fragment, all);
  }
}

static void keep(Stripper *stripper, Part *part) {
  if (part->is_kept) return;
  part->is_kept = true;
  if (part->item->kind == ITEM_NAMESPACE) return;
  need_file(stripper, part->file);
  use_span(stripper, part->file, part->item->whole);
  use_fragments(stripper, part->file, part->item->whole);
}

static void follow_uses(Stripper *stripper) {
  while (stripper->unvisited.count) {
    const Name *name = stripper->unvisited.items[--stripper->unvisited.count];
    FOR_EACH (part, name->parts) keep(stripper, *part);
    FOR_EACH (file, name->undefined_in) need_file(stripper, &stripper->source->files.items[*file]);
    FOR_EACH (macro, name->macros) {
      SourceFile *file = &stripper->source->files.items[(*macro)->file];
      need_file(stripper, file);
      use_span(stripper, file, (*macro)->value);
    }
  }
}

// These are used without being named, so they are kept once what they are about is.
static bool has_become_relevant(Stripper *stripper, const Part *part) {
  const Item *item = part->item;
  const Token *first = item->head.first;
  if (part->role == ROLE_HOST || first == item->head.end) return false;
  if (part->role == ROLE_DEVICE && stripper->pastes_names) return true;
  if (opens_namespace(item))
    return headers_provide_namespace(stripper->source, item->head.end - 1) &&
           (part->file->is_needed || !token_is(item->head.end - 1, "std"));
  if (!token_is(first, "static_assert") && !(item->name && token_is(item->name, "operator"))) return false;
  FOR_TOKENS (token, item->head) {
    const Name *name =
        token->kind == TOKEN_NAME && token != item->name ? name_of(stripper->names, token) : NULL;
    if (name && name->parts.count && !name->is_used) return false;
    if (name && name->is_host && token_is(first, "static_assert")) return false;
  }
  return !token_is(first, "static_assert") || (part->file->is_needed && !span_find(item->head, "std"));
}

// Whether all that makes it a kernel is spelled out in its one declaration.
static bool is_plain_kernel(Stripper *stripper, const Item *item) {
  if (item->kind != ITEM_FUNCTION || !item->name || item->template_parameters.first ||
      !span_find(item->head, "__global__") ||
      span_find(item->head, "extern inline __forceinline__ __noinline__"))
    return false;
  FOR_TOKENS (token, ((Span){item->head.first, item->name + 1}))
    if (token->in_directive || (token->kind == TOKEN_NAME &&
                                names_mention(stripper->names, (Span){token, token + 1},
                                              "__launch_bounds__ __cluster_dims__ __maxnreg__ extern") &&
                                name_of(stripper->names, token)->macros.count))
      return false;
  return name_of(stripper->names, item->name)->parts.count == 1 &&
         !name_of(stripper->names, item->name)->is_used &&
         !span_find(item->head, "__cluster_dims__ __maxnreg__ __grid_constant__ __attribute__") &&
         !span_find(item->whole, "<<<");
}

// As an inline function that nothing calls, it is checked for errors, but no code is made for it.
static void demote(Stripper *stripper, Part *kernel) {
  const Item *item = kernel->item;
  const Token *bounds = span_find(item->head, "__launch_bounds__");
  kernel->file->replacements[span_find(item->head, "__global__") - kernel->file->lexed.tokens.items] =
      "__device__ inline __attribute__((unused))";
  if (bounds) drop(stripper, kernel->file, (Span){bounds, token_step(bounds + 1, item->head.end)});
}

static void keep_what_is_needed(Stripper *stripper, Wanted wanted) {
  Source *source = stripper->source;
  Tokens tokens = lex(stripper->arena, wanted.text, 1, 1).tokens;
  use_span(stripper, NULL, (Span){tokens.items, LIST_LAST(tokens)});
  follow_uses(stripper);
  FOR_EACH (part, stripper->parts)
    if (wanted.only_its_kernels && !stripper->pastes_names && !source->launches_on_device &&
        is_plain_kernel(stripper, (*part)->item))
      demote(stripper, *part);
  FOR_EACH (file, source->files)
    if (!source->has_host_code || !file->is_included) need_file(stripper, file);
  FOR_EACH (macro, source->outline.declarations)
    if (declaration_is_macro(macro) && headers_depend_on(macro->name))
      use(stripper, name_of(stripper->names, macro->at));
  // The main file's own device code is all checked; of its headers', only what it uses.
  FOR_EACH (each, stripper->parts) {
    Part *part = *each;
    if (part->role == ROLE_ALWAYS || (part->role != ROLE_HOST && !source->has_host_code) ||
        (part->role == ROLE_DEVICE && !part->file->is_included))
      keep(stripper, part);
  }
  do {
    follow_uses(stripper);
    FOR_EACH (part, stripper->parts)
      if (!(*part)->is_kept && has_become_relevant(stripper, *part)) keep(stripper, *part);
  } while (stripper->unvisited.count);
}

// A macro with no semicolon, or an arm that is not read, joins what follows it to the item.
static bool is_between_items(const Item *item, const Token *token) {
  return token->is_aside || !span_find((Span){item->whole.first, token}, "{ ( =") ||
         (item->kind == ITEM_FUNCTION && token > item->body.end);
}

// Includes come in the order in which their files were found, so a fragment is known before its own are seen.
static void find_fragments(Source *source) {
  FOR_EACH (include, source->includes) {
    const SourceFile *file = &source->files.items[include->file];
    bool is_inside = file->is_fragment;
    FOR_EACH (item, file->items)
      is_inside |= include->directive.first > item->whole.first &&
                   include->directive.first < item->whole.end &&
                   !is_between_items(item, include->directive.first);
    if (is_inside && include->target >= 0) source->files.items[include->target].is_fragment = true;
  }
}

// A header that only takes a macro away matters as much as one that defines it.
static void find_macros(Stripper *stripper) {
  Source *source = stripper->source;
  FOR_EACH (macro, source->outline.declarations)
    if (declaration_is_macro(macro))
      LIST_PUSH(stripper->arena, &name_of(stripper->names, macro->at)->macros, macro);
  FOR_EACH (file, source->files)
    FOR_EACH (token, file->lexed.tokens)
      if (token->in_directive && token->starts_line && token_is(token + 1, "undef") && !token[2].starts_line)
        LIST_PUSH(stripper->arena, &name_of(stripper->names, token + 2)->undefined_in,
                  (int)(file - source->files.items));
}

void host_code_remove(Arena *arena, Source *source, Wanted wanted) {
  source->names = (Names){arena};
  Stripper stripper = {arena, source, &source->names};
  find_macros(&stripper);
  find_fragments(source);
  FOR_EACH (file, source->files) {
    if (file->is_fragment) continue;
    FOR_EACH (item, file->items) {
      Part *part = arena_copy(arena, &(Part){item, file, role_of(&source->names, item)}, sizeof(Part));
      source->has_host_code |= part->role == ROLE_HOST && item->body.first;
      LIST_PUSH(arena, &stripper.parts, part);
      drop_host_members(&stripper, file, item);
    }
  }
  source->has_host_code |= headers_are_for_host(source);
  FOR_EACH (part, stripper.parts) {
    if (!source->has_host_code && (*part)->role == ROLE_HOST && is_garbled(&source->names, (*part)->item))
      (*part)->role = ROLE_ALWAYS;
    declare_part(&stripper, *part);
  }
  FOR_EACH (macro, source->outline.declarations)
    if (declaration_is_macro(macro)) drop_launchers_in_macro(&stripper, macro);
  keep_what_is_needed(&stripper, wanted);
  FOR_EACH (part, stripper.parts)
    if (!(*part)->is_kept) drop(&stripper, (*part)->file, (*part)->item->whole);
}
