// Drives the real server over its standard input and output.
#pragma once

#include "tests/support/test.h"

#include <sys/types.h>

typedef struct {
  pid_t pid;
  int to, from;
  Text received;
} Client;

typedef LIST(pid_t) Processes;

// Starts a shell command, in which $CUDA_MCP is the program. What it execs does not outlive the tests.
pid_t shell_start(const char *command, int input, int output);
// The same, with pipes to talk through.
Client client_of_command(const char *command);
// `setup` is shell words to put before the program, such as "X=1"; `options` come after it.
Client client_start(const char *setup, const char *options);
void client_write(Client *client, const char *bytes);
// As for json(), without the outer braces and "jsonrpc".
void client_send(Client *client, const char *members);
// As client_send, and returns the next message.
json_t *client_ask(Client *client, const char *members);
// Asks for a JSON report.
void client_send_call(Client *client, int id, const char *tool, json_t *arguments);
// NULL at the end of the output.
const char *client_read_line(Client *client);
json_t *client_receive(Client *client);
// Sends a call for a JSON report, and returns that.
json_t *client_call(Client *client, const char *tool, json_t *arguments);
// Closes the input, reads the rest of the output into `received`, and returns the exit status; -1 for a
// signal.
int client_wait(Client *client);
// Closes the input, requires that nothing more is said, and that the server exits with 0.
void client_finish(Client *client);

// Arguments for cuda_compile: a sound kernel that no cache has seen, and one that NVRTC never finishes.
json_t *fresh_source(void);
json_t *endless_source(void);

// The server's workers of one kind: "compiler" or "gpu".
Processes client_workers(const Client *client, const char *kind);
// Waits for one of that kind to be busy.
pid_t client_busy_worker(const Client *client, const char *kind);
// Waits for the process to end.
void require_ended(pid_t pid);

// Runs a shell command, in which $CUDA_MCP is the program. Returns its standard output and error.
const char *shell(const char *command, int *status);
