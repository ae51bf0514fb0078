#include "user/runtime/v8/v8_layout.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/base/warnings.h"

#define METADATA_PREFIX "v8dbg_"
#define VERSION_PREFIX "_ZN2v88internal7Version6"
#define V8_VERSION(major, minor) ((major)*100 + (minor))

/* Some offsets have no metadata. They were checked against the first two versions and some between.
 */
enum {
	OLDEST_VERSION = V8_VERSION(10, 2),
	NEWEST_VERSION = V8_VERSION(14, 6),
	POSITION_FIRST_VERSION = V8_VERSION(12, 8),
	BREAKABLE_FLAG_VERSION = V8_VERSION(14, 0),
	LARGEST_OFFSET = sizeof(((struct v8_capture *)NULL)->object) - 8,
};

static const struct {
	const char *name;
	int value;
} fixed_values[] = {
	{ "TaggedSize", 8 },
	{ "HeapObjectTag", V8_HEAP_OBJECT_TAG },
	{ "SmiShiftSize", V8_SMI_SHIFT - 1 },
	{ "class_HeapObject__map", 0 },
	{ "class_Map__instance_type", V8_MAP_TYPE },
	{ "off_fp_context", V8_FRAME_CONTEXT },
	{ "off_fp_function", V8_FRAME_FUNCTION },
	{ "FirstNonstringType", V8_FIRST_NONSTRING_TYPE },
	{ "StringRepresentationMask", V8_STRING_SHAPE_MASK },
	{ "SeqStringTag", V8_STRING_SEQUENTIAL },
	{ "ConsStringTag", V8_STRING_CONS },
	{ "ExternalStringTag", V8_STRING_EXTERNAL },
	{ "SlicedStringTag", V8_STRING_SLICED },
	{ "ThinStringTag", V8_STRING_THIN },
	{ "OneByteStringTag", V8_STRING_ONE_BYTE },
	{ "class_String__length", V8_STRING_LENGTH },
	{ "class_SeqOneByteString__chars", V8_STRING_FIRST },
	{ "class_SeqTwoByteString__chars", V8_STRING_FIRST },
	{ "class_ConsString__first", V8_STRING_FIRST },
	{ "class_ConsString__second", V8_STRING_SECOND },
	{ "class_ExternalString__resource", V8_STRING_FIRST },
	{ "class_SlicedString__parent", V8_STRING_FIRST },
	{ "class_SlicedString__offset", V8_STRING_SECOND },
	{ "class_ThinString__actual", V8_STRING_FIRST },
	{ "class_Script__source", V8_SCRIPT_SOURCE },
	{ "class_Script__name", V8_SCRIPT_NAME },
	{ "class_Script__line_ends", V8_SCRIPT_LINE_ENDS },
	{ "scopeinfo_idx_ncontextlocals", V8_SCOPE_LOCAL_COUNT_SLOT },
};

struct metadata {
	GHashTable *values;
	const char *unusable; /* the first value that was missing or unexpected */
};

/* The C++ type that ends the name of a field changes between versions, so it is left out. */
static char *short_name(const char *name)
{
	const char *end = strstr(name, "__");

	if (end && g_str_has_prefix(name, "class_"))
		end = strstr(end + 2, "__");
	else if (!g_str_has_prefix(name, "type_"))
		end = NULL;
	return end ? g_strndup(name, end - name) : g_strdup(name);
}

static void collect(struct metadata *metadata, const struct binary *binary, unsigned table)
{
	for (struct symbol_cursor at = elf_symbols(binary->elf, table); symbol_cursor_next(&at);) {
		const char *name;
		int32_t value = 0; /* a zero lies in .bss, which is not in the file */

		if (GELF_ST_TYPE(at.symbol.st_info) != STT_OBJECT ||
		    at.symbol.st_shndx == SHN_UNDEF)
			continue;
		if (g_str_has_prefix(at.name, METADATA_PREFIX))
			name = at.name + strlen(METADATA_PREFIX);
		else if (g_str_has_prefix(at.name, VERSION_PREFIX))
			name = at.name + strlen(VERSION_PREFIX);
		else
			continue;
		const uint8_t *bytes = binary_bytes(binary, at.symbol.st_value, sizeof(value));

		if (bytes)
			memcpy(&value, bytes, sizeof(value));
		g_hash_table_insert(metadata->values, short_name(name), GINT_TO_POINTER(value));
	}
}

static bool has(const struct metadata *metadata, const char *name)
{
	return g_hash_table_contains(metadata->values, name);
}

static int within(struct metadata *metadata, const char *name, int lowest, int highest)
{
	int value = GPOINTER_TO_INT(g_hash_table_lookup(metadata->values, name));

	if (has(metadata, name) && value >= lowest && value <= highest)
		return value;
	if (!metadata->unusable)
		metadata->unusable = name;
	return lowest;
}

static int object_type(struct metadata *metadata, const char *name)
{
	return within(metadata, name, V8_FIRST_NONSTRING_TYPE, UINT16_MAX - 1);
}

/* `newer` is what later versions call it. */
static int offset(struct metadata *metadata, const char *name, const char *newer)
{
	return within(metadata, newer && has(metadata, newer) ? newer : name, 8, LARGEST_OFFSET);
}

static uint64_t frame_types(struct metadata *metadata, const char *pattern)
{
	GHashTableIter iter;
	void *name, *value;
	uint64_t set = 0;

	g_hash_table_iter_init(&iter, metadata->values);
	while (g_hash_table_iter_next(&iter, &name, &value)) {
		if (g_pattern_match_simple(pattern, name))
			set |= 1ULL << within(metadata, name, 1, 63);
	}
	return set;
}

/* The source URL follows the last field that has metadata, past some that have none. */
static int source_url_offset(struct metadata *metadata)
{
	const char *later = "class_Script__compiled_lazy_function_positions";

	if (has(metadata, later))
		return within(metadata, later, 96, 96) + 16;
	return within(metadata, "class_Script__eval_from_position", 80, 80) + 24;
}

static void fill(struct metadata *metadata, int version, struct v8_layout *layout)
{
	int first_local = version < POSITION_FIRST_VERSION ? 3 : 5;

	for (size_t i = 0; i < G_N_ELEMENTS(fixed_values); i++)
		within(metadata, fixed_values[i].name, fixed_values[i].value,
		       fixed_values[i].value);
	*layout = (struct v8_layout){
		.entry_frames = frame_types(metadata, "frametype_EntryFrame") |
				frame_types(metadata, "frametype_ConstructEntryFrame"),
		.exit_frames = frame_types(metadata, "frametype_*ExitFrame"),
		.regexp_frames = frame_types(metadata, "frametype_IrregexpFrame"),
		.wasm_frames = frame_types(metadata, "frametype_WasmFrame"),
		.function_type = object_type(metadata, "type_JSFunction"),
		.shared_type = object_type(metadata, "type_SharedFunctionInfo"),
		.script_type = object_type(metadata, "type_Script"),
		.scope_type = object_type(metadata, "type_ScopeInfo"),
		.debug_info_type = object_type(metadata, "type_DebugInfo"),
		.oddball_type = object_type(metadata, "type_Oddball"),
		.function_shared = offset(metadata, "class_JSFunction__shared", NULL),
		.shared_name =
			offset(metadata, "class_SharedFunctionInfo__name_or_scope_info", NULL),
		.shared_script = offset(metadata, "class_SharedFunctionInfo__script_or_debug_info",
					"class_SharedFunctionInfo__script"),
		.script_source_url = source_url_offset(metadata),
		.scope_first_local_slot =
			within(metadata, "scopeinfo_idx_first_vars", first_local, first_local),
	};
	/* A wrong value here would not show in anything that is read, so its range is checked. */
	layout->shared_flags = within(metadata, "class_SharedFunctionInfo__flags",
				      layout->shared_script + 16, layout->shared_script + 16);
}

/* Older versions lack the metadata for some values. */
static int value_or(struct metadata *metadata, const char *name, int older, int highest)
{
	return has(metadata, name) ? within(metadata, name, 0, highest) : older;
}

static void fill_code_object(struct metadata *metadata, struct v8_code_layout *code)
{
	const int last = V8_CODE_OBJECT_BYTES - 8;

	if (has(metadata, "type_InstructionStream")) {
		code->stream_type = object_type(metadata, "type_InstructionStream");
		code->header_size =
			within(metadata, "class_InstructionStream__instruction_start", 16, 256);
		code->deopt_data =
			value_or(metadata, "class_Code__deoptimization_data", 8, last - 8);
	} else {
		code->header_size = within(metadata, "class_Code__instruction_start", 64, 256);
		code->deopt_data = 16;
	}
	if (code->header_size % 8 && !metadata->unusable)
		metadata->unusable = "class_InstructionStream__instruction_start";
	/* The two arrays come first, so a field that is added to them moves this one. */
	if (has(metadata, "class_Code__wrapper"))
		within(metadata, "class_Code__wrapper", 24, 24);
	code->code_type = object_type(metadata, "type_Code");
	code->start = code->stream_type
			      ? value_or(metadata, "class_Code__instruction_start", 40, last)
			      : 0;
	code->size = value_or(metadata, "class_Code__instruction_size", 56, last);
	code->flags = value_or(metadata, "class_Code__flags", 48, last);
}

static void fill_code(struct metadata *metadata, int version, struct v8_code_layout *code)
{
	static const char *const wrapped_names[] = {
		"DeoptimizationDataWrappedSharedFunctionInfoIndex",
		"DeoptimizationDataSharedFunctionInfoWrapperIndex",
	};

	*code = (struct v8_code_layout){
		.is_untested = version > NEWEST_VERSION,
		.baseline_kind = within(metadata, "CodeKindBaseline", 1, V8_CODE_KIND_MASK - 2),
		.position_flag_bits = version < BREAKABLE_FLAG_VERSION ? 1 : 2,
		.literals_index = value_or(metadata, "DeoptimizationDataLiteralArrayIndex", 2, 64),
		.shared_index =
			value_or(metadata, "DeoptimizationDataSharedFunctionInfoIndex", 6, 64),
		.inlinings_index =
			value_or(metadata, "DeoptimizationDataInliningPositionsIndex", 7, 64),
	};
	for (size_t i = 0; i < G_N_ELEMENTS(wrapped_names); i++) {
		code->shared_index = value_or(metadata, wrapped_names[i], code->shared_index, 64);
		code->wraps_shared_info |= has(metadata, wrapped_names[i]);
	}
	within(metadata, "CodeKindFieldMask", V8_CODE_KIND_MASK, V8_CODE_KIND_MASK);
	within(metadata, "CodeKindFieldShift", 0, 0);
	within(metadata, "class_FixedArrayBase__length", 8, 8);
	within(metadata, "class_FixedArray__data", 16, 16);
	fill_code_object(metadata, code);
	code->is_known = !metadata->unusable;
}

static const char *fault(const struct metadata *metadata)
{
	return has(metadata, metadata->unusable) ? "unexpected" : "missing";
}

struct error *v8_layout_read(const struct binary *binary, bool *has_v8, struct v8_layout *layout,
			     struct v8_code_layout *code)
{
	g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct metadata metadata = { values, NULL };

	collect(&metadata, binary, SHT_DYNSYM);
	collect(&metadata, binary, SHT_SYMTAB);
	*has_v8 = g_hash_table_size(values) > 0;
	if (!*has_v8)
		return NULL;
	int major = within(&metadata, "major_E", 0, 9999);
	int minor = within(&metadata, "minor_E", 0, 99);
	int version = V8_VERSION(major, minor);

	if (metadata.unusable)
		return error_new("%s does not tell its V8's version", binary->path);
	if (version < OLDEST_VERSION)
		return error_new("%s holds V8 %d.%d, whose layout is unknown", binary->path, major,
				 minor);
	fill(&metadata, version, layout);
	if (metadata.unusable)
		return error_new("%s holds a V8 of unknown layout (%s%s is %s)", binary->path,
				 METADATA_PREFIX, metadata.unusable, fault(&metadata));
	if (version > NEWEST_VERSION)
		warn_missing(
			"%s holds V8 %d.%d, which is newer than any that was tested; it is read "
			"as its metadata describes",
			binary->path, major, minor);
	fill_code(&metadata, version, code);
	if (metadata.unusable)
		warn_missing(
			"%s holds a V8 whose code has an unknown layout (%s%s is %s); " INLINED_ARE_MISSING,
			binary->path, METADATA_PREFIX, metadata.unusable, fault(&metadata));
	return NULL;
}
