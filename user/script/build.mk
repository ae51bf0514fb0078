# The rules below come before the Makefile's own.
.DEFAULT_GOAL := all

$(BUILD)/obj/user/script/interpreter.o $(BUILD)/asan/user/script/interpreter.o: user/script/runner.py
# Link-time optimisation would separate it from the file that its assembly embeds.
$(BUILD)/obj/user/script/interpreter.o: override CFLAGS += -fno-lto
