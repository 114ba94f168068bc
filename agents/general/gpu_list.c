#include "agents/general/general.h"
#include "agents/general/pytorch.h"
#include "engine/base/toolkit.h"
#include "engine/device/device.h"
#include "engine/gpu/jobs.h"

// What is missing is this tool's answer, not its failure.
static bool note_lack(Task *task, Report *report) {
  if (task->failure.kind != FAILURE_ENVIRONMENT) return false;
  report_add(report,
             (Finding){RULE_ENVIRONMENT, SEVERITY_WARNING, .message = task_take_failure(task).message});
  return true;
}

static void warn(Report *report, const char *message, const char *fix) {
  report_add(report, (Finding){RULE_ENVIRONMENT, SEVERITY_WARNING, .message = message, .fix = fix});
}

static bool try_counters(Task *task, const Gpu *gpu) {
  Device device;
  if (!device_open(task, gpu, &device)) return false;
  bool ok = worker_call(task, device.worker, &gpu_counter_access_job, NULL, NULL);
  device_close(task, &device);
  return ok;
}

static void check_versions(Report *report, const Environment *environment) {
  Arena *arena = report->arena;
  const CompilerDescription *compiler = &environment->compiler;
  int driver_major = environment->inventory->cuda_version / 1000;
  if (!compiler->major || !environment->inventory->gpus.count) return;
  if (compiler->major > driver_major)
    warn(report,
         str_printf(arena, "the driver runs code from CUDA %d at most, and NVRTC is from CUDA %d",
                    driver_major, compiler->major),
         "update the driver, or point CUDA_MCP_TOOLKIT at an older toolkit");
  FOR_EACH (gpu, environment->inventory->gpus) {
    bool is_known = false;
    FOR_EACH (capability, compiler->capabilities) is_known |= *capability == gpu->capability;
    if (!is_known)
      warn(report,
           str_printf(arena, "NVRTC %d.%d cannot compile for GPU %d, which is sm_%d", compiler->major,
                      compiler->minor, gpu->index, gpu->capability),
           gpu->capability < compiler->capabilities.items[0] ? "point CUDA_MCP_TOOLKIT at an older toolkit"
                                                             : "install a newer toolkit");
  }
}

static const char *summary_of(Arena *arena, const Environment *environment) {
  size_t gpus = environment->inventory->gpus.count;
  const char *works = !environment->compiler.major ? "nothing can be compiled"
                      : !gpus                      ? "kernels can be compiled, but not run"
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
  if (inventory->gpus.count) {
    if (!workers_run(task, (WorkerRole){WORKER_GPU}, &gpu_usage_job, inventory, &environment->usage))
      return false;
    // Permission is the driver's to give, so one GPU answers for all.
    environment->counters = try_counters(task, inventory->gpus.items) ? AVAILABLE_YES : AVAILABLE_NO;
    if (environment->counters == AVAILABLE_NO && !note_lack(task, report)) return false;
  }
  check_versions(report, environment);
  report->environment = environment;
  report->summary = summary_of(task->arena, environment);
  return !request->pytorch || report_pytorch(task, report, environment);
}
