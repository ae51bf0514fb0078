/* Errors that say what failed and what to do. A function that can fail returns NULL on success. */
#pragma once

#include "user/base/auto.h"

struct error;

#define MUST_CHECK __attribute__((warn_unused_result))
#define NEW_ERROR __attribute__((warn_unused_result, returns_nonnull))

NEW_ERROR struct error *error_new(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Appends the description of `code`, an errno value, and remembers it. */
NEW_ERROR struct error *error_errno(int code, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Puts what the caller was doing in front. Returns `err`. */
NEW_ERROR struct error *error_wrap(struct error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Sets the remedy, unless code closer to the failure already did. Returns `err`. */
NEW_ERROR struct error *error_hint(struct error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets what error_code() gives. Returns `err`. */
NEW_ERROR struct error *error_with_code(struct error *err, int code);

/* The errno value behind the error, or 0. */
int error_code(const struct error *err);
/* "cause; remedy". Valid until the error changes or is freed. */
const char *error_text(struct error *err);
void error_free(struct error *err);
DEFINE_AUTO(error)

/* Stores `err`, which may be NULL, unless `*first` holds an error already. */
static inline void error_keep_first(struct error **first, struct error *err)
{
	if (*first)
		error_free(err);
	else
		*first = err;
}

/* Returns from the enclosing function if `call` fails. */
#define TRY(call)                               \
	do {                                    \
		struct error *failure = (call); \
		if (failure)                    \
			return failure;         \
	} while (0)
