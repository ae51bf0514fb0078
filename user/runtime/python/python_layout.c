#include "user/runtime/python/python_layout.h"

#include <string.h>

#include "user/binary/exports.h"

#define KNOWN_VERSIONS "3.11 to 3.15"
#define TABLE_COOKIE "xdebugpy"

enum {
	OLDEST_MINOR = 11,
	FIRST_MINOR_WITH_TABLE = 13,
	NEWEST_MINOR = 15,
	OBJECT_HEADER = 16,
	FREE_THREADED_HEADER = 32,
	/* After the header, a type has a length, its name, and then the size of its objects. */
	TYPE_OBJECT_SIZE = 16,
};

/* The addresses of the interpreter's variables. */
struct variables {
	uint64_t runtime;
	uint64_t version;
	uint64_t code_type;
	uint64_t string_type;
};

/* The layout, and the sizes that the file's own types must have if it is right. */
struct build {
	struct python_layout layout;
	unsigned header;
	uint64_t code_size;
};

/* These two have no table, and none of their releases has moved a field that is read. */
static const struct build early_builds[] = {
	{ { .interpreters = 40,
	    .interpreter_threads = 16,
	    .thread_next = 8,
	    .thread_id = 160,
	    .thread_frame = 56,
	    .has_cframes = true,
	    .cframe_frame = 8,
	    .frame_code = 32,
	    .frame_previous = 48,
	    .frame_owner = 68,
	    .code_line = 72,
	    .code_file = 112,
	    .code_name = 128 },
	  OBJECT_HEADER,
	  .code_size = 184 },
	{ { .interpreters = 40,
	    .interpreter_threads = 72,
	    .thread_next = 8,
	    .thread_id = 144,
	    .thread_frame = 56,
	    .has_cframes = true,
	    .has_entry_frames = true,
	    .frame_previous = 8,
	    .frame_owner = 70,
	    .code_line = 68,
	    .code_version = 92,
	    .code_file = 112,
	    .code_name = 128 },
	  OBJECT_HEADER,
	  .code_size = 192 },
};

/*
 * From 3.13 on, _PyRuntime starts with _Py_DebugOffsets, a table of 64-bit words. It has a section
 * for each struct: the size, and then offsets. The sections move with each minor version.
 */
enum {
	TABLE_VERSION = 1,
	TABLE_FREE_THREADED,
	RUNTIME_SECTION,
	INTERPRETER_SECTION = 6,

	RUNTIME_INTERPRETERS = 2,
	INTERPRETER_NEXT = 2,
	INTERPRETER_THREADS,
	THREAD_NEXT = 2,
	THREAD_FRAME = 4,
	FRAME_PREVIOUS = 1,
	FRAME_CODE,
	FRAME_OWNER = 5,
	CODE_FILE = 1,
	CODE_QUALIFIED_NAME = 3,
	CODE_LINE = 5,
	CODE_LOCAL_NAMES = 7,
	CODE_BYTECODE = 9,
};

static const struct table_shape {
	unsigned thread_section;
	unsigned thread_native_id;
	unsigned frame_section;
	unsigned code_section;
} table_shapes[] = { { 19, 6, 28, 34 }, { 22, 6, 31, 39 }, { 22, 9, 39, 47 } };

struct table {
	const struct binary *binary;
	uint64_t address;
	bool is_odd; /* some offset cannot be right */
};

bool python_is_in(const struct binary *binary)
{
	struct exports exports = exports_of(binary);

	return exports_find(&exports, "PyEval_EvalCode") ||
	       elf_has_section(binary->elf, ".PyRuntime");
}

static void find_variables(const struct binary *binary, unsigned table, struct variables *found)
{
	for (struct symbol_cursor at = elf_symbols(binary->elf, table); symbol_cursor_next(&at);) {
		if (GELF_ST_TYPE(at.symbol.st_info) != STT_OBJECT ||
		    at.symbol.st_shndx == SHN_UNDEF)
			continue;
		if (g_str_equal(at.name, "_PyRuntime"))
			found->runtime = at.symbol.st_value;
		else if (g_str_equal(at.name, "Py_Version"))
			found->version = at.symbol.st_value;
		else if (g_str_equal(at.name, "PyCode_Type"))
			found->code_type = at.symbol.st_value;
		else if (g_str_equal(at.name, "PyUnicode_Type"))
			found->string_type = at.symbol.st_value;
	}
}

static uint64_t table_word(const struct table *table, unsigned index)
{
	return binary_word_at(table->binary, table->address + index * sizeof(uint64_t));
}

/* The offset of a field of `size` bytes, which has to end within its struct and by `limit`. */
static uint32_t table_offset(struct table *table, unsigned section, unsigned field, unsigned size,
			     uint32_t limit)
{
	uint64_t offset = table_word(table, section + field);

	table->is_odd |= offset % size || offset > limit - size ||
			 offset + size > table_word(table, section);
	return offset;
}

static bool read_table(const struct binary *binary, uint64_t address, uint32_t version,
		       const struct table_shape *shape, struct build *build)
{
	struct table table = { binary, address, false };
	const uint8_t *cookie = binary_bytes(binary, address, strlen(TABLE_COOKIE));
	unsigned thread = shape->thread_section, frame = shape->frame_section;
	unsigned code = shape->code_section;

	if (!cookie || memcmp(cookie, TABLE_COOKIE, strlen(TABLE_COOKIE)) != 0 ||
	    table_word(&table, TABLE_VERSION) != version)
		return false;
	build->header =
		table_word(&table, TABLE_FREE_THREADED) ? FREE_THREADED_HEADER : OBJECT_HEADER;
	build->code_size = table_word(&table, code + CODE_BYTECODE);
	build->layout = (struct python_layout){
		.interpreters =
			table_offset(&table, RUNTIME_SECTION, RUNTIME_INTERPRETERS, 8, UINT32_MAX),
		.interpreter_next =
			table_offset(&table, INTERPRETER_SECTION, INTERPRETER_NEXT, 8, UINT32_MAX),
		.interpreter_threads = table_offset(&table, INTERPRETER_SECTION,
						    INTERPRETER_THREADS, 8, UINT32_MAX),
		.thread_next = table_offset(&table, thread, THREAD_NEXT, 8, UINT16_MAX),
		.thread_id = table_offset(&table, thread, shape->thread_native_id, 8, UINT16_MAX),
		.thread_frame = table_offset(&table, thread, THREAD_FRAME, 8, UINT16_MAX),
		.has_entry_frames = true,
		.frame_code = table_offset(&table, frame, FRAME_CODE, 8, UINT8_MAX),
		.frame_previous = table_offset(&table, frame, FRAME_PREVIOUS, 8, UINT8_MAX),
		.frame_owner = table_offset(&table, frame, FRAME_OWNER, 1, UINT8_MAX),
		.code_line = table_offset(&table, code, CODE_LINE, 4, UINT8_MAX),
		/* The table lacks co_version, which is the field before these names. */
		.code_version = table_offset(&table, code, CODE_LOCAL_NAMES, 8, UINT8_MAX) - 4,
		.code_file = table_offset(&table, code, CODE_FILE, 8, UINT8_MAX),
		.code_name = table_offset(&table, code, CODE_QUALIFIED_NAME, 8, UINT8_MAX),
	};
	return !table.is_odd;
}

/* Fills in what follows from the version and the other offsets. */
static void complete(struct build *build, unsigned minor)
{
	struct python_layout *layout = &build->layout;
	/* 3.11 still has room for a copy in wchar_t: a pointer, and a length unless it is ASCII. */
	unsigned wide_copy = minor == 11 ? 8 : 0;

	layout->frame_bytes =
		MAX(MAX(layout->frame_code, layout->frame_previous) + 8, layout->frame_owner + 1);
	layout->code_bytes = MAX(MAX(layout->code_file, layout->code_name) + 8,
				 MAX(layout->code_line, layout->code_version) + 4);
	layout->text_length = build->header;
	layout->text_ascii = build->header + 24 + wide_copy;
	layout->text_others = layout->text_ascii + 16 + wide_copy;
	/* The bits before the kind became a byte where threads change them without a lock. */
	layout->text_kind_shift = build->header == FREE_THREADED_HEADER && minor >= 14 ? 8 : 2;
}

static bool has_sizes(const struct binary *binary, const struct variables *variables,
		      const struct build *build)
{
	uint64_t size_field = build->header + TYPE_OBJECT_SIZE;

	return binary_word_at(binary, variables->code_type + size_field) == build->code_size &&
	       binary_word_at(binary, variables->string_type + size_field) ==
		       build->layout.text_others + sizeof(uint64_t);
}

struct error *python_layout_read(const struct binary *binary, struct python_layout *layout)
{
	struct variables variables = { 0 };
	struct build build;

	if (binary->arch->word_bytes != sizeof(uint64_t))
		return error_new("%s is a 32-bit CPython", binary->path);
	find_variables(binary, SHT_DYNSYM, &variables);
	if (!variables.runtime || !variables.version)
		find_variables(binary, SHT_SYMTAB, &variables);
	if (!variables.code_type)
		return error_new("%s is a CPython without its symbols", binary->path);
	if (!variables.version)
		return error_new("%s is a CPython before 3.11, and bputrace knows " KNOWN_VERSIONS,
				 binary->path);
	uint32_t version = binary_number_at(binary, variables.version, sizeof(version));
	unsigned major = version >> 24, minor = version >> 16 & 0xff;

	if (major != 3 || minor < OLDEST_MINOR || minor > NEWEST_MINOR)
		return error_new("%s is CPython %u.%u, and bputrace knows " KNOWN_VERSIONS,
				 binary->path, major, minor);
	bool is_known = variables.runtime;

	if (minor < FIRST_MINOR_WITH_TABLE)
		build = early_builds[minor - OLDEST_MINOR];
	else if (is_known)
		is_known = read_table(binary, variables.runtime, version,
				      &table_shapes[minor - FIRST_MINOR_WITH_TABLE], &build);
	if (is_known)
		complete(&build, minor);
	if (!is_known || !has_sizes(binary, &variables, &build))
		return error_new("%s is a build of CPython 3.%u with an unknown layout",
				 binary->path, minor);
	*layout = build.layout;
	layout->interpreters += variables.runtime;
	return NULL;
}
