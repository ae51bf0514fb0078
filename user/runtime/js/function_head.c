#include "user/runtime/js/function_head.h"

#include <glib.h>
#include <string.h>

/* How far before its constructor the name of a class is looked for. */
#define MAX_CLASS_DISTANCE (64 << 10)

static bool is_word_part(char character)
{
	return g_ascii_isalnum(character) || character == '_' || character == '$' ||
	       character == '#' || character & 0x80;
}

static size_t before_spaces(const char *text, size_t at)
{
	while (at > 0 && g_ascii_isspace(text[at - 1]))
		at--;
	return at;
}

/* These move `*at` back over what they find. */
static bool take_sign(const char *text, size_t *at, char sign)
{
	size_t end = before_spaces(text, *at);

	if (!end || text[end - 1] != sign)
		return false;
	*at = end - 1;
	return true;
}

/* With NULL it takes any word. */
static bool take_word(const char *text, size_t *at, const char *word)
{
	size_t end = before_spaces(text, *at), start = end;

	while (start > 0 && is_word_part(text[start - 1]))
		start--;
	if (start == end ||
	    (word && (strlen(word) != end - start || memcmp(text + start, word, end - start) != 0)))
		return false;
	*at = start;
	return true;
}

static bool is_word_at(const char *text, size_t at, const char *word)
{
	size_t length = strlen(word);

	return !strncmp(text + at, word, length) && !is_word_part(text[at + length]) &&
	       (!at || !is_word_part(text[at - 1]));
}

/* V8 leaves "prototype" out of the name that it infers from an assignment. */
static bool find_assigned(const char *text, size_t at, char **parts, size_t *tokens)
{
	size_t count = g_strv_length(parts), left = count;

	if (!take_sign(text, &at, '=') && !take_sign(text, &at, ':'))
		return false;
	while (left > 0 && take_word(text, &at, parts[left - 1])) {
		tokens[--left] = at;
		if (!take_sign(text, &at, '.') ||
		    (take_word(text, &at, "prototype") && !take_sign(text, &at, '.')))
			break;
	}
	return left < count;
}

/* A constructor has the name of its class. */
static void find_class(const char *text, size_t from, char **parts, size_t *tokens)
{
	for (size_t at = from + 1; at-- > 0 && from - at < MAX_CLASS_DISTANCE;) {
		if (text[at] != 'c' || !is_word_at(text, at, "class"))
			continue;
		size_t name = at + strlen("class");

		while (g_ascii_isspace(text[name]))
			name++;
		if (is_word_at(text, name, parts[0])) {
			tokens[0] = name;
			return;
		}
		if (find_assigned(text, at, parts, tokens))
			return;
	}
}

struct function_head function_head_read(const char *text, size_t position, char **parts)
{
	struct function_head head = { .start = position };
	size_t *at = &head.start;
	bool has_name = parts[0] && *parts[0], may_be_declared = text[position] == '(';

	for (size_t i = 0; i < MAX_NAME_PARTS; i++)
		head.tokens[i] = NO_TOKEN;
	if (is_word_at(text, position, "class") ||
	    (may_be_declared && take_word(text, at, "constructor"))) {
		if (has_name)
			find_class(text, *at, parts, head.tokens);
		return head;
	}
	if (may_be_declared && has_name && !parts[1] && take_word(text, at, parts[0]))
		head.tokens[0] = *at;
	else if (may_be_declared)
		take_word(text, at, NULL);
	take_sign(text, at, '*');
	take_word(text, at, "function");
	take_word(text, at, "async");
	if (has_name && head.tokens[0] == NO_TOKEN)
		find_assigned(text, *at, parts, head.tokens);
	return head;
}

bool may_open_function(const char *text, size_t at)
{
	if (text[at] == '>')
		return at > 0 && text[at - 1] == '=';
	return text[at] == '{' && take_sign(text, &at, ')');
}
