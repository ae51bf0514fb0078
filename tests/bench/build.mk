$(BUILD)/baseline: $(BUILD)/obj/tests/bench/baseline.o
	$(CC) $(CFLAGS) -o $@ $^ $(LINK_LIBRARIES)
