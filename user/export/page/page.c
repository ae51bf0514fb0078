#include "user/export/page/page.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/view/output/format.h"

void page_init(struct page_writer *page, struct export_job *job)
{
	*page = (struct page_writer){ .job = job,
				      .output = job->output,
				      .threads = ARRAY_NEW(struct page_thread),
				      .thread_by_id = table_new(NULL),
				      .details = g_ptr_array_new_with_free_func(g_free),
				      .detail_by_text = g_hash_table_new(g_str_hash, g_str_equal),
				      .notices = g_ptr_array_new_with_free_func(g_free) };
	g_ptr_array_add(page->details, g_strdup(""));
}

void page_clear(struct page_writer *page)
{
	g_array_unref(page->threads);
	g_hash_table_unref(page->thread_by_id);
	g_hash_table_unref(page->detail_by_text);
	g_ptr_array_unref(page->details);
	g_ptr_array_unref(page->notices);
}

void page_begin_list(struct page_writer *page, const char *key)
{
	output_printf(page->output, ",\n\"%s\":[", key);
	page->list_started = false;
}

void page_begin_item(struct page_writer *page)
{
	output_text(page->output, page->list_started ? ",\n" : "\n");
	page->list_started = true;
}

void page_end_list(struct page_writer *page)
{
	output_char(page->output, ']');
}

void page_tuple(struct page_writer *page, size_t kept, const int64_t *numbers, size_t count)
{
	while (count > kept && !numbers[count - 1])
		count--;
	page_begin_item(page);
	for (size_t i = 0; i < count; i++) {
		output_char(page->output, i ? ',' : '[');
		if (numbers[i] < 0)
			output_char(page->output, '-');
		output_decimal(page->output,
			       numbers[i] < 0 ? -(uint64_t)numbers[i] : (uint64_t)numbers[i]);
	}
	page_end_list(page);
}

void page_text(struct page_writer *page, const char *key, const char *text)
{
	output_printf(page->output, ",\"%s\":", key);
	output_json_string(page->output, text ?: "");
}

static void add_thread(struct page_writer *page, struct page_thread thread)
{
	g_array_append_val(page->threads, thread);
	g_hash_table_insert(page->thread_by_id, KEY(thread.tid), KEY(page->threads->len));
}

void page_add_tasks(struct page_writer *page)
{
	const struct trace_task *task;

	for (unsigned i = 0; (task = reader_task(page->job->reader, i)); i++)
		add_thread(page, (struct page_thread){ task->tid, task->pid, .name = task->name });
}

unsigned page_thread_index(struct page_writer *page, int pid, int tid, const char *sampled_as)
{
	if (!g_hash_table_contains(page->thread_by_id, KEY(tid)))
		add_thread(page, (struct page_thread){ .tid = tid, .pid = pid });
	unsigned index = GPOINTER_TO_UINT(g_hash_table_lookup(page->thread_by_id, KEY(tid))) - 1;
	struct page_thread *thread = &g_array_index(page->threads, struct page_thread, index);

	thread->name = sampled_as ?: thread->name;
	thread->is_sampled |= sampled_as != NULL;
	return index;
}

bool page_shows_thread(const struct page_writer *page, int tid)
{
	unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(page->thread_by_id, KEY(tid)));
	const struct page_thread *thread =
		known ? &g_array_index(page->threads, struct page_thread, known - 1) : NULL;

	return thread && (thread->calls || thread->is_sampled);
}

void page_write_threads(struct page_writer *page)
{
	page_begin_list(page, "threads");
	ARRAY_FOREACH (const struct page_thread, thread, page->threads) {
		page_begin_item(page);
		output_printf(page->output, "{\"tid\":%d,\"pid\":%d,\"calls\":%" PRIu64,
			      thread->tid, thread->pid, thread->calls);
		page_text(page, "name", thread->name);
		output_char(page->output, '}');
	}
	page_end_list(page);
}

static void add_member(GString *members, const char *key, const char *text)
{
	if (!text)
		return;
	g_autofree char *quoted = json_quote(text);

	g_string_append_printf(members, "%s\"%s\":%s", members->len ? "," : "", key, quoted);
}

unsigned page_details(struct page_writer *page, const struct annotations *annotations,
		      const char *name)
{
	/* The page has the others as numbers. */
	static const enum annotation texts[] = {
		ANNOTATION_SRCLINE,  ANNOTATION_ARGUMENTS, ANNOTATION_RETVAL, ANNOTATION_STACK,
		ANNOTATION_WAKER,    ANNOTATION_CPU_WAIT,  ANNOTATION_PHASE,  ANNOTATION_RESULT,
		ANNOTATION_OVERHEAD, ANNOTATION_CALL_SITE,
	};

	if (!annotations && !name)
		return 0;
	g_autoptr(GString) members = g_string_new(NULL);

	add_member(members, "name", name);
	for (size_t i = 0; annotations && i < G_N_ELEMENTS(texts); i++)
		add_member(members, annotation_names[texts[i]], annotations->text[texts[i]]);
	unsigned index = GPOINTER_TO_UINT(g_hash_table_lookup(page->detail_by_text, members->str));

	if (index || !members->len)
		return index;
	index = page->details->len;
	g_ptr_array_add(page->details, g_strdup(members->str));
	g_hash_table_insert(page->detail_by_text, page->details->pdata[index], KEY(index));
	return index;
}

void page_write_details(struct page_writer *page)
{
	page_begin_list(page, "details");
	POINTERS_FOREACH (const char, members, page->details) {
		page_begin_item(page);
		output_char(page->output, '{');
		output_text(page->output, members);
		output_char(page->output, '}');
	}
	page_end_list(page);
}

void page_notice(struct page_writer *page, char *text)
{
	if (text)
		g_ptr_array_add(page->notices, text);
}

void page_omission(struct page_writer *page, char *text)
{
	if (text)
		notice("%s", text);
	page_notice(page, text);
}
