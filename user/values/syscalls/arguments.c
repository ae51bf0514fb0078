#include "user/values/syscalls/arguments.h"

#include <string.h>

#include "user/values/constants.h"
#include "user/values/syscalls/endpoints.h"

#define CUT_MARK "..."
#define NULL_STRING "\xff\xff\xff\xff"

/* On a 32-bit CPU an offset takes a pair of registers, so it is left out there. */
static bool is_shown(char letter)
{
	return letter != '-' && (letter != 'o' || sizeof(long) == sizeof(int64_t));
}

struct syscall_spec syscall_reads(struct syscall_format format)
{
	struct syscall_spec spec = { 0 };

	for (unsigned i = 0; format.signature[i]; i++) {
		char letter = format.signature[i];

		if (letter == 'f' && format.names_descriptors)
			spec.descriptor = i + 1;
		if (letter == 's' || letter == 'a')
			spec.buffers[letter == 'a' || spec.buffers[0]] = i + 1;
		spec.flags |= letter == 'a' ? SYSCALL_HAS_ADDRESS : 0;
	}
	return spec;
}

static void add_spec(GString *spec, unsigned *count, const char *type, const char *name)
{
	g_string_append_printf(spec, "%sarg%u/%s%s", *count ? "," : "", *count + 1, type, name);
	++*count;
}

/* Returns the enum's name. */
static const char *add_enum(GString *enums, char letter)
{
	const struct named_constants *constants = constants_by_letter(letter);

	g_string_append_printf(enums, "%s\n", constants->definition);
	return constants->name;
}

void syscall_describe(struct syscall_format format, GString *spec, GString *enums)
{
	unsigned count = 0;

	for (const char *letter = format.signature; *letter; letter++) {
		if (g_ascii_isupper(*letter))
			add_spec(spec, &count, "e:", add_enum(enums, *letter));
		else if (is_shown(*letter))
			add_spec(spec, &count,
				 strchr("if", *letter)	 ? "i32"
				 : strchr("sa", *letter) ? "s"
				 : *letter == 'x'	 ? "x64"
							 : "i64",
				 "");
		if (*letter == 'f' && format.names_descriptors)
			add_spec(spec, &count, "s", "");
	}
}

static void add_bytes(struct value_payload *payload, const void *bytes, size_t size)
{
	memcpy(payload->bytes + payload->size, bytes, size);
	payload->size += size;
}

static void pad(struct value_payload *payload, unsigned unit)
{
	add_bytes(payload, &(uint64_t){ 0 }, -payload->size % unit);
}

void payload_add_integer(struct value_payload *payload, int64_t value, unsigned size)
{
	add_bytes(payload, size == sizeof(value) ? (void *)&value : &(int32_t){ value }, size);
}

void payload_add_text(struct value_payload *payload, const char *text, size_t length)
{
	size_t shown = MIN(length, MAX_PATH_BYTES), mark = length > shown ? strlen(CUT_MARK) : 0;

	add_bytes(payload, &(uint16_t){ shown + mark }, sizeof(uint16_t));
	add_bytes(payload, text, shown);
	add_bytes(payload, CUT_MARK, mark);
	pad(payload, sizeof(uint32_t));
}

void payload_end(struct value_payload *payload)
{
	pad(payload, sizeof(uint64_t));
}

struct encoder {
	const struct ring_syscall *record;
	struct text_finder finder;
	struct value_payload *payload;
	GString *text;
	unsigned count;
	unsigned paths;
};

static void add_buffer(struct encoder *encoder, char letter, uint64_t address)
{
	const struct ring_buffer_copy *copy =
		&encoder->record->buffers[letter == 'a' || encoder->paths++];
	int length = copy->length;
	const char *bytes = length >= 0 ? copy->bytes : NULL;

	if (!address)
		return payload_add_text(encoder->payload, NULL_STRING, strlen(NULL_STRING));
	if (!bytes && letter == 's')
		bytes = encoder->finder.find(encoder->finder.context, address, &length);
	if (!bytes) {
		encoder->payload->unavailable |= 1U << encoder->count;
		payload_add_text(encoder->payload, (const char *)&address, sizeof(address));
	} else if (letter == 's') {
		payload_add_text(encoder->payload, bytes, strnlen(bytes, length));
	} else {
		socket_address_describe(g_string_truncate(encoder->text, 0), bytes, length);
		payload_add_text(encoder->payload, encoder->text->str, encoder->text->len);
	}
}

static void add_argument(struct encoder *encoder, char letter, uint64_t word)
{
	if (letter == 's' || letter == 'a')
		add_buffer(encoder, letter, word);
	else if (letter == 'i' || letter == 'f')
		payload_add_integer(encoder->payload, word, sizeof(int32_t));
	else if (g_ascii_isupper(letter))
		payload_add_integer(encoder->payload, (int)word, sizeof(long));
	else
		payload_add_integer(encoder->payload, letter == 'x' ? (int64_t)word : (long)word,
				    sizeof(int64_t));
	encoder->count++;
}

void syscall_encode(struct syscall_format format, const struct ring_syscall *record,
		    struct text_finder finder, struct value_payload *payload)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct encoder encoder = { record, finder, payload, text, 0, 0 };

	payload->size = payload->unavailable = 0;
	for (unsigned i = 0; format.signature[i]; i++) {
		if (is_shown(format.signature[i]))
			add_argument(&encoder, format.signature[i], record->arguments[i]);
		if (format.signature[i] != 'f' || !format.names_descriptors)
			continue;
		descriptor_describe(g_string_truncate(text, 0), &record->descriptor);
		payload_add_text(payload, text->str, text->len);
		encoder.count++;
	}
	payload_end(payload);
}
