/* Decodes the payload after a record into text: arguments, a return value or an event's data. */
#pragma once

#include "user/trace/decode/value_specs.h"
#include "user/trace/symbols/address_space.h"

struct payload_decoder {
	struct trace_files *files;
	const struct trace_header *header;
	struct value_specs *specs; /* NULL until the first payload */
	GHashTable *event_names;
	GString *text;
	bool no_values;
	bool keeps_types;
	GArray *typed_values; /* struct typed_value: those just decoded, for the caller to take */
};

struct payload_decoder *payload_decoder_new(struct trace_files *files,
					    const struct trace_header *header, bool no_values);
void payload_decoder_free(struct payload_decoder *decoder);

/*
 * With the cursor at a record that has a payload, these return the size of both together, or 0 if
 * the file ends first or is corrupt. `*text` is a new printable string or NULL.
 */
size_t payload_read_values(struct payload_decoder *decoder, struct cursor *cursor,
			   struct address_view *view, struct resolved_function *function, bool exit,
			   char **text);
size_t payload_read_event(struct payload_decoder *decoder, struct cursor *cursor,
			  struct address_view *view, uint64_t id, char **text);
/* The same for the body of a DETAIL_VALUES. False if it does not fit the function's spec. */
bool payload_decode_detail(struct payload_decoder *decoder, const uint8_t *body, size_t size,
			   struct address_view *view, struct resolved_function *function, bool exit,
			   char **text);
/* The struct value_spec of the function's entries. */
const GArray *payload_layout(struct payload_decoder *decoder, struct resolved_function *function);
/* Returns where the value after the one at `bytes` starts. */
const uint8_t *payload_skip_value(const struct payload_decoder *decoder,
				  const struct value_spec *spec, const uint8_t *bytes);
/* The name of an event with no payload, as a new string. */
char *payload_event_name(const struct payload_decoder *decoder, uint64_t id);
