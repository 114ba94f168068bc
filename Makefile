# make                  builds build/cuda-mcp, and installs nothing
# make deps             brings what the machine lacks for building and testing
# make demo             builds, then takes an example kernel through the server
# make test             runs the suite that needs no GPU, plain and under sanitizers; ONLY='pattern*' picks tests
# make test-gpu         runs the hardware suite
# make lint             checks the format and style of all code; `make format` mends the format

BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers $(WERROR)
SANITIZED_CFLAGS = -O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all

# A folder or a file gets flags of its own from a variable named after it:
#   FLAGS_engine/arch = -O3
#   FLAGS_engine/arch/occupancy.c = -fno-math-errno
OWN_FLAGS = $(FLAGS_$(<D)) $(FLAGS_$<)

FLAGS_engine/base/toolkit.c = -DBUILD_DEPENDENCIES='"$(CURDIR)/.deps"'

# The emulator rounds each operation as written, and reads a register's row as whichever type an instruction names.
FLAGS_engine/emulator = -fno-strict-aliasing -ffp-contract=off
FLAGS_engine/emulator/decode = $(FLAGS_engine/emulator)
FLAGS_engine/emulator/vector = $(FLAGS_engine/emulator) -O3 -g1 -fno-math-errno -fno-trapping-math
FLAGS_engine/emulator/inspect = $(FLAGS_engine/emulator) -O3
FLAGS_engine/emulator/count = $(FLAGS_engine/emulator)
FLAGS_engine/emulator/checks.c = -O3 -fno-math-errno
# Sanitizers would make the wide units too slow to test with; they check the same source in the portable one.
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine)),)
FLAGS_engine/emulator/vector/avx2.c = -march=x86-64-v3 -fno-sanitize=all
FLAGS_engine/emulator/vector/avx512.c = -march=x86-64-v4 -mprefer-vector-width=512 -fno-sanitize=all
endif

export PATH := $(CURDIR)/.deps/node/bin:$(PATH):$(CURDIR)/.deps/ruff/bin
TOOLKIT := $(shell scripts/find-toolkit.sh)
PREPROCESS = -std=gnu11 -D_GNU_SOURCE -I. -DBUILD_TOOLKIT='"$(firstword $(TOOLKIT))"' \
  -idirafter engine/gpu/shim $(addprefix -idirafter ,$(wordlist 2,3,$(TOOLKIT)))

# Static, so that the program runs when copied to a GPU machine that lacks them.
# libuv's archive changed its name in 1.45, and newer builds of libelf need zstd.
if_installed = $(if $(filter /%,$(shell $(CC) -print-file-name=lib$(1).a)),-l$(1))
LIBRARIES = -Wl,-Bstatic -ljansson $(or $(call if_installed,uv_a),-luv) -lxxhash -lutf8proc -liberty -ldw -lelf \
  -lz $(call if_installed,zstd) -Wl,-Bdynamic -lm -ldl -pthread

files_in = $(sort $(shell find $(1) -type f -name '$(2)'))
PRODUCT_FOLDERS = server tools agents engine
SOURCES := $(filter-out server/main.c,$(call files_in,$(PRODUCT_FOLDERS),*.c))
EMBEDDED := $(call files_in,kernels references schemas,*) tools/report.css
OBJECTS = $(SOURCES:%.c=$(BUILD)/objects/%.o) $(BUILD)/objects/embedded.o

# What follows scripts/deps.sh needs a second make, which sees the toolkit that was just installed.
IN_PARALLEL = --no-print-directory --output-sync=target $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: all deps demo clean always
.DELETE_ON_ERROR:
all: $(BUILD)/cuda-mcp

deps:
	@scripts/deps.sh build test

demo:
	@scripts/deps.sh build
	@$(MAKE) $(IN_PARALLEL) all
	@scripts/demo.sh $(BUILD)/cuda-mcp

clean:
	rm -rf build

# ---- The program

$(BUILD)/cuda-mcp: $(BUILD)/objects/server/main.o $(OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/objects/%.o: %.c Makefile $(BUILD)/settings
	@echo "compile $@"
	@mkdir -p $(@D)
	@$(CC) $(PREPROCESS) $(CFLAGS) $(OWN_FLAGS) $(WARNINGS) -MMD -MP -c -o $@ $<

$(BUILD)/objects/embedded.o: scripts/embed.sh $(EMBEDDED) $(sort $(dir $(filter-out tools/%,$(EMBEDDED))))
	@mkdir -p $(@D)
	@scripts/embed.sh $(EMBEDDED) | $(CC) -I. -c -o $@ -x c -

# Rewritten, so that everything is built again, only when the compiler, its flags or the toolkit change.
$(BUILD)/settings: export SETTINGS = $(CC) $(CFLAGS) $(LDFLAGS) $(TOOLKIT)
$(BUILD)/settings: always
	$(if $(TOOLKIT),,$(error No CUDA toolkit of version 12.6 or later was found. Run: make deps))
	@mkdir -p $(@D)
	@echo "$$SETTINGS" | cmp -s - $@ || echo "$$SETTINGS" > $@

# ---- Tests

.PHONY: test test-plain test-sanitized test-gpu run-test run-test-gpu
test: deps
	@rm -rf $(COMPILE_CACHE) && mkdir -p $(COMPILE_CACHE)
	@$(MAKE) $(IN_PARALLEL) WERROR=-Werror TEST_CACHE=$(COMPILE_CACHE) test-plain test-sanitized

# Both builds run the sample kernels, and share a cache, which the plain one fills while the other tests the parts.
# To stay within five minutes, the sanitized one takes every fourth row of their tables, unless EVERY=1 is given.
COMPILE_CACHE = $(abspath $(BUILD))/test-cache
SUITES = kernels unsanitized
test-plain: run-test

# A status of their own, since 1 is a verdict.
test-sanitized: export ASAN_OPTIONS = exitcode=99
test-sanitized: export UBSAN_OPTIONS = exitcode=99:print_stacktrace=1
test-sanitized:
	@$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZED_CFLAGS)' SUITES='parts kernels' EVERY=$(or $(EVERY),$(if $(ONLY),1,4)) run-test

test-gpu:
	@scripts/deps.sh build
	@$(MAKE) $(IN_PARALLEL) $(BUILD)/test-gpu
	@$(MAKE) --no-print-directory run-test-gpu

run_suite = $(if $(filter kernels,$(1)),TEST_CACHE=$(TEST_CACHE) TEST_EVERY=$(EVERY),TEST_CACHE=) $(BUILD)/test-$(1) $(if $(ONLY),'$(ONLY)')
run-test: $(SUITES:%=$(BUILD)/test-%)
	$(foreach suite,$(SUITES),$(call run_suite,$(suite)) &&) true

run-test-gpu: $(BUILD)/test-gpu
	$(call run_suite,gpu)

# tests/devices holds what every device must do, so it needs the emulator or a GPU.
tests_in = $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard $(patsubst %,tests/%/*.c,support $(1))))
$(BUILD)/test-parts: $(call tests_in,unit protocol)
$(BUILD)/test-kernels: $(call tests_in,emulator devices differential)
$(BUILD)/test-unsanitized: $(call tests_in,unsanitized)
$(BUILD)/test-gpu: $(call tests_in,devices gpu)

$(addprefix $(BUILD)/test-,parts kernels unsanitized gpu): $(OBJECTS) | $(BUILD)/cuda-mcp $(BUILD)/libcmocka.so.0
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES) -lcmocka -Wl,-rpath,'$$ORIGIN'

$(BUILD)/differential-tool: $(patsubst %.c,$(BUILD)/objects/%.o,$(filter-out %_test.c,$(call files_in,tests/differential,*.c))) \
  $(OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

# cmocka has no static library, so a copy goes beside the programs, and travels with them.
$(BUILD)/libcmocka.so.0: | $(BUILD)/settings
	@cp -L "$$($(CC) -print-file-name=$(@F))" $@

# ---- Lint

LINTED := $(call files_in,$(PRODUCT_FOLDERS) tests,*.c)
FORMATTED = $(LINTED) $(call files_in,$(PRODUCT_FOLDERS) tests kernels,*.h) $(call files_in,kernels,*.cu*)

.PHONY: lint lint-format lint-c lint-shell lint-python lint-javascript format
lint:
	@scripts/deps.sh build lint
	@$(MAKE) $(IN_PARALLEL) --keep-going lint-format lint-c lint-shell lint-python lint-javascript

lint-format:
	@clang-format --dry-run --Werror $(FORMATTED)

format:
	@clang-format -i $(FORMATTED)
	@ruff format --quiet

lint-c: $(LINTED:%.c=$(BUILD)/lint/%.passed)

$(BUILD)/lint/%.passed: %.c .clang-tidy Makefile $(BUILD)/settings
	@echo "clang-tidy $<"
	@mkdir -p $(@D)
	@$(CC) $(PREPROCESS) $(OWN_FLAGS) -MM -MP -MT $@ -MF $(@:.passed=.d) $<
	@clang-tidy --quiet $< -- $(PREPROCESS) $(filter -D% -m%,$(OWN_FLAGS)) -fno-caret-diagnostics
	@touch $@

lint-shell:
	shellcheck .ci/run $(call files_in,scripts tests,*.sh)

lint-python:
	ruff check --quiet
	ruff format --quiet --diff

lint-javascript:
	node_modules/.bin/eslint --max-warnings 0

-include $(shell find $(BUILD)/objects $(BUILD)/lint -name '*.d' 2>/dev/null)
