/* The rows of a sample report: samples of one kind, summed by the sort keys. */
#pragma once

#include "user/view/model/sample_profile.h"
#include "user/view/options/columns.h"

enum sample_key {
	SAMPLE_KEY_COMM,
	SAMPLE_KEY_PID,
	SAMPLE_KEY_TID,
	SAMPLE_KEY_DSO,
	SAMPLE_KEY_SYMBOL,
	SAMPLE_KEY_COUNT,
};

extern const struct column sample_key_columns[];

struct sample_keys {
	enum sample_key order[SAMPLE_KEY_COUNT];
	unsigned count;
	unsigned set; /* COLUMN() of each */
};

/* Takes "comm,dso", or NULL for them all. */
MUST_CHECK struct error *sample_keys_parse(const char *text, struct sample_keys *out);
/* Whether these are keys that only a report of samples takes. */
bool sample_keys_recognise(const char *text);

/* The levels at which a row's function appears in a stack. The two differ if it recurses. */
struct sample_place {
	const struct sample_group *group;
	unsigned outermost;
	unsigned innermost;
};

struct sample_row {
	/* Only the elements of the sort keys are set. */
	const char *texts[SAMPLE_KEY_COUNT];
	int ids[SAMPLE_KEY_COUNT];

	uint64_t children_ns;
	struct sample_sum self;
	GArray *places; /* struct sample_place, one for each stack */
};

/*
 * A new array of struct sample_row *, the heaviest first. With `with_callers` false, only the
 * running function of each sample counts. The rows point into the profile.
 */
GPtrArray *sample_table_rows(const struct sample_profile *profile, enum sample_kind kind,
			     const struct sample_keys *keys, bool with_callers);
