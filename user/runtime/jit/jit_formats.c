#include "user/runtime/jit/jit_formats.h"

#include <glib.h>
#include <string.h>

#define JITDUMP_MAGIC 0x4a695444
#define JITDUMP_CPU_CLOCK 1

enum {
	JITDUMP_LOAD,
	JITDUMP_MOVE
};

struct jitdump_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

struct jitdump_prefix {
	uint32_t kind, size;
	uint64_t time;
};

/* A name and the code follow. */
struct jitdump_load {
	struct jitdump_prefix prefix;
	uint32_t pid, tid;
	uint64_t mapped_at, address, size, index;
};

struct jitdump_move {
	struct jitdump_prefix prefix;
	uint32_t pid, tid;
	uint64_t mapped_at, from, to, size, index;
};

static void report(struct jit_parser *parser, const struct jit_event *event)
{
	if (event->size && event->size <= UINT64_MAX - event->address &&
	    (event->is_move || *event->name))
		parser->handle(parser->context, event);
}

static bool take_hex(char **text, uint64_t *value)
{
	char *end;

	if (!g_ascii_isxdigit(**text))
		return false;
	*value = g_ascii_strtoull(*text, &end, 16);
	*text = end + strspn(end, " \t");
	return *text > end && *value != UINT64_MAX;
}

static void parse_line(struct jit_parser *parser, const uint8_t *bytes, size_t size)
{
	g_autofree char *line = g_strndup((const char *)bytes, MIN(size, JIT_MAX_NAME));
	char *rest = g_strstrip(line);
	struct jit_event event = { 0 };

	if (take_hex(&rest, &event.address) && take_hex(&rest, &event.size)) {
		event.name = rest;
		report(parser, &event);
	}
}

size_t perf_map_parse(struct jit_parser *parser, const uint8_t *bytes, size_t size)
{
	size_t used = 0;

	while (used < size) {
		const uint8_t *end = memchr(bytes + used, '\n', size - used);
		size_t length = end ? (size_t)(end - bytes) + 1 - used : size - used;

		if (!end && length < JIT_MAX_NAME)
			break;
		if (!parser->in_long_line)
			parse_line(parser, bytes + used, length);
		parser->in_long_line = !end;
		used += length;
	}
	return used;
}

static bool parse_header(struct jit_parser *parser, const uint8_t *bytes, size_t size)
{
	struct jitdump_header header;

	if (size < sizeof(header))
		return false;
	memcpy(&header, bytes, sizeof(header));
	parser->is_malformed = header.magic != JITDUMP_MAGIC || header.size < sizeof(header);
	parser->has_foreign_clock = header.flags & JITDUMP_CPU_CLOCK;
	parser->has_header = true;
	parser->skip = header.size;
	return true;
}

static bool parse_record(struct jit_parser *parser, const uint8_t *bytes, size_t size)
{
	struct jitdump_prefix prefix;
	struct jitdump_load load;
	struct jitdump_move move;

	if (size < sizeof(prefix))
		return false;
	memcpy(&prefix, bytes, sizeof(prefix));
	size_t wanted = MIN(prefix.size, sizeof(load) + JIT_MAX_NAME);
	struct jit_event event = { .time = parser->has_foreign_clock ? 0 : prefix.time };
	g_autofree char *name = NULL;

	if (size < wanted)
		return false;
	parser->skip = prefix.size;
	if (prefix.kind == JITDUMP_LOAD && wanted >= sizeof(load)) {
		memcpy(&load, bytes, sizeof(load));
		name = g_strndup((const char *)bytes + sizeof(load), wanted - sizeof(load));
		event.name = name;
		event.address = load.address;
		event.size = load.size;
		report(parser, &event);
	} else if (prefix.kind == JITDUMP_MOVE && wanted >= sizeof(move)) {
		memcpy(&move, bytes, sizeof(move));
		event.is_move = true;
		event.from = move.from;
		event.address = move.to;
		event.size = move.size;
		report(parser, &event);
	} else {
		parser->is_malformed = prefix.kind <= JITDUMP_MOVE || wanted < sizeof(prefix);
	}
	return true;
}

size_t jitdump_parse(struct jit_parser *parser, const uint8_t *bytes, size_t size)
{
	size_t used = 0;

	while (!parser->is_malformed) {
		size_t skipped = MIN(parser->skip, size - used);

		parser->skip -= skipped;
		used += skipped;
		if (parser->skip || !(parser->has_header ? parse_record : parse_header)(
					    parser, bytes + used, size - used))
			return used;
	}
	return size;
}
