#include "user/events/events.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/base/warnings.h"
#include "user/filter/name_pattern.h"
#include "user/values/spec.h"

#define NODE_PROVIDER "node:"
#define NAME_COLUMN 36

static const struct {
	const char *name;
	enum linux_event event;
	const char *description;
} linux_events[] = {
	{ "linux:schedule", LINUX_SCHEDULE,
	  "time off the CPU; recorded unless --no-sched is given" },
	{ "linux:sched-in", LINUX_SCHEDULE, NULL },
	{ "linux:sched-out", LINUX_SCHEDULE, NULL },
	{ "linux:task-new", LINUX_TASK_NEW, "a thread or a process starts" },
	{ "linux:task-name", LINUX_TASK_NAME, "a thread gets another name" },
	{ "linux:task-exit", LINUX_TASK_EXIT, "a thread ends" },
};

struct event_pattern {
	char *text;
	struct name_pattern *provider, *name; /* NULL for "*" */
	GArray *specs;			      /* struct given_spec */
	bool matched;
};

struct events {
	GPtrArray *patterns;
	unsigned of_linux; /* enum linux_event */
	GPtrArray *hooks;
	GPtrArray *usdt;	  /* by id */
	GHashTable *usdt_by_file; /* of struct binary */
	GStringChunk *strings;
};

static void pattern_free(void *pointer)
{
	struct event_pattern *pattern = pointer;

	name_pattern_free(pattern->provider);
	name_pattern_free(pattern->name);
	g_array_unref(pattern->specs);
	g_free(pattern->text);
	g_free(pattern);
}

static void usdt_event_free(void *pointer)
{
	struct usdt_event *event = pointer;

	g_array_unref(event->notes);
	g_free(event->name);
	g_free(event);
}

static void hook_free(void *pointer)
{
	g_ptr_array_unref(((struct event_hook *)pointer)->probes);
	g_free(pointer);
}

static bool matches(const struct event_pattern *pattern, const char *event)
{
	const char *colon = strchr(event, ':');
	g_autofree char *provider = g_strndup(event, colon - event);

	return (!pattern->provider || name_pattern_matches(pattern->provider, provider)) &&
	       (!pattern->name || name_pattern_matches(pattern->name, colon + 1));
}

static struct error *parse_part(const char *text, enum match_type match, struct name_pattern **out)
{
	return g_str_equal(text, "*") ? NULL : name_pattern_new(text, match, out);
}

static struct error *parse_specs(struct events *events, struct event_pattern *pattern,
				 const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, ",", -1);

	for (char **word = words; *word; word++) {
		struct given_spec spec;

		TRY(given_spec_parse(g_strstrip(*word), events->strings, &spec));
		if (spec.kind != SPEC_INTEGER || spec.index > MAX_USDT_ARGUMENTS ||
		    spec.register_name || spec.stack_slot || !strchr("diuxpsc", spec.format))
			return error_hint(
				error_new("'%s' is no argument of an event", *word),
				"write arg1 to arg%d, with the format d, i, u, x, p, s or c",
				MAX_USDT_ARGUMENTS);
		g_array_append_val(pattern->specs, spec);
	}
	return NULL;
}

static bool matches_v8(const struct event_pattern *pattern)
{
	for (const struct v8_event *event = v8_events; event->name; event++) {
		if (matches(pattern, event->name))
			return true;
	}
	return false;
}

static struct error *add_pattern(struct events *events, enum match_type match, const char *text)
{
	g_auto(GStrv) halves = g_strsplit(text, "@", 2);
	g_auto(GStrv) parts = g_strsplit(*text ? halves[0] : "", ":", 2);

	if (g_strv_length(parts) != 2 || !*parts[0] || !*parts[1])
		return error_hint(error_new("this is not PROVIDER:NAME"),
				  "--list-event shows the events of a program");
	struct event_pattern *pattern = g_new0(struct event_pattern, 1);

	pattern->text = g_strdup(text);
	pattern->specs = ARRAY_NEW(struct given_spec);
	g_ptr_array_add(events->patterns, pattern);
	TRY(parse_part(parts[0], match, &pattern->provider));
	TRY(parse_part(parts[1], match, &pattern->name));
	if (halves[1])
		TRY(parse_specs(events, pattern, halves[1]));
	for (size_t i = 0; i < G_N_ELEMENTS(linux_events); i++) {
		if (!matches(pattern, linux_events[i].name))
			continue;
		pattern->matched = true;
		events->of_linux |= linux_events[i].event;
	}
	if (g_str_equal(parts[0], "v8") && !matches_v8(pattern))
		return error_hint(error_new("V8 has no such event"),
				  "use v8:gc, v8:compile, v8:deopt or v8:trace");
	if (!g_str_equal(parts[0], "linux"))
		return NULL;
	if (!pattern->matched)
		return error_hint(
			error_new("the kernel has no such event"),
			"use linux:schedule, linux:task-new, linux:task-name or linux:task-exit, and perf or ftrace for others");
	/* It needs no probe. */
	g_ptr_array_remove(events->patterns, pattern);
	return NULL;
}

/* Sets `*out` even on failure. */
static struct error *parse_options(const struct filter_options *options, struct events **out)
{
	struct events *events = *out = g_new0(struct events, 1);

	events->patterns = g_ptr_array_new_with_free_func(pattern_free);
	events->hooks = g_ptr_array_new_with_free_func(hook_free);
	events->usdt = g_ptr_array_new_with_free_func(usdt_event_free);
	events->usdt_by_file = table_new((GDestroyNotify)g_ptr_array_unref);
	events->strings = g_string_chunk_new(64);
	for (unsigned i = 0; options->event_specs && i < options->event_specs->len; i++) {
		const char *given = g_array_index(options->event_specs, struct filter_spec, i).text;
		g_auto(GStrv) texts = g_strsplit(*given ? given : " ", ";", -1);

		for (char **text = texts; *text; text++) {
			struct error *err = *g_strstrip(*text) || text == texts
						    ? add_pattern(events, options->match, *text)
						    : NULL;

			if (err)
				return error_wrap(err, "-E '%s'", *text);
		}
	}
	return NULL;
}

struct error *events_new(const struct filter_options *options, struct events **out)
{
	AUTO(events) struct events *events = NULL;

	TRY(parse_options(options, &events));
	*out = events->patterns->len || options->list_events ? TAKE(events) : NULL;
	return NULL;
}

unsigned events_of_linux(const struct filter_options *options)
{
	AUTO(events) struct events *events = NULL;
	/* events_new() reports a bad pattern. */
	AUTO(error) struct error *err = parse_options(options, &events);

	return (options->no_sched || options->no_event ? 0 : LINUX_SCHEDULE) |
	       (err ? 0 : events->of_linux);
}

void events_free(struct events *events)
{
	if (!events)
		return;
	g_ptr_array_unref(events->patterns);
	g_ptr_array_unref(events->hooks);
	g_ptr_array_unref(events->usdt);
	g_hash_table_unref(events->usdt_by_file);
	g_string_chunk_free(events->strings);
	g_free(events);
}

void events_report_unmatched(const struct events *events)
{
	for (unsigned i = 0; events && i < events->patterns->len; i++) {
		const struct event_pattern *pattern = events->patterns->pdata[i];

		if (!pattern->matched)
			warn_missing(
				"-E '%s' matched no event; --list-event shows those of a program",
				pattern->text);
	}
}

/* Adds the specs of the patterns that match to `specs`, which may be NULL. */
static bool is_chosen(struct events *events, const char *event, GArray *specs)
{
	bool chosen = false;

	POINTERS_FOREACH (struct event_pattern, pattern, events->patterns) {
		if (!matches(pattern, event))
			continue;
		chosen = pattern->matched = true;
		if (specs)
			g_array_append_vals(specs, pattern->specs->data, pattern->specs->len);
	}
	return chosen;
}

static bool has_pattern_for(const struct events *events, const char *event)
{
	POINTERS_FOREACH (const struct event_pattern, pattern, events->patterns) {
		if (matches(pattern, event))
			return true;
	}
	return false;
}

bool events_name_functions(const struct events *events)
{
	for (const struct v8_event *event = v8_events; events && event->name; event++) {
		if (g_str_has_prefix(event->name, NODE_PROVIDER) &&
		    has_pattern_for(events, event->name))
			return true;
	}
	return false;
}

void events_expect_spans(const struct events *events, struct selector *selector)
{
	for (const struct v8_event *event = v8_events; event->name; event++) {
		if (event->has_spans && has_pattern_for(events, event->name))
			selector_expect_span(selector, event->name);
	}
}

struct event_hook *events_add_hook(struct events *events, const struct binary *binary,
				   const struct v8_hook *kind, const struct event_hook *peer)
{
	struct event_hook *hook = g_new0(struct event_hook, 1);

	hook->kind = kind;
	hook->probes = peer ? g_ptr_array_ref(peer->probes) : g_ptr_array_new();
	v8_hook_reads(kind, binary->arch->abi, &hook->reads);
	g_ptr_array_add(events->hooks, hook);
	return hook;
}

static const struct event_hook *find_peer(const GPtrArray *hooks, const struct v8_hook *kind)
{
	POINTERS_FOREACH (const struct event_hook, hook, hooks) {
		if (g_str_has_prefix(kind->event, NODE_PROVIDER) &&
		    g_str_equal(hook->kind->event, kind->event))
			return hook;
	}
	return NULL;
}

GPtrArray *events_find_hooks(struct events *events, const struct binary *binary,
			     const struct symtab *symtab)
{
	GPtrArray *hooks = g_ptr_array_new();

	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(symtab)) {
		const struct v8_hook *kind = v8_hook_for(symbol->name);

		if (!kind || !is_chosen(events, kind->event, NULL))
			continue;
		struct event_hook *hook =
			events_add_hook(events, binary, kind, find_peer(hooks, kind));

		hook->address = symbol->address;
		g_ptr_array_add(hooks, hook);
	}
	return hooks;
}

static char *name_of(const struct usdt_note *note)
{
	return g_strconcat(note->provider, ":", note->name, NULL);
}

static void choose_formats(struct usdt_event *event, const struct usdt_note *note,
			   const GArray *specs)
{
	g_autoptr(GPtrArray) types = usdt_note_types(note);

	event->argument_count = MIN(types->len, MAX_USDT_ARGUMENTS);
	for (unsigned i = 0; i < event->argument_count; i++) {
		const char *type = types->pdata[i];

		event->formats[i] = specs->len ? '\0' : *type == 'i' ? 'i' : 'd';
		event->sizes[i] = CLAMP(strtoul(type + 1, NULL, 10) / 8, 1, sizeof(uint64_t));
	}
	ARRAY_FOREACH (const struct given_spec, spec, specs) {
		uint8_t *size = &event->sizes[spec->index - 1];

		if (spec->format != 'd' || !event->formats[spec->index - 1])
			event->formats[spec->index - 1] = spec->format;
		if (spec->format == 'd' && spec->index <= types->len &&
		    *(const char *)types->pdata[spec->index - 1] == 'i')
			event->formats[spec->index - 1] = 'i';
		*size = spec->bits ? MIN(*size, spec->bits / 8) : *size;
	}
}

static struct usdt_event *new_usdt_event(struct events *events, const struct usdt_note *note)
{
	g_autoptr(GArray) specs = ARRAY_NEW(struct given_spec);
	g_autofree char *name = name_of(note);

	if (!is_chosen(events, name, specs))
		return NULL;
	struct usdt_event *event = g_new0(struct usdt_event, 1);

	event->id = events->usdt->len;
	event->name = TAKE(name);
	event->notes = ARRAY_NEW(struct usdt_note);
	choose_formats(event, note, specs);
	g_ptr_array_add(events->usdt, event);
	return event;
}

const GPtrArray *events_find_usdt(struct events *events, const struct binary *binary)
{
	GPtrArray *found = g_hash_table_lookup(events->usdt_by_file, binary);

	if (found)
		return found;
	g_autoptr(GArray) notes = usdt_notes_read(binary);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

	found = g_ptr_array_new();
	g_hash_table_insert(events->usdt_by_file, (void *)binary, found);
	ARRAY_FOREACH (const struct usdt_note, note, notes) {
		g_autofree char *name = name_of(note);
		struct usdt_event *event = g_hash_table_lookup(by_name, name);

		if (!event && (event = new_usdt_event(events, note))) {
			g_hash_table_insert(by_name, event->name, event);
			g_ptr_array_add(found, event);
		}
		if (event)
			g_array_append_vals(event->notes, note, 1);
	}
	return found;
}

const struct usdt_event *events_usdt(const struct events *events, unsigned id)
{
	return id < events->usdt->len ? events->usdt->pdata[id] : NULL;
}

static void format_argument(GString *text, char format, unsigned size,
			    const struct value_sample *sample)
{
	unsigned spare_bits = 64 - 8 * size;
	uint64_t value = sample->word << spare_bits >> spare_bits;

	if (!sample->available)
		g_string_append(text, "<unavailable>");
	else if (format == 's' && !value)
		g_string_append(text, "NULL");
	else if (format == 's' && sample->text_unreadable)
		g_string_append_printf(text, "<unavailable at %#" PRIx64 ">", value);
	else if (format == 's')
		g_string_append_printf(text, "\"%.*s%s\"", sample->text_length, sample->text,
				       sample->text_cut ? "..." : "");
	else if (format == 'c' && value)
		g_string_append_printf(text, "'%c'", (char)value);
	else if (format == 'i')
		g_string_append_printf(text, "%" PRId64,
				       (int64_t)(value << spare_bits) >> spare_bits);
	else if (format == 'u' || (format == 'd' && value <= UINT32_MAX))
		g_string_append_printf(text, "%" PRIu64, value);
	else
		g_string_append_printf(text, "%#" PRIx64, value);
}

char *usdt_event_format(const struct usdt_event *event, const struct value_sample *samples)
{
	GString *text = g_string_new(NULL);

	for (unsigned i = 0; i < MAX_USDT_ARGUMENTS; i++) {
		if (!event->formats[i])
			continue;
		g_string_append(text, text->len ? ", " : "");
		if (i < event->argument_count)
			format_argument(text, event->formats[i], event->sizes[i], &samples[i]);
		else
			format_argument(text, 'd', 1, &(struct value_sample){ 0 });
	}
	return g_string_free(text, !text->len);
}

static void add_line(GString *text, const char *event, const char *description)
{
	g_autofree char *line = g_strdup_printf("%-*s %s", NAME_COLUMN, event, description);
	g_autofree char *printable = text_printable(line);

	g_string_append_printf(text, "%s\n", printable);
}

void events_list_builtin(GString *text)
{
	for (size_t i = 0; i < G_N_ELEMENTS(linux_events); i++) {
		if (linux_events[i].description)
			add_line(text, linux_events[i].name, linux_events[i].description);
	}
}

void events_list(GString *text, const struct binary *binary, const struct symtab *symtab)
{
	g_autoptr(GArray) notes = usdt_notes_read(binary);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(symtab)) {
		const struct v8_hook *hook = v8_hook_for(symbol->name);

		/* Every program that holds V8 can call a function. */
		if (hook && hook->role != HOOK_SCOPE_CALL)
			g_hash_table_add(seen, g_strdup(hook->event));
	}
	for (const struct v8_event *event = v8_events; event->name; event++) {
		if (g_hash_table_contains(seen, event->name))
			add_line(text, event->name, event->description);
	}
	ARRAY_FOREACH (const struct usdt_note, note, notes) {
		g_autoptr(GPtrArray) types = usdt_note_types(note);
		g_autofree char *name = name_of(note);

		if (!g_hash_table_add(seen, g_strdup(name)))
			continue;
		g_autofree char *list = g_strjoinv(", ", (char **)types->pdata);
		g_autofree char *description =
			g_strdup_printf("USDT (%s) in %s", list, binary->name);

		add_line(text, name, description);
	}
}
