#include "user/sampling/inlined_frames.h"

#include <signal.h>

#include "user/base/clock.h"
#include "user/base/containers.h"
#include "user/base/progress.h"
#include "user/sampling/inline_reader.h"

/* The keeper lets a waiting thread go once the tracer has been blocked for 0.3 s. */
#define MAX_PATIENCE_NS (200 * NS_PER_MS)
/* Patience comes back at this fraction of the time. */
#define PATIENCE_DIVISOR 20
#define FINISH_STEP_NS (50 * NS_PER_MS)
#define STUCK_NS (60 * NS_PER_SEC)

struct known_function {
	const struct inline_table *table;
	GPtrArray *waiting; /* its struct known_site; NULL once the table is there */
};

struct known_site {
	uint64_t address;
	uint32_t host;
	uint32_t site_frame; /* stands for it while its function's table is being read */
	unsigned count;
	uint32_t *frames; /* innermost first, without the host */
};

struct inlined_frames {
	struct sample_writer *samples;
	struct inline_reader *reader;
	GHashTable *functions; /* by struct function */
	GHashTable *sites;     /* by struct code_site */
	bool is_urgent;
	uint64_t patience_ns;
	uint64_t patience_time;
};

static void function_free(void *pointer)
{
	struct known_function *function = pointer;

	g_clear_pointer(&function->waiting, g_ptr_array_unref);
	g_free(function);
}

static void site_free(void *site)
{
	g_free(((struct known_site *)site)->frames);
	g_free(site);
}

struct inlined_frames *inlined_frames_new(struct sample_writer *samples, bool is_urgent)
{
	struct inlined_frames *inlined = g_new(struct inlined_frames, 1);

	*inlined = (struct inlined_frames){ samples, inline_reader_new(), table_new(function_free),
					    table_new(site_free), .is_urgent = is_urgent };
	return inlined;
}

void inlined_frames_free(struct inlined_frames *inlined)
{
	if (!inlined)
		return;
	g_hash_table_unref(inlined->sites);
	g_hash_table_unref(inlined->functions);
	inline_reader_free(inlined->reader);
	g_free(inlined);
}

void inlined_frames_prepare(struct inlined_frames *inlined, struct module *module)
{
	inline_reader_covers(inlined->reader, module);
}

static void name_site(const struct inlined_frames *inlined, struct known_site *site,
		      const struct inline_table *table)
{
	struct sample_frame_name host = sample_writer_name(inlined->samples, site->host, 0, 0);
	uint32_t frames[SAMPLE_INLINED_MAX];

	for (const struct inlined_copy *copy = inline_table_find(table, site->address);
	     copy && site->count < SAMPLE_INLINED_MAX; copy = copy->caller) {
		const struct inlined_function *function = copy->function;

		/* A thunk that holds a copy of its function already has that name. */
		if (copy->caller || g_strcmp0(function->symbol, host.symbol))
			frames[site->count++] = sample_writer_frame(
				inlined->samples,
				&(struct sample_frame_name){ function->symbol, host.object,
							     function->file, function->line,
							     .flags = FRAME_INLINED });
	}
	site->frames = g_memdup2(frames, site->count * sizeof(*frames));
	if (site->site_frame && site->count)
		sample_writer_inlined(inlined->samples, site->site_frame, frames, site->count);
	site->site_frame = 0;
}

static bool take_answer(struct inlined_frames *inlined, uint64_t timeout_ns)
{
	struct inline_answer answer;

	if (!inline_reader_take(inlined->reader, timeout_ns, &answer))
		return false;
	struct known_function *function = g_hash_table_lookup(inlined->functions, answer.function);
	g_autoptr(GPtrArray) waiting = TAKE(function->waiting);

	function->table = answer.table;
	POINTERS_FOREACH (struct known_site, site, waiting)
		name_site(inlined, site, answer.table);
	return true;
}

void inlined_frames_poll(struct inlined_frames *inlined)
{
	while (take_answer(inlined, 0))
		continue;
}

static void await_table(struct inlined_frames *inlined, const struct known_function *function)
{
	uint64_t now = now_ns();
	uint64_t deadline =
		now + MIN(inlined->patience_ns + (now - inlined->patience_time) / PATIENCE_DIVISOR,
			  MAX_PATIENCE_NS);

	for (; function->waiting && now < deadline; now = now_ns())
		take_answer(inlined, deadline - now);
	inlined->patience_ns = deadline - MIN(now, deadline);
	inlined->patience_time = now;
}

/* Returns NULL for code whose function is not known. */
static struct known_function *find_function(struct inlined_frames *inlined, struct module *module,
					    uint64_t address)
{
	const struct function *function = module_function_at(module, address);
	struct known_function *known = g_hash_table_lookup(inlined->functions, function);

	if (known || function->import || !(function->symbol || function->range))
		return known;
	known = g_new0(struct known_function, 1);
	known->waiting = g_ptr_array_new();
	g_hash_table_insert(inlined->functions, (void *)function, known);
	inline_reader_ask(inlined->reader, function);
	if (inlined->is_urgent)
		await_table(inlined, known);
	return known;
}

static struct known_site *add_site(struct inlined_frames *inlined, const struct native_frame *frame,
				   uint32_t host)
{
	struct known_site *site = g_new0(struct known_site, 1);

	site->address = frame->pc - frame->bias;
	site->host = host;
	g_hash_table_insert(inlined->sites, frame->site, site);
	struct known_function *function = find_function(inlined, frame->module, site->address);

	if (function && function->waiting) {
		site->site_frame = sample_writer_site_frame(inlined->samples, host);
		g_ptr_array_add(function->waiting, site);
	} else if (function) {
		name_site(inlined, site, function->table);
	}
	return site;
}

void inlined_frames_expand(struct inlined_frames *inlined, const struct native_frame *frame,
			   GArray *frames)
{
	if (!frame->module || !inline_reader_covers(inlined->reader, frame->module))
		return;
	uint32_t *host = ARRAY_LAST(uint32_t, frames);
	const struct known_site *site =
		g_hash_table_lookup(inlined->sites, frame->site) ?: add_site(inlined, frame, *host);

	if (site->site_frame)
		*host = site->site_frame;
	else if (site->count)
		g_array_insert_vals(frames, frames->len - 1, site->frames, site->count);
}

/* The event loop has blocked all signals, and no longer reads them. */
static bool is_interrupted(void)
{
	sigset_t pending;

	return !sigpending(&pending) &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

GPtrArray *inlined_frames_finish(struct inlined_frames *inlined)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
	unsigned total = inline_reader_pending(inlined->reader), left;
	uint64_t last_answer = now_ns();

	while ((left = inline_reader_pending(inlined->reader))) {
		if (take_answer(inlined, FINISH_STEP_NS))
			last_answer = now_ns();
		else if (is_interrupted() || now_ns() - last_answer > STUCK_NS)
			break;
		progress_show("reading debug information", total - left, total);
	}
	progress_clear();
	if (left)
		g_ptr_array_add(
			sentences,
			g_strdup_printf(
				"the debug information of %u function%s was not read in time", left,
				left == 1 ? "" : "s"));
	POINTERS_FOREACH (const char, problem, inline_reader_problems(inlined->reader))
		g_ptr_array_add(sentences, g_strdup(problem));
	return sentences;
}
