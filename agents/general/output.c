#include "agents/general/output.h"

#include "agents/compile_rules.h"
#include "engine/base/workspace.h"
#include "engine/compiler/compile.h"
#include "engine/compiler/fatbin.h"
#include "engine/compiler/nvcc.h"
#include "engine/compiler/whole_file.h"

typedef enum {
  OUTPUT_PTX,
  OUTPUT_CUBIN,
  OUTPUT_FATBIN,
  OUTPUT_OBJECT,
  OUTPUT_EXECUTABLE,
  OUTPUT_UNKNOWN
} OutputKind;

static const struct {
  const char *extensions, *name;
} kinds[] = {{".ptx", "PTX"},
             {".cubin", "a cubin"},
             {".fatbin", "a fat binary"},
             {".o", "an object"},
             {".out .exe", "an executable"}};

// An executable is linked with the libraries whose headers it includes.
static const struct {
  const char *headers, *library;
} libraries[] = {{"cuda.h", "cuda"},
                 {"cublas_v2.h cublas.h", "cublas"},
                 {"cublasLt.h", "cublasLt"},
                 {"cufft.h cufftXt.h", "cufft"},
                 {"curand.h", "curand"},
                 {"cusparse.h", "cusparse"},
                 {"cusolverDn.h cusolverSp.h", "cusolver"},
                 {"nvrtc.h", "nvrtc"},
                 {"cudnn.h", "cudnn"},
                 {"nccl.h", "nccl"}};

static OutputKind kind_of(const char *path) {
  const char *extension = strrchr(basename(path), '.');
  if (!extension) return OUTPUT_EXECUTABLE;
  OutputKind kind = 0;
  while (kind < OUTPUT_UNKNOWN && !str_is_in(extension, kinds[kind].extensions)) kind++;
  return kind;
}

static Destination destination_of(const Request *request) {
  return (Destination){request->workspace, request->output, request->overwrite,
                       kind_of(request->output) == OUTPUT_EXECUTABLE};
}

bool output_check(Task *task, const Request *request, size_t target_count) {
  OutputKind kind = kind_of(request->output);
  if (kind == OUTPUT_UNKNOWN)
    return FAIL(task,
                "`output` must end in .ptx, .cubin, .fatbin or .o, or have no extension for an executable");
  if (kind < OUTPUT_FATBIN && target_count > 1)
    return FAIL(task, "%s is for one target; send one, or an `output` that ends in .fatbin",
                kinds[kind].name);
  return workspace_check(task, destination_of(request)) &&
         (kind < OUTPUT_OBJECT || nvcc_require(task, kinds[kind].name));
}

static Bytes ptx_of(const Program *program) {
  return (Bytes){(const uint8_t *)program->build.ptx, strlen(program->build.ptx)};
}

// The one whose PTX serves later GPUs: the newest with no suffix. Or NULL.
static const Program *portable_one(Programs programs, Report *report) {
  const Program *newest = NULL;
  FOR_EACH (program, programs)
    if (!(*program)->target.suffix && (!newest || (*program)->target.capability > newest->target.capability))
      newest = *program;
  if (!newest)
    report_add(report,
               (Finding){RULE_TARGET, SEVERITY_NOTE,
                         .message = "the output has no PTX for later GPUs, since a target with a suffix does "
                                    "not carry over to them",
                         .fix = "add a target with no suffix, for which the source must compile too"});
  return newest;
}

static bool pack(Task *task, Programs programs, Report *report, Bytes *contents) {
  FatbinImages images = {0};
  FOR_EACH (program, programs)
    LIST_PUSH(task->arena, &images, {(*program)->target, false, (*program)->build.cubin});
  const Program *portable = portable_one(programs, report);
  if (portable) LIST_PUSH(task->arena, &images, {portable->target, true, ptx_of(portable)});
  return fatbin_pack(task, images, contents);
}

static void add_code_option(Arena *arena, Unit *unit, Target target, const char *code) {
  const char *number = target_name(arena, target) + strlen("sm_");
  LIST_PUSH(arena, &unit->options,
            str_printf(arena, "-gencode=arch=compute_%s,code=%s_%s", number, code, number));
}

static Unit host_unit(Arena *arena, Programs programs, Product product, Report *report) {
  const Source *source = &programs.items[0]->source;
  Unit unit = whole_file_unit(arena, source);
  unit.product = product;
  LIST_PUSH(arena, &unit.options, "-O2");
  FOR_EACH (program, programs) add_code_option(arena, &unit, (*program)->target, "sm");
  const Program *portable = portable_one(programs, report);
  if (portable) add_code_option(arena, &unit, portable->target, "compute");
  if (product == PRODUCT_OBJECT) LIST_PUSH(arena, &unit.options, "-Xcompiler=-fPIC");
  for (size_t i = 0; product == PRODUCT_EXECUTABLE && i < COUNT_OF(libraries); i++)
    FOR_EACH (include, source->includes)
      if (include->target < 0 && !include->is_conditional && str_is_in(include->name, libraries[i].headers))
        strings_intern(arena, &unit.options, str_printf(arena, "-l%s", libraries[i].library));
  return unit;
}

// Leaves `contents` empty if the whole file does not compile.
static bool build_with_host_code(Task *task, Programs programs, Product product, Report *report,
                                 Bytes *contents) {
  Program whole = *programs.items[0];
  if (source_is_ptx(&whole.source))
    return FAIL(task, "PTX has no host code; send an `output` that ends in .cubin or .fatbin");
  Unit unit = host_unit(task->arena, programs, product, report);
  task_announce(task, "compiling the whole file with nvcc");
  if (!compile_now(task, &unit, &whole.build)) return false;
  report_diagnostics(report, &whole);
  if (whole.build.ok) *contents = whole.build.cubin;
  return true;
}

bool output_write(Task *task, const Request *request, Programs programs, Report *report) {
  OutputKind kind = kind_of(request->output);
  Bytes contents = {0};
  if (kind == OUTPUT_PTX) contents = ptx_of(programs.items[0]);
  if (kind == OUTPUT_CUBIN) contents = programs.items[0]->build.cubin;
  if (kind == OUTPUT_FATBIN && !pack(task, programs, report, &contents)) return false;
  if (kind >= OUTPUT_OBJECT &&
      !build_with_host_code(task, programs, kind == OUTPUT_OBJECT ? PRODUCT_OBJECT : PRODUCT_EXECUTABLE,
                            report, &contents))
    return false;
  if (!contents.size) return true;
  if (!workspace_write(task, destination_of(request), contents)) return false;
  report->output = request->output;
  report->summary = str_printf(task->arena, "%s; wrote %s (%s, %s)", report->summary, request->output,
                               kinds[kind].name, str_bytes(task->arena, contents.size));
  return true;
}
