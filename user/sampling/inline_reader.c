#include "user/sampling/inline_reader.h"

#include <sys/resource.h>

#include "user/base/clock.h"
#include "user/base/containers.h"
#include "user/base/warnings.h"
#include "user/code/module_dwarf.h"

/* The reader and each job hold a reference, so that a job can outlast the reader. */
struct source {
	struct module_dwarf *dwarf;
	struct inline_tables *tables;
	GAsyncQueue *answers;
	char *problem;	  /* the thread's */
	bool has_problem; /* the owner's: it has been told */
};

struct job {
	struct source *source;
	uint64_t entry;
	struct inline_answer answer; /* without a function, the job only opens the DWARF */
	bool has_problem;
};

struct inline_reader {
	GThreadPool *thread; /* NULL until a module has DWARF */
	GAsyncQueue *answers;
	GHashTable *sources; /* by module; NULL for one without DWARF */
	const struct module *last_module;
	bool covers_last;
	unsigned pending;
	GPtrArray *problems;
};

static void source_clear(void *pointer)
{
	struct source *source = pointer;

	inline_tables_free(source->tables);
	module_dwarf_free(source->dwarf);
	g_async_queue_unref(source->answers);
	g_free(source->problem);
}

static void source_release(void *source)
{
	if (source)
		g_atomic_rc_box_release_full(source, source_clear);
}

static void job_free(void *job)
{
	source_release(((struct job *)job)->source);
	g_free(job);
}

static void run_job(void *pointer, G_GNUC_UNUSED void *unused)
{
	struct job *job = pointer;
	struct source *source = job->source;

	/* The thread has inherited the event loop's priority, which is above the target's. */
	if (getpriority(PRIO_PROCESS, 0) < 0)
		setpriority(PRIO_PROCESS, 0, 0);
	warnings_divert(&source->problem);
	if (job->answer.function)
		job->answer.table = inline_tables_read(source->tables, job->entry);
	else
		debug_units_elf(source->dwarf->units);
	warnings_divert(NULL);
	job->has_problem = source->problem;
	if (job->answer.function)
		g_async_queue_push(source->answers, job);
	else
		job_free(job);
}

struct inline_reader *inline_reader_new(void)
{
	struct inline_reader *reader = g_new0(struct inline_reader, 1);

	reader->answers = g_async_queue_new();
	reader->sources = table_new(source_release);
	reader->problems = g_ptr_array_new_with_free_func(g_free);
	return reader;
}

void inline_reader_free(struct inline_reader *reader)
{
	if (!reader)
		return;
	if (reader->thread)
		g_thread_pool_free(reader->thread, TRUE, FALSE);
	for (struct job *job; (job = g_async_queue_try_pop(reader->answers));)
		job_free(job);
	g_async_queue_unref(reader->answers);
	g_hash_table_unref(reader->sources);
	g_ptr_array_unref(reader->problems);
	g_free(reader);
}

static void push_job(struct inline_reader *reader, struct source *source,
		     const struct function *function)
{
	struct job job = { g_atomic_rc_box_acquire(source), function ? function->address : 0,
			   .answer.function = function };

	g_thread_pool_push(reader->thread, g_memdup2(&job, sizeof(job)), NULL);
}

static struct error *start_thread(struct inline_reader *reader)
{
	g_autoptr(GError) failure = NULL;

	if (!reader->thread)
		reader->thread = g_thread_pool_new_full(run_job, NULL, job_free, 1, TRUE, &failure);
	if (!failure)
		return NULL;
	if (reader->thread)
		g_thread_pool_free(TAKE(reader->thread), TRUE, FALSE);
	return error_new("%s", failure->message);
}

static struct error *open_source(struct inline_reader *reader, struct module *module,
				 struct source **out)
{
	AUTO(module_dwarf) struct module_dwarf *dwarf = NULL;

	TRY(module_dwarf_new(module, &dwarf));
	if (!dwarf)
		return NULL;
	TRY(start_thread(reader));
	struct source *source = *out = g_atomic_rc_box_new0(struct source);

	source->tables = inline_tables_new(dwarf->units);
	source->dwarf = TAKE(dwarf);
	source->answers = g_async_queue_ref(reader->answers);
	push_job(reader, source, NULL);
	return NULL;
}

bool inline_reader_covers(struct inline_reader *reader, struct module *module)
{
	struct source *source = NULL;

	if (module == reader->last_module)
		return reader->covers_last;
	if (!g_hash_table_lookup_extended(reader->sources, module, NULL, (void **)&source)) {
		AUTO(error) struct error *err = open_source(reader, module, &source);

		if (err)
			g_ptr_array_add(reader->problems, g_strdup(error_text(err)));
		g_hash_table_insert(reader->sources, module, source);
	}
	reader->last_module = module;
	return reader->covers_last = source;
}

void inline_reader_ask(struct inline_reader *reader, const struct function *function)
{
	reader->pending++;
	push_job(reader, g_hash_table_lookup(reader->sources, function->module), function);
}

unsigned inline_reader_pending(const struct inline_reader *reader)
{
	return reader->pending;
}

bool inline_reader_take(struct inline_reader *reader, uint64_t timeout_ns,
			struct inline_answer *out)
{
	struct job *job =
		!reader->pending ? NULL
		: timeout_ns ? g_async_queue_timeout_pop(reader->answers, timeout_ns / NS_PER_US)
			     : g_async_queue_try_pop(reader->answers);

	if (!job)
		return false;
	/* Once it is set, the thread leaves the text alone. */
	if (job->has_problem && !job->source->has_problem)
		g_ptr_array_add(reader->problems, g_strdup(job->source->problem));
	job->source->has_problem |= job->has_problem;
	reader->pending--;
	*out = job->answer;
	job_free(job);
	return true;
}

const GPtrArray *inline_reader_problems(const struct inline_reader *reader)
{
	return reader->problems;
}
