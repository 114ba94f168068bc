#include "engine/compiler/instances.h"

enum { MOST_DEPTH = 8, MOST_INSTANCES = 256, MOST_STEPS = 4096 };

typedef struct {
  Arena *arena;
  const Source *source;
  Strings found;
  int steps;
} Finder;

// A token, in a function or in a macro's replacement.
typedef struct {
  const Token *at, *name;
  Span code;       // All of the function or the replacement.
  Span parameters; // The template's or the macro's.
  bool is_macro;
} Site;

static bool holds(Span span, const Token *token) { return token >= span.first && token < span.end; }

static const Item *function_around(Items items, const Token *token) {
  FOR_EACH (item, items)
    if (holds(item->whole, token))
      return item->kind == ITEM_RECORD     ? function_around(item->members, token)
             : item->kind == ITEM_FUNCTION ? item
                                           : NULL;
  return NULL;
}

// `name` is NULL if it is in neither.
static Site site_at(const Finder *finder, const SourceFile *file, const Token *token) {
  if (token->in_directive) {
    FOR_EACH (macro, finder->source->outline.declarations)
      if (declaration_is_macro(macro) && holds(macro->value, token))
        return (Site){token, macro->at, macro->value, macro->parameters, true};
    return (Site){token};
  }
  const Item *function = function_around(file->items, token);
  if (!function || !function->name || !holds(function->body, token)) return (Site){token};
  // In `Solver<T>::run`, the parameters are given wherever the class is named.
  const Token *name = function->name;
  FOR_TOKENS (owner, ((Span){function->head.first, function->name})) {
    const Token *close = token_is(owner + 1, "<") ? angle_closing(owner + 1, function->name) : NULL;
    if (close && close + 2 == function->name && token_is(close + 1, "::")) name = owner;
  }
  return (Site){token, name, function->whole, function->template_parameters};
}

// The value of the nearest `name = value;` before the site. `is_constant` says whether it can stand for the
// name.
static bool find_local(const Site *site, const Token *name, Span *value, bool *is_constant, bool *is_type) {
  for (const Token *token = site->at; --token > site->code.first;) {
    if (!tokens_equal(token, name) || token->in_directive != site->is_macro || holds(site->parameters, token))
      continue;
    const Token *start = token;
    while (start > site->code.first && !token_is_in(start - 1, "; { } (")) start--;
    Span before = {start, token};
    if (span_find(before, "typedef") && token_is(token + 1, ";"))
      return *value = (Span){span_find(before, "typedef") + 1, token}, *is_constant = *is_type = true;
    if (!token_is(token + 1, "=")) continue;
    *is_type = token_is(token - 1, "using");
    *is_constant = *is_type || span_find(before, "const constexpr enum");
    const Token *end =
        span_find_outside_brackets((Span){token + 2, site->code.end}, *is_type ? ";" : "; , }");
    *value = (Span){token + 2, end ? end : site->code.end};
    return true;
  }
  return false;
}

static void add_spaced(Text *text, const Token *token, bool is_first) {
  text_printf(text, "%s%.*s", is_first || token_touches_previous(token) ? "" : " ", token->length,
              token->start);
}

// False if the span has a local that is no constant.
static bool write_out_locals(const Site *site, Span span, int depth, Text *text) {
  FOR_TOKENS (token, span) {
    Span value;
    bool is_constant, is_type, is_qualified = token > span.first && token_is_in(token - 1, ":: . ->");
    if (token->in_directive && !span.first->in_directive) continue;
    if (token->kind != TOKEN_NAME || is_qualified || token_is(token + 1, "<") ||
        !find_local(site, token, &value, &is_constant, &is_type)) {
      add_spaced(text, token, token == span.first);
      continue;
    }
    Site earlier = *site;
    earlier.at = value.first - 2;
    text_add(text, is_type ? " " : " (");
    if (!is_constant || depth == MOST_DEPTH || !write_out_locals(&earlier, value, depth + 1, text))
      return false;
    text_add(text, is_type ? " " : ")");
  }
  return true;
}

// A template parameter's name is its last before any default.
static const Token *parameter_name(Span parameter, Span *fallback) {
  const Token *equals = span_find_outside_brackets(parameter, "=");
  *fallback = equals ? (Span){equals + 1, parameter.end} : (Span){0};
  return (equals ? equals : parameter.end) - 1;
}

// The text with the site's parameters replaced. NULL if it uses one that has no argument.
static const char *bind(Arena *arena, const Site *site, Span span, Spans arguments, int depth) {
  Spans parameters = span_split(arena, site->parameters, !site->is_macro);
  Text text = {arena};
  FOR_TOKENS (token, span) {
    size_t index = 0;
    Span fallback = {0};
    while (index < parameters.count &&
           !tokens_equal(token, parameter_name(parameters.items[index], &fallback)))
      index++;
    if (index == parameters.count) {
      add_spaced(&text, token, token == span.first);
      continue;
    }
    const char *value = index < arguments.count ? span_text(arena, arguments.items[index])
                        : fallback.first && depth < MOST_DEPTH
                            ? bind(arena, site, fallback, arguments, depth + 1)
                            : NULL;
    if (!value) return NULL;
    bool is_sum = !site->is_macro && !span_find(parameters.items[index], "typename class") &&
                  strpbrk(value, "+-*/<>?|&");
    text_printf(&text, is_sum ? "%s(%s)" : "%s%s", token == span.first ? "" : " ", value);
  }
  return text_string(&text);
}

static Span tokens_of(Arena *arena, const char *text) {
  Tokens tokens = lex(arena, text, 1, 1).tokens;
  return (Span){tokens.items, LIST_LAST(tokens)};
}

static void resolve(Finder *finder, const Site *site, const char *instance, int depth);

// The template arguments after `name`; a `>>` may close an inner list too.
static const char *angle_text(Arena *arena, const Token *name, const Token *end) {
  const Token *close = token_is(name + 1, "<") ? angle_closing(name + 1, end) : NULL;
  return close ? str_printf(arena, "%s%.*s", span_text(arena, (Span){name + 2, close}), close->length - 1,
                            close->start)
               : NULL;
}

// In a template's own declaration, its arguments are still parameters.
static bool is_own_head(const SourceFile *file, const Token *token) {
  FOR_EACH (item, file->items)
    if (holds(item->head, token)) return item->template_parameters.first;
  return false;
}

static void resolve_at_callers(Finder *finder, const Site *site, Span instance, int depth) {
  Arena *arena = finder->arena;
  FOR_EACH (file, finder->source->files) {
    FOR_EACH (token, file->lexed.tokens) {
      if (token == site->name || token->is_aside || !tokens_equal(token, site->name)) continue;
      Site caller = site_at(finder, file, token);
      const char *given = site->is_macro ? "" : angle_text(arena, token, LIST_LAST(file->lexed.tokens));
      Span arguments = site->is_macro && site->parameters.first && token_is(token + 1, "(")
                           ? (Span){token + 2, token_closing(token + 1)}
                           : tokens_of(arena, given ? given : "");
      const char *bound = bind(arena, site, instance, span_split(arena, arguments, !site->is_macro), 0);
      if (bound && !(token->in_directive && !caller.name) && !is_own_head(file, token))
        resolve(finder, &caller, bound, depth + 1);
    }
  }
}

static bool has_parameter(Arena *arena, const Site *site, Span instance) {
  Spans parameters = span_split(arena, site->parameters, true);
  FOR_EACH (parameter, parameters)
    FOR_TOKENS (token, instance)
      if (tokens_equal(token, parameter_name(*parameter, &(Span){0}))) return true;
  return false;
}

static void resolve(Finder *finder, const Site *site, const char *instance, int depth) {
  Arena *arena = finder->arena;
  Text text = {arena};
  if (depth > MOST_DEPTH || finder->steps++ > MOST_STEPS || finder->found.count == MOST_INSTANCES) return;
  if (site->name && !write_out_locals(site, tokens_of(arena, instance), 0, &text)) return;
  Span span = tokens_of(arena, site->name ? text_string(&text) : instance);
  if (site->name && (site->is_macro || has_parameter(arena, site, span)))
    return resolve_at_callers(finder, site, span, depth);
  // PyTorch's dispatch macros declare scalar_t, and always try float.
  Text spelled = {arena};
  FOR_TOKENS (token, span)
    if (token_is(token, "scalar_t") && !outline_find(&finder->source->outline, "scalar_t"))
      text_add(&spelled, " float");
    else if (!token_is(token, "##"))
      add_spaced(&spelled, token, token == span.first || token_is(token - 1, "##"));
  strings_intern(arena, &finder->found, spelled.data);
}

static bool has_only_defaults(Arena *arena, const Declaration *kernel) {
  Spans parameters = span_split(arena, kernel->template_parameters, true);
  FOR_EACH (parameter, parameters)
    if (!span_find_outside_brackets(*parameter, "=")) return false;
  return true;
}

// In a macro, `sum_##type##_kernel<N><<<` launches whatever its calls make of the name.
static Strings pasted_instances(Arena *arena, const Source *source) {
  Finder finder = {arena, source};
  FOR_EACH (macro, source->outline.declarations) {
    const Token *first = NULL;
    if (macro->kind != DECLARED_FUNCTION_MACRO) continue;
    FOR_TOKENS (token, macro->value) {
      if (!token_is(token, "##") && !token_is(token - 1, "##")) first = token;
      const char *arguments = first && first != token ? angle_text(arena, token, macro->value.end) : NULL;
      if (arguments && span_find((Span){token, macro->value.end}, "<<<"))
        resolve(&finder, &(Site){token, macro->at, macro->value, macro->parameters, true},
                str_printf(arena, "%s<%s>", span_text(arena, (Span){first, token + 1}), arguments), 0);
    }
  }
  return finder.found;
}

static void find_for(Finder *finder, const Declaration *kernel) {
  Arena *arena = finder->arena;

  FOR_EACH (file, finder->source->files) {
    FOR_EACH (token, file->lexed.tokens) {
      if (token->is_aside || !tokens_equal(token, kernel->at)) continue;
      const char *arguments = angle_text(arena, token, LIST_LAST(file->lexed.tokens));
      if (token_is(token + 1, "<<<") && has_only_defaults(arena, kernel)) arguments = "";
      Site site = site_at(finder, file, token);
      if (arguments && site.name)
        resolve(finder, &site, str_printf(arena, "%s%s<%s>", kernel->scope, kernel->name, arguments), 0);
    }
  }
}

Strings instances_find(Arena *arena, const Source *source, Strings *left_out) {
  enum { MOST_TOKENS = 20000 }; // Of all the instances' bodies together.
  Strings chosen = {0}, pasted = pasted_instances(arena, source);
  ptrdiff_t tokens = 0;
  FOR_EACH (kernel, source->outline.declarations) {
    if (kernel->kind != DECLARED_TEMPLATE_KERNEL) continue;
    Finder finder = {arena, source};
    find_for(&finder, kernel);
    FOR_EACH (instance, pasted)
      if (word_is_in(*instance, strcspn(*instance, "< "), kernel->name))
        strings_intern(arena, &finder.found, str_printf(arena, "%s%s", kernel->scope, *instance));
    const Item *function = function_around(source->files.items[kernel->file].items, kernel->at);
    FOR_EACH (instance, finder.found) {
      tokens += function ? function->whole.end - function->whole.first : 0;
      strings_intern(arena, instance == finder.found.items || tokens <= MOST_TOKENS ? &chosen : left_out,
                     *instance);
    }
  }
  return chosen;
}
