// Calls in flight: progress, overlap, cancellation, time limits, and workers and servers that die.
#include "tests/support/call.h"
#include "tests/support/client.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

static pid_t start_endless(Client *client, int id) {
  client_send_call(client, id, "cuda_compile", endless_source());
  return client_busy_worker(client, "compiler");
}

static void cancel(Client *client, const char *id) {
  client_send(client, FORMAT("'method': 'notifications/cancelled', 'params': {'requestId': %s}", id));
}

static void require_a_compile(Client *client) {
  assert_at(client_call(client, "cuda_compile", fresh_source()), "verdict", "pass");
}

static const struct { const char *name; } tokens[] = {{"0"}, {"\"p\""}};

TEST_TABLE(progress_rises_until_the_reply_with_token, tokens) {
  Client client = client_start("", "");
  json_t *message =
      client_ask(&client, FORMAT("'id': 1, 'method': 'tools/call', 'params': {'name': 'cuda_compile', "
                                 "'arguments': %s, '_meta': {'progressToken': %s}}",
                                 dump(fresh_source()), row->name));
  Text activities = {test_arena};
  for (double last = -1; !at(message, "id"); message = client_receive(&client)) {
    assert_at(message, "method", "notifications/progress");
    assert_string_equal(dump(at(message, "params.progressToken")), row->name);
    double progress = number_at(message, "params.progress");
    require(progress > last && progress < number_at(message, "params.total"), "%s follows %g", dump(message),
            last);
    last = progress;
    text_item(&activities, ", ", "%s", text_at(message, "params.message"));
  }
  assert_contains(text_string(&activities), "looking for GPUs, compiling source.cu");
  assert_contains(text_at(message, "result.content.0.text"), "pass: ");
  client_finish(&client);
}

TEST(cancelling_stops_the_compiler_while_other_requests_go_on) {
  Client client = client_start("", "");
  pid_t worker = start_endless(&client, 1);
  cancel(&client, "'1'"); // Another id.
  assert_at(client_ask(&client, "'id': 2, 'method': 'ping'"), "id", "2");
  require_a_compile(&client);
  assert_int_equal(client_busy_worker(&client, "compiler"), worker);
  cancel(&client, "1");
  require_ended(worker);
  require_a_compile(&client);
  client_finish(&client);
}

TEST(overlapping_calls_each_get_their_own_answer) {
  enum { CALLS = 12 };
  Client client = client_start("", "");
  for (int id = 0; id < CALLS; id++)
    client_send_call(&client, id, "cuda_compile",
                     json(FORMAT("{'source': '__global__ void overlap_%d() {}'}", id)));
  unsigned answered = 0;
  for (int i = 0; i < CALLS; i++) {
    json_t *reply = client_receive(&client);
    assert_at(reply, "result.structuredContent.kernels.0.name", FORMAT("overlap_%s", text_at(reply, "id")));
    answered |= 1U << (int)number_at(reply, "id");
  }
  assert_int_equal(answered, (1U << CALLS) - 1);
  client_finish(&client);
}

TEST(calls_wait_their_turn_up_to_a_limit) {
  enum { MOST_RUNNING = 128, MOST_CALLS = 4096, COMPILERS_ON_ONE_CORE = 4 };
  Client client = client_of_command(FORMAT("exec taskset -c %d \"$CUDA_MCP\"", sched_getcpu()));
  require_a_compile(&client);
  // With no arguments, a call is answered as soon as it has its turn.
  for (int id = 0; id <= MOST_CALLS; id++)
    client_send_call(&client, id, "cuda_compile", id < MOST_RUNNING ? endless_source() : json("{}"));
  json_t *reply = client_receive(&client);
  assert_int_equal(number_at(reply, "id"), MOST_CALLS);
  assert_at(reply, "result.isError", "true");
  assert_contains(text_at(reply, "result.content.0.text"), "limit of 4096 calls");
  client_busy_worker(&client, "compiler");
  assert_between(client_workers(&client, "compiler").count, 1, COMPILERS_ON_ONE_CORE);

  for (int id = MOST_RUNNING; id < MOST_CALLS - 2; id++) cancel(&client, FORMAT("%d", id));
  cancel(&client, FORMAT("%d", MOST_RUNNING - 1)); // It makes room for the last two.
  assert_int_equal(number_at(client_receive(&client), "id"), MOST_CALLS - 2);
  assert_int_equal(number_at(client_receive(&client), "id"), MOST_CALLS - 1);
  for (int id = MOST_RUNNING - 1; id-- > 0;) cancel(&client, FORMAT("%d", id));
  client_finish(&client);
}

TEST(a_compile_that_runs_out_of_time_is_incomplete) {
  Client client = client_start("", "");
  require_a_compile(&client);
  pid_t worker = client_workers(&client, "compiler").items[0];
  json_t *arguments = endless_source();
  json_object_set_new(arguments, "timeout_s", json_real(0.5));
  json_t *report = client_call(&client, "cuda_compile", arguments);
  assert_at(report, "verdict", "incomplete");
  assert_at(finding_of(report, "timeout"), "message", "the limit of 0.5 s ran out while compiling source.cu");
  require_ended(worker);
  require_a_compile(&client);
  client_finish(&client);
}

static const struct {
  const char *name;
  int signal;
} deaths[] = {{"signal 9 (Killed)", SIGKILL}, {"signal 6 (Aborted)", SIGABRT}};

TEST_TABLE(one_call_is_lost_when_the_compiler_ends_by, deaths) {
  Client client = client_start("", "");
  kill(start_endless(&client, 1), row->signal);
  json_t *reply = client_receive(&client), *report = at(reply, "result.structuredContent");
  assert_null(at(reply, "result.isError"));
  assert_at(report, "verdict", "incomplete");
  assert_at(finding_of(report, "crash"), "message",
            FORMAT("the compiler worker was ended by %s while compiling source.cu", row->name));
  require_a_compile(&client);
  client_finish(&client);
}

TEST(a_worker_stays_warm_and_its_death_while_idle_costs_nothing) {
  Client client = client_start("", "");
  require_a_compile(&client);
  pid_t worker = client_workers(&client, "compiler").items[0];
  require_a_compile(&client);
  Processes workers = client_workers(&client, "compiler");
  assert_int_equal(workers.count, 1);
  assert_int_equal(workers.items[0], worker);
  kill(worker, SIGKILL);
  require_ended(worker);
  require_a_compile(&client);
  client_finish(&client);
}

static const struct {
  const char *name;
  int signal;
} endings[] = {{"SIGKILL", SIGKILL}, {"SIGTERM", SIGTERM}};

TEST_TABLE(no_worker_outlives_a_server_that_gets, endings) {
  Client client = client_start("", "");
  start_endless(&client, 1);
  require_a_compile(&client);
  Processes workers = client_workers(&client, "worker");
  assert_int_equal(client_workers(&client, "compiler").count, 2); // One is busy, and one idle.
  kill(client.pid, row->signal);
  assert_int_equal(client_wait(&client), -1);
  FOR_EACH (worker, workers) require_ended(*worker);
}

TEST(no_worker_outlives_the_end_of_input) {
  Client client = client_start("", "");
  require_a_compile(&client);
  Processes workers = client_workers(&client, "worker");
  assert_true(workers.count);
  client_finish(&client);
  FOR_EACH (worker, workers) require_ended(*worker);
}

TEST(work_stops_when_the_client_has_gone) {
  Client client = client_start("", "");
  pid_t worker = start_endless(&client, 1);
  close(client.to);
  close(client.from);
  require_ended(worker);
  require_ended(client.pid);
}

TEST(a_flag_does_not_outlast_its_compile) {
  Client client = client_start("", "");
  for (int round = 0; round < 2; round++) {
    json_t *arguments =
        json(FORMAT("{'source': '__global__ void outlast(int *y, const int *x) { *y = x[%d]; y[1] = *x; }', "
                    "'show': 'ptx', 'flags': [%s]}",
                    round + 1, round ? "" : "'--restrict'"));
    const char *ptx = text_at(client_call(&client, "cuda_compile", arguments), "listing.text");
    assert_int_equal(strstr(ptx, "ld.global.nc") != NULL, !round);
  }
  client_finish(&client);
}
