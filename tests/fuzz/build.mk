# `make fuzz-NAME` runs libFuzzer on one parser. An input that fails is left in $(BUILD)/fuzz.
FUZZ_SECONDS ?= 60
FUZZERS := reader options perf_map jitdump
fuzz_objects = $(patsubst %.c,$(BUILD)/fuzz/%.o,$(wildcard $1))

# Unlike gcc, clang warns of the { NULL } that ends a table.
FUZZ_COMPILE = $(CLANG) $(COMPILE_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link \
	-Wno-missing-field-initializers -MD -MP -c -o $@ $<

$(BUILD)/fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_COMPILE)

$(FUZZERS:%=$(BUILD)/fuzz/%): $(BUILD)/fuzz/%: $(BUILD)/fuzz/tests/fuzz/%.o
	$(CLANG) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LINK_LIBRARIES)

.PHONY: fuzz $(FUZZERS:%=fuzz-%)
fuzz: fuzz-reader

$(FUZZERS:%=fuzz-%): fuzz-%: $(BUILD)/fuzz/%
	mkdir -p $<_corpus
	G_SLICE=always-malloc $< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -close_fd_mask=2 \
		-artifact_prefix=$<- $(FUZZ_FLAGS) $<_corpus $(FUZZ_SEEDS)

# Trace directories
$(BUILD)/fuzz/reader: $(call fuzz_objects,user/base/*.c user/binary/demangle.c user/binary/*_name.c \
	user/filter/*.c user/trace/common/*.c user/trace/parse/*.c user/trace/read/*.c user/view/*/*.c \
	tests/support/filter_words.c)
fuzz-reader: FUZZ_SEEDS = $(BUILD)/fuzz/reader_seeds
fuzz-reader: $(BUILD)/fuzz/reader_seeds

$(BUILD)/fuzz/reader_seeds: tests/fuzz/make-seeds $(BUILD)/write_samples $(BUILD)/detailed_trace
	mkdir -p $@
	$< $@ $(BUILD)/write_samples $(BUILD)/detailed_trace || { rm -r $@; exit 1; }

# Option files and the specs in them
$(BUILD)/fuzz/options: $(call fuzz_objects,user/base/*.c arch/*.c arch/*/*.c user/binary/*.c \
	user/binary/debug/*.c \
	user/filter/*.c user/values/*.c user/events/*.c user/trace/common/time_range.c user/cli/options/opt_file.c)
fuzz-options: FUZZ_SEEDS = tests/fuzz/option-seeds

# The files in which a JIT lists its code
$(BUILD)/fuzz/perf_map $(BUILD)/fuzz/jitdump: $(call fuzz_objects,user/runtime/jit/jit_formats.c)
fuzz-perf_map fuzz-jitdump: FUZZ_FLAGS = -max_len=10000 -len_control=20

$(BUILD)/fuzz/tests/fuzz/perf_map.o $(BUILD)/fuzz/tests/fuzz/jitdump.o: tests/fuzz/jit_formats.c
	@mkdir -p $(@D)
	$(FUZZ_COMPILE) -DPARSE=$(basename $(@F))_parse
