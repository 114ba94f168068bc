// Shadow lanes, as an observer sees them.
#include "engine/emulator/launch.h"
#include "engine/emulator/machine.h"
#include "tests/support/test.h"

enum { UNSET_MARK = 7, ARGUMENT_OBJECT = 1000 };

// Each lane's shadows at the last store or branch.
typedef struct {
  const char *objects[WARP_THREADS];
  Mask unset_values, unset_conditions;
} Seen;

// Here, what is loaded from shared memory by an odd lane is unset, and a parameter is an object of its own.
static void accessing(void *state, const Warp *warp, const Access *access) {
  Seen *seen = state;
  const Op *op = access->op;
  const PtxSymbols objects = warp->executor->launch->image->objects;
  FOR_LANES (lane, access->lanes) {
    if (access->kind == ACCESS_READ) {
      shadow_row(warp, *op->slots)[lane] = access->space == SPACE_PARAMETER
                                               ? (Shadow){ARGUMENT_OBJECT}
                                               : (Shadow){0, lane % 2 ? UNSET_MARK : 0};
      continue;
    }
    uint16_t object = shadow_row(warp, op->slots[0])[lane].object;
    seen->objects[lane] = FORMAT("%s", object == ARGUMENT_OBJECT ? "argument"
                                       : object                  ? objects.items[object]->name
                                                                 : "none");
    seen->unset_values |= (Mask)(shadow_row(warp, op->slots[1])[lane].unset == UNSET_MARK) << lane;
  }
}

static void controlling(void *state, const Warp *warp, const Op *op) {
  if (op->control != CONTROL_BRANCH || !op->inputs) return;
  FOR_LANES (lane, warp->active)
    ((Seen *)state)->unset_conditions |= (Mask)(shadow_row(warp, *op->slots)[lane].unset != 0) << lane;
}

static const char KERNEL[] = ".version 8.0\n.target sm_90\n.address_size 64\n"
                             ".entry k(.param .u64 out) {\n"
                             "  .reg .b64 a, b, c; .reg .b32 lane, v, w; .reg .pred low, p;\n"
                             "  .shared .b32 first[32], second[32]; .local .b32 own[4];\n"
                             "  mov.b32 lane, %laneid; setp.lt.u32 low, lane, 16; ld.shared.b32 v, [first];\n"
                             "  BODY\n}";

static const struct {
  const char *name, *body, *low_object, *high_object;
  Mask unset_values, unset_conditions;
} flows[] = {
    {"an index past its array",
     "mov.b32 w, second; mov.b32 w, first; mad.lo.u32 w, lane, 8, w; st.shared.b32 [w], lane;", "first",
     "first"},
    {"a choice of generic pointers",
     "cvta.shared.u64 a, second; cvta.local.u64 b, own; selp.b64 c, a, b, low; st.b32 [c + 4], 1;", "second",
     "own"},
    {"an argument that is aligned",
     "ld.param.u64 a, [out]; add.u64 a, a, 17; and.b64 a, a, -16; st.global.b32 [a], v;", "argument",
     "argument", 0xaaaaaaaa},
    {"a distance between pointers",
     "mov.b64 a, second; mov.b64 b, first; sub.u64 c, a, b; mov.b64 a, first; add.u64 a, a, c; st.shared.b32 "
     "[a], 0;",
     "first", "first"},
    {"arithmetic", "cvt.rn.f32.u32 w, v; fma.rn.ftz.f32 w, w, w, w; st.shared.b32 [second], w;", "second",
     "second", 0xaaaaaaaa},
    {"a value that is replaced", "@low mov.b32 v, 1; st.shared.b32 [second], v;", "second", "second",
     0xaaaa0000},
    {"a value that is not chosen", "selp.b32 w, v, 5, low; st.shared.b32 [second], w;", "second", "second",
     0x0000aaaa},
    {"a shuffle", "shfl.sync.bfly.b32 w, v, 1, 31, -1; st.shared.b32 [second], w;", "second", "second",
     0x55555555},
    {"a shuffle from two places",
     "@low bra there; shfl.sync.bfly.b32 w, lane, 16, 31, -1; bra on; there: shfl.sync.bfly.b32 w, v, 16, "
     "31, -1; on: st.shared.b32 [second], w;",
     "second", "second", 0xaaaa0000},
    {"a sum over the warp", "redux.sync.add.u32 w, v, -1; st.shared.b32 [second], w;", "second", "second",
     ALL_LANES},
    {"a branch", "setp.eq.u32 p, v, 3; @p exit; st.shared.b32 [second], 0;", "second", "second", 0,
     0xaaaaaaaa},
};

TEST_TABLE(shadows_follow, flows) {
  const Machine *machine = emulator_machine();
  Task *task = new_task();
  Seen seen = {0};
  Region buffer;
  Fault fault;
  Call call = {.symbol = "k",
               .shape = {{1, 1, 1}, {WARP_THREADS, 1, 1}},
               .arguments = (void *[]){&buffer.start},
               .is_users = true};
  require(machine->allocate(task, 64, true, &buffer) &&
              machine->load(task, (Code){.ptx = replaced(KERNEL, "BODY", row->body)}, &call.module),
          "%s", task->failure.message);
  emulator_observe(&(Observer){&seen, NULL, accessing, controlling});
  bool launched = machine->launch(task, &call, &fault);
  emulator_observe(NULL);
  machine->unload(call.module), machine->release(buffer);
  require(launched && !fault.kind, "%s", fault.message);
  assert_string_equal(seen.objects[1], row->low_object);
  assert_string_equal(seen.objects[31], row->high_object);
  assert_int_equal(seen.unset_values, row->unset_values);
  assert_int_equal(seen.unset_conditions, row->unset_conditions);
}
