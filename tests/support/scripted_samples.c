#include "tests/support/scripted_samples.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/scripted_trace.h"
#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/trace/write/sample_writer.h"

#define PROGRAM "/bin/app"
#define FREQUENCY 1000
#define MODULE_BASE 0x400000
#define MODULE_SIZE 0x1000

struct script {
	struct writer *writer;
	struct sample_writer *samples;
	struct writer_session *session;
	struct writer_module *module; /* NULL before the first call */
	struct writer_thread *thread;
	struct new_sample sample;
	GHashTable *offsets; /* of traced functions, by name */
};

static uint64_t take_number(char **rest)
{
	uint64_t number = strtoull(*rest, rest, 0);

	*rest += **rest == ' ';
	return number;
}

static uint32_t frame_of(struct script *script, char *text)
{
	if (g_str_has_prefix(text, "0x"))
		return sample_writer_pc_frame(
			script->samples, take_number(&text),
			sample_writer_frame(
				script->samples,
				&(struct sample_frame_name){ .symbol = "[js]", .object = "[js]" }));
	bool is_inlined = *text == '+';

	text += is_inlined;
	struct sample_frame_name name = { .symbol = strsep(&text, "@"),
					  .flags = is_inlined ? FRAME_INLINED : 0 };
	const char *place = text ?: PROGRAM;

	text = text ? strrchr(text, ':') : NULL;
	if (text)
		*text++ = '\0';
	name.object = !text ? place : g_pattern_match_simple("*.h", place) ? PROGRAM : "[js]";
	name.script = text ? place : NULL;
	name.line = text ? take_number(&text) : 0;
	name.column = text && *text == ',' ? strtoul(text + 1, NULL, 10) : 0;
	return sample_writer_frame(script->samples, &name);
}

static void set_stack(struct script *script, char *text, GArray *frames)
{
	script->sample.broken = *text == '?';
	for (text += script->sample.broken; text;)
		g_array_prepend_vals(frames, &(uint32_t){ frame_of(script, strsep(&text, ";")) },
				     1);
	script->sample.frames = (const uint32_t *)frames->data;
	script->sample.frame_count = frames->len;
}

static void add_samples(struct script *script, enum sample_kind kind, uint64_t length, char *stack)
{
	struct new_sample *sample = &script->sample;
	g_autoptr(GArray) frames = ARRAY_NEW(uint32_t);

	set_stack(script, stack, frames);
	sample->kind = kind;
	sample->weight_ns = (kind == SAMPLE_ON_CPU ? 1 : length) * NS_PER_MS;
	for (uint64_t end = sample->time + length * NS_PER_MS; sample->time < end;
	     sample->time += sample->weight_ns)
		sample_writer_add(script->samples, sample);
}

static void enter(struct script *script, unsigned marks, const char *name)
{
	if (!g_hash_table_contains(script->offsets, name))
		g_hash_table_insert(script->offsets, (char *)name,
				    KEY(16 * (g_hash_table_size(script->offsets) + 1)));
	if (!script->module)
		script->module = writer_add_module(script->writer, PROGRAM, NULL, MODULE_SIZE);
	struct writer_symbol symbol = { .name = name,
					.offset = (uintptr_t)g_hash_table_lookup(script->offsets,
										 name),
					.size = 16,
					.type = 'T' };

	writer_entry(script->thread, script->sample.time,
		     writer_add_symbol(script->session, script->module, MODULE_BASE, &symbol),
		     marks);
}

static void add_timed_line(struct script *script, char *rest)
{
	uint64_t time = script->sample.time = SCRIPT_EPOCH_NS + take_number(&rest) * NS_PER_MS;
	const char *verb = strsep(&rest, " ");
	uint64_t first = take_number(&rest);
	int pid = script->sample.pid;

	if (g_str_equal(verb, "cpu") || g_str_equal(verb, "off")) {
		add_samples(script, *verb == 'c' ? SAMPLE_ON_CPU : SAMPLE_OFF_CPU, first, rest);
	} else if (g_str_equal(verb, "runnable")) {
		add_samples(script, SAMPLE_RUNNABLE, first, rest);
	} else if (g_str_equal(verb, "nap")) {
		add_samples(script, SAMPLE_TURN_SLEEP, first, rest);
	} else if (g_str_equal(verb, "call")) {
		enter(script, 0, rest);
		writer_exit(script->thread, time + first * NS_PER_MS, 0);
	} else if (g_str_equal(verb, "enter")) {
		enter(script, first, rest);
	} else if (g_str_equal(verb, "leave")) {
		writer_exit(script->thread, time, first);
	} else if (g_str_equal(verb, "sleep") || g_str_equal(verb, "preempt")) {
		/* Each thread has its own CPU, so that each CPU's file is in time order. */
		unsigned cpu = script->sample.tid - SCRIPT_PID;

		writer_switch_out(script->thread, cpu, time, *verb == 'p');
		writer_switch_in(script->thread, cpu, time + first * NS_PER_MS);
	} else if (g_str_equal(verb, "lost")) {
		sample_writer_lost(script->samples, time, first);
	} else if (g_str_equal(verb, "add")) {
		uint64_t size = take_number(&rest);

		sample_writer_code_added(script->samples, time, pid, first, size,
					 frame_of(script, rest));
	} else if (g_str_equal(verb, "move")) {
		sample_writer_code_moved(script->samples, time, pid, first, take_number(&rest));
	} else {
		g_assert(g_str_equal(verb, "remove"));
		sample_writer_code_removed(script->samples, time, pid, first, take_number(&rest));
	}
}

static void start_thread(struct script *script, int pid, int tid, const char *name)
{
	if (pid != script->sample.pid)
		script->session =
			writer_add_session(script->writer, SCRIPT_EPOCH_NS, pid, 0, PROGRAM);
	script->thread = writer_add_thread(script->writer, SCRIPT_EPOCH_NS, pid, tid);
	script->sample = (struct new_sample){ .pid = pid, .tid = tid, .thread_name = name };
}

static void add_line(struct script *script, char *line)
{
	if (g_str_has_prefix(line, "sampled")) {
		unsigned flags = (strstr(line, "default") ? SAMPLED_BY_DEFAULT : 0) |
				 (strstr(line, "turns") ? SAMPLED_IN_TURNS : 0) |
				 (strstr(line, "runnable") ? SAMPLES_RUNNABLE : 0);

		sample_writer_begin(script->samples,
				    &(struct sample_settings){ "x86_64", "cpu-clock", FREQUENCY,
							       g_str_has_suffix(line, "off-cpu"),
							       flags });
	} else if (g_str_has_prefix(line, "thread ")) {
		line += strlen("thread ");
		int pid = take_number(&line), tid = take_number(&line);

		start_thread(script, pid, tid, line);
	} else if (*line) {
		add_timed_line(script, line);
	}
}

void scripted_samples_write(const char *directory, const char *text)
{
	struct writer_options options = { .exe_name = PROGRAM,
					  .command_line = "bputrace record -g app" };
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	g_autoptr(GHashTable) offsets = g_hash_table_new(g_str_hash, g_str_equal);
	struct script script = { .offsets = offsets };

	must_succeed(writer_new(directory, &options, &script.writer));
	script.samples = sample_writer_new(script.writer);
	start_thread(&script, SCRIPT_PID, SCRIPT_PID, "app");
	for (char **line = lines; *line; line++)
		add_line(&script, g_strstrip(*line));
	must_succeed(writer_close(script.writer));
	sample_writer_free(script.samples);
	writer_free(script.writer);
}
