#include "user/values/dwarf_types.h"

#include <inttypes.h>

#include "user/base/containers.h"

#define MAX_TYPE_DEPTH 64
#define MAX_NAME_LENGTH 64
/* uftrace reads a definition as one line. */
#define MAX_ENUM_TEXT 16000
/* Four of the widest floats: no convention looks inside anything larger. */
#define MAX_INSPECTED_BYTES 64
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define STD_STRING "basic_string<char, std::char_traits<char>, std::allocator<char> >"
#define STD_STRING_WORDS 2
#define STD_STRING_BUFFER 16

struct dwarf_types {
	const struct abi *abi;
	GHashTable *types; /* by the address of their entries */
	GHashTable *enums; /* each name's constants */
	GStringChunk *strings;
	unsigned depth;
};

static const struct value_type unknown_type, void_type = { .format = FORMAT_VOID };

struct dwarf_types *dwarf_types_new(const struct abi *abi)
{
	struct dwarf_types *types = g_new0(struct dwarf_types, 1);

	types->abi = abi;
	types->types = table_new(g_free);
	types->enums = g_hash_table_new(g_str_hash, g_str_equal);
	types->strings = g_string_chunk_new(4096);
	return types;
}

void dwarf_types_free(struct dwarf_types *types)
{
	if (!types)
		return;
	g_hash_table_unref(types->types);
	g_hash_table_unref(types->enums);
	g_string_chunk_free(types->strings);
	g_free(types);
}

/* Follows typedefs, qualifiers and any reference to a type unit. */
static bool peel(Dwarf_Die *die, Dwarf_Die *bare)
{
	if (dwarf_peel_type(die, bare))
		return false;
	die_follow(bare, DW_AT_signature, bare);
	return true;
}

static bool bare_type_of(Dwarf_Die *owner, Dwarf_Die *bare)
{
	return die_follow(owner, DW_AT_type, bare) && peel(bare, bare);
}

/* Returns the name's leading identifier, which is safe to put in a uftrace spec. */
static const char *plain_name(struct dwarf_types *types, const char *name, const char *absent)
{
	size_t length = name ? MIN(strspn(name, NAME_CHARACTERS), MAX_NAME_LENGTH) : 0;

	return length ? g_string_chunk_insert_len(types->strings, name, length) : absent;
}

static void add_field(struct value_type *type, uint64_t offset, uint64_t size, bool is_float)
{
	struct abi_type *abi = &type->abi;

	if (abi->size > MAX_INSPECTED_BYTES || offset + size > abi->size)
		return;
	for (unsigned i = 0; i < abi->field_count; i++) {
		struct abi_field *field = &abi->fields[i];

		if (is_float && field->is_float && field->offset == offset && field->size == size)
			return;
		/* Adjacent integer fields are passed as one would be, so they are merged. */
		if (!is_float && !field->is_float && offset >= field->offset &&
		    offset <= field->offset + field->size) {
			field->size = MAX(field->size, offset + size - field->offset);
			return;
		}
	}
	if (abi->field_count < ABI_MAX_FIELDS)
		abi->fields[abi->field_count++] = (struct abi_field){ offset, size, is_float };
	else
		type->format = FORMAT_UNKNOWN;
}

static void add_member(struct value_type *type, const struct value_type *member, uint64_t offset)
{
	const struct abi_type *abi = &member->abi;

	if (abi->class == ABI_NONTRIVIAL)
		type->abi.class = ABI_NONTRIVIAL;
	if (member->format == FORMAT_UNKNOWN || member->format == FORMAT_VOID)
		type->format = FORMAT_UNKNOWN;
	type->abi.alignment = MAX(type->abi.alignment, abi->alignment);
	type->abi.is_irregular |= abi->is_irregular || (abi->alignment && offset % abi->alignment);
	if (abi->class == ABI_INTEGER || abi->class == ABI_FLOAT)
		add_field(type, offset, abi->size, abi->class == ABI_FLOAT);
	for (unsigned i = 0; i < abi->field_count; i++)
		add_field(type, offset + abi->fields[i].offset, abi->fields[i].size,
			  abi->fields[i].is_float);
}

static struct value_type aggregate_type(uint64_t size, const char *name)
{
	return (struct value_type){ .abi = { ABI_AGGREGATE, size, 1 },
				    .format = size <= INT32_MAX / MAX_VALUE_READS ? FORMAT_STRUCT
										  : FORMAT_UNKNOWN,
				    .name = name };
}

static struct value_type repeated_type(const struct value_type *element, uint64_t size,
				       const char *name)
{
	struct value_type type = aggregate_type(size, name);
	uint64_t offset = 0;

	do
		add_member(&type, element, offset);
	while (element->abi.size && (offset += element->abi.size) < MIN(size, MAX_INSPECTED_BYTES));
	return type;
}

static struct value_type read_float(const struct dwarf_types *types, Dwarf_Die *die, unsigned size)
{
	bool is_usual = size == 4 || size == 8 ||
			(size == types->abi->long_double_size &&
			 g_strcmp0(dwarf_diename(die), "long double") == 0);

	return is_usual ? scalar_type('f', size) : unknown_type;
}

static struct value_type read_base(const struct dwarf_types *types, Dwarf_Die *die)
{
	uint64_t size = die_number(die, DW_AT_byte_size, 0);
	uint64_t encoding = die_number(die, DW_AT_encoding, 0);
	struct value_type type;

	if (!size || size > 16 || size & (size - 1))
		return unknown_type;
	switch (encoding) {
	case DW_ATE_float:
		return read_float(types, die, size);
	case DW_ATE_complex_float:
		type = read_float(types, die, size / 2);
		return repeated_type(&type, size, "complex");
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		type = scalar_type('i', size);
		break;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_boolean:
	case DW_ATE_UTF:
		type = scalar_type('u', size);
		break;
	default:
		return unknown_type;
	}
	if (size == 1 && g_strcmp0(dwarf_diename(die), "char") == 0)
		type.format = 'c';
	return size > 8 ? repeated_type(&type, size, "int128") : type;
}

/* This excludes the old copy-on-write string, of one word, and libc++'s, in another namespace. */
static bool is_std_string(const struct dwarf_types *types, Dwarf_Die *die)
{
	uint64_t size = STD_STRING_WORDS * types->abi->word_size + STD_STRING_BUFFER;
	g_autofree Dwarf_Die *scopes = NULL;

	return g_strcmp0(dwarf_diename(die), STD_STRING) == 0 &&
	       die_number(die, DW_AT_byte_size, size) == size &&
	       dwarf_getscopes_die(die, &scopes) > 1 &&
	       g_strcmp0(dwarf_diename(&scopes[1]), "__cxx11") == 0;
}

static const struct value_type *read_cached(struct dwarf_types *types, Dwarf_Die *die);

static struct value_type read_pointer(struct dwarf_types *types, Dwarf_Die *die)
{
	Dwarf_Die target;
	bool is_pointer = dwarf_tag(die) == DW_TAG_pointer_type;
	char format = 'p';

	if (!bare_type_of(die, &target))
		return scalar_type(format, types->abi->word_size);
	if (is_pointer && g_strcmp0(dwarf_diename(&target), "char") == 0)
		format = 's';
	/* Only a reference is followed, since a pointer may lead to an unconstructed string. */
	if (!is_pointer && g_strcmp0(dwarf_diename(&target), STD_STRING) == 0 &&
	    read_cached(types, &target)->format == 'S')
		format = 'S';
	return scalar_type(format, types->abi->word_size);
}

static bool add_constants(GString *text, Dwarf_Die *die, const struct value_type *type)
{
	unsigned spare_bits = 32 - 8 * type->abi.size;

	DIE_CHILDREN_FOREACH (child, die) {
		const char *name = dwarf_diename(&child);
		uint32_t bits = (uint32_t)die_number(&child, DW_AT_const_value, 0) << spare_bits;

		if (dwarf_tag(&child) != DW_TAG_enumerator)
			continue;
		if (!name || name[strspn(name, NAME_CHARACTERS)])
			return false;
		g_string_append_printf(text, "%s%s=%" PRId32, text->len ? "," : "", name,
				       type->is_signed ? (int32_t)bits >> spare_bits
						       : (int32_t)(bits >> spare_bits));
	}
	return text->len && text->len < MAX_ENUM_TEXT;
}

static struct value_type read_enum(struct dwarf_types *types, Dwarf_Die *die)
{
	uint64_t size = die_number(die, DW_AT_byte_size, 0);
	const struct value_type *base = dwarf_types_of(types, die);
	g_autoptr(GString) constants = g_string_new(NULL);

	if (size != 1 && size != 2 && size != 4 && size != 8)
		return unknown_type;
	struct value_type type =
		scalar_type(base->is_signed || base == &void_type ? 'i' : 'u', size);

	if (size > sizeof(int32_t) || !add_constants(constants, die, &type))
		return type;
	const char *stem = plain_name(types, dwarf_diename(die), "unnamed"), *taken;

	type.name = stem;
	for (unsigned copy = 2; (taken = g_hash_table_lookup(types->enums, type.name)) &&
				!g_str_equal(taken, constants->str);
	     copy++) {
		g_autofree char *name = g_strdup_printf("%s_%u", stem, copy);

		type.name = g_string_chunk_insert_const(types->strings, name);
	}
	g_autofree char *definition = g_strdup_printf("enum %s {%s}", type.name, constants->str);

	g_hash_table_insert(types->enums, (char *)type.name,
			    g_string_chunk_insert_const(types->strings, constants->str));
	type.definition = g_string_chunk_insert_const(types->strings, definition);
	type.format = 'e';
	return type;
}

/* How many parameters a constructor has whose first is a reference to its class. Else 0. */
static unsigned copying_parameters(Dwarf_Die *function, Dwarf_Die *class)
{
	const char *name = dwarf_diename(function), *class_name = dwarf_diename(class);
	unsigned count = 0;
	bool takes_class = false;

	if (!name || !class_name || strlen(name) != strcspn(class_name, "<") ||
	    !g_str_has_prefix(class_name, name))
		return 0;
	DIE_CHILDREN_FOREACH (child, function) {
		Dwarf_Die type;

		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    die_flag(&child, DW_AT_artificial) || count++)
			continue;
		takes_class = bare_type_of(&child, &type) &&
			      (dwarf_tag(&type) == DW_TAG_reference_type ||
			       dwarf_tag(&type) == DW_TAG_rvalue_reference_type) &&
			      bare_type_of(&type, &type) && type.addr == class->addr;
	}
	return takes_class ? count : 0;
}

/* It is a copy constructor if its other parameters have defaults, which GCC does not record. */
static bool has_doubtful_constructor(Dwarf_Die *class)
{
	DIE_CHILDREN_FOREACH (child, class) {
		if (dwarf_tag(&child) == DW_TAG_subprogram && copying_parameters(&child, class) > 1)
			return true;
	}
	return false;
}

/* The C++ ABI's "non-trivial for the purposes of calls", leaving members aside. */
static bool must_keep_address(Dwarf_Die *class)
{
	bool has_deleted = false, has_usable = false;

	DIE_CHILDREN_FOREACH (child, class) {
		const char *name = dwarf_diename(&child);

		if (die_number(&child, DW_AT_virtuality, 0))
			return true;
		if (dwarf_tag(&child) != DW_TAG_subprogram)
			continue;
		bool copies = copying_parameters(&child, class) == 1,
		     deleted = die_flag(&child, DW_AT_deleted);

		if ((copies || (name && *name == '~')) && !deleted &&
		    !die_flag(&child, DW_AT_artificial) &&
		    die_number(&child, DW_AT_defaulted, 0) != DW_DEFAULTED_in_class)
			return true;
		has_deleted |= copies && deleted;
		has_usable |= copies && !deleted;
	}
	return has_deleted && !has_usable;
}

/* Returns UINT64_MAX if the offset is not a constant, as for a virtual base. */
static uint64_t member_offset(Dwarf_Die *member)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	Dwarf_Word offset;
	size_t count;

	if (!dwarf_attr(member, DW_AT_data_member_location, &attribute))
		return 0;
	if (dwarf_formudata(&attribute, &offset) == 0)
		return offset;
	/* DWARF 2 has only expressions. */
	if (dwarf_getlocation(&attribute, &operations, &count) == 0 && count == 1 &&
	    operations->atom == DW_OP_plus_uconst)
		return operations->number;
	return UINT64_MAX;
}

static void read_member(struct dwarf_types *types, Dwarf_Die *die, struct value_type *type)
{
	const struct value_type *member = dwarf_types_of(types, die);
	uint64_t offset = member_offset(die);
	uint64_t bits = die_number(die, DW_AT_bit_size, 0);
	uint64_t first_bit = die_number(die, DW_AT_data_bit_offset, 0);

	if (offset > UINT32_MAX || bits > UINT8_MAX || first_bit > UINT32_MAX) {
		type->format = FORMAT_UNKNOWN;
	} else if (bits) {
		type->abi.alignment = MAX(type->abi.alignment, member->abi.alignment);
		add_field(type, offset + first_bit / 8, (first_bit % 8 + bits + 7) / 8, false);
	} else {
		add_member(type, member, offset);
	}
}

static struct value_type read_class(struct dwarf_types *types, Dwarf_Die *die)
{
	uint64_t convention = die_number(die, DW_AT_calling_convention, 0);
	struct value_type type = aggregate_type(die_number(die, DW_AT_byte_size, UINT64_MAX),
						plain_name(types, dwarf_diename(die), "struct"));

	if (is_std_string(types, die))
		return std_string_type();
	DIE_CHILDREN_FOREACH (child, die) {
		if (dwarf_tag(&child) == DW_TAG_inheritance ||
		    (dwarf_tag(&child) == DW_TAG_member && !die_flag(&child, DW_AT_declaration)))
			read_member(types, &child, &type);
	}
	if (convention == DW_CC_pass_by_reference ||
	    (!convention && (type.abi.class == ABI_NONTRIVIAL || must_keep_address(die))))
		return (struct value_type){ .abi.class = ABI_NONTRIVIAL,
					    .format = FORMAT_STRUCT,
					    .name = type.name };
	if (!convention && has_doubtful_constructor(die))
		return unknown_type;
	/* Compilers differ on over-aligned types. */
	if (type.abi.class == ABI_NONTRIVIAL ||
	    die_number(die, DW_AT_alignment, 0) > type.abi.alignment)
		return unknown_type;
	if (type.abi.is_irregular || type.abi.size % type.abi.alignment)
		type.abi.alignment = 1;
	return type;
}

static struct value_type read_type(struct dwarf_types *types, Dwarf_Die *die)
{
	struct value_type pointer = scalar_type('p', types->abi->word_size);
	Dwarf_Die target;
	Dwarf_Word size = 0;

	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		return read_base(types, die);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return read_pointer(types, die);
	case DW_TAG_enumeration_type:
		return read_enum(types, die);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		return read_class(types, die);
	case DW_TAG_array_type:
		if (die_flag(die, DW_AT_GNU_vector))
			return unknown_type;
		dwarf_aggregate_size(die, &size);
		return repeated_type(dwarf_types_of(types, die), size, "array");
	case DW_TAG_ptr_to_member_type:
		if (bare_type_of(die, &target) && dwarf_tag(&target) == DW_TAG_subroutine_type)
			return repeated_type(&pointer, 2 * pointer.abi.size, "member_function");
		return scalar_type('i', pointer.abi.size);
	case DW_TAG_unspecified_type:
		return g_strcmp0(dwarf_diename(die), "decltype(nullptr)") == 0
			       ? repeated_type(&pointer, pointer.abi.size, "nullptr_t")
			       : unknown_type;
	default:
		return unknown_type;
	}
}

static const struct value_type *read_cached(struct dwarf_types *types, Dwarf_Die *die)
{
	struct value_type *type = g_hash_table_lookup(types->types, die->addr);

	if (type || types->depth == MAX_TYPE_DEPTH)
		return type ?: &unknown_type;
	/* Caching it as unknown first ends the recursion in a type that contains itself. */
	type = g_new0(struct value_type, 1);
	g_hash_table_insert(types->types, die->addr, type);
	types->depth++;
	*type = read_type(types, die);
	types->depth--;
	return type;
}

const struct value_type *dwarf_types_of(struct dwarf_types *types, Dwarf_Die *owner)
{
	Dwarf_Die die;

	if (!dwarf_hasattr_integrate(owner, DW_AT_type))
		return &void_type;
	if (!die_follow(owner, DW_AT_type, &die))
		return &unknown_type;
	if (dwarf_peel_type(&die, &(Dwarf_Die){ 0 }) == 1)
		return &void_type;
	return peel(&die, &die) ? read_cached(types, &die) : &unknown_type;
}

const struct value_type *dwarf_types_enum(struct dwarf_types *types, Dwarf_Die *die)
{
	Dwarf_Die bare;

	if (!peel(die, &bare) || dwarf_tag(&bare) != DW_TAG_enumeration_type)
		return NULL;
	const struct value_type *type = read_cached(types, &bare);

	return type->format == 'e' ? type : NULL;
}
