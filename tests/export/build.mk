TRACE_WRITERS := $(BUILD)/sample_trace $(BUILD)/detailed_trace $(BUILD)/write_samples

$(TRACE_WRITERS): $(BUILD)/%: $(BUILD)/asan/tests/export/%.o $(BUILD)/asan/libbputrace.a
	$(CC) $(SANITIZE) -o $@ $^ $(LINK_LIBRARIES) -lcmocka

unit-tests: $(TRACE_WRITERS)
