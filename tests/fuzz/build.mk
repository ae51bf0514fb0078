# `make fuzz-NAME` runs libFuzzer on one parser. An input that fails is left in $(BUILD)/fuzz.
FUZZ_SECONDS ?= 60
FUZZERS := reader options perf_map jitdump source_map

# Unlike gcc, clang warns of the { NULL } that ends a table, and of a variable kept for its cleanup.
FUZZ_COMPILE = $(CLANG) $(COMPILE_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link \
	-Wno-missing-field-initializers -Wno-unused-variable -MD -MP -c -o $@ $<

$(BUILD)/fuzz/%.o: %.c | $(SKELETONS)
	@mkdir -p $(@D)
	$(FUZZ_COMPILE)

# The linker takes from the archive what each fuzzer needs.
$(BUILD)/fuzz/libbputrace.a: $(patsubst %.c,$(BUILD)/fuzz/%.o,\
		$(filter-out %/main.c,$(SOURCES)) tests/support/filter_words.c)
	rm -f $@
	$(AR) rcs $@ $^

$(FUZZERS:%=$(BUILD)/fuzz/%): $(BUILD)/fuzz/%: $(BUILD)/fuzz/tests/fuzz/%.o $(BUILD)/fuzz/libbputrace.a
	$(CLANG) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LINK_LIBRARIES)

.PHONY: fuzz $(FUZZERS:%=fuzz-%)
fuzz: fuzz-reader

$(FUZZERS:%=fuzz-%): fuzz-%: $(BUILD)/fuzz/%
	mkdir -p $<_corpus
	G_SLICE=always-malloc $< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -close_fd_mask=2 \
		-artifact_prefix=$<- $(FUZZ_FLAGS) $<_corpus $(FUZZ_SEEDS)

# Trace directories
fuzz-reader: FUZZ_SEEDS = $(BUILD)/fuzz/reader_seeds
fuzz-reader: $(BUILD)/fuzz/reader_seeds

$(BUILD)/fuzz/reader_seeds: tests/fuzz/make-seeds $(BUILD)/write_samples $(BUILD)/detailed_trace
	mkdir -p $@
	$< $@ $(BUILD)/write_samples $(BUILD)/detailed_trace || { rm -r $@; exit 1; }

# Option files and the specs in them
fuzz-options: FUZZ_SEEDS = tests/fuzz/option-seeds

fuzz-source_map: FUZZ_SEEDS = tests/fuzz/map-seeds

# The files in which a JIT lists its code
fuzz-perf_map fuzz-jitdump: FUZZ_FLAGS = -max_len=10000 -len_control=20

$(BUILD)/fuzz/tests/fuzz/perf_map.o $(BUILD)/fuzz/tests/fuzz/jitdump.o: tests/fuzz/jit_formats.c
	@mkdir -p $(@D)
	$(FUZZ_COMPILE) -DPARSE=$(basename $(@F))_parse
