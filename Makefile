# `make` builds build/bputrace. scripts/test runs every check.
BUILD ?= build
CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)
CFLAGS ?= -O2 -g
VERSION := 0.1.0

PACKAGES := libbpf libdw libelf capstone glib-2.0 liblzma zlib
LIBRARIES := -liberty
-include $(wildcard user/*/build.mk)

WARNINGS := -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes -Wformat=2 -Wundef -Wvla
COMPILE_FLAGS = -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -I. -isystem $(BUILD)/include \
	$(patsubst -I%,-isystem %,$(PACKAGE_FLAGS)) $(WARNINGS)
PACKAGE_FLAGS := $(shell pkg-config --cflags $(PACKAGES))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# Everything but the C library is linked in, so the binary can be copied to another host.
SYSTEM_LIBRARIES := -lm -ldl -lpthread -pthread
LINK_LIBRARIES := -Wl,-Bstatic $(LIBRARIES) \
	$(filter-out $(SYSTEM_LIBRARIES),$(shell pkg-config --static --libs $(PACKAGES))) \
	-Wl,-Bdynamic $(SYSTEM_LIBRARIES)

BPF_FLAGS := -target bpf -mcpu=v3 -O2 -g -std=gnu11 -I. -Wall -Wextra -Werror \
	-idirafter /usr/include/$(shell $(CC) -print-multiarch)
BPF_SOURCES := $(wildcard bpf/*.bpf.c)
SKELETONS := $(BPF_SOURCES:bpf/%.bpf.c=$(BUILD)/include/%.skel.h)

SOURCES := $(wildcard user/*/*.c arch/*.c arch/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
SANITIZED_OBJECTS := $(SOURCES:%.c=$(BUILD)/asan/%.o)
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/asan/%.o,$(wildcard tests/support/*.c))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*.c))

.PHONY: all unit-tests tidy bench clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/bputrace

$(BUILD)/bputrace: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections -o $@ $^ $(LINK_LIBRARIES)

$(BUILD)/obj/%.o: %.c | $(SKELETONS)
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

$(BUILD)/bpf/%.o: bpf/%.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -MD -MP -c -o $@ $<

$(BUILD)/include/%.skel.h: $(BUILD)/bpf/%.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen skeleton $< name $*_bpf >$@

$(BUILD)/asan/%.o: %.c | $(SKELETONS)
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) $(SANITIZE) -MD -MP -c -o $@ $<

$(BUILD)/asan/libbputrace.a: $(filter-out %/main.o,$(SANITIZED_OBJECTS)) $(TEST_SUPPORT)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/asan/bputrace: $(SANITIZED_OBJECTS)
	$(CC) $(SANITIZE) -o $@ $^ $(LINK_LIBRARIES)

$(BUILD)/unit/%: $(BUILD)/asan/tests/unit/%.o $(BUILD)/asan/libbputrace.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ $(LINK_LIBRARIES) -lcmocka

unit-tests: $(UNIT_TESTS)

# One stamp a file, so that lint runs in parallel and only on what changed.
TIDY_SOURCES := $(SOURCES) $(BPF_SOURCES) $(shell find tests examples -name '*.c' -o -name '*.cc' 2>/dev/null)
HEADERS := $(wildcard user/*/*.h arch/*.h arch/*/*.h schema/*.h bpf/*.h tests/*/*.h)
tidy: $(TIDY_SOURCES:%=$(BUILD)/tidy/%.ok)

$(BUILD)/tidy/%.ok: TIDY_FLAGS = $(COMPILE_FLAGS)
$(BUILD)/tidy/bpf/%.ok: TIDY_FLAGS = $(BPF_FLAGS)
$(BUILD)/tidy/tests/programs/%.ok: TIDY_FLAGS = -Wall -Wextra -Werror
$(BUILD)/tidy/%.ok: % .clang-tidy $(HEADERS) | $(SKELETONS)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

bench: all
	@for benchmark in $$(find tests/bench -maxdepth 1 -type f -executable | sort); do \
		$$benchmark || exit; \
	done

clean:
	rm -rf $(BUILD)

-include $(wildcard tests/*/build.mk)
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
