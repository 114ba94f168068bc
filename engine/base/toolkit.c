#include "engine/base/toolkit.h"

#include "engine/base/files.h"

#include <glob.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

const char toolkit_install_advice[] =
    "install the CUDA toolkit, or run `make deps` in cuda-mcp's checkout; if it is in an unusual place, set "
    "CUDA_MCP_TOOLKIT to its folder";

static Arena arena;
static Toolkit toolkit;

static const char *first_match(const char *root, const char *pattern) {
  Text escaped = {&arena};
  for (const char *at = root; *at; at++)
    text_printf(&escaped, "%s%c", strchr("\\*?[{", *at) ? "\\" : "", *at);
  glob_t matches;
  const char *path = NULL;
  if (glob(path_join(&arena, text_string(&escaped), pattern), GLOB_BRACE, NULL, &matches) == 0)
    path = path_real(&arena, matches.gl_pathv[0]);
  globfree(&matches);
  return path;
}

// It reads the cubins of older toolkits too, so it may come from elsewhere.
static const char *find_nvdisasm(const char *root) {
  const char *path = first_match(root, "bin/nvdisasm");
  if (!path) path = path_of_program(&arena, "nvdisasm");
  return path ? path : first_match(BUILD_DEPENDENCIES, "nvdisasm/bin/nvdisasm");
}

// It works on any toolkit's code, but some need a newer one for their driver.
static const char *find_sanitizer(const char *root) {
  const char *chosen = getenv("CUDA_MCP_SANITIZER");
  if (chosen) return path_real(&arena, chosen);
  const char *path = first_match(root, "bin/compute-sanitizer");
  return path ? path : path_of_program(&arena, "compute-sanitizer");
}

// From libnvrtc-builtins.so.12.9, since the name of NVRTC's own file stood still through 11.x.
static int version_of(const char *nvrtc) {
  const char *builtins = first_match(path_directory(&arena, nvrtc), "libnvrtc-builtins.so.*.*");
  const char *numbers = strstr(basename(builtins ? builtins : nvrtc), ".so.");
  if (!numbers) return 0;
  char *rest;
  long major = strtol(numbers + strlen(".so."), &rest, 10);
  return (int)(1000 * major + (*rest ? 10 * strtol(rest + 1, NULL, 10) : 0));
}

static bool try_root(const char *root) {
  if (!root || !*root) return false;
  const char *nvrtc = first_match(root, "{lib64,lib,targets/*/lib,lib/*-linux-gnu}/libnvrtc.so.*");
  const char *header = first_match(root, "{include,targets/*/include}/cuda_fp16.h");
  struct stat status;
  if (!nvrtc || !header || stat(nvrtc, &status)) return false;
  toolkit = (Toolkit){.nvrtc = nvrtc,
                      .include = path_directory(&arena, header),
                      .cupti = first_match(
                          root, "{lib64,lib,targets/*/lib,lib/*-linux-gnu,extras/CUPTI/lib64}/libcupti.so.*"),
                      .cudart = first_match(path_directory(&arena, nvrtc), "libcudart.so.*"),
                      .ptxas = first_match(root, "bin/ptxas"),
                      .nvcc = first_match(root, "bin/nvcc"),
                      .fatbinary = first_match(root, "bin/fatbinary"),
                      .nvdisasm = find_nvdisasm(root),
                      .sanitizer = find_sanitizer(root),
                      .has_host_compiler = getenv("NVCC_CCBIN") || path_of_program(&arena, "g++"),
                      .version = version_of(nvrtc),
                      .identity = str_printf(&arena, "%s %ld %ld", nvrtc, status.st_size, status.st_mtime)};
  return true;
}

static const char *root_of_nvcc(void) {
  const char *nvcc = path_of_program(&arena, "nvcc");
  if (nvcc) nvcc = path_real(&arena, nvcc);
  return nvcc ? path_directory(&arena, path_directory(&arena, nvcc)) : NULL;
}

static void search(void) {
  const char *chosen = getenv("CUDA_MCP_TOOLKIT");
  if (chosen) {
    try_root(chosen);
    return;
  }
  const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"),    root_of_nvcc(), "/usr/local/cuda",
                         "/opt/cuda",         getenv("CONDA_PREFIX"), BUILD_TOOLKIT,  "/usr"};
  for (size_t i = 0; i < COUNT_OF(roots); i++)
    if (try_root(roots[i])) return;
}

const Toolkit *toolkit_find(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, search);
  return &toolkit;
}

bool toolkit_require(Task *task) {
  return toolkit_find()->nvrtc ||
         FAIL_AS(task, FAILURE_ENVIRONMENT, "NVRTC and the CUDA headers were not found: %s",
                 toolkit_install_advice);
}

bool toolkit_require_program(Task *task, const char *path, const char *purpose, const char *name,
                             const char *package) {
  return path || (toolkit_require(task) && FAIL_AS(task, FAILURE_ENVIRONMENT,
                                                   "%s needs %s, which the toolkit of %s lacks; install the "
                                                   "package %s, from NVIDIA or from conda-forge, or run "
                                                   "`make deps` in cuda-mcp's checkout",
                                                   purpose, name, toolkit_find()->nvrtc, package));
}
