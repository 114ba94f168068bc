#include "engine/launch/value.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

// Holds every sum and every product that can matter.
__extension__ typedef __int128 Exact;

Value value_integer(Format format, Bits number) {
  return (Value){VALUE_NUMBER, type_of_format(format), integer_wrap(format, number)};
}

Value value_real(Format format, double number) {
  return (Value){VALUE_NUMBER, type_of_format(format), bits_of(float_round(format, number))};
}

Value value_problem(const char *problem) { return (Value){VALUE_FAILED, .problem = problem}; }

static Exact exact(Value value) {
  return format_is_signed(value.type->format) ? (Exact)(int64_t)value.number : (Exact)value.number;
}

double value_as_double(Value number) {
  return format_is_float(number.type->format) ? double_of(number.number) : (double)exact(number);
}

static bool fits(Format format, Exact number) { return exact(value_integer(format, (Bits)number)) == number; }

static Value integer_literal(const char *digits) {
  bool is_binary = digits[0] == '0' && (digits[1] == 'b' || digits[1] == 'B');
  char *suffix;
  errno = 0;
  Bits number = strtoull(is_binary ? digits + 2 : digits, &suffix, is_binary ? 2 : 0);
  if (errno || suffix[strspn(suffix, "uUlL")])
    return value_problem(errno ? "this number is too large" : NULL);
  bool is_unsigned = strpbrk(suffix, "uU"), is_long = strpbrk(suffix, "lL");
  static const Format formats[] = {FORMAT_I32, FORMAT_U32, FORMAT_I64};
  for (const Format *format = formats; format < formats + COUNT_OF(formats); format++) {
    bool allowed = format_is_signed(*format) ? !is_unsigned : is_unsigned || digits[0] == '0';
    if (allowed && (!is_long || *format == FORMAT_I64) && fits(*format, number))
      return value_integer(*format, number);
  }
  return value_integer(FORMAT_U64, number);
}

static Value character_literal(const char *text) {
  static const char letters[] = "ntr0\\'\"", meanings[] = "\n\t\r\0\\'\"";
  const char *escape = text[1] == '\\' ? strchr(letters, text[2]) : NULL;
  if (strlen(text) != (escape ? 4 : 3)) return value_problem("write this character's code as a number");
  return value_integer(FORMAT_I8, (Bits)(escape ? meanings[escape - letters] : text[1]));
}

Value value_of_literal(Arena *arena, const Token *token) {
  const char *text = token_text(arena, token);
  if (token->kind == TOKEN_CHARACTER) return character_literal(text);
  if (token->kind == TOKEN_STRING) return value_problem("a string has no use here");
  Text digits = {arena};
  for (const char *at = text; *at; at++) text_add_bytes(&digits, at, *at != '\'');
  text = text_string(&digits);
  Value value = value_problem(NULL);
  if (strpbrk(text, strpbrk(text, "xX") ? ".pP" : ".eE")) {
    char *suffix;
    double number = strtod(text, &suffix);
    if (!*suffix || str_is_in(suffix, "l L")) value = value_real(FORMAT_F64, number);
    if (str_is_in(suffix, "f F")) value = value_real(FORMAT_F32, strtof(text, NULL));
  } else {
    value = integer_literal(text);
  }
  if (value.kind == VALUE_FAILED && !value.problem)
    value.problem = str_printf(arena, "`%s` is not a number", text);
  return value;
}

static Format promoted(Value value) {
  Format format = value.type->format;
  if (format_bytes(format) >= 4) return format;
  return format_is_float(format) ? FORMAT_F32 : FORMAT_I32;
}

Format value_common_format(Value a, Value b) {
  Format left = promoted(a), right = promoted(b);
  if (format_is_float(left) || format_is_float(right)) return MAX(left, right);
  if (format_bytes(left) != format_bytes(right))
    return format_bytes(left) > format_bytes(right) ? left : right;
  return MIN(left, right);
}

static const char *text_of(Arena *arena, Value number) {
  return number_text(arena, number.type->format, number.number);
}

static Value convert_to_integer(Arena *arena, Value number, const Type *to, Conversion conversion) {
  double real = value_as_double(number);
  bool is_real = format_is_float(number.type->format), is_huge = !(fabs(real) < 0x1p65);
  Exact whole = is_huge ? 0 : is_real ? (Exact)real : exact(number);
  // -1 is the usual way to write an unsigned type's largest value.
  bool wraps = !is_real && (conversion == CONVERT_CAST || (!format_is_signed(to->format) && whole < 0 &&
                                                           fits(to->format + FORMAT_I8 - FORMAT_U8, whole)));
  if (is_huge || (!wraps && !fits(to->format, whole)))
    return value_problem(str_printf(arena, "%s does not fit in %s", text_of(arena, number), to->name));
  if (conversion == CONVERT_ARGUMENT && is_real && real != (double)whole)
    return value_problem(
        str_printf(arena, "%s is not a whole number, as %s needs", text_of(arena, number), to->name));
  return value_integer(to->format, (Bits)whole);
}

Value value_convert(Arena *arena, Value number, const Type *to, Conversion conversion) {
  if (format_is_float(to->format)) return value_real(to->format, value_as_double(number));
  if (to->format == FORMAT_BOOL) return value_integer(FORMAT_BOOL, value_as_double(number) != 0);
  return convert_to_integer(arena, number, to, conversion);
}

static Value checked_integer(Arena *arena, Format format, Exact result) {
  if (!format_is_signed(format) || fits(format, result)) return value_integer(format, (Bits)result);
  return value_problem(str_printf(arena, "the result, %.0f, overflows %s%s", (double)result,
                                  type_of_format(format)->name,
                                  format == FORMAT_I32 ? "; cast an operand to long long" : ""));
}

Value value_unary(Arena *arena, char operation, Value operand) {
  Format format = promoted(operand);
  if (operation == '!') return value_integer(FORMAT_BOOL, value_as_double(operand) == 0);
  if (format_is_float(format) && operation == '~') return value_problem("`~` needs an integer");
  if (format_is_float(format))
    return value_real(format, value_as_double(operand) * (operation == '-' ? -1 : 1));
  return checked_integer(arena, format,
                         operation == '+' ? exact(operand) : -exact(operand) - (operation == '~'));
}

static Value compare(const char *operation, bool less, bool equal, bool greater) {
  if (operation[0] == '!') return value_integer(FORMAT_BOOL, !equal);
  return value_integer(FORMAT_BOOL, (less && operation[0] == '<') || (greater && operation[0] == '>') ||
                                        (equal && operation[1] == '='));
}

static bool is_comparison(const char *operation) { return str_is_in(operation, "< > <= >= == !="); }

static Value real_binary(Arena *arena, const char *operation, Format format, double a, double b) {
  if (is_comparison(operation)) return compare(operation, a<b, a == b, a> b);
  switch (operation[0]) {
  case '+': return value_real(format, a + b);
  case '-': return value_real(format, a - b);
  case '*': return value_real(format, a * b);
  case '/': return value_real(format, a / b);
  default: return value_problem(str_printf(arena, "`%s` needs integers", operation));
  }
}

static Value integer_binary(Arena *arena, const char *operation, Format format, Exact a, Exact b) {
  if (is_comparison(operation)) return compare(operation, a<b, a == b, a> b);
  if (strchr("/%", operation[0]) && b == 0) return value_problem("this divides by zero");
  switch (operation[0]) {
  case '+': return checked_integer(arena, format, a + b);
  case '-': return checked_integer(arena, format, a - b);
  case '*': return checked_integer(arena, format, format == FORMAT_U64 ? (Exact)((Bits)a * (Bits)b) : a * b);
  case '/': return checked_integer(arena, format, a / b);
  case '%': return checked_integer(arena, format, a % b);
  case '&': return value_integer(format, (Bits)(a & b));
  case '|': return value_integer(format, (Bits)(a | b));
  default: return value_integer(format, (Bits)(a ^ b));
  }
}

static Value shift(Arena *arena, bool is_left, Value value, Exact count) {
  Format format = promoted(value);
  if (count < 0 || count >= 8 * (Exact)format_bytes(format))
    return value_problem(str_printf(arena, "%s cannot be shifted by %.0f; for 64 bits write `1LL << n`",
                                    type_of_format(format)->name, (double)count));
  return checked_integer(arena, format, is_left ? exact(value) * ((Exact)1 << count) : exact(value) >> count);
}

Value value_binary(Arena *arena, const char *operation, Value left, Value right) {
  Format format = value_common_format(left, right);
  if (str_is_in(operation, "<< >>") && !format_is_float(format))
    return shift(arena, operation[0] == '<', left, exact(right));
  if (format_is_float(format))
    return real_binary(arena, operation, format, float_round(format, value_as_double(left)),
                       float_round(format, value_as_double(right)));
  return integer_binary(arena, operation, format, exact(value_integer(format, left.number)),
                        exact(value_integer(format, right.number)));
}

static const Type TEXTURE = {TYPE_OPAQUE, "a texture", sizeof(Bits)};

Value value_texture(Arena *arena, int buffer, Sampling sampling) {
  Value texture = {VALUE_RECORD, &TEXTURE, .bytes = arena_alloc(arena, TEXTURE.bytes)};
  LIST_PUSH(arena, &texture.addresses, {.buffer = buffer, .sampling = sampling});
  return texture;
}

bool value_is_texture(Value value) { return value.type == &TEXTURE; }

static BufferAddress moved(BufferAddress address, size_t at) { return address.at = at, address; }

Value value_load(Arena *arena, const Type *type, Value record, size_t at) {
  Value part = {VALUE_RECORD, type, .bytes = record.bytes + at};
  FOR_EACH (address, record.addresses)
    if (address->at - at < type->bytes) LIST_PUSH(arena, &part.addresses, moved(*address, address->at - at));
  if (type->kind == TYPE_NUMBER && part.addresses.count) return part.type = &TEXTURE, part;
  if (type->kind == TYPE_NUMBER)
    return (Value){VALUE_NUMBER, type, widen(type->format, load_bits(part.bytes, type->format))};
  if (type->kind != TYPE_POINTER || (part.addresses.count && part.addresses.items->is_indirect)) return part;
  BufferAddress address =
      part.addresses.count ? *part.addresses.items : (BufferAddress){.buffer = NULL_BUFFER};
  return (Value){VALUE_POINTER, type, .buffer = address.buffer, .offset = address.offset};
}

void value_store(Arena *arena, Value value, uint8_t *bytes, size_t at, BufferAddresses *addresses) {
  Format format = value.type->format;
  if (value.kind == VALUE_NUMBER)
    store_bits(bytes + at, format,
               format_is_float(format) ? float_encode(format, double_of(value.number)) : value.number);
  if (value.kind == VALUE_POINTER && value.buffer != NULL_BUFFER)
    LIST_PUSH(arena, addresses, {at, value.buffer, value.offset});
  if (value.kind != VALUE_RECORD) return;
  memcpy(bytes + at, value.bytes, value.type->bytes);
  FOR_EACH (address, value.addresses) LIST_PUSH(arena, addresses, moved(*address, at + address->at));
}

const char *value_literal(Arena *arena, Value number) {
  Format format = number.type->format;
  double real = value_as_double(number);
  if (format == FORMAT_BOOL) return number.number ? "true" : "false";
  if (!is_finite(real)) return isnan(real) ? "NAN" : real > 0 ? "INFINITY" : "(-INFINITY)";
  if (format_is_float(format))
    return str_printf(arena, signbit(real) ? "(%a%s)" : "%a%s", real, format == FORMAT_F32 ? "f" : "");
  const char *suffix = format == FORMAT_U64   ? "ull"
                       : format == FORMAT_I64 ? "ll"
                       : format == FORMAT_U32 ? "u"
                                              : "";
  if (real >= 0) return str_printf(arena, "%llu%s", number.number, suffix);
  return str_printf(arena, "(~%llu%s)", ~number.number,
                    suffix); // The most negative value has no positive twin.
}
