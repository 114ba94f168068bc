# `make` builds build/cuda-mcp and installs nothing. `make deps` brings what the machine lacks.

BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers $(WERROR)
JOBS := $(shell nproc)

TOOLKIT := $(shell scripts/find-toolkit.sh)
PREPROCESS = -std=gnu11 -D_GNU_SOURCE -I. -DBUILD_TOOLKIT='"$(firstword $(TOOLKIT))"' \
  -idirafter engine/gpu/shim $(addprefix -idirafter ,$(wordlist 2,3,$(TOOLKIT)))
# Static, so that the program runs when copied to a GPU machine that lacks them.
LIBRARIES = -Wl,-Bstatic -ljansson -luv_a -lxxhash -lutf8proc -liberty -ldw -lelf -lz -Wl,-Bdynamic -lm -ldl -pthread

SOURCES := $(filter-out server/main.c,$(shell find server tools agents engine -name '*.c' | sort))
EMBEDDED := $(shell find kernels schemas -type f | sort)
OBJECTS = $(SOURCES:%.c=$(BUILD)/objects/%.o) $(BUILD)/objects/embedded.o

.PHONY: all clean
all: $(BUILD)/cuda-mcp

$(BUILD)/cuda-mcp: $(BUILD)/objects/server/main.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/objects/%.o: %.c Makefile
	$(if $(TOOLKIT),,$(error No CUDA toolkit of version 12.6 or later was found. Run: make deps))
	@mkdir -p $(@D)
	$(CC) $(PREPROCESS) $(CFLAGS) $(WARNINGS) -MMD -c -o $@ $<

$(BUILD)/objects/embedded.o: scripts/embed.sh $(EMBEDDED) $(sort $(dir $(EMBEDDED)))
	@mkdir -p $(@D)
	scripts/embed.sh $(EMBEDDED) | $(CC) -I. -c -o $@ -x c -

tests_in = $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard $(addsuffix /*.c,$(addprefix tests/,support $(1)))))
$(BUILD)/test: $(call tests_in,unit protocol)
$(BUILD)/test-gpu: $(call tests_in,devices gpu)

# cmocka has no static library, so a copy goes beside the programs, and travels with them.
$(BUILD)/test $(BUILD)/test-gpu: $(OBJECTS) | $(BUILD)/cuda-mcp
	cp -L "$$($(CC) -print-file-name=libcmocka.so.0)" $(BUILD)/
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES) -lcmocka -Wl,-rpath,'$$ORIGIN'

clean:
	rm -rf build

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
