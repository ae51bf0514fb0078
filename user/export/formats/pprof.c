/* pprof's gzipped protobuf, with each stack's calls and wall time, or its samples. */
#include <pprof.pb-c.h>
#include <zlib.h>

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/export/formats/formats.h"
#include "user/export/ids.h"
#include "user/export/stacks.h"

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define ZLIB_MEMORY_LEVEL 8

/* Strings, mappings and functions are written when first used. Each table maps to an id. */
struct pprof {
	struct output *output;
	z_stream gzip;
	GHashTable *strings;
	GHashTable *mappings;  /* by module name */
	GHashTable *locations; /* by struct trace_function */
};

static void compress_bytes(struct pprof *pprof, uint8_t *bytes, size_t size, int flush)
{
	pprof->gzip.next_in = bytes;
	pprof->gzip.avail_in = size;
	do {
		pprof->gzip.next_out = (Bytef *)output_reserve(pprof->output, OUTPUT_RESERVE_MAX);
		pprof->gzip.avail_out = OUTPUT_RESERVE_MAX;
		deflate(&pprof->gzip, flush);
		output_commit(pprof->output, (char *)pprof->gzip.next_out);
	} while (pprof->gzip.avail_out == 0);
}

/* Concatenated protobuf messages merge, so the profile is written a part at a time. */
static void write_part(struct pprof *pprof, const Pprof__Profile *part)
{
	g_autofree uint8_t *bytes = g_malloc(pprof__profile__get_packed_size(part));

	compress_bytes(pprof, bytes, pprof__profile__pack(part, bytes), Z_NO_FLUSH);
}

/* Adds one element to a repeated field of the profile. */
#define APPEND(pprof, field, element)                       \
	do {                                                \
		Pprof__Profile part = PPROF__PROFILE__INIT; \
		__auto_type only = (element);               \
                                                            \
		part.n_##field = 1;                         \
		part.field = &only;                         \
		write_part(pprof, &part);                   \
	} while (0)

/* `text` must last until the profile ends. */
static int64_t string_index(struct pprof *pprof, const char *text)
{
	uint64_t id;

	if (assign_id(pprof->strings, text, &id))
		APPEND(pprof, string_table, (char *)text);
	return id - 1;
}

static uint64_t mapping_id(struct pprof *pprof, const char *module)
{
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	if (assign_id(pprof->mappings, module, &mapping.id)) {
		mapping.filename = string_index(pprof, module);
		/* Without these, pprof would look for the binary to symbolise it. */
		mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers = true;
		APPEND(pprof, mapping, &mapping);
	}
	return mapping.id;
}

static uint64_t location_id(struct pprof *pprof, const struct trace_function *traced)
{
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Function function = PPROF__FUNCTION__INIT;
	Pprof__Line line = PPROF__LINE__INIT;
	Pprof__Line *lines = &line;

	if (!assign_id(pprof->locations, traced, &location.id))
		return location.id;
	function.id = line.function_id = location.id;
	function.name = string_index(pprof, function_label(traced));
	function.filename = string_index(pprof, traced->source_file ?: "");
	line.line = traced->source_line;
	location.mapping_id = mapping_id(pprof, traced->module ?: "");
	location.n_line = 1;
	location.line = &lines;
	APPEND(pprof, function, &function);
	APPEND(pprof, location, &location);
	return location.id;
}

/* Adds the locations to `sample` and writes it. */
static void write_sample(struct pprof *pprof, Pprof__Sample sample,
			 const struct trace_function *const *frames, unsigned depth)
{
	g_autofree uint64_t *ids = g_new(uint64_t, depth);

	for (unsigned i = 0; i < depth; i++)
		ids[depth - 1 - i] = location_id(pprof, frames[i]);
	sample.n_location_id = depth;
	sample.location_id = ids;
	APPEND(pprof, sample, &sample);
}

static void write_stack(const struct stack *stack, void *pprof)
{
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	int64_t values[] = { stack->calls, stack->samples };

	sample.n_value = G_N_ELEMENTS(values);
	sample.value = values;
	write_sample(pprof, sample, stack->frames, stack->depth);
}

static void write_group(struct pprof *pprof, const struct sample_group *group, size_t value_count)
{
	const struct sample *first = group->first;
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	Pprof__Label name = PPROF__LABEL__INIT, pid = name, tid = name;
	Pprof__Label *labels[] = { &name, &pid, &tid };
	int64_t values[1 + SAMPLE_KINDS] = { first->kind == SAMPLE_ON_CPU ? group->sum.count : 0 };

	values[1 + first->kind] = group->sum.weight_ns;
	name.key = string_index(pprof, "thread");
	name.str = string_index(pprof, first->thread_name);
	pid.key = string_index(pprof, "pid");
	pid.num = first->pid;
	tid.key = string_index(pprof, "tid");
	tid.num = first->tid;
	sample.n_label = G_N_ELEMENTS(labels);
	sample.label = labels;
	sample.n_value = value_count;
	sample.value = values;
	write_sample(pprof, sample, group->frames - group->lacks_callers,
		     group->depth + group->lacks_callers);
}

static Pprof__ValueType write_sample_type(struct pprof *pprof, const char *name, const char *unit)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	type.type = string_index(pprof, name);
	type.unit = string_index(pprof, unit);
	APPEND(pprof, sample_type, &type);
	return type;
}

static void write_calls(struct pprof *pprof, const struct export_job *job, struct call_graph *graph)
{
	Pprof__Profile totals = PPROF__PROFILE__INIT;

	write_sample_type(pprof, "calls", "count");
	totals.default_sample_type = write_sample_type(pprof, "wall", "nanoseconds").type;
	totals.duration_nanos = job->last_time - job->first_time;
	stacks_walk(graph, 1, write_stack, pprof);
	write_part(pprof, &totals);
}

static void write_samples(struct pprof *pprof, const struct sample_profile *profile)
{
	const struct sample_recording *recording = profile->recording;
	Pprof__Profile totals = PPROF__PROFILE__INIT;
	Pprof__ValueType types[SAMPLE_KINDS];
	unsigned kinds = SAMPLE_KINDS;

	write_sample_type(pprof, "samples", "count");
	while (!sample_profile_has_kind(profile, kinds - 1))
		kinds--;
	for (enum sample_kind kind = 0; kind < kinds; kind++)
		types[kind] = write_sample_type(pprof, sample_kind_name(kind), "nanoseconds");
	POINTERS_FOREACH (const struct sample_group, group, profile->groups)
		write_group(pprof, group, 1 + kinds);
	totals.default_sample_type = types[profile->kind].type;
	totals.duration_nanos = profile->last_time - profile->first_time;
	totals.period_type = &types[SAMPLE_ON_CPU];
	totals.period = NS_PER_SEC / MAX(recording->frequency, 1);
	write_part(pprof, &totals);
}

void export_pprof(struct export_job *job)
{
	AUTO(call_graph)
	struct call_graph *graph = job->profile ? NULL : export_call_graph(job, FORKS_APART);
	g_auto(GStrv) caveats = export_caveats(job);
	g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) mappings = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) locations = table_new(NULL);
	struct pprof pprof = { .output = job->output,
			       .strings = strings,
			       .mappings = mappings,
			       .locations = locations };

	if (deflateInit2(&pprof.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		g_error("out of memory");
	/* The first string must be empty, and the first mapping is the program. */
	string_index(&pprof, "");
	mapping_id(&pprof, export_program(job));
	APPEND(&pprof, comment, string_index(&pprof, export_command_line(job)));
	for (char **caveat = caveats; *caveat; caveat++)
		APPEND(&pprof, comment, string_index(&pprof, *caveat));
	if (job->profile)
		write_samples(&pprof, job->profile);
	else
		write_calls(&pprof, job, graph);
	compress_bytes(&pprof, NULL, 0, Z_FINISH);
	deflateEnd(&pprof.gzip);
}
