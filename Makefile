# `make` builds build/bputrace, and `make ARCH=arm64` (or armhf, amd64) build/arm64/bputrace.
# scripts/test runs every check.
TRIPLE_amd64 := x86_64-linux-gnu
TRIPLE_arm64 := aarch64-linux-gnu
TRIPLE_armhf := arm-linux-gnueabihf
HOST_TRIPLE := $(shell $(CC) -print-multiarch)
# Other builds export an ARCH of their own, so only one on the command line counts.
CROSS_TRIPLE := $(if $(findstring command,$(origin ARCH)),$(filter-out $(HOST_TRIPLE),\
	$(or $(TRIPLE_$(ARCH)),$(error ARCH=$(ARCH) is unknown; use amd64, arm64 or armhf))))

ifneq ($(CROSS_TRIPLE),)
BUILD ?= build/$(ARCH)
CC := $(CROSS_TRIPLE)-gcc
$(if $(shell command -v $(CC)),,$(error $(CC) is missing; run scripts/install-packages cross))
SYSROOT := $(or $(shell scripts/fetch-debian $(ARCH) sysroot),$(error no libraries for $(ARCH)))
PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(CROSS_TRIPLE)/pkgconfig pkg-config
SYSROOT_FLAGS := -isystem $(SYSROOT)/usr/include
override LDFLAGS += -L$(SYSROOT)/usr/lib/$(CROSS_TRIPLE)
endif

# The directory in arch/ of the CPU that the program will run on.
CPU := $(patsubst arm%,arm,$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))))
BUILD ?= build
PKG_CONFIG ?= pkg-config
CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)
CFLAGS ?= -O2 -g
VERSION := 0.1.0

PACKAGES := libbpf libdw libelf capstone glib-2.0 liblzma zlib
LIBRARIES := -liberty
-include $(wildcard user/*/build.mk)

WARNINGS := -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes -Wformat=2 -Wundef -Wvla
COMPILE_FLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"' -I. \
	-isystem $(BUILD)/include $(SYSROOT_FLAGS) $(patsubst -I%,-isystem %,$(PACKAGE_FLAGS)) $(WARNINGS)
PACKAGE_FLAGS := $(shell $(PKG_CONFIG) --cflags $(PACKAGES))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# Everything but the C library is linked in, so the binary can be copied to another host.
SYSTEM_LIBRARIES := -lm -ldl -lpthread -pthread
LINK_LIBRARIES := -Wl,-Bstatic $(LIBRARIES) \
	$(filter-out $(SYSTEM_LIBRARIES),$(shell $(PKG_CONFIG) --static --libs $(PACKAGES))) \
	-Wl,-Bdynamic $(SYSTEM_LIBRARIES)

BPF_FLAGS := -target bpf -mcpu=v3 -O2 -g -std=gnu11 -I. -Wall -Wextra -Werror \
	-DARCH_BPF_HEADER='"arch/$(CPU)/bpf.h"' -DV8_CPU_HEADER='"bpf/v8/$(CPU).h"' \
	-idirafter /usr/include/$(HOST_TRIPLE)
BPF_SOURCES := $(wildcard bpf/*.bpf.c bpf/*/*.bpf.c)
SKELETONS := $(patsubst %.bpf.c,$(BUILD)/include/%.skel.h,$(notdir $(BPF_SOURCES)))
vpath %.bpf.c $(dir $(BPF_SOURCES))

SOURCES := $(sort $(shell find user arch -name "*.c"))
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

# This code is copied into the targets, so it may call nothing and use no vector register.
RUNTIME_FLAGS := -O2 -g -fPIC -ffreestanding -fno-stack-protector -fno-jump-tables -fno-lto \
	-fcf-protection=none -mgeneral-regs-only -mno-red-zone
$(BUILD)/%/x86_64/stub_runtime.o: override CFLAGS = $(if $(filter x86_64,$(CPU)),$(RUNTIME_FLAGS))
$(BUILD)/%/x86_64/stub_runtime.o: override SANITIZE = $(CFLAGS)

# Linux 6.1 rejects a loop whose end falls through to its start, which block placement makes.
$(BUILD)/bpf/%.o: %.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -mllvm -disable-block-placement -MD -MP -c -o $@ $<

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
TIDY_SOURCES := $(SOURCES) $(BPF_SOURCES) $(shell find tests examples packaging -name '*.c' -o -name '*.cc' 2>/dev/null)
HEADERS := $(shell find user arch schema bpf tests -name "*.h")
tidy: $(TIDY_SOURCES:%=$(BUILD)/tidy/%.ok)

# At its default depth the analyzer takes ten times as long, which is more than CI has.
ANALYZER_FLAGS := -Xclang -analyzer-config -Xclang max-nodes=20000
$(BUILD)/tidy/%.ok: TIDY_FLAGS = $(COMPILE_FLAGS)
$(BUILD)/tidy/bpf/%.ok: TIDY_FLAGS = $(BPF_FLAGS)
$(BUILD)/tidy/tests/programs/%.ok: TIDY_FLAGS = -Wall -Wextra -Werror
$(BUILD)/tidy/%.ok: % .clang-tidy $(HEADERS) | $(SKELETONS)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) $(ANALYZER_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

# A second make builds the programs, because the packages have to be there first.
bench:
	@scripts/install-packages build test bench
	@$(MAKE) -s all $(BUILD)/baseline $(BUILD)/sample_trace
	@scripts/bench $(BENCHMARKS)

clean:
	rm -rf $(BUILD)

-include packaging/build.mk
-include $(wildcard tests/*/build.mk)
-include $(shell find $(addprefix $(BUILD)/,obj bpf asan fuzz) -name '*.d' 2>/dev/null)
