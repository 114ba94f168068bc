// Checks a call's arguments against its tool's schema, and turns them into a request.
#pragma once

#include "agents/request.h"

#include <jansson.h>

// The arguments that concern the call, and not the agent.
typedef struct {
  bool as_json;
  double timeout_s;
} Options;

// Clients sometimes send a number, an array or an object as a string; those are accepted.
bool arguments_read(Task *task, json_t *schema, json_t *arguments, Request *request, Options *options);
