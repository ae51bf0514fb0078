#include "user/values/spec.h"

#include "arch/arch.h"
#include "user/base/containers.h"
#include "user/base/units.h"

#define SPEC_SYNTAX \
	"^(?:(fp)?arg([0-9]+)|retval)(?:/(?=[^%])([a-zA-Z])?([0-9]+)?(?::([\\w:]+))?)?(?:%(.+))?$"
#define EXTENDED_FLOAT_BITS 80

enum {
	PART_FLOAT = 1,
	PART_INDEX,
	PART_FORMAT,
	PART_BITS,
	PART_ENUM,
	PART_LOCATION,
	PART_COUNT
};

static struct error *parse_format(char **parts, GStringChunk *strings, struct given_spec *spec)
{
	uint64_t bits = 0;

	spec->format = *parts[PART_FORMAT] ?: spec->kind == SPEC_FLOAT ? 'f' : 'd';
	if (!strchr("diuxopscfSe", spec->format))
		return error_hint(error_new("'%c' is not a known format", spec->format),
				  "use d, i, u, x, o, p, s, c, f, S or e:ENUM");
	if (spec->kind == SPEC_FLOAT && spec->format != 'f')
		return error_hint(error_new("fparg takes no format"),
				  "give only a size, as in /32");
	if ((spec->format == 'e') != (*parts[PART_ENUM] != '\0'))
		return error_hint(error_new("an enum, and only an enum, has a name"),
				  "write /e:NAME");
	if (*parts[PART_BITS])
		TRY(units_parse_count(parts[PART_BITS], 1, UINT16_MAX, &bits));
	if (spec->format == 'f' && bits && bits != 32 && bits != 64 && bits != EXTENDED_FLOAT_BITS)
		return error_hint(error_new("no float has %s bits", parts[PART_BITS]),
				  "use 32, 64 or 80");
	if (spec->format != 'f' && bits && bits != 8 && bits != 16 && bits != 32 && bits != 64)
		return error_hint(error_new("no integer has %s bits", parts[PART_BITS]),
				  "use 8, 16, 32 or 64");
	if (spec->format == 'f' && spec->kind == SPEC_INTEGER)
		spec->kind = SPEC_FLOAT;
	if (spec->format == 'e')
		spec->enum_name = g_string_chunk_insert_const(strings, parts[PART_ENUM]);
	spec->bits = strchr("psS", spec->format) ? 0
		     : spec->format == 'c'	 ? 8
		     : bits			 ? bits
		     : spec->format == 'f'	 ? 64
		     : spec->format == 'e'	 ? 32
						 : 0;
	return NULL;
}

static struct error *parse_location(const char *text, GStringChunk *strings,
				    struct given_spec *spec)
{
	g_autofree char *name = g_ascii_strdown(text, -1);
	uint64_t slot;

	if (g_str_has_prefix(name, "stack") && spec->kind != SPEC_RESULT) {
		const char *number = name + strlen("stack");

		TRY(units_parse_count(number + (*number == '+'), 1, MAX_ARGUMENT_INDEX, &slot));
		spec->stack_slot = slot;
		return NULL;
	}
	if (arch_any_has_register(name)) {
		spec->register_name = g_string_chunk_insert_const(strings, name);
		return NULL;
	}
	return error_hint(error_new("'%s' is not a register that can be read", text),
			  "name one such as %%rdi, %%xmm0, %%x0, %%r0 or %%d0, or an argument's "
			  "%%stack+N");
}

struct error *given_spec_parse(const char *word, GStringChunk *strings, struct given_spec *spec)
{
	g_autoptr(GRegex) syntax = g_regex_new(SPEC_SYNTAX, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_auto(GStrv) parts = g_new0(char *, PART_COUNT + 1);
	uint64_t index = 0;

	if (!g_regex_match(syntax, word, 0, &match))
		return error_hint(error_new("'%s' names no value", word),
				  "write argN, fpargN or retval, as in arg1/s, arg2/i32%%rsi or "
				  "fparg1/32");
	for (int i = 0; i < PART_COUNT; i++)
		parts[i] = g_match_info_fetch(match, i) ?: g_strdup("");
	if (*parts[PART_INDEX])
		TRY(units_parse_count(parts[PART_INDEX], 1, MAX_ARGUMENT_INDEX, &index));
	*spec = (struct given_spec){
		.kind = !index		     ? SPEC_RESULT
			: *parts[PART_FLOAT] ? SPEC_FLOAT
					     : SPEC_INTEGER,
		.index = index,
	};
	TRY(parse_format(parts, strings, spec));
	return *parts[PART_LOCATION] ? parse_location(parts[PART_LOCATION], strings, spec) : NULL;
}

static bool has_location(const struct given_spec *spec)
{
	return spec->register_name || spec->stack_slot;
}

static bool name_one_value(const struct given_spec *a, const struct given_spec *b)
{
	if (a->kind == SPEC_RESULT || b->kind == SPEC_RESULT)
		return a->kind == b->kind;
	if (has_location(a) || has_location(b))
		return a->register_name == b->register_name && a->stack_slot == b->stack_slot;
	return a->kind == b->kind && a->index == b->index;
}

void given_spec_merge(GArray *specs, const struct given_spec *spec)
{
	ARRAY_FOREACH (struct given_spec, earlier, specs) {
		if (!name_one_value(earlier, spec))
			continue;
		if (spec->from_plain_name || !earlier->from_plain_name)
			*earlier = *spec;
		return;
	}
	g_array_append_vals(specs, spec, 1);
}

struct value_type given_spec_type(const struct given_spec *spec, const struct abi *abi)
{
	unsigned size = spec->bits == EXTENDED_FLOAT_BITS ? abi->long_double_size : spec->bits / 8;

	return scalar_type(spec->format, size ?: abi->word_size);
}

static struct abi_type type_at(const GArray *specs, enum spec_kind kind, unsigned index,
			       const struct abi *abi)
{
	ARRAY_FOREACH (const struct given_spec, spec, specs) {
		if (spec->kind == kind && spec->index == index && !has_location(spec))
			return given_spec_type(spec, abi).abi;
	}
	return kind == SPEC_FLOAT ? abi_scalar(ABI_FLOAT, sizeof(double))
				  : abi_scalar(ABI_INTEGER, abi->word_size);
}

void given_spec_place(const struct given_spec *spec, const GArray *specs, const struct abi *abi,
		      struct abi_place *place)
{
	struct abi_type type = given_spec_type(spec, abi).abi;
	struct abi_call call = { 0 };

	*place = (struct abi_place){ 0 };
	if (spec->register_name) {
		abi->place_register(spec->register_name, place);
	} else if (spec->stack_slot) {
		call.stack = (spec->stack_slot - 1) * abi->word_size;
		abi_add_stack(&call, place, type.size, 1, abi->word_size);
	} else if (spec->kind == SPEC_RESULT) {
		abi->place_result(&call, &type, place);
	} else {
		for (unsigned index = 1; index < spec->index; index++) {
			struct abi_type earlier = type_at(specs, spec->kind, index, abi);

			abi->place_argument(&call, &earlier, &(struct abi_place){ 0 });
		}
		abi->place_argument(&call, &type, place);
	}
}
