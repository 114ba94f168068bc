#include "agents/general/general.h"
#include "agents/general/pytorch.h"
#include "engine/base/toolkit.h"
#include "engine/device/device.h"
#include "engine/gpu/jobs.h"

// What is missing is this tool's answer, not its failure.
static bool note_lack(Task *task, Report *report) {
  if (task->failure.kind != FAILURE_ENVIRONMENT && task->failure.kind != FAILURE_CRASH) return false;
  report_add(report,
             (Finding){RULE_ENVIRONMENT, SEVERITY_WARNING, .message = task_take_failure(task).message});
  return true;
}

static void warn(Report *report, const char *message, const char *fix) {
  report_add(report, (Finding){RULE_ENVIRONMENT, SEVERITY_WARNING, .message = message, .fix = fix});
}

static bool driver_suits_compiler(Report *report, const Environment *environment) {
  int driver_major = environment->inventory->cuda_version / 1000;
  if (environment->compiler.major <= driver_major) return true;
  warn(report,
       str_printf(report->arena, "the driver runs code from CUDA %d at most, and NVRTC is from CUDA %d",
                  driver_major, environment->compiler.major),
       "update the driver, or point CUDA_MCP_TOOLKIT at an older toolkit");
  return false;
}

static bool compiler_suits_gpu(Report *report, const CompilerDescription *compiler, const Gpu *gpu) {
  FOR_EACH (capability, compiler->capabilities)
    if (*capability == gpu->capability) return true;
  if (compiler->major)
    warn(report,
         str_printf(report->arena, "NVRTC %d.%d cannot compile for GPU %d, which is sm_%d", compiler->major,
                    compiler->minor, gpu->index, gpu->capability),
         gpu->capability < compiler->capabilities.items[0] ? "point CUDA_MCP_TOOLKIT at an older toolkit"
                                                           : "install a newer toolkit");
  return false;
}

// Opens the first GPU that can run kernels. Permission for counters is the driver's, so it answers for all.
static bool try_gpus(Task *task, Report *report, Environment *environment, bool *can_run) {
  bool driver_suits = driver_suits_compiler(report, environment);
  FOR_EACH (gpu, environment->inventory->gpus) {
    if (!compiler_suits_gpu(report, &environment->compiler, gpu) || !driver_suits || *can_run) continue;
    Device device;
    if ((*can_run = device_open(task, gpu, &device))) {
      bool has_counters = worker_call(task, device.worker, &gpu_counter_access_job, NULL, NULL);
      environment->counters = has_counters ? AVAILABLE_YES : AVAILABLE_NO;
      device_close(task, &device);
    }
    if (environment->counters != AVAILABLE_YES && !note_lack(task, report)) return false;
  }
  return true;
}

static const char *summary_of(Arena *arena, const Environment *environment, bool can_run) {
  size_t gpus = environment->inventory->gpus.count;
  const char *works = !environment->compiler.major ? "nothing can be compiled"
                      : !can_run                   ? "kernels can be compiled, and run on the emulator"
                      : environment->counters == AVAILABLE_YES
                          ? "kernels can be compiled, run and profiled"
                          : "kernels can be compiled and run, but counters cannot be read";
  return str_printf(arena, "%s; %s", gpus ? str_count(arena, gpus, "GPU") : "no GPU", works);
}

bool general_list_gpus(Task *task, const Request *request, Report *report) {
  Environment *environment = NEW(task->arena, Environment);
  task->steps = 2 + request->pytorch;
  task_step(task, "asking the driver and the compiler");
  const GpuInventory *inventory = environment->inventory = devices_inventory(task);
  if (!inventory) return false;
  if (inventory->problem) warn(report, inventory->problem, NULL);
  environment->nvrtc_path = toolkit_find()->nvrtc;
  environment->cupti_path = toolkit_find()->cupti;
  if (!workers_run(task, (WorkerRole){WORKER_COMPILER}, &nvrtc_describe_job, NULL, &environment->compiler) &&
      !note_lack(task, report))
    return false;
  bool can_run = false;
  if (inventory->gpus.count &&
      !(workers_run(task, (WorkerRole){WORKER_GPU}, &gpu_usage_job, inventory, &environment->usage) &&
        try_gpus(task, report, environment, &can_run)))
    return false;
  report->environment = environment;
  report->summary = summary_of(task->arena, environment, can_run);
  return !request->pytorch || report_pytorch(task, report, environment);
}
