#include "user/trace/common/frame_name.h"

#include "user/base/files.h"
#include "user/trace/common/code_origin.h"
#include "user/trace/common/details.h"

bool frame_name_is_inlined_code(const struct sample_frame_name *name)
{
	return (name->flags & FRAME_INLINED) && !code_is_script(name->object, name->script);
}

char *frame_name_plain(const struct sample_frame_name *name, enum demangle_mode mode)
{
	bool is_script = code_is_script(name->object, name->script);

	if (!name->symbol || !*name->symbol)
		return g_strdup(is_script ? SAMPLE_ANONYMOUS : SAMPLE_UNKNOWN);
	/* A script's names are never mangled, even if they look so. */
	return demangle(name->symbol, is_script ? DEMANGLE_NONE : mode);
}

char *frame_name_source(const struct sample_frame_name *name)
{
	if (!name->script || !*name->script)
		return NULL;
	/* The paths of headers are long, and a C++ stack has many of them. */
	return source_position_describe(
		frame_name_is_inlined_code(name) ? path_base_name(name->script) : name->script,
		name->line, name->column);
}

char *frame_name_whole(const struct sample_frame_name *name, enum demangle_mode mode)
{
	g_autofree char *plain = frame_name_plain(name, mode);
	g_autofree char *source = frame_name_source(name);

	return g_strconcat(plain, source ? " " : "", source ?: "",
			   frame_name_is_inlined_code(name) ? INLINED_MARK : "", NULL);
}
