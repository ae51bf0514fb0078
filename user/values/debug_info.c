#include "user/values/debug_info.h"

#include "user/base/containers.h"
#include "user/values/dwarf_types.h"

#define MAX_NESTING 16
#define CLANG_PRODUCER "clang version "
/* From this version on, clang marks a function whose signature it changed with DW_CC_nocall. */
#define FIRST_CLANG_WITH_NOCALL 15
#define FIRST_DWARF_WITH_CALL_SITES 4
#define IN_CALLERS_FRAME (-3)
#define NO_LOCATION (-2)
#define NO_REGISTER (-1)

struct debug_info {
	const struct abi *abi;
	struct debug_units *units;
	GHashTable *enums; /* those asked for by name */
	struct dwarf_types *types;
};

/* The function being read. */
struct reading {
	struct debug_info *info;
	Dwarf_Die *function;
	unsigned dwarf_version;
	unsigned clang_version; /* 0 for another compiler */
	uint64_t address;
	bool promotes_floats;
	struct signature *signature;
	int registers[MAX_VALUE_READS]; /* where each parameter is said to be on entry */
};

/* The entry that this one is an instance of, which lists its parameters in order. */
static Dwarf_Die origin_of(Dwarf_Die *die)
{
	Dwarf_Die origin = *die, next;
	Dwarf_Attribute attribute;

	for (unsigned i = 0;
	     i < MAX_NESTING &&
	     dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &attribute), &next);
	     i++)
		origin = next;
	return origin;
}

/* With -flto, a unit mixes languages, so the unit of the function's origin is asked first. */
static int language_of(Dwarf_Die *function, Dwarf_Die *unit)
{
	Dwarf_Die origin = origin_of(function), origins_unit;
	int language =
		dwarf_diecu(&origin, &origins_unit, NULL, NULL) ? dwarf_srclang(&origins_unit) : -1;

	return language > 0 ? language : dwarf_srclang(unit);
}

/* Returns false for languages other than C and C++, which have their own conventions. */
static bool read_unit(struct reading *reading)
{
	Dwarf_Die unit, *function = reading->function;
	Dwarf_Half version;

	if (!dwarf_cu_die(function->cu, &unit, &version, NULL, NULL, NULL, NULL, NULL))
		return false;
	int language = language_of(function, &unit);
	/* C17, C++17 and C++20 as well, which libdw may not know. */
	bool is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
		    language == DW_LANG_C11 || language == 0x2c;
	bool is_cxx = language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
		      language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
		      language == 0x2a || language == 0x2b;
	const char *producer = die_string(&unit, DW_AT_producer);
	const char *clang = producer ? strstr(producer, CLANG_PRODUCER) : NULL;

	reading->dwarf_version = version;
	reading->promotes_floats = is_c && !die_flag(function, DW_AT_prototyped);
	reading->clang_version = clang ? strtoul(clang + strlen(CLANG_PRODUCER), NULL, 10) : 0;
	return is_c || is_cxx;
}

struct debug_info *debug_info_new(struct debug_units *units, const struct abi *abi)
{
	struct debug_info *info = g_new0(struct debug_info, 1);

	info->abi = abi;
	info->units = units;
	info->enums = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	info->types = dwarf_types_new(abi);
	return info;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	dwarf_types_free(info->types);
	g_hash_table_unref(info->enums);
	g_free(info);
}

static bool find_instance(Dwarf_Die *function, const Dwarf_Die *parameter, Dwarf_Die *instance)
{
	DIE_CHILDREN_FOREACH (child, function) {
		if (origin_of(&child).addr == parameter->addr) {
			*instance = child;
			return true;
		}
	}
	return false;
}

/* Such a location gives the value itself, so nothing needs to hold it. */
static bool is_constant(uint8_t atom)
{
	return (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) ||
	       (atom >= DW_OP_const1u && atom <= DW_OP_consts) || atom == DW_OP_addr ||
	       atom == DW_OP_addrx || atom == DW_OP_implicit_value;
}

static int register_on_entry(Dwarf_Die *parameter, uint64_t address)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	if (!dwarf_attr(parameter, DW_AT_location, &attribute))
		return NO_LOCATION;
	if (dwarf_getlocation_addr(&attribute, address, &operations, &count, 1) != 1 || !count ||
	    is_constant(operations->atom))
		return NO_LOCATION;
	if (operations->atom >= DW_OP_reg0 && operations->atom <= DW_OP_reg31)
		return operations->atom - DW_OP_reg0;
	if (operations->atom == DW_OP_fbreg && (int64_t)operations->number >= 0)
		return IN_CALLERS_FRAME;
	return operations->atom == DW_OP_regx ? (int)operations->number : NO_REGISTER;
}

static void read_parameter(struct reading *reading, Dwarf_Die *die)
{
	struct signature *signature = reading->signature;
	struct value_type type = *dwarf_types_of(reading->info->types, die);
	Dwarf_Die instance;
	bool has_instance = find_instance(reading->function, die, &instance);

	/* Only some forms of a constructor take GCC's __in_chrg and __vtt_parm. */
	if (!has_instance && signature->count && die_flag(die, DW_AT_artificial))
		return;
	if (reading->promotes_floats && type.format == 'f')
		type = scalar_type('f', MAX(type.abi.size, sizeof(double)));
	if (reading->clang_version && reading->info->abi->clang_skips_empty_classes &&
	    type.abi.class == ABI_AGGREGATE && type.abi.size == 1 && !type.abi.field_count)
		type.abi.size = 0;
	if (signature_add(signature, &type))
		reading->registers[signature->count - 1] =
			has_instance ? register_on_entry(&instance, reading->address) : NO_LOCATION;
}

static void read_parameters(struct reading *reading, Dwarf_Die *parent, bool in_pack)
{
	DIE_CHILDREN_FOREACH (child, parent) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			read_parameter(reading, &child);
		else if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack && !in_pack)
			read_parameters(reading, &child, true);
		else if (dwarf_tag(&child) == DW_TAG_unspecified_parameters)
			reading->signature->is_variadic = true;
	}
}

static int register_by_convention(const struct abi *abi, const struct abi_place *place)
{
	const struct value_read *read = &place->pieces[0].read;

	if (!place->count || read->source == VALUE_ON_STACK)
		return NO_REGISTER;
	if (read->source == VALUE_IN_REGISTER)
		return abi->dwarf_number(read->number);
	return abi->dwarf_first_float ? abi->dwarf_first_float + read->number : NO_REGISTER;
}

static void expect_registers(const struct abi *abi, const struct signature *signature,
			     int *expected)
{
	struct abi_call call = { .is_variadic = signature->is_variadic };

	abi->place_result(&call, &signature->result.abi, &(struct abi_place){ 0 });
	for (unsigned i = 0; i < signature->count; i++) {
		struct abi_place place = { 0 };

		abi->place_argument(&call, &signature->parameters[i].type.abi, &place);
		expected[i] = register_by_convention(abi, &place);
	}
}

static bool is_optimised(Dwarf_Die *function)
{
	return dwarf_hasattr(function, DW_AT_call_all_calls) ||
	       dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
}

/* Before DWARF 4 nothing marks it, but clang keeps parameters in memory only at -O0. */
static bool clang_has_optimised(const struct reading *reading)
{
	bool in_memory = reading->signature->count;

	if (reading->dwarf_version >= FIRST_DWARF_WITH_CALL_SITES)
		return is_optimised(reading->function);
	for (unsigned i = 0; i < reading->signature->count; i++)
		in_memory &= reading->registers[i] == NO_REGISTER ||
			     reading->registers[i] == IN_CALLERS_FRAME;
	return !in_memory;
}

/*
 * GCC does not mark an ms_abi function. Its parameters arrive in other registers, or without
 * optimisation are kept in the caller's frame.
 */
static bool has_other_convention(const struct reading *reading)
{
	int expected[MAX_VALUE_READS];
	bool differs = false;

	expect_registers(reading->info->abi, reading->signature, expected);
	for (unsigned i = 0; i < reading->signature->count; i++) {
		int said = reading->registers[i];

		if (expected[i] < 0)
			continue;
		/*
		 * A parameter that is assigned at once can seem misplaced, so one integer in its
		 * usual register settles the question. Floats can agree by chance.
		 */
		if (said == expected[i] && said < reading->info->abi->dwarf_first_float)
			return false;
		differs |= said != expected[i] && (said == IN_CALLERS_FRAME ||
						   (said >= 0 && is_optimised(reading->function)));
	}
	return differs;
}

/*
 * With optimisation, clang passes nothing for an unused parameter. If it sees every caller, it also
 * removes that parameter and any unused result, and the function keeps its name.
 */
static void allow_for_clang(const struct reading *reading, bool is_local)
{
	struct signature *signature = reading->signature;
	bool confirmed[MAX_VALUE_READS];
	int expected[MAX_VALUE_READS];

	expect_registers(reading->info->abi, signature, expected);
	for (unsigned i = 0; i < signature->count; i++) {
		struct parameter *parameter = &signature->parameters[i];
		int said = reading->registers[i];

		confirmed[i] = said >= 0 && said == expected[i];
		parameter->is_lost = said == NO_LOCATION;
		if (is_local &&
		    (parameter->is_lost || (said >= 0 && expected[i] >= 0 && !confirmed[i])))
			signature->arguments_changed = true;
	}
	for (unsigned i = 0; signature->arguments_changed && i < signature->count; i++)
		signature->parameters[i].is_lost = !confirmed[i];
	signature->result_changed = is_local && reading->clang_version < FIRST_CLANG_WITH_NOCALL;
}

bool debug_info_signature(struct debug_info *info, uint64_t address, bool is_local,
			  struct signature *signature)
{
	struct reading reading = { .info = info, .address = address, .signature = signature };

	debug_units_find(info->units, address, &reading.function);
	if (!reading.function || !read_unit(&reading))
		return false;
	Dwarf_Die *function = reading.function, origin = origin_of(function);

	signature_clear(signature);
	if (die_number(function, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal) {
		signature->arguments_changed = signature->result_changed = true;
		return true;
	}
	signature->result = *dwarf_types_of(info->types, function);
	read_parameters(&reading, &origin, false);
	/* With -g1, every function seems to take and return nothing. */
	if (!signature->is_cut && !signature->count && signature->result.format == FORMAT_VOID)
		return false;
	if (signature->result.format == FORMAT_UNKNOWN && info->abi->result_shifts)
		signature->count = 0;
	if (reading.clang_version && clang_has_optimised(&reading))
		allow_for_clang(&reading, is_local);
	if (!reading.clang_version && info->abi->has_unmarked_convention &&
	    has_other_convention(&reading)) {
		signature_clear(signature);
		signature->arguments_changed = signature->result_changed = true;
	}
	return true;
}

static const struct value_type *search_enum(struct debug_info *info, Dwarf_Die *parent,
					    const char *name, unsigned depth)
{
	DIE_CHILDREN_FOREACH (child, parent) {
		const struct value_type *type = g_strcmp0(dwarf_diename(&child), name) == 0
							? dwarf_types_enum(info->types, &child)
							: NULL;

		if (!type && depth < MAX_NESTING && dwarf_tag(&child) != DW_TAG_subprogram)
			type = search_enum(info, &child, name, depth + 1);
		if (type)
			return type;
	}
	return NULL;
}

const struct value_type *debug_info_enum(struct debug_info *info, const char *name)
{
	const struct value_type *type = NULL;
	const char *colon = strrchr(name, ':');

	if (g_hash_table_lookup_extended(info->enums, name, NULL, (void **)&type))
		return type;
	g_autoptr(GArray) units = debug_units_all(info->units);

	ARRAY_FOREACH (Dwarf_Die, unit, units)
		type = type ?: search_enum(info, unit, colon ? colon + 1 : name, 0);
	g_hash_table_insert(info->enums, g_strdup(name), (void *)type);
	return type;
}
