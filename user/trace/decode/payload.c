#include "user/trace/decode/payload.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "user/base/text.h"
#include "user/trace/common/details.h"
#include "user/trace/common/typed_value.h"

#define ALIGN_UP(size, unit) (((size) + (unit)-1) / (unit) * (unit))
#define LENGTH_BYTES sizeof(uint16_t)
#define EVENTS_FILE "events.txt"
#define FIRST_RESTART_CODE 512
#define FIRST_BUILTIN_EVENT EVENT_ID_READ_STATM
/* With no format given, uftrace takes a larger number for an address. */
#define LARGEST_DECIMAL 100000

/* uftrace's own events, by id from FIRST_BUILTIN_EVENT. Fields have 64 bits, and "cpu" 32. */
static const struct builtin_event {
	const char *name;
	const char *fields[3];
	const char *unit;
	const char *ratio;
} builtin_events[] = {
	{ "read:proc/statm", { "vmsize", "vmrss", "shared" }, "KB", NULL },
	{ "read:page-fault", { "major", "minor" }, "", NULL },
	{ "diff:proc/statm", { "vmsize", "vmrss", "shared" }, "KB", NULL },
	{ "diff:page-fault", { "major", "minor" }, "", NULL },
	{ "read:pmu-cycle", { "cycles", "instructions" }, "", NULL },
	{ "diff:pmu-cycle", { "cycles", "instructions" }, "", "IPC" },
	{ "read:pmu-cache", { "refers", "misses" }, "", NULL },
	{ "diff:pmu-cache", { "refers", "misses" }, "", "hit" },
	{ "read:pmu-branch", { "branch", "misses" }, "", NULL },
	{ "diff:pmu-branch", { "branch", "misses" }, "", "predict" },
	{ "watch:cpu", { "cpu" }, "", NULL },
	{ "watch:var", { NULL }, "", NULL },
};

struct payload_decoder *payload_decoder_new(struct trace_files *files,
					    const struct trace_header *header, bool no_values)
{
	struct payload_decoder *decoder = g_new0(struct payload_decoder, 1);
	g_autoptr(GString) text = trace_files_read(files, EVENTS_FILE, 0);
	struct lines lines = lines_of(files, EVENTS_FILE, text);

	decoder->files = files;
	decoder->header = header;
	decoder->no_values = no_values;
	decoder->text = g_string_new(NULL);
	decoder->event_names = table_new(g_free);
	for (char *line; (line = lines_next(&lines));) {
		unsigned id;
		int name = 0;

		if (sscanf(line, "EVENT: %u %n", &id, &name) == 1)
			g_hash_table_insert(decoder->event_names, KEY(id),
					    text_printable(line + name));
	}
	return decoder;
}

void payload_decoder_free(struct payload_decoder *decoder)
{
	value_specs_free(decoder->specs);
	g_hash_table_unref(decoder->event_names);
	g_string_free(decoder->text, TRUE);
	g_clear_pointer(&decoder->typed_values, g_array_unref);
	g_free(decoder);
}

/* Whether a value of unknown type looks like a negative int in a 64-bit register. */
static bool is_negative_int(const struct value_spec *spec, uint64_t value)
{
	return spec->format == 'd' && value > 0xffff0000 && value <= UINT32_MAX;
}

static void format_integer(GString *text, const struct value_spec *spec, uint64_t value,
			   unsigned word_size)
{
	int64_t as_word = spec->size == word_size ? sign_extend(value, word_size) : (int64_t)value;
	bool is_small = as_word >= -LARGEST_DECIMAL && as_word <= LARGEST_DECIMAL;

	if (spec->format == 'i' || (spec->format == 'd' && is_small))
		g_string_append_printf(text, "%" PRId64, sign_extend(value, spec->size));
	else if (is_negative_int(spec, value))
		g_string_append_printf(text, "%" PRId32, (int32_t)value);
	else if (spec->format == 'u' && value <= LARGEST_DECIMAL)
		g_string_append_printf(text, "%" PRIu64, value);
	else if (spec->format == 'o')
		g_string_append_printf(text, "%#" PRIo64, value);
	else
		g_string_append_printf(text, "%#" PRIx64, value);
}

/* Appends the constant with this value, or else the flags that add up to it. */
static void format_enum(GString *text, const struct value_spec *spec, int64_t value)
{
	const GArray *constants = spec->constants;
	bool has_flags = constants && !g_str_has_prefix(spec->type, CHOICE_ENUM_PREFIX);
	size_t start = text->len;

	/* Of several names for one value, the last is shown. */
	for (unsigned i = constants ? constants->len : 0; i-- > 0;) {
		if (g_array_index(constants, struct enum_constant, i).value == value) {
			g_string_append(text,
					g_array_index(constants, struct enum_constant, i).name);
			return;
		}
	}
	for (unsigned i = 0; has_flags && i < constants->len; i++) {
		const struct enum_constant *flag =
			&g_array_index(constants, struct enum_constant, i);

		if (flag->value <= 0 || (flag->value & value) != flag->value)
			continue;
		g_string_append_printf(text, "%s%s", text->len > start ? "|" : "", flag->name);
		value &= ~flag->value;
	}
	if (text->len == start)
		g_string_append_printf(text, "%" PRId64, value);
	else if (value)
		g_string_append_printf(text, "+%#" PRIx64, (uint64_t)value);
}

/* Decodes an 80-bit x87 float by hand, so that it can be read on any CPU. */
static long double extended_float(const struct trace_files *files, const uint8_t *bytes)
{
	uint64_t fraction = trace_files_integer(files, bytes, 8);
	unsigned high = trace_files_integer(files, bytes + 8, 2), exponent = high & 0x7fff;
	long double value = ldexpl(fraction, (int)exponent - 16383 - 63);

	if (exponent == 0x7fff)
		value = fraction << 1 ? NAN : INFINITY;
	return high & 0x8000 ? -value : value;
}

static long double read_float(const struct trace_files *files, const uint8_t *bytes, unsigned size)
{
	union {
		uint32_t bits32;
		uint64_t bits64;
		float single;
		double precise;
	} value;

	if (size == sizeof(float)) {
		value.bits32 = trace_files_integer(files, bytes, sizeof(float));
		return value.single;
	}
	value.bits64 = trace_files_integer(files, bytes, sizeof(double));
	return size == sizeof(double) ? value.precise : extended_float(files, bytes);
}

/* uftrace leaves quotes and backslashes as they are, and so do we in its traces. */
static void format_quoted(const struct payload_decoder *decoder, uint8_t quote,
			  const uint8_t *bytes, size_t size)
{
	static const char escaped[] = { '\n', '\t', '\b', '\0' };
	GString *text = decoder->text;

	g_string_append_c(text, quote);
	for (size_t i = 0; i < size; i++) {
		const char *known = memchr(escaped, bytes[i], sizeof(escaped));

		if (known || (decoder->header->is_ours && (bytes[i] == quote || bytes[i] == '\\')))
			g_string_append_c(text, '\\');
		g_string_append_c(text, known ? "ntb0"[known - escaped] : (char)bytes[i]);
	}
	g_string_append_c(text, quote);
}

static bool is_null_string(const uint8_t *bytes, size_t size)
{
	return size == 4 && memcmp(bytes, "\xff\xff\xff\xff", size) == 0;
}

static void format_string(const struct payload_decoder *decoder, const struct value_spec *spec,
			  const uint8_t *bytes, size_t size)
{
	if (is_null_string(bytes, size))
		g_string_append(decoder->text, "NULL");
	else
		format_quoted(decoder, '"', bytes,
			      decoder->header->is_ours ? size : strnlen((const char *)bytes, size));
	if (spec->format == 'S')
		g_string_append_c(decoder->text, 's');
}

static bool is_string(const struct value_spec *spec)
{
	return spec->format == 's' || spec->format == 'S';
}

static void format_unavailable(const struct payload_decoder *decoder, const struct value_spec *spec,
			       const uint8_t *bytes, size_t size)
{
	if (is_string(spec) && size == LENGTH_BYTES + sizeof(uint64_t))
		g_string_append_printf(decoder->text, "<unavailable at %#" PRIx64 ">",
				       trace_files_integer(decoder->files, bytes + LENGTH_BYTES,
							   sizeof(uint64_t)));
	else
		g_string_append(decoder->text, "<unavailable>");
}

/* Returns false if no symbol covers the address. In its own traces, uftrace shows no offset. */
static bool format_pointer(const struct payload_decoder *decoder, struct address_view *view,
			   uint64_t address)
{
	uint64_t offset;
	g_autofree char *name = address_view_name(view, address, &offset);

	if (!name)
		return false;
	g_string_append_printf(decoder->text, "&%s", name);
	if (offset && decoder->header->is_ours)
		g_string_append_printf(decoder->text, "+%" PRIu64, offset);
	return true;
}

static void format_value(struct payload_decoder *decoder, struct address_view *view,
			 const struct value_spec *spec, const uint8_t *bytes, size_t size)
{
	GString *text = decoder->text;

	if (is_string(spec)) {
		format_string(decoder, spec, bytes + LENGTH_BYTES, size - LENGTH_BYTES);
	} else if (spec->format == 'c') {
		format_quoted(decoder, '\'', bytes, 1);
	} else if (spec->format == 'f') {
		g_string_append_printf(text, "%Lf", read_float(decoder->files, bytes, size));
	} else if (spec->format == 't') {
		g_string_append_printf(text, "%s{%s}",
				       g_str_equal(spec->type, "<lambda") ? "" : spec->type,
				       size ? "..." : "");
	} else {
		uint64_t value = trace_files_integer(decoder->files, bytes, size);

		if (spec->format == 'e')
			format_enum(text, spec, (int32_t)value);
		else if (spec->format != 'p' || !format_pointer(decoder, view, value))
			format_integer(text, spec, value, decoder->header->word_size);
	}
}

static const GArray *layout_of(struct payload_decoder *decoder, struct resolved_function *function,
			       bool exit)
{
	if (!decoder->specs)
		decoder->specs = value_specs_new(decoder->header);
	return value_specs_layout(decoder->specs, function, exit);
}

/* For a string, `bytes` must point at its length field. */
static size_t value_size(const struct payload_decoder *decoder, const struct value_spec *spec,
			 const uint8_t *bytes)
{
	return is_string(spec)
		       ? LENGTH_BYTES + trace_files_integer(decoder->files, bytes, LENGTH_BYTES)
		       : spec->size;
}

const GArray *payload_layout(struct payload_decoder *decoder, struct resolved_function *function)
{
	return layout_of(decoder, function, false);
}

const uint8_t *payload_skip_value(const struct payload_decoder *decoder,
				  const struct value_spec *spec, const uint8_t *bytes)
{
	return bytes + ALIGN_UP(value_size(decoder, spec, bytes), 4);
}

/* Returns the size of the payload. A result above `available` is only a lower bound. */
static size_t measure(const struct payload_decoder *decoder, const GArray *layout,
		      const uint8_t *payload, size_t available)
{
	size_t offset = 0;

	ARRAY_FOREACH (const struct value_spec, spec, layout) {
		if (offset + (is_string(spec) ? LENGTH_BYTES : 0) > available)
			return offset + LENGTH_BYTES;
		offset += ALIGN_UP(value_size(decoder, spec, payload + offset), 4);
	}
	return offset;
}

/* Returns the name of the error if this is the result of a system call that failed, or NULL. */
static const char *syscall_error(const struct payload_decoder *decoder,
				 const struct resolved_function *function, const uint8_t *bytes,
				 size_t size)
{
	/* With these the kernel restarts a call that a signal interrupted, or makes it EINTR. */
	static const char *const restarts[] = { "ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND",
						"ENOIOCTLCMD", "ERESTART_RESTARTBLOCK" };

	if (size != sizeof(int64_t) || !g_str_equal(function->public.module, KERNEL_MODULE))
		return NULL;
	uint64_t code = -trace_files_integer(decoder->files, bytes, size);

	if (code - FIRST_RESTART_CODE < G_N_ELEMENTS(restarts))
		return restarts[code - FIRST_RESTART_CODE];
	return code && code < FIRST_RESTART_CODE ? strerrorname_np(code) : NULL;
}

static struct typed_value typed_bytes(enum typed_value_type type, const void *bytes, size_t size)
{
	return (struct typed_value){ type, size,
				     .bytes = memcpy(g_malloc0(size + 1), bytes, size) };
}

static struct typed_value typed_string(const struct payload_decoder *decoder, const uint8_t *bytes,
				       size_t size)
{
	if (is_null_string(bytes, size))
		return (struct typed_value){ .type = TYPE_STRING };
	return typed_bytes(TYPE_STRING, bytes,
			   decoder->header->is_ours ? size : strnlen((const char *)bytes, size));
}

static struct typed_value typed_value_of(const struct payload_decoder *decoder,
					 const struct value_spec *spec, const uint8_t *bytes,
					 size_t size)
{
	if (is_string(spec))
		return typed_string(decoder, bytes + LENGTH_BYTES, size - LENGTH_BYTES);
	if (spec->format == 'c')
		return typed_bytes(TYPE_CHAR, bytes, 1);
	if (spec->format == 't')
		return typed_bytes(TYPE_STRUCT, spec->type, strlen(spec->type));
	if (spec->format == 'f')
		return (struct typed_value){
			TYPE_FLOAT, size, .real = (double)read_float(decoder->files, bytes, size)
		};
	uint64_t bits = trace_files_integer(decoder->files, bytes, size);
	bool is_int = spec->format == 'e' || is_negative_int(spec, bits);
	struct typed_value value = { TYPE_UNSIGNED, size, bits,
				     .integer = is_int ? (int32_t)bits : sign_extend(bits, size) };

	if (spec->format == 'e')
		value.type = TYPE_ENUM;
	else if (spec->format == 'p')
		value.type = TYPE_POINTER;
	else if (spec->format == 'd' || spec->format == 'i')
		value.type = TYPE_SIGNED;
	return value;
}

static void clear_typed_value(void *pointer)
{
	struct typed_value *value = pointer;

	g_free(value->bytes);
	g_free(value->text);
}

static void keep_typed_value(struct payload_decoder *decoder, struct typed_value value,
			     const char *text)
{
	if (!decoder->typed_values) {
		decoder->typed_values = ARRAY_NEW(struct typed_value);
		g_array_set_clear_func(decoder->typed_values, clear_typed_value);
	}
	value.text = text_printable(text);
	g_array_append_val(decoder->typed_values, value);
}

static char *format_values(struct payload_decoder *decoder, struct address_view *view,
			   struct resolved_function *function, bool exit, struct call_values values)
{
	const GArray *layout = layout_of(decoder, function, exit);
	const uint8_t *bytes = values.payload;

	if (decoder->no_values)
		return NULL;
	g_string_truncate(decoder->text, 0);
	for (unsigned i = 0; i < (exit ? 1 : layout->len); i++, values.unavailable >>= 1) {
		const struct value_spec *spec = &g_array_index(layout, struct value_spec, i);
		size_t size = value_size(decoder, spec, bytes);
		const char *error = exit ? syscall_error(decoder, function, bytes, size) : NULL;

		g_string_append(decoder->text, i ? ", " : "");
		size_t start = decoder->text->len;

		if (values.unavailable & 1)
			format_unavailable(decoder, spec, bytes, size);
		else if (error)
			g_string_append_printf(decoder->text, "-%s", error);
		else
			format_value(decoder, view, spec, bytes, size);
		if (decoder->keeps_types)
			keep_typed_value(decoder,
					 values.unavailable & 1
						 ? (struct typed_value){ .type = TYPE_UNAVAILABLE }
						 : typed_value_of(decoder, spec, bytes, size),
					 decoder->text->str + start);
		bytes += ALIGN_UP(size, 4);
	}
	return text_printable(decoder->text->str);
}

size_t payload_read_values(struct payload_decoder *decoder, struct cursor *cursor,
			   struct address_view *view, struct resolved_function *function, bool exit,
			   char **text)
{
	const GArray *layout = layout_of(decoder, function, exit);
	size_t start = sizeof(struct call_record), size, available;

	if (!layout->len) {
		trace_files_corrupt(decoder->files, cursor->name,
				    "%s has values at byte %" PRIu64
				    " that the trace does not describe",
				    function->public.name, cursor_offset(cursor));
		return 0;
	}
	do {
		available = cursor->end - cursor->next - start;
		size = measure(decoder, layout, cursor->next + start, available);
		if (!cursor_need(cursor, ALIGN_UP(start + size, 8)))
			return 0;
	} while (size > available);
	*text = format_values(decoder, view, function, exit,
			      (struct call_values){ .payload = cursor->next + start });
	return ALIGN_UP(start + size, 8);
}

bool payload_decode_detail(struct payload_decoder *decoder, const uint8_t *body, size_t size,
			   struct address_view *view, struct resolved_function *function, bool exit,
			   char **text)
{
	const GArray *layout = layout_of(decoder, function, exit);

	if (!layout->len || size < sizeof(uint64_t))
		return false;
	struct call_values values = { body + sizeof(uint64_t), size - sizeof(uint64_t),
				      trace_files_integer(decoder->files, body, sizeof(uint64_t)) };

	if (measure(decoder, layout, values.payload, values.size) > values.size)
		return false;
	*text = format_values(decoder, view, function, exit, values);
	return true;
}

static const struct builtin_event *find_builtin(uint64_t id)
{
	return id - FIRST_BUILTIN_EVENT < G_N_ELEMENTS(builtin_events)
		       ? &builtin_events[id - FIRST_BUILTIN_EVENT]
		       : NULL;
}

char *payload_event_name(const struct payload_decoder *decoder, uint64_t id)
{
	const char *name = find_builtin(id) ? find_builtin(id)->name
			   : id <= UINT_MAX ? g_hash_table_lookup(decoder->event_names, KEY(id))
					    : NULL;

	return name ? g_strdup(name) : g_strdup_printf("unknown event %" PRIu64, id);
}

static char *format_builtin(const struct trace_files *files, const struct builtin_event *event,
			    const uint8_t *bytes, size_t size)
{
	GString *text = g_string_new(event->name);
	size_t width = event->fields[1] ? 8 : 4, count = 0;
	int64_t values[G_N_ELEMENTS(event->fields)] = { 0 };
	bool is_difference = g_str_has_prefix(event->name, "diff:");

	for (; count < G_N_ELEMENTS(values) && event->fields[count] && (count + 1) * width <= size;
	     count++) {
		values[count] = trace_files_integer(files, bytes + count * width, width);
		g_string_append_printf(
			text, "%s%s=%s%" PRId64 "%s", count ? " " : " (", event->fields[count],
			is_difference && values[count] >= 0 ? "+" : "", values[count], event->unit);
	}
	if (event->ratio && values[0] && g_str_equal(event->ratio, "IPC"))
		g_string_append_printf(text, " IPC=%.2f", (double)values[1] / values[0]);
	else if (event->ratio && values[0])
		g_string_append_printf(text, " %s=%.2f%%", event->ratio,
				       100 - 100.0 * values[1] / values[0]);
	return g_string_free(g_string_append(text, count ? ")" : ""), FALSE);
}

/* The data is the variable's address and then its bytes. uftrace shows those in bare hex. */
static char *format_variable(const struct payload_decoder *decoder, struct address_view *view,
			     const uint8_t *bytes, size_t size)
{
	size_t word = decoder->header->word_size;

	if (size <= word || size > word + sizeof(uint64_t))
		return payload_event_name(decoder, EVENT_ID_WATCH_VARIABLE);
	uint64_t address = trace_files_integer(decoder->files, bytes, word);
	uint64_t value = trace_files_integer(decoder->files, bytes + word, size - word);
	g_autofree char *raw = address_view_name(view, address, &(uint64_t){ 0 });
	g_autofree char *name = raw ? text_printable(raw) : NULL;

	if (name)
		return g_strdup_printf("watch:var (%s=%" PRIx64 ")", name, value);
	return g_strdup_printf("watch:var ([%#" PRIx64 "]=%" PRIx64 ")", address, value);
}

size_t payload_read_event(struct payload_decoder *decoder, struct cursor *cursor,
			  struct address_view *view, uint64_t id, char **text)
{
	size_t start = sizeof(struct call_record) + LENGTH_BYTES;

	if (!cursor_need(cursor, start))
		return 0;
	size_t size = trace_files_integer(decoder->files, cursor->next + start - LENGTH_BYTES,
					  LENGTH_BYTES);

	if (!cursor_need(cursor, ALIGN_UP(start + size, 8)))
		return 0;
	if (id == EVENT_ID_WATCH_VARIABLE)
		*text = format_variable(decoder, view, cursor->next + start, size);
	else if (find_builtin(id))
		*text = format_builtin(decoder->files, find_builtin(id), cursor->next + start,
				       size);
	else
		*text = payload_event_name(decoder, id);
	return ALIGN_UP(start + size, 8);
}
