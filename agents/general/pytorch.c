#include "agents/general/pytorch.h"

#include "engine/base/files.h"
#include "engine/base/process.h"

// Prints the marker, the version, the CUDA version that it was built for, and the number of GPUs.
static const char QUESTION[] = "import torch; print('cuda-mcp', torch.__version__, torch.version.cuda, "
                               "torch.cuda.device_count() if torch.cuda.is_available() else 0)";

static const char *fix_for(const Environment *environment, const char *built_for) {
  if (str_equal(built_for, "None")) return "this is a build for the CPU only; install one for CUDA";
  if (!environment->inventory->gpus.count) return NULL;
  return "install a PyTorch that was built for a CUDA no newer than the driver's";
}

bool report_pytorch(Task *task, Report *report, Environment *environment) {
  Arena *arena = task->arena;
  Finding finding = {RULE_ENVIRONMENT, SEVERITY_WARNING,
                     .fix = "start the server with PyTorch's environment on its PATH"};
  const char *python = path_of_program(arena, "python3"), *output = "";
  task_step(task, "asking PyTorch");
  if (python && !process_run(task, (const char *const[]){python, "-c", QUESTION, NULL}, &output))
    return false;
  Strings lines = str_split(arena, str_trim(arena, output), '\n'), words = {0};
  FOR_EACH (line, lines)
    if (str_starts(*line, "cuda-mcp ")) words = str_split(arena, *line, ' ');
  if (words.count == 4) {
    environment->pytorch = str_printf(arena, "%s, built for CUDA %s; GPUs seen: %s (%s)", words.items[1],
                                      words.items[2], words.items[3], python);
    if (!str_equal(words.items[3], "0")) return true;
    finding.message = "PyTorch sees no GPU";
    finding.fix = fix_for(environment, words.items[2]);
  } else {
    finding.message = python ? str_printf(arena, "%s cannot use PyTorch: %s", python,
                                          lines.count ? *LIST_LAST(lines) : "it printed nothing")
                             : "there is no python3 on PATH";
    environment->pytorch = "not found";
  }
  report_add(report, finding);
  return true;
}
