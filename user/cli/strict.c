#include "user/cli/strict.h"

#include <stdlib.h>

#include "user/base/text.h"
#include "user/view/model/sample_profile.h"

#define EXIT_INCOMPLETE 3
#define EXIT_REGRESSION 4

/* One command can print several results. */
static unsigned noted_gaps;
static bool has_regression;

void strict_check(const struct config *config, unsigned gaps)
{
	if (config->strict)
		noted_gaps |= gaps;
}

static struct error *read_samples(const struct config *config, unsigned *gaps)
{
	AUTO(sample_profile) struct sample_profile *profile = NULL;
	struct trace_source source = { .directory = config->directory,
				       .options.no_notes = true,
				       .samples.wanted = true };

	if (!samples_were_asked_for(config->directory))
		return NULL;
	TRY(sample_profile_new(&source, &profile));
	*gaps |= gaps_of_samples(profile);
	return NULL;
}

struct error *strict_check_trace(const struct config *config)
{
	struct reader_options quiet = config->reader;
	AUTO(reader) struct reader *reader = NULL;
	struct event event;

	if (!config->strict)
		return NULL;
	quiet.no_notes = true;
	TRY(reader_new(config->directory, &config->filter, &quiet, &reader));
	while (reader_next(reader, &event))
		continue;
	TRY(reader_take_error(reader));
	unsigned gaps = gaps_of_stream(reader);

	TRY(read_samples(config, &gaps));
	strict_check(config, gaps);
	return NULL;
}

void strict_note_regression(void)
{
	has_regression = true;
}

int strict_finish(int status)
{
	g_autofree char *words = gaps_describe(noted_gaps);

	if (has_regression && status == EXIT_SUCCESS)
		status = EXIT_REGRESSION;
	if (!words)
		return status;
	notice("--strict: the result is incomplete (%s)", words);
	return status == EXIT_SUCCESS ? EXIT_INCOMPLETE : status;
}
