$(BUILD)/sample_trace: $(BUILD)/asan/tests/export/sample_trace.o $(BUILD)/asan/libbputrace.a
	$(CC) $(SANITIZE) -o $@ $^ $(LINK_LIBRARIES) -lcmocka

unit-tests bench: $(BUILD)/sample_trace
