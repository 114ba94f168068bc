// GPU workers of the real server, when kernels hang and processes die.
#include "tests/support/client.h"

#include <signal.h>
#include <sys/wait.h>

static json_t *endless(void) {
  return json("{'source': '__global__ void k(volatile int *y) { while (!*y); }', 'launch': 'int y[1] = 0; "
              "k<<<1, 1>>>(y);'}");
}

static json_t *sound(void) { return json("{'file': 'tests/cases/memory/gather.cu'}"); }

// Starts an endless kernel as call 1, and returns its worker.
static pid_t start_endless(Client *client) {
  client_write(
      client,
      FORMAT("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"cuda_run\","
             "\"arguments\":%s}}\n",
             dump(endless())));
  return client_busy_worker(client, "gpu");
}

TEST(cancelling_stops_an_endless_kernel_while_other_calls_go_on) {
  Client client = client_start("", "");
  pid_t worker = start_endless(&client);
  assert_at(client_call(&client, "cuda_run", sound()), "verdict", "pass");
  client_send(&client, "'method': 'notifications/cancelled', 'params': {'requestId': 1}");
  require_ended(worker);
  assert_at(client_call(&client, "cuda_profile", sound()), "verdict", "pass");
  client_finish(&client);
}

TEST(a_killed_gpu_worker_costs_one_call) {
  Client client = client_start("", "");
  kill(start_endless(&client), SIGKILL);
  assert_contains(text_at(client_receive(&client), "result.content.0.text"),
                  "the gpu worker was ended by signal 9");
  assert_at(client_call(&client, "cuda_run", sound()), "verdict", "pass");
  client_finish(&client);
}

TEST(an_endless_kernel_does_not_outlive_a_killed_server) {
  Client client = client_start("", "");
  pid_t worker = start_endless(&client);
  kill(client.pid, SIGKILL);
  waitpid(client.pid, NULL, 0);
  require_ended(worker);
}

TEST(two_servers_take_turns_at_timing) {
  Client clients[] = {client_start("", ""), client_start("", "")};
  const char *file = "{'file': 'tests/cases/slow/bank_conflicts.cu'}";
  double alone_us = number_at(client_call(&clients[0], "cuda_profile", json(file)), "time_us");
  client_call(&clients[1], "cuda_profile", json(file));
  for (int i = 0; i < 4; i++) client_send_call(&clients[i % 2], i, "cuda_profile", json(file));
  for (int i = 0; i < 4; i++) {
    json_t *report = at(client_receive(&clients[i % 2]), "result.structuredContent");
    assert_at(report, "verdict", "pass");
    assert_between(number_at(report, "time_us") / alone_us, 0.97, 1.03);
  }
  client_finish(&clients[0]);
  client_finish(&clients[1]);
}
