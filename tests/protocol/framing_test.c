// Lines, JSON-RPC envelopes and batches, sound and malformed.
#include "server/connection.h"
#include "tests/support/client.h"

#define RPC(members) "{\"jsonrpc\":\"2.0\"," members "}"
#define PING(id) RPC("\"id\":" #id ",\"method\":\"ping\"")
#define PING_WITH(id, value) RPC("\"method\":\"ping\",\"params\":{\"x\":" value "},\"id\":" #id)
#define NOTICE RPC("\"method\":\"notifications/initialized\"")
#define NO_ID "(absent)"

static void require_still_serving(Client *client) {
  assert_at(client_ask(client, "'id': 'last', 'method': 'ping'"), "id", "last");
  client_finish(client);
}

static const char *repeated(char character, size_t count) {
  Text text = {test_arena};
  text_repeat(&text, character, count);
  return text.data;
}

static const struct {
  const char *name, *line, *id, *code, *message;
} malformed[] = {
    {"words", "hello", NO_ID, "-32700", "Parse error"},
    {"a cut object", "{\"jsonrpc\":\"2.0\",\"id\":1", NO_ID, "-32700", "Parse error"},
    {"two values", PING(1) PING(2), NO_ID, "-32700", "Parse error"},
    {"a last backslash", "\"\\", NO_ID, "-32700", "Parse error"},
    {"bytes that are not UTF-8", PING_WITH(7, "\"caf\xe9\""), "7", "-32700", "0xe9"},
    {"half a surrogate pair", PING_WITH("s", "\"\\\\u \\ud83d\""), "s", "-32700", "\\uD83D"},
    {"an integer beyond 64 bits", PING_WITH(0, "18446744073709551616"), "0", "-32700", "too big integer"},
    {"an id that is not UTF-8", RPC("\"id\":\"\xff\",\"method\":\"ping\""), NO_ID, "-32700", "0xff"},
    {"an id beyond 64 bits", PING(18446744073709551616), NO_ID, "-32700", "too big integer"},
    {"a number", "42", NO_ID, "-32600", "a request is an object"},
    {"an empty object", "{}", NO_ID, "-32600", "a request is an object"},
    {"an empty batch", "[]", NO_ID, "-32600", "a request is an object"},
    {"a null id", PING(null), NO_ID, "-32600", "an id that is"},
    {"a fraction as id", PING(1.5), NO_ID, "-32600", "an id that is"},
    {"no jsonrpc", "{\"id\":1,\"method\":\"ping\"}", "1", "-32600", "jsonrpc"},
    {"another jsonrpc", "{\"jsonrpc\":\"1.0\",\"id\":1,\"method\":\"ping\"}", "1", "-32600", "jsonrpc"},
    {"no method", RPC("\"id\":1"), "1", "-32600", "a method"},
    {"a NUL in the method", RPC("\"id\":1,\"method\":\"ping\\u0000x\""), "1", "-32600", "a method"},
    {"an unknown method", RPC("\"id\":1,\"method\":\"tools/remove\""), "1", "-32601", "tools/remove"},
    {"params as an array", RPC("\"id\":1,\"method\":\"ping\",\"params\":[]"), "1", "-32602", "an object"},
    {"a cursor", RPC("\"id\":1,\"method\":\"tools/list\",\"params\":{\"cursor\":\"\"}"), "1", "-32602",
     "cursor"},
    {"no tool", RPC("\"id\":1,\"method\":\"tools/call\""), "1", "-32602", "Unknown tool"},
    {"an unknown tool", RPC("\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"nope\"}"), "1",
     "-32602", "Unknown tool: nope"},
    {"a NUL in the tool", RPC("\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"cuda_run\\u0000\"}"),
     "1", "-32602", "Unknown tool"},
};

TEST_TABLE(one_error_answers, malformed) {
  Client client = client_start("", "");
  client_write(&client, FORMAT("%s\n", row->line));
  json_t *reply = client_receive(&client);
  assert_at(reply, "id", row->id);
  assert_at(reply, "error.code", row->code);
  assert_contains(text_at(reply, "error.message"), row->message);
  require_still_serving(&client);
}

static const struct {
  const char *name, *lines;
} unanswered[] = {
    {"blank lines", "\n \t\r\n\n"},
    {"a notification", NOTICE "\n"},
    {"an unknown notification", RPC("\"method\":\"nope\",\"params\":7") "\n"},
    {"a call with no id", RPC("\"method\":\"tools/call\",\"params\":{\"name\":\"cuda_gpu_list\"}") "\n"},
    {"a response", RPC("\"id\":1,\"result\":{}") "\n"},
    {"a batch of notifications", "[" NOTICE "," NOTICE "]\n"},
    {"a cancellation of nothing",
     RPC("\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":9}") "\n"},
};

TEST_TABLE(nothing_answers, unanswered) {
  Client client = client_start("", "");
  client_write(&client, row->lines);
  require_still_serving(&client);
}

static const struct {
  const char *name;
} ids[] = {{"0"}, {"-1"}, {"9007199254740993"}, {"\"\""}, {"\"7\""}, {"\"\xc3\xa9\\n\""}};

TEST_TABLE(an_id_comes_back_as_it_was_sent, ids) {
  Client client = client_start("", "");
  client_write(&client, FORMAT(RPC("\"id\":%s,\"method\":\"ping\"") "\n", row->name));
  assert_string_equal(client_read_line(&client), FORMAT(RPC("\"id\":%s,\"result\":{}"), row->name));
  client_finish(&client);
}

TEST(lines_may_have_a_byte_order_mark_a_carriage_return_or_no_end) {
  Client client = client_start("", "");
  client_write(&client, "\uFEFF" PING(1) "\r\n" PING(2) "\n{\"jsonrpc\":\"2.0\",");
  assert_at(client_receive(&client), "id", "1");
  assert_at(client_receive(&client), "id", "2");
  client_write(&client, "\"id\":3,\"method\":\"ping\"}");
  assert_int_equal(client_wait(&client), 0);
  assert_string_equal(text_string(&client.received), RPC("\"id\":3,\"result\":{}") "\n");
}

TEST(deep_nesting_is_refused) {
  Client client = client_start("", "");
  client_write(&client, FORMAT("%s\n", repeated('[', 1 << 20)));
  assert_contains(text_at(client_receive(&client), "error.message"), "depth");
  require_still_serving(&client);
}

TEST(a_long_line_is_read_and_one_over_the_limit_is_refused_once) {
  Client client = client_start("", "");
  const char *padding = repeated(' ', MOST_MESSAGE_BYTES - strlen(PING(1)));
  client_write(&client, padding);
  client_write(&client, PING(1) "\n");
  assert_at(client_receive(&client), "id", "1");
  client_write(&client, padding);
  client_write(&client, PING(10) "\n");
  assert_contains(text_at(client_receive(&client), "error.message"), "over the limit of 32 MiB");
  require_still_serving(&client);
}

TEST(a_batch_gets_one_array_with_a_reply_for_each_request) {
  Client client = client_start("", "");
  client_write(
      &client,
      "[" RPC("\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"cuda_gpu_list\"}") "," NOTICE
                                                                                            "," PING(
                                                                                                2) ",[]]\n");
  json_t *replies = client_receive(&client);
  assert_int_equal(json_array_size(replies), 3);
  assert_at(replies, "0.id", "2");
  assert_at(replies, "1.error.code", "-32600");
  assert_at(replies, "2.id", "1");
  assert_contains(text_at(replies, "2.result.content.0.text"), "pass: ");
  require_still_serving(&client);
}

TEST(a_cancelled_call_is_left_out_of_its_batch) {
  Client client = client_start("", "");
  client_write(&client,
               FORMAT("[" RPC("\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"cuda_compile\","
                              "\"arguments\":%s}") "," PING(2) "]\n",
                      dump(endless_source())));
  json_t *replies = client_ask(&client, "'method': 'notifications/cancelled', 'params': {'requestId': 1}");
  assert_string_equal(dump(replies), "[" RPC("\"id\":2,\"result\":{}") "]");
  require_still_serving(&client);
}
