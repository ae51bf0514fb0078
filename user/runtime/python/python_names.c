#include "user/runtime/python/python_names.h"

#include <string.h>

#include "user/base/containers.h"

#define REPLACEMENT_CHARACTER 0xfffd

struct python_names {
	struct sample_writer *samples;
	GHashTable *frames; /* by id */
};

struct python_names *python_names_new(struct sample_writer *samples)
{
	struct python_names *names = g_new(struct python_names, 1);

	*names = (struct python_names){ samples, table_new(NULL) };
	return names;
}

void python_names_free(struct python_names *names)
{
	g_hash_table_unref(names->frames);
	g_free(names);
}

/* A string holds code points of one size. A file's name may have lone surrogates among them. */
static char *to_utf8(const struct python_text *text)
{
	GString *result = g_string_new(NULL);
	size_t step = CLAMP(text->character_size, 1, sizeof(gunichar));

	for (size_t at = 0; at + step <= MIN(text->size, PYTHON_TEXT_BYTES); at += step) {
		gunichar character = 0;

		memcpy(&character, (const char *)text->words + at, step);
		g_string_append_unichar(result, character && g_unichar_validate(character)
							? character
							: REPLACEMENT_CHARACTER);
	}
	return g_string_free(result, FALSE);
}

void python_names_add(struct python_names *names, const struct python_record *record)
{
	if (python_names_frame(names, record->id))
		return;
	g_autofree char *name = to_utf8(&record->name), *file = to_utf8(&record->file);
	struct sample_frame_name frame = {
		.symbol = name,
		.object = PYTHON_OBJECT,
		.script = *file ? file : "<string>",
		.line = record->line,
	};

	g_hash_table_insert(names->frames, KEY(record->id),
			    KEY(sample_writer_frame(names->samples, &frame)));
}

uint32_t python_names_frame(const struct python_names *names, uint64_t id)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(names->frames, KEY(id)));
}

uint32_t python_names_placeholder(struct python_names *names)
{
	return sample_writer_frame(
		names->samples,
		&(struct sample_frame_name){ .symbol = PYTHON_OBJECT, .object = PYTHON_OBJECT });
}
