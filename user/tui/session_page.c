#include "user/tui/pages.h"

/* The length of a task's comm. Cutting the name to it leaves room for the arguments. */
#define PROGRAM_CHARACTERS 15

struct session_page {
	struct page page;
	const struct summary *summary;
};

static const struct menu_item {
	char key;
	const char *text;
} menu[] = {
	{ 'R', "Report functions" },
	{ 'I', "Info" },
	{ 'h', "Help message" },
	{ 'q', "quit" },
};

static const struct trace_session *session_at(struct page *page, unsigned row)
{
	return reader_session(((struct session_page *)page)->summary->reader, row);
}

static const struct menu_item *item_at(const struct page *page, unsigned row)
{
	return &menu[G_N_ELEMENTS(menu) - (page->rows - row)];
}

/* Prints --type first, because only that tells the many processes of Chromium or Electron apart. */
static void print_arguments(struct output *output, const struct trace_session *session)
{
	const char *line = session->command_line ?: "";
	const char *arguments = strchrnul(
		g_str_has_prefix(line, session->exe_name) ? line + strlen(session->exe_name) : line,
		' ');
	const char *type = strstr(arguments, " --type=");

	if (!type) {
		output_text(output, arguments);
		return;
	}
	const char *after = strchrnul(type + 1, ' ');

	output_bytes(output, type, after - type);
	output_bytes(output, arguments, type - arguments);
	output_text(output, after);
}

static void print_line(struct page *page, unsigned row, struct output *output)
{
	const struct trace_session *session = session_at(page, row);

	if (!session) {
		output_printf(output, " %c  %s", item_at(page, row)->key, item_at(page, row)->text);
		return;
	}
	g_autofree char *program = g_path_get_basename(session->exe_name);

	if (session->command_line && g_utf8_strlen(program, -1) > PROGRAM_CHARACTERS)
		*g_utf8_offset_to_pointer(program, PROGRAM_CHARACTERS) = '\0';
	output_printf(output, " %c  call Graph for session #%u: [%d] %s", row ? ' ' : 'G', row + 1,
		      session->pid, program);
	print_arguments(output, session);
}

static void print_status(struct page *page, struct output *output)
{
	const struct trace_session *session = session_at(page, page->cursor);
	struct call_graph *graph = ((struct session_page *)page)->summary->graph;

	if (session)
		output_printf(output, "session %s: %s%s", session->id,
			      call_graph_root(graph, session)->first_child ? "" : "no calls in ",
			      session->exe_name);
}

static const struct page_ops session_ops = { .line = print_line, .status = print_status };

struct page *session_page_new(const struct summary *summary)
{
	struct session_page *list = g_new0(struct session_page, 1);

	*list = (struct session_page){ { &session_ops, .title = "Key Command" }, summary };
	while (reader_session(summary->reader, list->page.rows))
		list->page.rows++;
	list->page.rows += G_N_ELEMENTS(menu);
	return &list->page;
}

int session_page_choice(struct page *page, const struct trace_session **session)
{
	if (!session_at(page, page->cursor))
		return item_at(page, page->cursor)->key;
	*session = session_at(page, page->cursor);
	return 'G';
}
