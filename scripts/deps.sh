#!/bin/sh
# Installs what this machine lacks for the given purposes (build, test, lint), and says what it does. Where it
# cannot, it stops with the command to run. With nothing missing it is silent.
set -eu
cd "$(dirname "$0")/.."
PATH=$PWD/.deps/node/bin:$PATH:$PWD/.deps/ruff/bin
compiler=${CC:-cc}
packages=''

say() { echo "deps: $*"; }
run() { say "$*" && "$@"; }
have() { command -v "$1" >/dev/null; }

stop() {
  printf 'deps: %s\n\n  %s\n\n' "$1" "$2" >&2
  exit 1
}

# Each of these notes the Debian package $1 unless what it provides is here.
need_program() { have "$2" || packages="$packages $1"; }

need_library() {
  package=$1
  shift
  for file in "$@"; do
    case $($compiler -print-file-name="$file" 2>/dev/null) in /*) return ;; esac
  done
  packages="$packages $package"
}

install_packages() {
  [ -n "$packages" ] || return 0
  have apt-get || stop "install what these Debian packages hold, static libraries included:" "${packages# }"
  if [ "$(id -u)" = 0 ]; then
    set -- env DEBIAN_FRONTEND=noninteractive apt-get
  elif have sudo && { [ -t 0 ] || sudo -n true 2>/dev/null; }; then
    set -- sudo apt-get
  else
    stop "system packages are missing. Run:" "sudo apt-get install$packages"
  fi
  run "$@" update -qq || say "going on with the package lists that are here"
  # shellcheck disable=SC2086 # It is a list of words.
  run "$@" install -y -qq --no-install-recommends $packages
}

conda_client() {
  for client in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    have "$client" && echo "$client" && return
  done
  return 1
}

# Installs packages into .deps/$1.
from_conda_forge() {
  prefix=$PWD/.deps/$1
  shift
  client=$(conda_client) ||
    stop "there is no micromamba, mamba or conda to fetch $* with. Install one, then run:" "make deps"
  rm -rf "$prefix" # What an interrupted attempt left.
  run "$client" create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

# Code from a newer major version of CUDA than the driver's does not load.
cuda_versions() {
  case $(nvidia-smi 2>/dev/null) in
  *'CUDA Version: 12.'*) echo '>=12.6,<13' ;;
  *) echo '>=13,<14' ;;
  esac
}

install_toolkit() {
  [ -z "$(scripts/find-toolkit.sh)" ] || return 0
  [ -z "${CUDA_MCP_TOOLKIT:-}" ] ||
    stop "$CUDA_MCP_TOOLKIT has no NVRTC and CUPTI headers of CUDA 12.6 or later. Run:" "unset CUDA_MCP_TOOLKIT"
  say "no CUDA toolkit of version 12.6 or later is here, so NVRTC, nvcc, CUPTI and the headers go into .deps/cuda"
  platform=linux-64
  [ "$(uname -m)" != aarch64 ] || platform=linux-aarch64
  from_conda_forge cuda "cuda-version$(cuda_versions)" cuda-nvrtc-dev cuda-cupti-dev cuda-cudart-dev cuda-cccl \
    cuda-nvcc-tools cuda-nvcc-impl cuda-nvdisasm libcurand-dev "cuda-crt-dev_$platform"
}

# Only listings of SASS need it, so a machine that cannot fetch it goes without.
install_nvdisasm() {
  for folder in "$(scripts/find-toolkit.sh | head -n 1)" .deps/nvdisasm; do
    [ ! -x "$folder/bin/nvdisasm" ] || return 0
  done
  if have nvdisasm || ! conda_client >/dev/null; then return 0; fi
  (from_conda_forge nvdisasm cuda-nvdisasm "cuda-version$(cuda_versions)") || say "going on without nvdisasm"
}

have_node() { have npm && node -e 'process.exit(+(parseInt(process.versions.node) < 20))' 2>/dev/null; }

install_node_modules() {
  if ! have_node; then
    say "the official MCP clients need Node.js 20 or later, which goes into .deps/node"
    from_conda_forge node 'nodejs>=20'
    hash -r
  fi
  cmp -s package-lock.json node_modules/.installed && return
  run npm ci --ignore-scripts --no-audit --no-fund
  cp package-lock.json node_modules/.installed
}

for purpose in "$@"; do
  case $purpose in
  build)
    need_program gcc "${compiler%% *}"
    need_library libc6-dev libc.so
    need_library libjansson-dev libjansson.a
    need_library libuv1-dev libuv_a.a libuv.a
    need_library libcmocka-dev libcmocka.so
    need_library libxxhash-dev libxxhash.a
    need_library libiberty-dev libiberty.a
    need_library libdw-dev libdw.a
    need_library libelf-dev libelf.a
    need_library zlib1g-dev libz.a
    need_library libutf8proc-dev libutf8proc.a
    ;;
  test)
    need_program g++ g++ # For nvcc.
    need_program patch patch
    nc -h 2>&1 | grep -q -- '-N' || packages="$packages netcat-openbsd"
    ;;
  lint)
    need_program clang-format clang-format
    need_program clang-tidy clang-tidy
    need_program shellcheck shellcheck
    ;;
  *) stop "there is no purpose called $purpose. Run:" "$0 build test lint" ;;
  esac
done
case " $* " in *' test '* | *' lint '*)
  # Some releases of Debian have too old a Node.js, so conda-forge's comes first.
  conda_client >/dev/null || { need_program nodejs node && need_program npm npm; }
  ;;
esac
install_packages

for purpose in "$@"; do
  case $purpose in
  build) install_toolkit ;;
  test)
    install_nvdisasm
    install_node_modules
    ;;
  lint)
    install_node_modules
    have ruff || from_conda_forge ruff ruff
    ;;
  esac
done
