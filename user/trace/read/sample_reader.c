#include "user/trace/read/sample_reader.h"

#include <limits.h>

#include "user/base/containers.h"
#include "user/trace/read/sample_definitions.h"

struct sample_reader {
	struct trace_files *files;
	struct sample_file file;
	bool is_open;
	struct sample_definitions *definitions;
	struct sample_recording recording;
};

#define TAKEN(member) SAMPLE_FIELD(&reader->file, struct sample_taken_record, member)
#define SETTING(member) SAMPLE_FIELD(&reader->file, struct sample_settings_record, member)
#define SETTINGS_BYTES_MIN offsetof(struct sample_settings_record, flags)
#define LOST(member) SAMPLE_FIELD(&reader->file, struct sample_lost_record, member)

/* The sample's stack is left as an id, since a code event that names a frame may come later. */
static void read_sample(struct sample_reader *reader)
{
	uint32_t stack =
		TAKEN(stack)
			?: sample_definitions_listed_stack(reader->definitions,
							   sizeof(struct sample_taken_record));
	struct sample sample = {
		.time = TAKEN(time),
		.weight_ns = TAKEN(weight_ns),
		.stack = KEY(stack),
		.thread_name =
			sample_definitions_text(reader->definitions, TAKEN(thread_name_text)),
		.pid = TAKEN(pid) & INT_MAX,
		.tid = TAKEN(tid) & INT_MAX,
		.kind = TAKEN(kind),
		.broken = TAKEN(broken),
	};
	bool is_possible =
		TAKEN(kind) <= SAMPLE_TURN_SLEEP && (sample.time | sample.weight_ns) <= INT64_MAX;
	bool is_defined =
		sample.thread_name && sample_definitions_have_stack(reader->definitions, stack);

	if (sample_file_check(&reader->file, is_possible, "is not a possible sample") &&
	    sample_file_check(&reader->file, is_defined, SAMPLE_UNDEFINED))
		g_array_append_val(reader->recording.samples, sample);
}

static unsigned settings_flags(struct sample_file *file)
{
	return file->head.size < sizeof(struct sample_settings_record)
		       ? 0
		       : SAMPLE_FIELD(file, struct sample_settings_record, flags);
}

static void read_settings(struct sample_reader *reader)
{
	struct sample_recording *recording = &reader->recording;

	recording->cpu = sample_definitions_text(reader->definitions, SETTING(cpu_text));
	recording->event = sample_definitions_text(reader->definitions, SETTING(event_text));
	recording->frequency = SETTING(frequency);
	recording->off_cpu = SETTING(off_cpu);
	recording->flags = settings_flags(&reader->file);
	recording->sampled = sample_file_check(&reader->file, recording->cpu && recording->event,
					       SAMPLE_UNDEFINED);
}

static void read_records(struct sample_reader *reader)
{
	struct sample_file *file = &reader->file;

	while (sample_file_next(file)) {
		if (file->head.type == SAMPLE_RECORD_SAMPLE &&
		    sample_file_holds(file, sizeof(struct sample_taken_record)))
			read_sample(reader);
		else if (file->head.type == SAMPLE_RECORD_LOST &&
			 sample_file_holds(file, sizeof(struct sample_lost_record)))
			g_array_append_vals(reader->recording.losses,
					    &(struct sample_loss){ LOST(time), LOST(count) }, 1);
		else if (file->head.type == SAMPLE_RECORD_SETTINGS &&
			 sample_file_holds(file, SETTINGS_BYTES_MIN))
			read_settings(reader);
		else
			sample_definitions_read(reader->definitions);
	}
}

bool sample_file_exists(const char *directory)
{
	g_autofree char *path = g_build_filename(directory, SAMPLE_FILE, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

struct sampling_mode sample_file_mode(const char *directory)
{
	AUTO(trace_files) struct trace_files *files = NULL;
	AUTO(error) struct error *err = trace_files_new(directory, &files);
	struct sampling_mode mode = { 0 };
	struct sample_file file;

	if (err)
		return mode;
	/* This keeps a view of calls from warning that the sample file is truncated. */
	files->growing = true;
	bool more = sample_file_open(&file, files);

	while (more && file.head.type != SAMPLE_RECORD_SETTINGS)
		more = sample_file_next(&file);
	mode.sampled = more;
	if (more && sample_file_holds(&file, SETTINGS_BYTES_MIN)) {
		mode.frequency = SAMPLE_FIELD(&file, struct sample_settings_record, frequency);
		mode.off_cpu = SAMPLE_FIELD(&file, struct sample_settings_record, off_cpu);
		mode.flags = settings_flags(&file);
	}
	cursor_clear(&file.cursor);
	return mode;
}

static int compare_times(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
	return compare_leading_key(a, b);
}

/* JIT code is named in one pass through time, so the sleeps are set apart only afterwards. */
static void resolve_stacks(struct sample_reader *reader, unsigned first)
{
	GArray *samples = reader->recording.samples;
	unsigned kept = first;

	if (first == samples->len)
		return;
	g_qsort_with_data(&g_array_index(samples, struct sample, first), samples->len - first,
			  sizeof(struct sample), compare_times, NULL);
	for (unsigned i = first; i < samples->len; i++) {
		struct sample *sample = &g_array_index(samples, struct sample, i);

		sample->stack = sample_definitions_resolve(
			reader->definitions, (uintptr_t)sample->stack, sample->pid, sample->time);
		if (sample->kind == SAMPLE_TURN_SLEEP)
			g_array_append_vals(reader->recording.turn_sleeps, sample, 1);
		else
			g_array_index(samples, struct sample, kept++) = *sample;
	}
	g_array_set_size(samples, kept);
	if (first)
		g_array_sort(samples, compare_leading_key);
}

struct error *sample_reader_follow(const char *directory, enum demangle_mode demangle,
				   struct sample_reader **out)
{
	struct trace_files *files = NULL;

	TRY(trace_files_new(directory, &files));
	struct sample_reader *reader = *out = g_new0(struct sample_reader, 1);

	files->growing = true;
	reader->files = files;
	reader->recording.samples = ARRAY_NEW(struct sample);
	reader->recording.turn_sleeps = ARRAY_NEW(struct sample);
	reader->recording.losses = ARRAY_NEW(struct sample_loss);
	reader->definitions = sample_definitions_new(&reader->file, demangle);
	return NULL;
}

struct error *sample_reader_update(struct sample_reader *reader, unsigned used)
{
	struct sample_recording *recording = &reader->recording;

	if (used)
		g_array_remove_range(recording->samples, 0, used);
	g_array_set_size(recording->turn_sleeps, 0);
	g_array_set_size(recording->losses, 0);
	unsigned known = recording->samples->len;

	if (!reader->is_open) {
		cursor_clear(&reader->file.cursor);
		reader->is_open = sample_file_open(&reader->file, reader->files);
	}
	if (reader->is_open)
		read_records(reader);
	recording->is_truncated = reader->files->damage->len;
	resolve_stacks(reader, known);
	return TAKE(reader->files->error);
}

struct error *sample_reader_new(const char *directory, enum demangle_mode demangle,
				struct sample_reader **out)
{
	AUTO(sample_reader) struct sample_reader *reader = NULL;

	TRY(sample_reader_follow(directory, demangle, &reader));
	reader->files->growing = false;
	TRY(sample_reader_update(reader, 0));
	*out = TAKE(reader);
	return NULL;
}

static void fold_samples(struct sample_reader *reader, GArray *samples, struct folding folding)
{
	g_autoptr(GHashTable) known = table_new(NULL);

	ARRAY_FOREACH (struct sample, sample, samples) {
		const struct sample_stack *folded = g_hash_table_lookup(known, sample->stack);

		if (!folded) {
			folded = sample_definitions_fold(reader->definitions, sample->stack,
							 folding);
			g_hash_table_insert(known, (void *)sample->stack, (void *)folded);
		}
		sample->stack = folded;
	}
}

void sample_reader_fold(struct sample_reader *reader, struct folding folding)
{
	if (!folding_is_on(folding))
		return;
	fold_samples(reader, reader->recording.samples, folding);
	fold_samples(reader, reader->recording.turn_sleeps, folding);
}

void sample_file_match(const char *directory, enum demangle_mode demangle,
		       struct selector *selector)
{
	AUTO(sample_reader) struct sample_reader *reader = NULL;
	/* The view that shows the samples reports what is wrong with them. */
	AUTO(error) struct error *err = sample_reader_new(directory, demangle, &reader);
	const struct sample_frame *frame;

	for (unsigned i = 0; !err && (frame = sample_reader_frame(reader, i)); i++)
		sample_frame_match(frame, selector, &(struct rule){ 0 });
}

void sample_reader_free(struct sample_reader *reader)
{
	if (!reader)
		return;
	sample_definitions_free(reader->definitions);
	cursor_clear(&reader->file.cursor);
	trace_files_free(reader->files);
	g_array_unref(reader->recording.losses);
	g_array_unref(reader->recording.turn_sleeps);
	g_array_unref(reader->recording.samples);
	g_free(reader);
}

const struct sample_recording *sample_reader_recording(const struct sample_reader *reader)
{
	return &reader->recording;
}

const struct sample_frame *sample_reader_frame(const struct sample_reader *reader, unsigned index)
{
	return sample_definitions_frame(reader->definitions, index);
}
