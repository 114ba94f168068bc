#!/bin/sh
# Prints the C source that builds the given files into the program. See engine/base/embedded.h.
set -eu
echo '#include "engine/base/embedded.h"'
index=0
for path in "$@"; do
  printf '__asm__(".pushsection .rodata; embedded_%d: .incbin \\"%s\\"; .byte 0; .popsection");\n' "$index" "$path"
  printf 'extern const char embedded_%d[] __attribute__((visibility("hidden")));\n' "$index"
  index=$((index + 1))
done
echo 'const EmbeddedFile embedded_files[] = {'
index=0
for path in "$@"; do
  printf '  {"%s", embedded_%d},\n' "$path" "$index"
  index=$((index + 1))
done
echo '  {0}};'
