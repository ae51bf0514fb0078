#include "tests/support/replayed.h"

#include "tests/support/filter_words.h"
#include "user/view/text/replay.h"

static struct error *run(const char *directory, const struct replay_request *request, GString *text)
{
	AUTO(output) struct output *output = output_new_string(text);
	AUTO(reader) struct reader *reader = NULL;
	AUTO(replay) struct replay *replay = NULL;
	struct trace_source source = { directory, request->filter, .options = request->reader };

	output->color = request->view.color == COLOR_MODE_ALWAYS;
	TRY(reader_new(directory, &request->filter, &request->reader, &reader));
	TRY(replay_new(reader, output, &request->view, &source, &replay));
	return replay_run(replay);
}

char *replayed(const char *directory, struct replay_request request)
{
	g_autoptr(GArray) specs = filter_specs_from(request.patterns);
	GString *text = g_string_new(NULL);

	request.filter.specs = specs;
	AUTO(error) struct error *err = run(directory, &request, text);

	if (err)
		g_string_append_printf(text, "error: %s", error_text(err));
	return g_string_free(text, FALSE);
}
