#!/bin/sh
# Prints the folder of a CUDA toolkit that has all the headers the build needs (CUDA 12.6 or later), then its
# include folders, one a line. Prints nothing if there is none.
nvcc=$(command -v nvcc) && from_nvcc=$(dirname "$(dirname "$(readlink -f "$nvcc")")")
if [ -n "${CUDA_MCP_TOOLKIT:-}" ]; then
  set -- "$CUDA_MCP_TOOLKIT"
else
  set -- "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${from_nvcc:-}" /usr/local/cuda /opt/cuda "${CONDA_PREFIX:-}" \
    "$PWD/.deps/cuda" /usr
fi
for root in "$@"; do
  [ -n "$root" ] || continue
  core='' cupti=''
  for folder in "$root/include" "$root"/targets/*/include "$root/extras/CUPTI/include"; do
    [ -f "$folder/nvrtc.h" ] && [ -f "$folder/cuda_occupancy.h" ] && core=$folder
    [ -f "$folder/cupti_range_profiler.h" ] && cupti=$folder
  done
  if [ -n "$core" ] && [ -n "$cupti" ]; then
    printf '%s\n' "$root" "$core" "$cupti"
    exit 0
  fi
done
