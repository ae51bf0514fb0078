PACKAGES += libprotobuf-c zlib
# The rules below come before the Makefile's own.
.DEFAULT_GOAL := all

# What is made from formats/NAME.c: its object in each kind of build, and its lint stamp.
export_outputs = $(BUILD)/obj/user/export/formats/$(1).o \
	$(BUILD)/asan/user/export/formats/$(1).o $(BUILD)/tidy/user/export/formats/$(1).c.ok

$(call export_outputs,html): $(wildcard user/export/page/*)
$(call export_outputs,flame_svg): user/export/formats/flame_svg.js
$(foreach name,perfetto perfetto_packets perfetto_samples pprof messages,$(call export_outputs,$(name))): \
	$(BUILD)/include/perfetto.pb-c.h $(BUILD)/include/pprof.pb-c.h

$(BUILD)/include/%.pb-c.h: user/export/%.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=user/export --c_out=$(@D) $<

# Link-time optimisation would separate these from the files that their assembly embeds.
$(BUILD)/obj/user/export/formats/html.o $(BUILD)/obj/user/export/formats/flame_svg.o: \
	override CFLAGS += -fno-lto
