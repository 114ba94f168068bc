#include "tools/arguments.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static const char *dumped(Arena *arena, const json_t *value) {
  char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
  const char *copy = str_printf(arena, "%s", text);
  free(text);
  return copy;
}

static bool has_type(const json_t *value, const char *type) {
  switch (value ? json_typeof(value) : JSON_NULL) {
  case JSON_OBJECT: return str_equal(type, "object");
  case JSON_ARRAY: return str_equal(type, "array");
  case JSON_STRING: return str_equal(type, "string");
  case JSON_INTEGER: return str_is_in(type, "integer number");
  case JSON_REAL: return str_equal(type, "number");
  case JSON_NULL: return false;
  default: return str_equal(type, "boolean");
  }
}

// "-DA -DB" for an array, or "n=64 TILE=16" for an object.
static json_t *from_words(Arena *arena, const char *text, bool is_object) {
  json_t *value = is_object ? json_object() : json_array();
  Strings words = str_split(arena, text, ' ');
  FOR_EACH (word, words) {
    size_t length = strlen(*word) - str_ends(*word, ",");
    const char *item = str_copy(arena, *word, length), *equals = strchr(item, '=');
    if (!length) continue;
    if (is_object && !equals) return json_decref(value), NULL;
    if (is_object)
      json_object_setn_new(value, item, (size_t)(equals - item), json_string(equals + 1));
    else
      json_array_append_new(value, json_string(item));
  }
  return value;
}

// ["sm_80", "sm_90"], also inside a string, as "sm_80,sm_90". A new reference, or NULL.
static json_t *joined(Arena *arena, json_t *value) {
  json_t *array = json_is_string(value) ? json_loads(json_string_value(value), 0, NULL) : json_incref(value),
         *item;
  Text text = {arena};
  size_t index;
  json_array_foreach(array, index, item) {
    text_item(&text, ",", "%s", json_is_string(item) ? json_string_value(item) : dumped(arena, item));
  }
  json_decref(array);
  return text.size ? json_string(text.data) : NULL;
}

// [16, 16], "16x16" or "dim3(16, 16)" as 256. A new reference, or NULL.
static json_t *multiplied(Arena *arena, json_t *value) {
  const char *at = json_is_array(value) ? dumped(arena, value) : json_string_value(value);
  double product = 1;
  int extents = 0;
  if (at && str_starts(at, "dim3")) at += strlen("dim3");
  for (char *end; at && isdigit((unsigned char)*(at += strspn(at, "[]()x*, "))); at = end, extents++)
    product *= (double)strtoul(at, &end, 10);
  return extents && extents <= 3 && !*at && product < 0x1p53 ? json_integer((json_int_t)product) : NULL;
}

// A new reference to the value as `type`, or NULL.
static json_t *coerce(Arena *arena, json_t *value, const char *type) {
  if (has_type(value, type)) return json_incref(value);
  if (json_is_number(value) && str_equal(type, "string")) return json_string(dumped(arena, value));
  double real = json_real_value(value);
  if (json_is_real(value) && str_equal(type, "integer") && real == trunc(real) && fabs(real) < 0x1p63)
    return json_integer((json_int_t)real);
  if (!json_is_string(value)) return NULL;
  const char *text = str_trim(arena, json_string_value(value));
  json_t *parsed = json_loads(text, JSON_DECODE_ANY, NULL),
         *result = parsed ? coerce(arena, parsed, type) : NULL;
  json_decref(parsed);
  if (result || !str_is_in(type, "array object") || strchr("[{", *text)) return result;
  return from_words(arena, text, str_equal(type, "object"));
}

static bool check_limits(Task *task, const char *name, json_t *rule, json_t *value) {
  json_t *least = json_object_get(rule, "minimum"), *most = json_object_get(rule, "maximum"),
         *allowed = json_object_get(rule, "enum"), *item;
  double number = json_number_value(value);
  if (least && number < json_number_value(least))
    return FAIL(task, "`%s` must be %g or more", name, json_number_value(least));
  if (most && number > json_number_value(most))
    return FAIL(task, "`%s` must be %g or less", name, json_number_value(most));
  size_t index;
  json_array_foreach(allowed, index, item) {
    if (json_equal(item, value)) return true;
  }
  return !allowed || FAIL(task, "`%s` must be one of %s, not %.100s", name, dumped(task->arena, allowed),
                          dumped(task->arena, value));
}

static bool refuse_name(Task *task, json_t *properties, const char *name) {
  Strings names = {0};
  const char *known;
  json_t *rule;
  json_object_foreach(properties, known, rule) LIST_PUSH(task->arena, &names, known);
  const char *nearest = str_nearest(name, names);
  return FAIL(task, "there is no argument `%.100s`%s; the arguments are: %s", name,
              nearest ? str_printf(task->arena, " (did you mean `%s`?)", nearest) : "",
              str_join(task->arena, names, ", "));
}

// Models fill in arguments that they have no use for with null or "".
static bool is_absent(const json_t *value) {
  return !value || json_is_null(value) || (json_is_string(value) && !json_string_length(value));
}

// Puts each argument into `checked` with its schema's type, and the defaults of the others.
static bool check_all(Task *task, json_t *properties, json_t *arguments, json_t *checked) {
  const char *name;
  json_t *value, *rule;
  json_object_foreach(properties, name, rule)
      json_object_set(checked, name, json_object_get(rule, "default"));
  json_object_foreach(arguments, name, value) {
    if (!(rule = json_object_get(properties, name))) return refuse_name(task, properties, name);
    if (is_absent(value)) continue;
    const char *type = json_string_value(json_object_get(rule, "type"));
    json_t *typed = str_equal(name, "target")       ? joined(task->arena, value)
                    : str_is_in(name, "block grid") ? multiplied(task->arena, value)
                                                    : NULL;
    if (!typed) typed = coerce(task->arena, value, type);
    if (!typed)
      return FAIL(task, "`%s` must be of type %s, not %.100s", name, type, dumped(task->arena, value));
    json_object_set_new(checked, name, typed);
    if (!check_limits(task, name, rule, typed)) return false;
  }
  return true;
}

static bool read_string(Task *task, const char *name, const json_t *value, const char **string) {
  if (!value) return true;
  if (!json_is_string(value))
    return FAIL(task, "`%s` takes strings, not %.100s", name, dumped(task->arena, value));
  *string = str_printf(task->arena, "%s", json_string_value(value));
  return strlen(*string) == json_string_length(value) || FAIL(task, "`%s` holds a NUL character", name);
}

static bool read_strings(Task *task, json_t *checked, const char *name, Strings *strings) {
  size_t index;
  json_t *item;
  json_array_foreach(json_object_get(checked, name), index, item) {
    LIST_PUSH(task->arena, strings, NULL);
    if (!read_string(task, name, item, LIST_LAST(*strings))) return false;
  }
  return true;
}

static bool is_identifier(const char *name) {
  const char *at = name;
  while (isalnum((unsigned char)*at) || *at == '_') at++;
  return at > name && !*at && !isdigit((unsigned char)*name);
}

// A value is C++ text. An array is written as braces, for a dim3.
static bool read_value(Task *task, const char *argument, const char *name, json_t *value, const char **text) {
  *text = dumped(task->arena, value);
  if (json_is_array(value)) *text = str_printf(task->arena, "{%.*s}", (int)strlen(*text) - 2, *text + 1);
  if (json_is_string(value) && !read_string(task, argument, value, text)) return false;
  if (!is_identifier(name)) return FAIL(task, "`%s` has \"%.100s\", which is not a name", argument, name);
  return !(json_is_object(value) || json_is_null(value) || strpbrk(*text, "\r\n\\")) ||
         FAIL(task, "the value of %s in `%s` must be a number, or one line of C++", name, argument);
}

static bool read_settings(Task *task, json_t *set, Settings *settings) {
  const char *name;
  json_t *value;
  json_object_foreach(set, name, value) {
    LIST_PUSH(task->arena, settings, {str_printf(task->arena, "%s", name)});
    if (!read_value(task, "set", name, value, &LIST_LAST(*settings)->value)) return false;
  }
  return true;
}

// An array, or one string such as "16,32" or "[16, 32]". A new reference.
static json_t *values_of(Arena *arena, json_t *given) {
  if (json_is_array(given)) return json_incref(given);
  if (!json_is_string(given)) return json_pack("[O]", given);
  json_t *values = json_loads(json_string_value(given), 0, NULL);
  if (json_is_array(values)) return values;
  json_decref(values), values = json_array();
  Tokens tokens = lex(arena, str_plain_lines(arena, json_string_value(given)), 1, 1).tokens;
  Spans parts = span_split(arena, (Span){tokens.items, LIST_LAST(tokens)}, true);
  FOR_EACH (part, parts) json_array_append_new(values, json_string(span_text(arena, *part)));
  return values;
}

static bool read_space(Task *task, json_t *space, Dimensions *dimensions) {
  enum { MOST_VALUES = 1024 };
  const char *name, *text;
  json_t *given, *value;
  json_object_foreach(space, name, given) {
    Dimension dimension = {str_printf(task->arena, "%s", name)};
    json_t *values = values_of(task->arena, given);
    bool ok = json_array_size(values) <= MOST_VALUES ||
              FAIL(task, "`space` has over %d values for %.100s", MOST_VALUES, name);
    size_t index;
    json_array_foreach(values, index, value) {
      if ((ok = ok && read_value(task, "space", name, value, &text)))
        strings_intern(task->arena, &dimension.values, text);
    }
    json_decref(values);
    if (!ok) return false;
    LIST_PUSH(task->arena, dimensions, dimension);
  }
  return true;
}

static bool read_sweep(Task *task, json_t *sweep, Request *request) {
  enum { MOST_RUNS = 64 };
  if (json_array_size(sweep) > MOST_RUNS) return FAIL(task, "`sweep` has at most %d items", MOST_RUNS);
  size_t index;
  json_t *item;
  json_array_foreach(sweep, index, item) {
    json_t *set = coerce(task->arena, item, "object");
    if (!set)
      return FAIL(
          task,
          "each item of `sweep` is an object like `set`, as in [{\"n\": 64}, {\"n\": 1000}], not %.100s",
          dumped(task->arena, item));
    LIST_PUSH(task->arena, &request->sweep, {0});
    bool ok = read_settings(task, set, LIST_LAST(request->sweep));
    json_decref(set);
    if (!ok) return false;
  }
  return true;
}

static bool read_paths(Task *task, json_t *checked, const char *argument, Settings *paths) {
  const char *name;
  json_t *value;
  json_object_foreach(json_object_get(checked, argument), name, value) {
    LIST_PUSH(task->arena, paths, {str_printf(task->arena, "%s", name)});
    if (!read_string(task, argument, value, &LIST_LAST(*paths)->value)) return false;
  }
  return true;
}

static bool is_word(json_t *checked, const char *name, const char *word) {
  const char *value = json_string_value(json_object_get(checked, name));
  return value && str_equal(value, word);
}

static bool fill_request(Task *task, json_t *checked, Request *request, Options *options) {
  const struct {
    const char *name, **field;
  } strings[] = {
      {"file", &request->file},         {"source", &request->source}, {"launch", &request->launch},
      {"kernel", &request->kernel},     {"target", &request->target}, {"device", &request->device},
      {"show", &request->show},         {"lines", &request->lines},   {"output", &request->output},
      {"baseline", &request->baseline}, {"error", &request->error},   {"report", &request->report}};
  for (size_t i = 0; i < COUNT_OF(strings); i++)
    if (!read_string(task, strings[i].name, json_object_get(checked, strings[i].name), strings[i].field))
      return false;
  request->seed = (uint64_t)json_integer_value(json_object_get(checked, "seed"));
  request->block = (uint64_t)json_integer_value(json_object_get(checked, "block"));
  request->grid = (uint64_t)json_integer_value(json_object_get(checked, "grid"));
  const json_t *shared_bytes = json_object_get(checked, "shared_bytes");
  request->shared_bytes = shared_bytes ? json_integer_value(shared_bytes) : -1;
  request->pytorch = json_is_true(json_object_get(checked, "pytorch"));
  request->overwrite = json_is_true(json_object_get(checked, "overwrite"));
  request->sanitize = json_is_true(json_object_get(checked, "sanitize"));
  request->vary_sizes = json_is_true(json_object_get(checked, "vary_sizes"));
  request->lower_precision = json_is_true(json_object_get(checked, "lower_precision"));
  request->is_warm = is_word(checked, "cache", "warm");
  request->focus = is_word(checked, "focus", "memory")      ? FOCUS_MEMORY
                   : is_word(checked, "focus", "compute")   ? FOCUS_COMPUTE
                   : is_word(checked, "focus", "occupancy") ? FOCUS_OCCUPANCY
                                                            : FOCUS_ALL;
  request->full_detail = is_word(checked, "detail", "full");
  *options =
      (Options){is_word(checked, "format", "json"), json_number_value(json_object_get(checked, "timeout_s"))};
  return read_strings(task, checked, "flags", &request->flags) &&
         read_strings(task, checked, "print", &request->print) &&
         read_strings(task, checked, "metrics", &request->metrics) &&
         read_sweep(task, json_object_get(checked, "sweep"), request) &&
         read_space(task, json_object_get(checked, "space"), &request->space) &&
         read_paths(task, checked, "save", &request->save) &&
         read_settings(task, json_object_get(checked, "set"), &request->set);
}

bool arguments_read(Task *task, json_t *schema, json_t *arguments, Request *request, Options *options) {
  json_t *given = is_absent(arguments) ? json_object() : coerce(task->arena, arguments, "object");
  json_t *checked = json_object();
  bool ok = (given || FAIL(task, "the arguments must be an object")) &&
            check_all(task, json_object_get(schema, "properties"), given, checked) &&
            fill_request(task, checked, request, options);
  json_decref(given);
  json_decref(checked);
  return ok;
}
