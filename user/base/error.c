#include "user/base/error.h"

#include "user/base/text.h"

struct error {
	char *cause;
	char *remedy;
	char *text;
	int code;
};

struct error *error_new(const char *format, ...)
{
	struct error *err = g_new0(struct error, 1);

	err->cause = FORMAT_ARGUMENTS(format);
	return err;
}

struct error *error_errno(int code, const char *format, ...)
{
	g_autofree char *action = FORMAT_ARGUMENTS(format);

	return error_with_code(error_new("%s: %s", action, g_strerror(code)), code);
}

struct error *error_wrap(struct error *err, const char *format, ...)
{
	g_autofree char *context = FORMAT_ARGUMENTS(format);
	g_autofree char *cause = err->cause;

	err->cause = g_strconcat(context, ": ", cause, NULL);
	return err;
}

struct error *error_hint(struct error *err, const char *format, ...)
{
	if (!err->remedy)
		err->remedy = FORMAT_ARGUMENTS(format);
	return err;
}

struct error *error_with_code(struct error *err, int code)
{
	err->code = code;
	return err;
}

int error_code(const struct error *err)
{
	return err->code;
}

const char *error_text(struct error *err)
{
	g_free(err->text);
	err->text = g_strjoin("; ", err->cause, err->remedy, NULL);
	return err->text;
}

void error_free(struct error *err)
{
	if (!err)
		return;
	g_free(err->cause);
	g_free(err->remedy);
	g_free(err->text);
	g_free(err);
}
