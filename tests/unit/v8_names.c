/* Puts JavaScript functions together from records, and keeps only so many. */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "user/base/containers.h"
#include "user/runtime/v8/v8_names.h"

#define SCRIPT_LINES V8_PIECE_BYTES

enum {
	HOT_SCRIPT = V8_FIRST_ID,
	HOT_FUNCTION,
	COLD_FUNCTION,
	ABANDONED_TEXT,
	FIRST_EVAL,
};

struct fixture {
	struct writer *writer;
	struct sample_writer *samples;
	struct v8_names *names;
	GHashTable *forgotten;
};

static void note_forgotten(void *forgotten, uint64_t id)
{
	g_hash_table_add(forgotten, KEY(id));
}

static int set_up(void **state)
{
	struct fixture *fixture = *state = g_new0(struct fixture, 1);

	assert_null(writer_new(NULL,
			       &(struct writer_options){ .exe_name = "test", .command_line = "" },
			       &fixture->writer));
	fixture->samples = sample_writer_new(fixture->writer);
	fixture->forgotten = table_new(NULL);
	fixture->names = v8_names_new(&(struct v8_names_options){ .samples = fixture->samples,
								  .forgotten = note_forgotten,
								  .context = fixture->forgotten });
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	v8_names_free(fixture->names);
	g_hash_table_unref(fixture->forgotten);
	sample_writer_free(fixture->samples);
	writer_free(fixture->writer);
	g_free(fixture);
	return 0;
}

static void add_piece(struct fixture *fixture, enum v8_record_kind kind, uint64_t id,
		      unsigned offset, const char *text)
{
	size_t length = strlen(text);
	g_autofree struct v8_record *record = g_malloc(sizeof(*record) + length + 1);

	*record = (struct v8_record){ .kind = kind,
				      .id = id,
				      .piece = { .offset = offset,
						 .length = length,
						 .character_size = 1,
						 .copied = length } };
	memcpy(record + 1, text, length + 1);
	v8_names_add(fixture->names, record);
}

static void add_script(struct fixture *fixture, uint64_t id, const char *name, const char *source)
{
	add_piece(fixture, V8_RECORD_NAME, id, 0, name);
	add_piece(fixture, V8_RECORD_SOURCE, id, 0, source);
	v8_names_add(fixture->names, &(struct v8_record){ .kind = V8_RECORD_SCRIPT,
							  .id = id,
							  .script.has_source = true });
}

static void add_function(struct fixture *fixture, uint64_t id, uint64_t script, unsigned position)
{
	v8_names_add(fixture->names, &(struct v8_record){ .kind = V8_RECORD_FUNCTION,
							  .id = id,
							  .function = { script, position } });
}

static void assert_named(struct fixture *fixture, uint64_t id, const char *name, const char *script,
			 unsigned line)
{
	uint32_t frame = v8_names_frame(fixture->names, id);

	assert_int_not_equal(frame, 0);
	struct stack_frame found = sample_writer_describe(fixture->samples, frame, 0, 0);

	assert_string_equal(found.name, name);
	assert_string_equal(found.place, script);
	assert_int_equal(found.line, line);
}

static void pieces_make_a_name_and_a_line(void **state)
{
	add_script(*state, HOT_SCRIPT, "file:///srv/my%20app.js", "a\r\nb\rc\nd");
	add_piece(*state, V8_RECORD_NAME, HOT_FUNCTION, 4, "Order");
	add_piece(*state, V8_RECORD_NAME, HOT_FUNCTION, 0, "take");
	add_function(*state, HOT_FUNCTION, HOT_SCRIPT, 5);
	assert_named(*state, HOT_FUNCTION, "takeOrder", "/srv/my app.js", 3);
}

static void endless_evals_displace_only_what_is_unused(void **state)
{
	struct fixture *fixture = *state;
	g_autofree char *source = g_strnfill(SCRIPT_LINES, '\n');
	uint64_t evals = V8_NAMES_BYTES / (SCRIPT_LINES * sizeof(uint64_t));

	add_script(fixture, HOT_SCRIPT, "app.js", source);
	add_function(fixture, HOT_FUNCTION, HOT_SCRIPT, 6);
	add_function(fixture, COLD_FUNCTION, HOT_SCRIPT, 0);
	add_piece(fixture, V8_RECORD_SOURCE, ABANDONED_TEXT, 0, source);
	for (uint64_t id = FIRST_EVAL; id < FIRST_EVAL + evals; id++) {
		add_script(fixture, id, "eval", source);
		assert_named(fixture, HOT_FUNCTION, JS_ANONYMOUS, "app.js", 7);
	}
	assert_int_equal(v8_names_frame(fixture->names, COLD_FUNCTION), 0);
	for (uint64_t id = HOT_SCRIPT; id <= FIRST_EVAL; id++)
		assert_int_equal(g_hash_table_contains(fixture->forgotten, KEY(id)),
				 id != HOT_FUNCTION);
	assert_in_range(g_hash_table_size(fixture->forgotten), 4, evals / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(pieces_make_a_name_and_a_line, set_up, tear_down),
		cmocka_unit_test_setup_teardown(endless_evals_displace_only_what_is_unused, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
