#include "agents/analyzer/ceilings.h"

#include "agents/analyzer/loads.h"
#include "agents/trial.h"
#include "engine/base/embedded.h"
#include "engine/compiler/cache.h"

enum { FLOPS_IN_A_ROUND = 256 };

static double flops_per_s(const PlanLaunch *launch, Duration time) {
  int rounds;
  memcpy(&rounds, launch->arguments.data + launch->offsets.items[1], sizeof rounds);
  return (double)(volume_of(launch->shape.grid) * volume_of(launch->shape.block)) * rounds *
         FLOPS_IN_A_ROUND / time.median_us * 1e6;
}

// No one instruction reaches the tensor cores' peak on every GPU, so their ceiling is scaled like FP32's.
static bool measure(const Subject *subject, const char *source, Ceilings *ceilings) {
  Task task = *subject->task;
  task.on_stage = NULL;
  Arena *arena = task.arena;
  Request request = {subject->request->workspace, subject->request->default_target, .source = source,
                     .device = str_printf(arena, "%d", subject->gpu->index)};
  LIST_PUSH(arena, &request.set, {"sms", str_printf(arena, "%d", subject->gpu->sms)});
  Trial trial = {{&task, &request, &(Report){arena}}};
  Timing timing = {0};
  bool ok = subject_plan(&trial.subject) && trial_run(&trial, (Excerpts){0}) && trial.ran_to_end &&
            device_time(&task, &trial.device, &timing);
  trial_end(&trial);
  if (!ok) return false;
  const Plan *plan = &trial.subject.program.plan;
  const PlanLaunch *launches = plan->execution.launches.items;
  const Duration *times = timing.launches.items;
  double fp32 = flops_per_s(&launches[1], times[1]);
  *ceilings = (Ceilings){(double)buffer_bytes(plan->problem.buffers.items) / times[0].median_us * 1e6, fp32,
                         flops_per_s(&launches[2], times[2]),
                         ceilings->tensor_per_s * fp32 / ceilings->fp32_per_s, true};
  return true;
}

static void ceilings_codec(Wire *wire, void *value) { WIRE(wire, *(Ceilings *)value); }

Ceilings ceilings_of(const Subject *subject, const GpuModel *model) {
  Ceilings ceilings = nominal_ceilings(model), kept;
  if (!subject->gpu) return ceilings;
  Arena *arena = subject->task->arena;
  const char *source = embedded_text("kernels/ceilings.cu"),
             *name = str_printf(arena, "%s %d\n%s", subject->gpu->uuid, subject->gpu->sms, source);
  Hash key = hash_bytes((Bytes){(const uint8_t *)name, strlen(name)});
  Bytes entry;
  if (cache_read(arena, key, &entry) && wire_decode(arena, entry, ceilings_codec, &kept)) return kept;
  task_announce(subject->task, "measuring this GPU's ceilings");
  if (measure(subject, source, &ceilings))
    cache_write(arena, key, wire_encode(arena, ceilings_codec, &ceilings));
  return ceilings;
}
