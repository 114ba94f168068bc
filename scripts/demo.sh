#!/bin/sh
# Takes an example kernel through the MCP server that is the first argument, on whichever device is there.
set -eu
server=$1

# Prints the request, and keeps the text of its reply in $reply.
call() {
  printf '\n> %s %s\n\n' "$1" "$2"
  reply=$(printf '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%s","arguments":%s}}\n' "$1" "$2" |
    "$server" | sed -E 's/.*"text":"(([^"\\]|\\.)*)".*/\1/; s/\\"/"/g')
  printf '%b' "$reply"
}

call cuda_run '{"file": "examples/transpose.cu"}'
case $reply in pass:*) ;; *) exit 1 ;; esac
case $reply in *'ran on GPU'*) call cuda_profile '{"file": "examples/transpose.cu"}' ;; esac

printf '\nThe kernel has no guards, so a size that is no multiple of 32 must fail:\n'
call cuda_run '{"file": "examples/transpose.cu", "set": {"n": 1000}}'
case $reply in fail:*) ;; *) exit 1 ;; esac
