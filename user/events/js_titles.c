#include "user/events/js_titles.h"

#include <string.h>

#include "user/base/containers.h"
#include "user/base/files.h"

#define PACKAGES "/node_modules/"
#define MAX_OWN_FRAMES 8
/* How far above libuv the function that tells the kind may lie. */
#define MAX_KIND_FRAMES 6

char *js_title_of_function(const struct stack_frame *function)
{
	if (!function->place || *function->place == '[')
		return *function->name == '(' ? NULL : g_strdup(function->name);
	const char *package = g_strrstr(function->place, PACKAGES);
	struct stack_frame brief = *function;

	/* A title is the same whichever way its function ran. */
	brief.flags = 0;
	if (package)
		brief.place = package + strlen(PACKAGES);
	else if (*function->place == '/')
		brief.place = path_base_name(function->place);
	return stack_frame_describe(&brief);
}

/* Returns "crypto.pbkdf2" for a mangled name that holds the class PBKDF2Traits. */
static char *crypto_kind(const char *symbol)
{
	const char *end = strstr(symbol, "Traits");

	for (const char *digits = end; end && digits > symbol;) {
		char *name;

		if (!g_ascii_isdigit(*--digits) ||
		    g_ascii_strtoull(digits, &name, 10) !=
			    (size_t)(end - name) + strlen("Traits") ||
		    name >= end)
			continue;
		g_autofree char *lower = g_ascii_strdown(name, end - name);

		return g_strconcat("crypto.", lower, NULL);
	}
	return NULL;
}

static char *kind_of_symbol(const char *symbol)
{
	static const struct {
		const char *part;
		const char *kind;
	} kinds[] = {
		{ "uv_getaddrinfo", "dns.lookup" },
		{ "uv_getnameinfo", "dns.lookupService" },
		{ "uv_random", "random" },
		{ "CompressionStream", "zlib" },
		{ "napi_queue_async_work", "addon" },
	};

	if (g_str_has_prefix(symbol, "uv_fs_"))
		return g_strconcat("fs.", symbol + strlen("uv_fs_"), NULL);
	if (g_str_has_prefix(symbol, "_ZN4node6crypto"))
		return crypto_kind(symbol);
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		if (strstr(symbol, kinds[i].part))
			return g_strdup(kinds[i].kind);
	}
	return NULL;
}

char *js_request_kind(const GArray *stack)
{
	for (unsigned i = 0, real = 0; i < stack->len && real < MAX_KIND_FRAMES; i++) {
		const struct stack_frame *frame = &g_array_index(stack, struct stack_frame, i);
		char *kind = stack_frame_is_script(frame) ? NULL : kind_of_symbol(frame->name);

		if (kind)
			return kind;
		real += !(frame->flags & STACK_FRAME_INLINED);
	}
	/* A stripped node names none of its own functions, but its scripts have a module each. */
	ARRAY_FOREACH (const struct stack_frame, frame, stack) {
		if (stack_frame_is_script(frame) && g_str_has_prefix(frame->place, "node:"))
			return g_strdelimit(
				g_strdup(frame->place +
					 strlen(g_str_has_prefix(frame->place, "node:internal/")
							? "node:internal/"
							: "node:")),
				"/", '.');
		if (stack_frame_is_script(frame))
			break;
	}
	return g_strdup("work");
}

GArray *js_own_frames(const GArray *stack, enum code_origin *origin)
{
	*origin = ORIGIN_NATIVE;
	ARRAY_FOREACH (const struct stack_frame, frame, stack) {
		if (stack_frame_is_script(frame))
			*origin = MIN(*origin, code_origin_of(NULL, frame->place));
	}
	GArray *own = *origin == ORIGIN_NATIVE ? NULL : ARRAY_NEW(struct stack_frame);

	ARRAY_FOREACH (const struct stack_frame, frame, stack) {
		if (own && own->len < MAX_OWN_FRAMES && stack_frame_is_script(frame) &&
		    code_origin_of(NULL, frame->place) == *origin)
			g_array_append_vals(own, frame, 1);
	}
	return own;
}
