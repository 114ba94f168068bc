#include "agents/analyzer/loads.h"

#include <sys/param.h>

// Measured on an H100, in its SMs' cycles.
static const double FAR_WAIT_CYCLES = 770, NEAR_WAIT_CYCLES = 40, ATOMIC_CYCLES = 3.4,
                    BLOCK_START_CYCLES = 1.2;
static const double L2_BYTES_PER_SM_CYCLE = 32, ISSUES_PER_CYCLE = 4, SPECIAL_LANES = 16;

static UnitLoad busiest(const Loads *loads, GpuUnit first, GpuUnit end) {
  static const char *const names[] = {[UNIT_DRAM] = "DRAM",
                                      [UNIT_L2] = "L2",
                                      [UNIT_L1] = "L1 and shared memory",
                                      [UNIT_LOAD_STORE] = "the load and store pipe",
                                      [UNIT_CONSTANT] = "the constant cache",
                                      [UNIT_ATOMICS] = "one address's atomics",
                                      [UNIT_ISSUE] = "instruction issue",
                                      [UNIT_FP32] = "the FP32 pipe",
                                      [UNIT_INTEGER] = "the integer pipe",
                                      [UNIT_FP64] = "the FP64 pipe",
                                      [UNIT_SPECIAL] = "the special-function pipe",
                                      [UNIT_TENSOR] = "the tensor cores"};
  UnitLoad load = {names[first], 0};
  for (GpuUnit unit = first; unit < end; unit++)
    if (loads->units[unit] > load.percent) load = (UnitLoad){names[unit], loads->units[unit]};
  return load;
}

UnitLoad busiest_memory_unit(const Loads *loads) { return busiest(loads, 0, FIRST_COMPUTE_UNIT); }
UnitLoad busiest_compute_unit(const Loads *loads) { return busiest(loads, FIRST_COMPUTE_UNIT, UNIT_COUNT); }

static double blocks_of(const Study *study) { return (double)volume_of(study->launch->shape.grid); }

static double longest_queue(const Study *study) {
  double queue = 0;
  for (size_t i = 0; study->tally && i < study->tally->sites.count; i++)
    queue = fmax(queue, study->tally->sites.items[i].queue);
  return queue;
}

// Each unit's time alone, at its peak.
static void time_units(const Study *study, const GpuModel *model, double sms, double us[UNIT_COUNT]) {
  const Architecture *arch = arch_of(model->capability);
  const Traffic *traffic = &study->traffic;
  const Work *work = &study->work;
  double cycle_us = 1 / model->clock_mhz, each = cycle_us / sms;
  us[UNIT_DRAM] = (traffic->dram_read_bytes + traffic->dram_written_bytes) / model->memory_gb_per_s / 1e3;
  us[UNIT_L2] = traffic->l2_bytes / L2_BYTES_PER_SM_CYCLE * each;
  us[UNIT_L1] = study_cycles(study) * each;
  FOR_EACH (use, study->uses)
    us[UNIT_CONSTANT] += use->realm == REALM_CONSTANT ? (use->transactions - use->ideal) * each : 0;
  us[UNIT_ATOMICS] = longest_queue(study) * ATOMIC_CYCLES * cycle_us;
  us[UNIT_ISSUE] = work->slots / ISSUES_PER_CYCLE * each;
  us[UNIT_FP32] = work->fp32 * WARP_THREADS / arch->fp32_lanes * each;
  us[UNIT_FP64] = work->fp64 * WARP_THREADS / arch->fp64_lanes * each;
  us[UNIT_SPECIAL] = work->special * WARP_THREADS / SPECIAL_LANES * each;
  us[UNIT_TENSOR] = arch->tensor_flops ? work->tensor_load / arch->tensor_flops * each : 0;
}

static double greatest(const double *us, GpuUnit first, GpuUnit end) {
  double most = 0;
  for (GpuUnit unit = first; unit < end; unit++) most = fmax(most, us[unit]);
  return most;
}

// What is written may still be in L2 when the kernel ends, some GPUs and types have faster L2 and atomics,
// and the assembler may save integer work.
double least_time_us(const Study *study, const GpuModel *model) {
  double us[UNIT_COUNT] = {0};
  time_units(study, model, fmin(model->sms, blocks_of(study)), us);
  double kept = fmin(study->traffic.dram_written_bytes, model->l2_mib * (1 << 20));
  us[UNIT_DRAM] -= kept / model->memory_gb_per_s / 1e3, us[UNIT_L2] /= 2, us[UNIT_ATOMICS] /= ATOMIC_CYCLES;
  us[UNIT_ISSUE] *= study->work.sure_slots / fmax(1, study->work.slots);
  return greatest(us, 0, UNIT_COUNT);
}

// Parts that could each take the whole time overlap only in part, so their times add like the sides of a
// right angle.
Loads loads_estimate(const Study *study, const GpuModel *model, SizeTaken size, double us) {
  double unit_us[UNIT_COUNT] = {0}, blocks = blocks_of(study),
         room = MAX(study->occupancy.blocks, 1) * (double)model->sms;
  double resident = size == SIZE_TO_FILL ? room : fmin(room, blocks), busy_sms = fmin(model->sms, resident);
  time_units(study, model, model->sms, unit_us);
  const Tally *tally = study->tally;
  double waits = tally ? study->trace_scale * ((double)tally->far_waits * FAR_WAIT_CYCLES +
                                               (double)tally->near_waits * NEAR_WAIT_CYCLES)
                       : 0;
  double waiting_us = waits / (resident * howmany(study->needs.threads, WARP_THREADS)) / model->clock_mhz;
  double in_sms_us =
      hypot(greatest(unit_us, UNIT_L2, UNIT_ATOMICS), greatest(unit_us, FIRST_COMPUTE_UNIT, UNIT_COUNT)) *
      model->sms / busy_sms;
  double running_us = hypot(hypot(unit_us[UNIT_DRAM] * 100 / PRACTICAL_PEAK_PERCENT, unit_us[UNIT_ATOMICS]),
                            hypot(in_sms_us, waiting_us));
  if (!us)
    us = fmax(hypot(running_us, size == SIZE_TO_FILL ? 0 : blocks * BLOCK_START_CYCLES / model->clock_mhz),
              1e-6);
  Loads loads = {us, .warps = 100 * study->occupancy.fraction * resident / room * fmin(1, running_us / us),
                 .waiting = fmin(100, 100 * waiting_us / us)};
  for (GpuUnit unit = 0; unit < UNIT_COUNT; unit++) loads.units[unit] = fmin(100, 100 * unit_us[unit] / us);
  return loads;
}

double estimated_us(const Survey *survey, const GpuModel *model) {
  static const double LAUNCH_US = 2;
  double us = 0;
  FOR_EACH (study, survey->studies) {
    if (!study->tally) return 0;
    us += (double)study->launches * (LAUNCH_US + loads_estimate(study, model, SIZE_AS_GIVEN, 0).us);
  }
  return us;
}

Loads loads_measure(const Study *study, const GpuModel *model, const Counters *counters, double us) {
  static const struct {
    GpuUnit unit;
    Counter counter;
  } shown[] = {{UNIT_DRAM, COUNTER_DRAM_BUSY},      {UNIT_L2, COUNTER_L2_BUSY},
               {UNIT_L2, COUNTER_L2_TAGS_BUSY},     {UNIT_L1, COUNTER_L1_BUSY},
               {UNIT_LOAD_STORE, COUNTER_LSU_BUSY}, {UNIT_ISSUE, COUNTER_ISSUE_BUSY},
               {UNIT_FP32, COUNTER_FMA_BUSY},       {UNIT_INTEGER, COUNTER_ALU_BUSY},
               {UNIT_FP64, COUNTER_FP64_BUSY},      {UNIT_SPECIAL, COUNTER_SPECIAL_BUSY},
               {UNIT_TENSOR, COUNTER_TENSOR_BUSY}};
  const double *values = counters->values;
  Loads estimate = loads_estimate(study, model, SIZE_AS_GIVEN, us);
  Loads loads = {us,
                 {[UNIT_CONSTANT] = estimate.units[UNIT_CONSTANT]},
                 values[COUNTER_OCCUPANCY] * values[COUNTER_SM_BUSY] / 100,
                 estimate.waiting,
                 true};
  for (size_t i = 0; i < COUNT_OF(shown); i++)
    loads.units[shown[i].unit] = fmax(loads.units[shown[i].unit], values[shown[i].counter]);
  // Atomics on one address keep their unit busy one cycle in three. Spread over many, they load all of L2
  // alike.
  enum { L2_CYCLES_PER_ATOMIC = 3 };
  double atomics = values[COUNTER_L2_ATOMICS_BUSY];
  if (atomics > 4 * values[COUNTER_L2_BUSY])
    loads.units[UNIT_ATOMICS] = fmin(100, L2_CYCLES_PER_ATOMIC * atomics);
  else
    loads.units[UNIT_L2] = fmax(loads.units[UNIT_L2], atomics);
  return loads;
}

Ceilings nominal_ceilings(const GpuModel *model) {
  const Architecture *arch = arch_of(model->capability);
  double cycles_per_s = model->sms * model->clock_mhz * 1e6;
  return (Ceilings){model->memory_gb_per_s * 1e9, 2 * arch->fp32_lanes * cycles_per_s,
                    2 * arch->fp64_lanes * cycles_per_s, arch->tensor_flops * cycles_per_s};
}

Roofline roofline_of(const Study *study, const Ceilings *ceilings, const Counters *counters, double flops,
                     double us) {
  const Work *work = &study->work;
  Roofline roofline = {work->flops,
                       study->traffic.dram_read_bytes + study->traffic.dram_written_bytes,
                       ceilings->bytes_per_s,
                       ceilings->fp32_per_s,
                       "FP32",
                       .has_measured_ceilings = ceilings->is_measured};
  if (work->tensor_flops || (counters && counters->values[COUNTER_TENSOR_BUSY] > 0))
    roofline.pipe = "tensor", roofline.flops = work->tensor_flops,
    roofline.flops_ceiling =
        ceilings->tensor_per_s * (work->tensor_load ? work->tensor_flops / work->tensor_load : 1);
  else if (work->fp64_flops / ceilings->fp64_per_s > work->flops / ceilings->fp32_per_s)
    roofline.pipe = "FP64", roofline.flops = work->fp64_flops, roofline.flops_ceiling = ceilings->fp64_per_s;
  if (flops) roofline.flops = flops;
  double measured =
      counters ? counters->values[COUNTER_DRAM_READ_BYTES] + counters->values[COUNTER_DRAM_WRITE_BYTES] : NAN;
  if (!isnan(measured)) roofline.bytes = measured;
  roofline.share =
      fmax(roofline.bytes / roofline.bytes_ceiling, roofline.flops / roofline.flops_ceiling) / (us / 1e6);
  return roofline;
}
