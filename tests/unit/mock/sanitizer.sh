#!/bin/sh
# Stands in for compute-sanitizer. It notes its arguments in $MOCK_LOGS/TOOL.arguments, prints $MOCK_LOGS/TOOL.log
# if there is one, and runs the program. The tool named by MOCK_HANG notes its process in TOOL.pid, and hangs.
if [ "$1" = --help ]; then
  echo "--padding arg --check-api-memory-access arg ${MOCK_FILTER:---kernel-name} arg"
  exit
fi
tool=$2
echo "$@" >"$MOCK_LOGS/$tool.arguments"
while [ "${1#--}" != "$1" ]; do shift 2; done
echo "========= COMPUTE-SANITIZER"
if [ -f "$MOCK_LOGS/$tool.log" ]; then cat "$MOCK_LOGS/$tool.log"; fi
if [ "$tool" = "${MOCK_HANG:-}" ]; then
  echo $$ >"$MOCK_LOGS/pid" && mv "$MOCK_LOGS/pid" "$MOCK_LOGS/$tool.pid"
  exec sleep 600
fi
"$@"
echo "========= ERROR SUMMARY: 0 errors"
