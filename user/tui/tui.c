#include "user/tui/tui.h"

#include <inttypes.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/tui/pages.h"
#include "user/tui/screen.h"
#include "user/view/model/overhead.h"
#include "user/view/text/graph_layout.h"
#include "user/view/text/info.h"

struct tui {
	struct report_options options;
	struct summary *summary;
	struct report_table *table;
	struct graph_style style;
	struct screen *screen;
	const struct trace_session *session; /* NULL if the trace has none */

	struct page *page;    /* the one on show, among these: */
	GHashTable *graphs;   /* session -> page; each keeps its folds */
	struct page *callers; /* the latest graph of one function */
	struct page *report;
	struct page *sessions;
	struct page *info;

	GString *search;
	char *message; /* shown until the next key */
};

static void tui_free(struct tui *tui)
{
	if (!tui)
		return;
	screen_free(tui->screen);
	g_hash_table_unref(tui->graphs);
	page_free(tui->callers);
	page_free(tui->report);
	page_free(tui->sessions);
	page_free(tui->info);
	report_table_free(tui->table);
	summary_free(tui->summary);
	g_string_free(tui->search, TRUE);
	g_free(tui->message);
	g_free(tui);
}
DEFINE_AUTO(tui)

G_GNUC_PRINTF(2, 3) static void say(struct tui *tui, const char *format, ...)
{
	g_autofree char *text = FORMAT_ARGUMENTS(format);

	g_free(tui->message);
	tui->message = text_printable(text);
}

static void show_graph(struct tui *tui)
{
	if (!tui->session)
		return;
	if (!g_hash_table_contains(tui->graphs, tui->session))
		g_hash_table_insert(tui->graphs, (void *)tui->session,
				    graph_page_new(tui->summary, tui->session, NULL, &tui->style));
	tui->page = g_hash_table_lookup(tui->graphs, tui->session);
}

/* The report spans all sessions, so the function may be in another than the current one. */
static void show_callers(struct tui *tui, const struct trace_function *function)
{
	const struct trace_session *session = tui->session;

	for (unsigned next = 0; session; session = reader_session(tui->summary->reader, next++)) {
		struct page *page = graph_page_new(tui->summary, session, function_label(function),
						   &tui->style);

		if (page) {
			page_free(tui->callers);
			tui->page = tui->callers = page;
			tui->session = session;
			return;
		}
	}
}

static void show_in_report(struct tui *tui, const struct trace_function *function)
{
	report_page_select(tui->report, function_label(function));
	tui->page = tui->report;
}

static void show_details(struct tui *tui, const struct trace_function *function)
{
	if (tui->summary->profile)
		say(tui, "%s: %s", sample_frame_of(function)->object, function->name);
	else if (function->kind == FUNCTION_SAMPLED)
		say(tui, "sampled in %s: %s",
		    *function->module ? function->module : "several files", function->name);
	else
		say(tui, "module %s, %" PRIu64 " bytes: %s", function->module ?: "unknown",
		    function->size, function->name);
}

static void open_editor(struct tui *tui, const struct trace_function *function)
{
	if (!function->source_file) {
		say(tui, "the trace has no source location for %s", function->name);
		return;
	}
	/* The path is made absolute, so that the editor cannot take it for an option. */
	g_autofree char *path = g_canonicalize_filename(function->source_file, NULL);
	g_autofree char *line = g_strdup_printf("+%u", function->source_line);
	char *argv[] = { "/bin/sh", "-c", "exec ${EDITOR:-vi} \"$@\"", "sh", line, path, NULL };

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
		say(tui, "there is no file %s", path);
		return;
	}
	AUTO(error) struct error *err = screen_run(argv);

	if (err)
		say(tui, "%s", error_text(err));
}

/* Shows a page until the user presses a key that it does not handle, and then frees it. */
static void run_dialog(struct tui *tui, struct page *dialog)
{
	while (true) {
		screen_draw(tui->screen, dialog, NULL);
		int key = screen_read_key();

		if (key == ' ' && dialog->ops->key)
			dialog->ops->key(dialog, key);
		else if (!screen_navigate(dialog, key))
			break;
	}
	page_free(dialog);
}

static void choose_fields(struct tui *tui)
{
	if (tui->page == tui->report && tui->summary->profile)
		say(tui, "samples have no other columns");
	else if (tui->page == tui->report)
		run_dialog(tui, field_page_new(report_columns, REPORT_TID, &tui->table->fields));
	else if (tui->page != tui->sessions && tui->page != tui->info)
		run_dialog(tui, field_page_new(graph_column_choice.table, GRAPH_TID,
					       &tui->style.fields));
}

static void find_match(struct tui *tui, int step)
{
	if (!tui->search->len)
		say(tui, "press / to search");
	else if (!page_find(tui->page, tui->search->str, step))
		say(tui, "no match for '%s'", tui->search->str);
}

static void ask_and_search(struct tui *tui)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (int key = 0; key != '\n';) {
		g_autofree char *prompt = g_strconcat("Search: ", text->str, NULL);

		screen_draw(tui->screen, tui->page, prompt);
		key = screen_read_key();
		if (key == SCREEN_ESCAPE || key == SCREEN_CLOSED)
			return;
		if (key == SCREEN_BACKSPACE && text->len)
			g_string_truncate(text,
					  g_utf8_prev_char(text->str + text->len) - text->str);
		else if (g_unichar_validate(key) && g_unichar_isprint(key))
			g_string_append_unichar(text, key);
	}
	if (text->len)
		g_string_assign(tui->search, text->str);
	find_match(tui, 1);
}

static void with_function(struct tui *tui,
			  void (*action)(struct tui *tui, const struct trace_function *function))
{
	const struct trace_function *function = page_function(tui->page);

	if (function)
		action(tui, function);
	else
		say(tui, "move to a function first");
}

/* Returns false to quit. */
static bool take_key(struct tui *tui, int key)
{
	if (key == '\n' && tui->page == tui->sessions)
		key = session_page_choice(tui->page, &tui->session);
	else if (key == 'G' && tui->page == tui->sessions)
		session_page_choice(tui->page, &tui->session);
	switch (key) {
	case 'q':
	case SCREEN_CLOSED:
		return false;
	case 'G':
		show_graph(tui);
		break;
	case 'R':
		tui->page = tui->report;
		break;
	case 'I':
		tui->page = tui->info;
		break;
	case 'S':
		tui->page = tui->sessions;
		break;
	case 'g':
		with_function(tui, show_callers);
		break;
	case 'r':
		with_function(tui, show_in_report);
		break;
	case 'v':
		with_function(tui, show_details);
		break;
	case 'O':
		with_function(tui, open_editor);
		break;
	case 'f':
		choose_fields(tui);
		break;
	case 'h':
	case '?':
		run_dialog(tui, help_page_new());
		break;
	case '/':
		ask_and_search(tui);
		break;
	case '>':
	case 'N':
		find_match(tui, 1);
		break;
	case '<':
	case 'P':
		find_match(tui, -1);
		break;
	default:
		if (!screen_navigate(tui->page, key) && tui->page->ops->key)
			tui->page->ops->key(tui->page, key);
	}
	return true;
}

static struct page *info_page_new(const struct summary *summary)
{
	g_autoptr(GString) text = g_string_new(NULL);
	AUTO(output) struct output *output = output_new_string(text);
	g_autofree char *directory = text_printable(summary->directory);
	g_autofree char *status = g_strconcat("info: ", directory, NULL);

	info_print_summary(summary->reader, output);
	output_flush(output);
	return text_page_new("Info", text->str, status);
}

static bool has_overhead_flags(const struct summary *summary)
{
	const struct trace_session *session;

	for (unsigned i = 0; (session = reader_session(summary->reader, i)); i++) {
		const struct call_node *root = call_graph_root(summary->graph, session);

		for (const struct call_node *node = root; node; node = call_node_next(node, root)) {
			if (is_mostly_overhead(node->total_ns, node->overhead_ns))
				return true;
		}
	}
	return false;
}

/* Appends to a list of remarks, unless `text` is NULL. */
static void add_remark(GString *remarks, const char *text)
{
	if (text)
		g_string_append_printf(remarks, "%s%s", remarks->len ? "; " : "", text);
}

static char *describe_caveats(const struct summary *summary)
{
	const struct sample_profile *profile = summary->profile;

	if (!profile) {
		g_autofree char *calls = caveats_describe(&summary->caveats, NULL);
		g_autofree char *legend = graph_estimates_legend(summary->estimates);
		GString *remarks = g_string_new(NULL);

		add_remark(remarks, calls);
		add_remark(remarks, legend);
		add_remark(remarks, has_overhead_flags(summary) ? OVERHEAD_LEGEND : NULL);
		return g_string_free(remarks, !remarks->len);
	}
	g_autofree char *caveat = sample_profile_caveat(profile);

	return g_strdup_printf("sampled %s; (N) counts samples%s%s",
			       sample_kind_text(profile->kind), caveat ? "; " : "", caveat ?: "");
}

/* The screen hides stderr, so the status line shows the first note. The info page has them all. */
static char *first_message(const struct summary *summary)
{
	const char *note = reader_note(summary->reader, 0);
	g_autofree char *caveats = describe_caveats(summary);

	if (!note)
		return TAKE(caveats);
	return g_strdup_printf("%s%s%s (I shows all notes)", note, caveats ? "; " : "",
			       caveats ?: "");
}

static struct error *load(struct tui *tui, const struct trace_source *source)
{
	const char *graph_fields = NULL;

	if (!tui->options.start_with_report)
		graph_fields = TAKE(tui->options.fields);
	TRY(columns_parse(&graph_column_choice, graph_fields, &tui->style.fields));
	TRY(report_table_new(&tui->options, &tui->table));
	TRY(screen_check());
	TRY(summary_new_or_sampled(
		source, SUMMARY_FUNCTIONS | SUMMARY_HISTOGRAMS | SUMMARY_GRAPH | SUMMARY_RANGES,
		&tui->summary));
	if (tui->summary->profile)
		tui->table->fields = REPORT_USUAL_FIELDS;
	report_table_fill(tui->table, tui->summary, NULL);
	tui->report = report_page_new(tui->summary, tui->table);
	tui->sessions = session_page_new(tui->summary);
	tui->info = info_page_new(tui->summary);
	tui->session = reader_session(tui->summary->reader, 0);
	tui->message = first_message(tui->summary);
	return NULL;
}

struct error *tui_run(const struct trace_source *source, const struct report_options *options)
{
	AUTO(tui) struct tui *tui = g_new0(struct tui, 1);
	int key;

	tui->options = *options;
	tui->graphs = table_new((GDestroyNotify)page_free);
	tui->search = g_string_new(NULL);
	TRY(load(tui, source));
	TRY(screen_new(&tui->screen));
	tui->style.unicode = g_get_charset(NULL);
	tui->style.srcline = options->srcline;
	tui->page = options->start_with_report ? tui->report : tui->sessions;
	if (!options->start_with_report && !reader_session(tui->summary->reader, 1))
		show_graph(tui);
	do {
		screen_draw(tui->screen, tui->page, tui->message);
		key = screen_read_key();
		if (key != SCREEN_REDRAW)
			g_clear_pointer(&tui->message, g_free);
	} while (take_key(tui, key));
	g_clear_pointer(&tui->screen, screen_free);
	summary_warn(tui->summary);
	return NULL;
}
