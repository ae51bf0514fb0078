#include "user/filter/condition.h"

#include <errno.h>
#include <string.h>

#include "user/base/units.h"

#define PREFIX "if:"
#define SYNTAX                                                                 \
	"^" PREFIX " *arg([0-9]+)(?:/([diux])(8|16|32|64))? *([=!]=|[<>]=?) *" \
	"([-+]?)(0x[0-9a-f]+|0[0-7]*|[1-9][0-9]*)$"
/* From here up, views print a 64-bit register as a negative int. */
#define SURELY_NEGATIVE_INT 0xffff0000

enum {
	PART_ARGUMENT = 1,
	PART_FORMAT,
	PART_BITS,
	PART_OPERATOR,
	PART_SIGN,
	PART_DIGITS,
};

enum order {
	ORDER_LESS = 1 << 0,
	ORDER_EQUAL = 1 << 1,
	ORDER_GREATER = 1 << 2,
};

bool names_condition(const char *word)
{
	return g_ascii_strncasecmp(word, PREFIX, strlen(PREFIX)) == 0;
}

static unsigned orders_of(const char *operator_text)
{
	if (*operator_text == '!')
		return ORDER_LESS | ORDER_GREATER;
	return (*operator_text == '<' ? ORDER_LESS : 0) |
	       (*operator_text == '>' ? ORDER_GREATER : 0) |
	       (strchr(operator_text, '=') ? ORDER_EQUAL : 0);
}

static struct error *parse_number(const char *sign, const char *digits, struct condition *condition)
{
	errno = 0;
	uint64_t magnitude = g_ascii_strtoull(digits, NULL, 0);

	condition->is_negative = *sign == '-' && magnitude;
	condition->bits = condition->is_negative ? -magnitude : magnitude;
	if (errno || (condition->is_negative && (int64_t)condition->bits >= 0))
		return error_hint(error_new("%s%s is out of range", sign, digits),
				  "give a number that fits in 64 bits");
	return NULL;
}

struct error *condition_parse(const char *word, struct condition *out)
{
	g_autoptr(GRegex) syntax = g_regex_new(SYNTAX, G_REGEX_RAW, 0, NULL);
	g_autofree char *text = g_ascii_strdown(word, -1);
	g_autoptr(GMatchInfo) match = NULL;
	uint64_t argument;

	if (!g_regex_match(syntax, text, 0, &match))
		return error_hint(
			error_new("'%s' is not a valid condition", word),
			"compare argN with a whole number by ==, !=, <, <=, > or >=, in quotes, as in 'f@if:arg1>=3'");
	g_auto(GStrv) parts = g_match_info_fetch_all(match);

	TRY(units_parse_count(parts[PART_ARGUMENT], 1, MAX_TESTED_ARGUMENT, &argument));
	*out = (struct condition){ .argument = argument,
				   .orders = orders_of(parts[PART_OPERATOR]) };
	if (*parts[PART_FORMAT])
		out->type = (struct integer_type){
			g_ascii_strtoull(parts[PART_BITS], NULL, 10) / 8,
			strchr("di", *parts[PART_FORMAT]) ? SIGN_SIGNED : SIGN_UNSIGNED,
		};
	return parse_number(parts[PART_SIGN], parts[PART_DIGITS], out);
}

struct integer_type integer_type_of(char format, unsigned size)
{
	if (!format || !strchr("diuxopce", format) || size > sizeof(uint64_t))
		return (struct integer_type){ 0 };
	/* A trace widens an enum to a word. */
	if (format == 'e')
		return (struct integer_type){ MIN(size, sizeof(int32_t)), SIGN_SIGNED };
	if (strchr("dxo", format) && size == sizeof(uint64_t))
		return (struct integer_type){ size, SIGN_UNKNOWN };
	return (struct integer_type){ size, strchr("dic", format) ? SIGN_SIGNED : SIGN_UNSIGNED };
}

/* Widens the low bytes that the type has to 64 bits. */
static uint64_t extend(uint64_t bits, unsigned size, bool is_signed)
{
	unsigned spare = 64 - 8 * size;

	return is_signed ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits << spare >> spare;
}

static bool number_fits(const struct condition *condition, unsigned size, bool is_signed)
{
	return extend(condition->bits, size, is_signed) == condition->bits &&
	       condition->is_negative == (is_signed && (int64_t)condition->bits < 0);
}

static bool holds_as(const struct condition *condition, uint64_t bits, unsigned size,
		     bool is_signed)
{
	uint64_t value = extend(bits, size, is_signed);
	bool is_negative = is_signed && (int64_t)value < 0;
	bool is_equality =
		!(condition->orders & ORDER_LESS) == !(condition->orders & ORDER_GREATER);
	enum order order = is_negative != condition->is_negative
				   ? (is_negative ? ORDER_LESS : ORDER_GREATER)
			   : value < condition->bits ? ORDER_LESS
			   : value > condition->bits ? ORDER_GREATER
						     : ORDER_EQUAL;

	/* As in C, -1 equals an unsigned int's 0xffffffff, and the other way round. */
	if (is_equality && number_fits(condition, size, !is_signed) &&
	    extend(bits, size, !is_signed) == condition->bits)
		order = ORDER_EQUAL;
	return condition->orders & order;
}

bool condition_holds(const struct condition *condition, const struct tested_arguments *arguments,
		     bool *is_guess)
{
	struct integer_type type = arguments->types[condition->argument - 1];
	uint64_t bits = arguments->bits[condition->argument - 1];

	if (condition->type.size)
		return holds_as(condition, extend(bits, type.size, type.sign == SIGN_SIGNED),
				condition->type.size, condition->type.sign == SIGN_SIGNED);
	if (type.sign != SIGN_UNKNOWN)
		return holds_as(condition, bits, type.size, type.sign == SIGN_SIGNED);
	bool as_word = holds_as(condition, bits, sizeof(uint64_t), true);

	/* An int leaves the upper half zero, so a negative one looks like a long of 2^31 or more.
	 */
	if (bits > UINT32_MAX || !number_fits(condition, sizeof(int32_t), true))
		return as_word;
	bool as_int = holds_as(condition, bits, sizeof(int32_t), true);

	*is_guess |= as_int != as_word && bits <= SURELY_NEGATIVE_INT;
	return as_int;
}
