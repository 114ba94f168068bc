// The inside of a worker process.
#pragma once

// Serves jobs from the socket on standard input until it closes. `kind` is the worker's second argument.
_Noreturn void worker_main(const char *kind);

// Makes the current job this process's last, because its state can no longer be trusted.
void worker_retire(void);
