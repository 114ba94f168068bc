#include "engine/compiler/items.h"

static const char ATTRIBUTES[] =
    "__align__ alignas __attribute__ __declspec decltype __launch_bounds__ __cluster_dims__ "
    "__maxnreg__ noexcept throw requires sizeof static_assert _Pragma __builtin_align__";

static int bracket_change(const Token *token) {
  if (token->kind != TOKEN_PUNCTUATION) return 0;
  return (strchr("([{", *token->start) != NULL) - (strchr(")]}", *token->start) != NULL);
}

typedef struct {
  Token *arm;      // The first token of the arm in progress.
  int depth;       // Of brackets, where the arm began.
  bool is_off;     // The arm is `#if 0`.
  int kept_change; // What the arm that is read does to the depth, once there is one that changes it.
} Conditional;

static void end_arm(Conditional *conditional, Token *end, int *depth) {
  int change = *depth - conditional->depth;
  bool is_aside = conditional->is_off || (change && conditional->kept_change);
  for (Token *token = conditional->arm; is_aside && token < end; token++) token->is_aside = true;
  if (!is_aside && change) conditional->kept_change = change;
  *depth = conditional->depth;
}

void items_set_aside(Arena *arena, Tokens tokens) {
  LIST(Conditional) open = {0};
  int depth = 0;
  for (Token *token = tokens.items; token->kind != TOKEN_END; token++) {
    if (!token->in_directive) depth += bracket_change(token);
    if (!token->in_directive || !token->starts_line) continue;
    Token *next = (Token *)directive_end(token);
    bool is_off = next == token + 3 && token_is_in(token + 1, "if elif") && token_is_in(token + 2, "0 false");
    if (token_is_in(token + 1, "if ifdef ifndef")) LIST_PUSH(arena, &open, {next, depth, is_off});
    if (!open.count || !token_is_in(token + 1, "else elif endif")) continue;
    Conditional *conditional = LIST_LAST(open);
    end_arm(conditional, token, &depth);
    conditional->arm = next, conditional->is_off = is_off;
    if (token_is(token + 1, "endif")) depth += conditional->kept_change, open.count--;
  }
}

static const Token *skip_unread(const Token *token, const Token *end, bool in_directive) {
  while (token < end && !in_directive && (token->in_directive || token->is_aside)) token++;
  return token;
}

// The last token of the brackets that `open` starts, or `open` itself.
static const Token *last_of(const Token *open, const Token *end) {
  const Token *token = open, *last = open;
  for (int depth = 0; token < end; token = skip_unread(token + 1, end, open->in_directive)) {
    last = token;
    if ((depth += bracket_change(token)) <= 0) break;
  }
  return last;
}

const Token *token_step(const Token *token, const Token *end) {
  return skip_unread(last_of(token, end) + 1, end, token->in_directive);
}

const Token *span_find_outside_brackets(Span span, const char *words) {
  FOR_OUTER_TOKENS (token, span)
    if (token_is_in(token, words)) return token;
  return NULL;
}

static int angle_change(const Token *token) {
  return token_is(token, "<") ? 1 : token_is_in(token, "> >> >>>") ? -token->length : 0;
}

const Token *angle_closing(const Token *open, const Token *end) {
  int depth = 0;
  FOR_OUTER_TOKENS (token, ((Span){open, end})) {
    if (token_is_in(token, "; ) }")) break;
    if ((depth += angle_change(token)) <= 0) return token;
  }
  return NULL;
}

Spans span_split(Arena *arena, Span span, bool has_angles) {
  Spans parts = {0};
  const Token *first = span.first;
  int depth = 0;
  FOR_OUTER_TOKENS (token, span) {
    if (has_angles) depth += angle_change(token);
    if (depth > 0 || !token_is(token, ",")) continue;
    LIST_PUSH(arena, &parts, {first, token});
    first = token + 1;
  }
  if (first < span.end) LIST_PUSH(arena, &parts, {first, span.end});
  return parts;
}

// What has been seen of one item's head.
typedef struct {
  Item item;
  const Token *previous, *keyword; // `keyword` is struct, enum, namespace or the like.
  bool has_value, has_initializers, is_past_name;
} Head;

static const Token *read_template_header(const Token *token, const Token *end, Item *item) {
  while (token + 1 < end && token_is(token, "template") && token_is(token + 1, "<")) {
    const Token *close = angle_closing(token + 1, end);
    if (!close) break;
    item->template_parameters = (Span){token + 2, close};
    token = token_step(close, end);
  }
  return token;
}

// Takes one token of the head, or a bracketed run of them, and returns its last.
static const Token *read_head_token(Head *head, const Token *token, const Token *end) {
  Item *item = &head->item;
  const Token *previous = head->previous;
  if (head->has_value || head->has_initializers) return last_of(token, end);
  if (token_is(token, "operator")) { // Its symbol is no bracket or assignment.
    item->name = token;
    if (token + 1 < end && token_is(token + 1, "(")) token++;
    while (token + 1 < end && !token_is_in(token + 1, "( ;")) token++;
    item->parameters = token + 1 < end && token_is(token + 1, "(") ? token + 1 : NULL;
    head->is_past_name = true;
    return item->parameters ? last_of(item->parameters, end) : token;
  }
  const Token *close =
      token_is(token, "<") && previous && previous->kind == TOKEN_NAME ? angle_closing(token, end) : NULL;
  if (close) return close;
  head->has_value = token_is(token, "=");
  head->has_initializers =
      token_is(token, ":") && item->parameters && previous && token_is_in(previous, ") noexcept");
  if (!head->keyword && token_is_in(token, "struct class union enum namespace")) head->keyword = token;
  // `void (*name)(int)` is no function, and in `ALIGNED(16) void f(int)` the name comes second.
  if (token_is(token, "(") && previous && !token_is_in(previous, ATTRIBUTES) && !head->is_past_name &&
      !token_is_in(token + 1, "* &") && !token_is(previous, ")"))
    item->parameters = token;
  if (token->kind == TOKEN_NAME && !head->is_past_name && !token_is_in(token, ATTRIBUTES) &&
      token + 1 < end &&
      (token_is(token + 1, "(") || (token_is(token + 1, "<") && (close = angle_closing(token + 1, end)) &&
                                    close + 1 < end && token_is(close + 1, "("))))
    item->name = token;
  head->is_past_name |= token_is(token, "->");
  return last_of(token, end);
}

static bool is_function_body(const Head *head) {
  if (head->has_value || !head->item.parameters) return false;
  // `struct ALIGNED(16) name {` is a record, and `struct name *make(int) {` is not.
  return !head->keyword || head->is_past_name || token_is_in(head->previous, ") const noexcept");
}

static const Token *record_name(Span head, const Token *keyword) {
  const Token *name = NULL;
  FOR_OUTER_TOKENS (token, ((Span){keyword, head.end})) {
    if (token_is_in(token, ": <")) break;
    if (token->kind == TOKEN_NAME && !token_is_in(token, "struct class union enum final") &&
        !token_is(token + 1, "("))
      name = token;
  }
  return name;
}

// What the items stand in.
typedef struct {
  const char *scope;
  const Token *record; // The name of the one whose members they are, or NULL.
  int depth;
} Enclosure;

static void read_items(Arena *arena, Span span, Enclosure around, Items *items);

static void read_namespace(Arena *arena, Item item, const Token *keyword, int depth, Items *items) {
  const char *inner = item.scope;
  FOR_TOKENS (token, ((Span){keyword ? keyword + 1 : item.head.end, item.head.end}))
    if (token->kind == TOKEN_NAME && !token->in_directive)
      inner = str_printf(arena, "%s%.*s::", inner, token->length, token->start);
  item.kind = ITEM_NAMESPACE, item.whole.end = item.head.end + 1;
  LIST_PUSH(arena, items, item);
  read_items(arena, item.body, (Enclosure){inner, NULL, depth + 1}, items);
}

static bool is_macro_call(const Token *token, const Token *end, const Token *record) {
  return token->kind == TOKEN_NAME && token + 1 < end && token_is(token + 1, "(") &&
         !token_is_in(token, ATTRIBUTES) && !token_is(token, "operator") &&
         !(record && tokens_equal(token, record));
}

// Returns its last token; or NULL if more of a declaration follows on its line, so that it is only an
// attribute.
static const Token *read_macro_call(Item *item, const Token *name, const Token *end) {
  const Token *last = last_of(name + 1, end), *next = token_step(name + 1, end);
  if (next < end && !token_is_in(next, "; {") && next->line == last->line && !name->in_directive &&
      !is_macro_call(next, end, NULL))
    return NULL;
  item->kind = ITEM_MACRO_CALL, item->name = name, item->parameters = name + 1, item->head.end = last + 1;
  if (next < end && token_is(next, "{")) item->body = (Span){next + 1, last_of(next, end)};
  return next < end && token_is_in(next, "; {") ? last_of(next, end) : last;
}

// Returns the item's last token.
static const Token *read_item(Arena *arena, Span span, Enclosure around, Items *items) {
  const Token *record = around.record;
  Head head = {{ITEM_STATEMENT, span, .scope = around.scope}};
  Item *item = &head.item;
  const Token *token = read_template_header(span.first, span.end, item), *last = span.end - 1;
  item->head = (Span){token, span.end};
  const Token *call_end = token == span.first && is_macro_call(token, span.end, record)
                              ? read_macro_call(item, token, span.end)
                              : NULL;
  for (; !call_end && token < span.end;
       head.previous = last, token = skip_unread(last + 1, span.end, span.first->in_directive)) {
    if (token_is(token, ";") || (record && token_is(token, ":") && head.previous &&
                                 token_is_in(head.previous, "public private protected"))) {
      if (!item->body.first) item->head.end = token;
      last = token;
      break;
    }
    bool is_member_value =
        head.has_initializers && (head.previous->kind == TOKEN_NAME || token_is(head.previous, ">"));
    if (!token_is(token, "{") || is_member_value || item->body.first || head.has_value) {
      last = item->body.first ? last_of(token, span.end) : read_head_token(&head, token, span.end);
      continue;
    }
    last = last_of(token, span.end);
    bool is_linkage = head.previous && head.previous->kind == TOKEN_STRING,
         is_function = is_function_body(&head);
    if (!head.keyword && !is_linkage && !is_function) continue; // A value in braces.
    item->head.end = token,
    item->body = (Span){token + 1, last > token && token_is(last, "}") ? last : last + 1};
    if (is_linkage || (head.keyword && token_is(head.keyword, "namespace")))
      return read_namespace(arena, *item, head.keyword, around.depth, items), last;
    item->kind = is_function ? ITEM_FUNCTION : token_is(head.keyword, "enum") ? ITEM_ENUM : ITEM_RECORD;
    if (is_function) break;
    item->name = record_name(item->head, head.keyword), item->parameters = NULL;
    if (item->kind == ITEM_RECORD)
      read_items(arena, item->body,
                 (Enclosure){around.scope, item->name ? item->name : head.keyword, around.depth + 1},
                 &item->members);
  }
  if (call_end) last = call_end;
  if (!item->name && item->kind == ITEM_STATEMENT) item->parameters = NULL;
  // A brace that closes it in an arm that is not read is its own too.
  const Token *unread_end = skip_unread(last + 1, span.end, span.first->in_directive);
  for (const Token *after = last + 1; after < unread_end; after++)
    if (after->is_aside && !after->in_directive) last = after;
  item->whole.end = last + 1;
  LIST_PUSH(arena, items, *item);
  return last;
}

static void read_items(Arena *arena, Span span, Enclosure around, Items *items) {
  enum { MOST_DEPTH = 64 }; // What lies deeper is left as it is.
  if (around.depth > MOST_DEPTH) return;
  bool in_directive = span.first->in_directive && !span.first->starts_line;
  while ((span.first = skip_unread(span.first, span.end, in_directive)) < span.end)
    span.first = 1 + (bracket_change(span.first) < 0 ? span.first : read_item(arena, span, around, items));
}

Items items_read(Arena *arena, Span span) {
  Items items = {0};
  read_items(arena, span, (Enclosure){""}, &items);
  return items;
}
