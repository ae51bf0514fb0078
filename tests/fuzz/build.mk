# `make fuzz` runs libFuzzer on the trace reader. An input that fails is left in $(BUILD)/fuzz.
FUZZ_SECONDS ?= 60
FUZZ_SOURCES := tests/fuzz/reader.c tests/support/filter_words.c user/binary/demangle.c \
	$(filter-out user/trace/writer% %/sample_writer.c,$(wildcard user/base/*.c user/filter/*.c user/trace/*.c)) \
	$(wildcard user/view/*.c)

# Unlike gcc, clang warns of the { NULL } that ends a table.
$(BUILD)/fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(CLANG) $(COMPILE_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link \
		-Wno-missing-field-initializers -MD -MP -c -o $@ $<

$(BUILD)/fuzz/reader: $(FUZZ_SOURCES:%.c=$(BUILD)/fuzz/%.o)
	$(CLANG) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LINK_LIBRARIES)

.PHONY: fuzz
fuzz: $(BUILD)/fuzz/reader $(BUILD)/write_samples $(BUILD)/detailed_trace
	mkdir -p $(BUILD)/fuzz/corpus
	tests/fuzz/make-seeds $(BUILD)/fuzz/corpus $(BUILD)/write_samples $(BUILD)/detailed_trace
	G_SLICE=always-malloc $< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -close_fd_mask=2 \
		-artifact_prefix=$(BUILD)/fuzz/ $(BUILD)/fuzz/corpus

# `make fuzz-perf_map fuzz-jitdump` does the same for the files in which a JIT lists its code.
$(BUILD)/fuzz/%_parser: tests/fuzz/jit_formats.c $(BUILD)/fuzz/user/runtime/jit_formats.o
	$(CLANG) $(COMPILE_FLAGS) $(SANITIZE) -fsanitize=fuzzer -DPARSE=$*_parse -o $@ $^ \
		$(LINK_LIBRARIES)

fuzz-%: $(BUILD)/fuzz/%_parser
	mkdir -p $(BUILD)/fuzz/$*_corpus
	G_SLICE=always-malloc $< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=10000 \
		-len_control=20 -artifact_prefix=$(BUILD)/fuzz/ $(BUILD)/fuzz/$*_corpus
