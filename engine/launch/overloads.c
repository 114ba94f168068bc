#include "engine/launch/overloads.h"

#include "engine/compiler/kernels.h"
#include "engine/launch/parameters.h"

typedef struct {
  Scope *scope;
  Arena *arena;
  const char *base, *written; // "ns::scale", and "<float>" or "".
  Strings given;              // The template arguments that are written.
  Expressions arguments;
  const Token *at;
  bool is_pending;
} Choice;

// One declaration that the name may mean.
typedef struct {
  const Declaration *declaration;
  Parameters parameters, template_parameters;
  const char **bindings; // For each template parameter: its argument, or NULL.
  Callee callee;
  const char *problem; // Why it is not meant, if that is known.
  int cost;            // The lowest is chosen.
} Candidate;

typedef LIST(Candidate) Candidates;

static Span tokens_of(Arena *arena, const char *text) {
  Tokens tokens = lex(arena, str_printf(arena, "(%s", text), 1, 1).tokens; // So that each has one before it.
  return (Span){tokens.items + 1, LIST_LAST(tokens)};
}

static int template_parameter(const Candidate *candidate, const Token *token) {
  FOR_EACH (parameter, candidate->template_parameters)
    if (parameter->name && tokens_equal(parameter->name, token))
      return (int)(parameter - candidate->template_parameters.items);
  return -1;
}

// The innermost namespace around the kernel that declares the name.
static const char *scope_of(const Choice *choice, const Candidate *candidate, const Token *name) {
  const char *scope = "";
  FOR_EACH (other, choice->scope->source->outline.declarations)
    if (!declaration_is_macro(other) && token_is(name, other->name) && strlen(other->scope) > strlen(scope) &&
        str_starts(candidate->declaration->scope, other->scope))
      scope = other->scope;
  return scope;
}

// Part of the declaration, as C++ that means the same at the end of the file. `omitted` may be NULL.
static const char *spell(const Choice *choice, const Candidate *candidate, Span span, const Token *omitted) {
  Text text = {choice->arena};
  for (const Token *token = span.first; token < span.end; token++) {
    if (token == omitted || token->in_directive || token_is(token, "__grid_constant__")) continue;
    bool is_free = token->kind == TOKEN_NAME && !token_is_in(token - 1, ". ::");
    int index = is_free ? template_parameter(candidate, token) : -1;
    if (text.size && !token_touches_previous(token)) text_add(&text, " ");
    if (index >= 0 && candidate->bindings[index]) {
      bool is_type = parameter_is_type(&candidate->template_parameters.items[index]);
      text_printf(&text, is_type ? "%s" : "(%s)", candidate->bindings[index]);
    } else {
      text_printf(&text, "%s%.*s", is_free ? scope_of(choice, candidate, token) : "", token->length,
                  token->start);
    }
  }
  return text_string(&text);
}

// ---- Deduction

// Binds the template parameters in the parameter's type to what stands in their place in the argument's.
static void match_types(const Choice *choice, Candidate *candidate, const Parameter *parameter,
                        const char *type) {
  Span actual = tokens_of(choice->arena, type), pattern = parameter->declarator;
  bool is_array = parameter->name && token_is(parameter->name + 1, "[");
  if (parameter->name) pattern.end = parameter->name;
  int stars = is_array;
  for (const Token *token = pattern.first; token < pattern.end; token++) stars += token_is(token, "*");
  while (stars-- && token_is(actual.end - 1, "*")) actual.end--;
  if (stars >= 0) return;
  const Token *open = span_find(pattern, "<"), *actual_open = span_find(actual, "<");
  Parameters patterns = {0}, actuals = {0};
  if (!open) LIST_PUSH(choice->arena, &patterns, {pattern});
  if (!open) LIST_PUSH(choice->arena, &actuals, {actual});
  if (open && actual_open && tokens_equal(open - 1, actual_open - 1)) {
    while (pattern.end > open + 1 && !token_is(--pattern.end, ">")) continue;
    patterns = parameters_split(choice->arena, (Span){open + 1, pattern.end});
    actuals = parameters_split(choice->arena, (Span){actual_open + 1, actual.end - 1});
  }
  for (size_t i = 0; i < patterns.count && i < actuals.count; i++) {
    Span part = patterns.items[i].declarator;
    while (part.first < part.end && token_is_qualifier(part.first)) part.first++;
    int index = template_parameter(candidate, part.first);
    if (index >= 0 && !candidate->bindings[index] && !token_is(part.first + 1, "::"))
      candidate->bindings[index] = span_text(choice->arena, actuals.items[i].declarator);
  }
}

static Value evaluate_aside(Choice *choice, size_t argument) {
  Value value = evaluate(choice->scope, choice->arguments.items[argument]);
  task_take_failure(choice->scope->task); // It is reported once the kernel is known.
  choice->is_pending |= value.kind == VALUE_PENDING;
  return value;
}

// Buffers decide first, so that 2.0 may be given for a T that they make float.
static void deduce(Choice *choice, Candidate *candidate) {
  for (int pointers_only = 1; pointers_only >= 0; pointers_only--) {
    for (size_t i = 0; i < candidate->parameters.count && i < choice->arguments.count; i++) {
      Value value = evaluate_aside(choice, i);
      bool is_pointer = value.kind == VALUE_POINTER;
      if (value_is_known(value) && is_pointer == pointers_only &&
          !(is_pointer && value.buffer == NULL_BUFFER))
        match_types(choice, candidate, &candidate->parameters.items[i],
                    type_spelling(choice->arena, &choice->scope->source->outline, value.type));
      // An alias such as std::bool_constant<true> shows its arguments only as it is written.
      const Expression *given = choice->arguments.items[i];
      if (!pointers_only && given->kind == EXPRESSION_CAST && span_find(given->type.span, "<") &&
          span_find(candidate->parameters.items[i].declarator, "<"))
        match_types(choice, candidate, &candidate->parameters.items[i],
                    span_text(choice->arena, given->type.span));
    }
  }
}

static bool is_pack(const Parameter *parameter) { return span_find(parameter->declarator, "..."); }

// "<float, 4>", with as many as are known; the compiler gives the rest their defaults.
static const char *template_arguments(Choice *choice, Candidate *candidate) {
  Parameters list = candidate->template_parameters;
  size_t count = choice->given.count;
  for (size_t i = 0; i < count && i < list.count; i++) candidate->bindings[i] = choice->given.items[i];
  if (count < list.count) deduce(choice, candidate);
  Text all = {choice->arena};
  FOR_EACH (given, choice->given) text_item(&all, ", ", "%s", *given);
  size_t kept = 0;
  for (size_t i = count; i < list.count; i++) {
    bool is_deduced = candidate->bindings[i];
    if (is_pack(&list.items[i]) && candidate->parameters.count && is_pack(LIST_LAST(candidate->parameters))) {
      for (size_t rest = candidate->parameters.count - 1; rest < choice->arguments.count; rest++) {
        Value value = evaluate_aside(choice, rest);
        if (value_is_known(value))
          text_item(&all, ", ", "%s",
                    type_spelling(choice->arena, &choice->scope->source->outline, value.type));
      }
      kept = all.size;
      break;
    }
    if (!is_deduced && !parameter_has_default(&list.items[i])) break;
    if (!is_deduced) candidate->bindings[i] = spell(choice, candidate, list.items[i].fallback, NULL);
    text_item(&all, ", ", "%s", candidate->bindings[i]);
    if (is_deduced) kept = all.size;
  }
  if (kept) return str_printf(choice->arena, "<%.*s>", (int)kept, all.data);
  return *choice->written ? choice->written : "<>";
}

// ---- Candidates

static const char *parameter_types(const Choice *choice, const Candidate *candidate) {
  Text types = {choice->arena};
  FOR_EACH (parameter, candidate->parameters)
    text_item(&types, ", ", "%s", spell(choice, candidate, parameter->declarator, parameter->name));
  return text_string(&types);
}

static void name_candidate(Choice *choice, Candidate *candidate) {
  const Declaration *declaration = candidate->declaration;
  Callee *callee = &candidate->callee;
  callee->declaration = declaration;
  callee->name = callee->address = str_printf(
      choice->arena, "%s%s%s", declaration->scope, declaration->name,
      declaration->kind == DECLARED_KERNEL ? choice->written : template_arguments(choice, candidate));
  FOR_EACH (parameter, candidate->parameters)
    if (parameter_has_default(parameter))
      LIST_PUSH(choice->arena, &callee->defaults, spell(choice, candidate, parameter->fallback, NULL));
}

static Candidate candidate_for(Choice *choice, const Declaration *declaration) {
  Arena *arena = choice->arena;
  Candidate candidate = {declaration, parameters_split(arena, declaration->parameters),
                         parameters_split(arena, declaration->template_parameters)};
  candidate.bindings = NEW_ARRAY(arena, const char *, candidate.template_parameters.count);
  name_candidate(choice, &candidate);
  return candidate;
}

// Whatever the names of their parameters, and the spaces between words.
static bool are_declared_alike(const Choice *choice, const Candidate *a, const Candidate *b) {
  Span left = tokens_of(choice->arena, parameter_types(choice, a)),
       right = tokens_of(choice->arena, parameter_types(choice, b));
  while (left.first < left.end && right.first < right.end && tokens_equal(left.first, right.first))
    left.first++, right.first++;
  return left.first == left.end && right.first == right.end && str_equal(a->callee.name, b->callee.name);
}

static void take_prototypes_defaults(Choice *choice, Candidate *candidate) {
  Declaration prototype = *candidate->declaration;
  FOR_EACH (file, choice->scope->source->files) {
    FOR_EACH (item, file->items) {
      if (item->kind != ITEM_STATEMENT || !item->parameters || !item->name ||
          !token_is(item->name, prototype.name) || !str_equal(item->scope, prototype.scope))
        continue;
      prototype.parameters = (Span){item->parameters + 1, token_closing(item->parameters)};
      prototype.template_parameters = item->template_parameters;
      Candidate declared = candidate_for(choice, &prototype);
      if (declared.callee.defaults.count > candidate->callee.defaults.count &&
          are_declared_alike(choice, candidate, &declared))
        candidate->callee.defaults = declared.callee.defaults;
    }
  }
}

// A name that is complete hides those that only end with it.
static Candidates find_candidates(Choice *choice) {
  Arena *arena = choice->arena;
  const char *ending = str_printf(arena, "::%s", choice->base + strspn(choice->base, ":"));
  Candidates candidates = {0};
  for (int is_partial = 0; is_partial < 2 && !candidates.count; is_partial++) {
    FOR_EACH (declaration, choice->scope->source->outline.declarations) {
      if (!declares_kernel(declaration) || !str_ends(ending, declaration->name)) continue;
      if (!(is_partial ? str_ends : str_equal)(
              str_printf(arena, "::%s%s", declaration->scope, declaration->name), ending))
        continue;
      Candidate candidate = candidate_for(choice, declaration);
      take_prototypes_defaults(choice, &candidate);
      bool is_repeat = false; // As in the two arms of an #if.
      FOR_EACH (earlier, candidates) is_repeat = is_repeat || are_declared_alike(choice, earlier, &candidate);
      if (!is_repeat) LIST_PUSH(arena, &candidates, candidate);
    }
  }
  return candidates;
}

// NULL, or why the address names no kernel.
static const char *look_up(Choice *choice, Callee *callee, const char *text) {
  const Lookup *lookup = lookups_ask(choice->arena, choice->scope->lookups, LOOKUP_KERNEL, text);
  choice->is_pending |= !lookup->answered;
  if (!lookup->answered || lookup->error) return lookup->error;
  if (lookup->type->kind != TYPE_FUNCTION) return "it is not a function";
  callee->type = lookup->type;
  return NULL;
}

bool callee_takes(const Callee *callee, size_t argument_count) {
  return argument_count <= callee->type->fields.count &&
         argument_count + callee->defaults.count >= callee->type->fields.count;
}

// As C++ ranks them: exact types before promotions, those before conversions, and a plain kernel before a
// template.
static int conversion_cost(Value given, const Type *wanted) {
  enum { PROMOTION = 1 << 8, CONVERSION = 1 << 16 };
  if (given.kind == VALUE_POINTER)
    return wanted->element && wanted->element->kind == TYPE_VOID ? CONVERSION : 0;
  if (given.kind != VALUE_NUMBER || types_match(given.type, wanted)) return 0;
  Format promoted = value_is_integer(given) ? FORMAT_I32 : FORMAT_F64;
  return wanted->kind == TYPE_NUMBER && wanted->format == promoted && given.type->bytes < wanted->bytes
             ? PROMOTION
             : CONVERSION;
}

static void weigh(Choice *choice, Candidate *candidate) {
  Callee *callee = &candidate->callee;
  callee->address = str_printf(choice->arena, "static_cast<void (*)(%s)>(&%s)",
                               parameter_types(choice, candidate), callee->name);
  candidate->problem = look_up(choice, callee, str_printf(choice->arena, "*%s", callee->address));
  if (!callee->type) return;
  if (!callee_takes(callee, choice->arguments.count))
    candidate->problem = str_printf(choice->arena, "it takes %s",
                                    str_count(choice->arena, callee->type->fields.count, "argument"));
  candidate->cost = candidate->declaration->kind == DECLARED_TEMPLATE_KERNEL;
  for (size_t i = 0; !candidate->problem && i < choice->arguments.count; i++) {
    const Type *wanted = callee->type->fields.items[i].type;
    Value value = evaluate_as(choice->scope, choice->arguments.items[i], wanted, CONVERT_ARGUMENT);
    const char *message = task_take_failure(choice->scope->task).message;
    choice->is_pending |= value.kind == VALUE_PENDING;
    if (value.kind == VALUE_FAILED) {
      const char *place_end = strstr(message, ": ");
      message = place_end ? place_end + 2 : message;
      candidate->problem = str_copy(choice->arena, message, strcspn(message, "\n"));
    }
    candidate->cost += conversion_cost(evaluate_aside(choice, i), wanted);
    const Parameter *parameter = i < candidate->parameters.count ? &candidate->parameters.items[i] : NULL;
    if (parameter && wanted->kind == TYPE_POINTER && token_is(parameter->declarator.first, "const"))
      candidate->cost += 2;
  }
}

// Two spellings of one kernel, as in the two arms of an #if.
static bool are_alike(const Candidate *a, const Candidate *b) {
  const Type *left = a->callee.type, *right = b->callee.type;
  if (!str_equal(a->callee.name, b->callee.name) || left->fields.count != right->fields.count) return false;
  for (size_t i = 0; i < left->fields.count; i++)
    if (!types_match(left->fields.items[i].type, right->fields.items[i].type)) return false;
  return true;
}

static bool choose_overload(Choice *choice, Candidates candidates, Callee *callee) {
  const Candidate *best = NULL;
  FOR_EACH (candidate, candidates) {
    weigh(choice, candidate);
    if (!candidate->problem && (!best || candidate->cost < best->cost)) best = candidate;
  }
  if (choice->is_pending) return true;
  bool is_tied = false;
  Text list = {choice->arena};
  FOR_EACH (candidate, candidates) {
    const Declaration *declaration = candidate->declaration;
    is_tied |= best && !candidate->problem && candidate->cost == best->cost && !are_alike(candidate, best);
    text_printf(&list, "\n  %s%s(%s)%s%s", declaration->scope, declaration->name,
                span_text(choice->arena, declaration->parameters), candidate->problem ? ": " : "",
                candidate->problem ? candidate->problem : "");
  }
  if (best && !is_tied) return *callee = best->callee, true;
  script_error(choice->scope->task, choice->scope->script, choice->at,
               best ? "several kernels called `%s` fit these arguments equally well; cast "
                      "the arguments, or give the namespace"
                    : "no kernel called `%s` takes these arguments",
               choice->base);
  return FAIL(choice->scope->task, "%s\nThey are:%s", choice->scope->task->failure.message, list.data);
}

bool callee_choose(Scope *scope, const char *name, Expressions arguments, const Token *at, Callee *callee) {
  Arena *arena = scope->task->arena;
  const char *written = name + strcspn(name, "<");
  Choice choice = {scope,
                   arena,
                   str_trim(arena, str_copy(arena, name, (size_t)(written - name))),
                   written,
                   .arguments = arguments,
                   .at = at};
  Parameters given = parameters_split(
      arena,
      tokens_of(arena, str_ends(written, ">") ? str_copy(arena, written + 1, strlen(written) - 2) : ""));
  FOR_EACH (each, given) LIST_PUSH(arena, &choice.given, span_text(arena, each->declarator));
  Candidates candidates = source_is_ptx(scope->source) ? (Candidates){0} : find_candidates(&choice);
  if (choice.is_pending) return true;
  if (candidates.count > 1) return choose_overload(&choice, candidates, callee);
  *callee = candidates.count
                ? candidates.items->callee
                : (Callee){name, name, .declaration = kernel_declaration(arena, scope->source, name)};
  const char *problem = look_up(&choice, callee, callee->name);
  // A function that is no kernel, such as the math library's norm, may have the same name.
  if (problem && candidates.count && strstr(problem, "overloaded function"))
    return *callee = (Callee){0}, choose_overload(&choice, candidates, callee);
  return !problem || SCOPE_FAIL(scope, at, "%s", kernel_refusal(arena, scope->source, name, problem));
}

Value callee_default(Scope *scope, const Callee *callee, size_t parameter, const Token *at) {
  const char *text = callee->defaults.items[parameter + callee->defaults.count - callee->type->fields.count];
  const Type *type = callee->type->fields.items[parameter].type;
  Scope sources = {scope->task, scope->script, scope->source, scope->lookups}; // Without the script's names.
  const Expression *expression = script_parse_expression(scope->task, scope->script, text);
  Value value = expression ? evaluate_as(&sources, expression, type, CONVERT_CAST) : (Value){VALUE_FAILED};
  if (value.kind == VALUE_FAILED && type->kind != TYPE_POINTER) { // The compiler may know better.
    task_take_failure(scope->task);
    value = evaluate_lookup(&sources, LOOKUP_VALUE,
                            str_printf(scope->task->arena, "static_cast<%s>(%s)", type->name, text), at);
  }
  if (value.kind == VALUE_FAILED)
    script_error(
        scope->task, scope->script, at,
        "the default of argument %zu, `%s`, is not a constant that a script can take; give the argument",
        parameter + 1, text);
  return value;
}
