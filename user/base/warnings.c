#include "user/base/warnings.h"

#include "user/base/text.h"

static GMutex lock;
static GHashTable *said;
static GQueue untaken = G_QUEUE_INIT;
static _Thread_local char **diverted;

void warn_missing(const char *format, ...)
{
	g_autofree char *bare = FORMAT_ARGUMENTS(format);
	g_autofree char *text = g_strconcat(WARNING_PREFIX, bare, NULL);

	if (diverted) {
		if (!*diverted)
			*diverted = g_steal_pointer(&bare);
		return;
	}
	g_mutex_lock(&lock);
	said = said ?: g_hash_table_new(g_str_hash, g_str_equal);
	if (!g_hash_table_contains(said, text)) {
		notice("%s", bare);
		g_queue_push_tail(&untaken, text);
		g_hash_table_add(said, g_steal_pointer(&text));
	}
	g_mutex_unlock(&lock);
}

void warnings_divert(char **first)
{
	diverted = first;
}

const char *warnings_take(void)
{
	g_mutex_lock(&lock);
	const char *text = g_queue_pop_head(&untaken);

	g_mutex_unlock(&lock);
	return text;
}
