#include "user/view/stalls/stall_text.h"

#include <inttypes.h>

#include "user/base/clock.h"
#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/view/output/format.h"

#define MIN_SHOWN_SHARE 0.05
/* Of a line of callers that each hold all of the time, so many of the innermost are shown. */
#define MAX_CHAIN 6

static char *format_time(const struct stall *stall, const char *format)
{
	g_autoptr(GDateTime) second =
		g_date_time_new_from_unix_local(stall->wall_time / NS_PER_SEC);
	g_autoptr(GDateTime) time =
		g_date_time_add(second, stall->wall_time % NS_PER_SEC / NS_PER_US);

	return g_date_time_format(time, format);
}

char *stall_time_of_day(const struct stall *stall)
{
	char *text = format_time(stall, "%T.%f");

	text[strlen("14:03:22.481")] = '\0';
	return text;
}

static const struct stall_node *only_child(const struct stall_node *node)
{
	const struct stall_node *child = node->children->len == 1 ? node->children->pdata[0] : NULL;

	return child && child->ns >= node->ns ? child : NULL;
}

static void print_node(struct output *output, const struct stall_node *node, double total_ns,
		       unsigned depth)
{
	unsigned chain = 1;

	if (node->ns < MIN_SHOWN_SHARE * total_ns)
		return;
	for (const struct stall_node *link = node; (link = only_child(link));)
		chain++;
	output_printf(output, "  ~%3.0f%%  ", 100 * node->ns / total_ns);
	output_repeat(output, ' ', 2 * (size_t)depth);
	if (chain > MAX_CHAIN + 1) {
		output_printf(output, "(%u callers)\n", chain - MAX_CHAIN);
		while (chain-- > MAX_CHAIN)
			node = only_child(node);
		return print_node(output, node, total_ns, depth + 1);
	}
	output_color(output, node->function->origin == ORIGIN_SCRIPT ? ANSI_BOLD : "");
	output_text(output, node->function->label);
	output_color(output, ANSI_RESET);
	output_char(output, '\n');
	POINTERS_FOREACH (const struct stall_node, child, node->children)
		print_node(output, child, total_ns, depth + 1);
}

static void print_part(struct output *output, const char *name, uint64_t ns, bool is_estimate)
{
	output_printf(output, "%s %s%.1f ms", name, is_estimate && ns ? "~" : "",
		      (double)ns / NS_PER_MS);
}

void stall_print(struct output *output, const struct stall *stall, bool lasts)
{
	const struct sample_turn_record *turn = &stall->turn;
	g_autofree char *time = stall_time_of_day(stall);
	g_autofree char *thread = text_printable(turn->thread_name);
	bool began_earlier = turn->flags & TURN_BEGAN_EARLIER;
	bool is_estimate = stall->collection_ns || began_earlier;

	output_printf(output, "%s  ", time);
	output_duration(output, turn_duration(turn));
	output_printf(output, "  %s [%u]  %s%s%s\n", thread, turn->tid, stall->cause->label,
		      began_earlier ? "  (began earlier)" : "",
		      lasts			      ? "  (still running)"
		      : turn->flags & TURN_UNFINISHED ? "  (still running at the end)"
						      : "");
	print_part(output, "  CPU", stall->cpu_ns, is_estimate);
	print_part(output, ", collection", stall->collection_ns, true);
	print_part(output, ", blocked", stall->blocked_ns, is_estimate);
	print_part(output, ", waiting for a CPU", stall->runnable_ns, began_earlier);
	output_printf(output, "; %u sample%s\n", stall->sample_count,
		      stall->sample_count == 1 ? "" : "s");
	POINTERS_FOREACH (const struct stall_node, node, stall->tree->children)
		print_node(output, node, turn_duration(turn), 0);
	output_char(output, '\n');
}

static void print_json_function(struct output *output, const char *key,
				const struct sampled_function *function)
{
	output_printf(output, "\"%s\":", key);
	output_json_string(output, function->name);
	output_text(output, ",\"place\":");
	if (function->place)
		output_json_string(output, function->place);
	else
		output_text(output, "null");
}

static void print_json_children(struct output *output, const struct stall_node *node,
				double total_ns)
{
	const char *separator = "";

	output_char(output, '[');
	POINTERS_FOREACH (const struct stall_node, child, node->children) {
		if (child->ns < MIN_SHOWN_SHARE * total_ns)
			continue;
		output_printf(output, "%s{", separator);
		print_json_function(output, "function", child->function);
		output_printf(output, ",\"estimated_ns\":%.0f,\"children\":", child->ns);
		print_json_children(output, child, total_ns);
		output_char(output, '}');
		separator = ",";
	}
	output_char(output, ']');
}

static const char *json_flag(bool value)
{
	return value ? "true" : "false";
}

void stall_print_json(struct output *output, const struct stall *stall, bool lasts)
{
	const struct sample_turn_record *turn = &stall->turn;
	g_autofree char *time = format_time(stall, "%FT%T.%f%:z");
	g_autofree char *thread = text_printable(turn->thread_name);

	output_printf(output, "{\"time\":\"%s\",\"start_ns\":%" PRIu64 ",\"pid\":%u,\"tid\":%u,",
		      time, turn->start, turn->pid, turn->tid);
	output_text(output, "\"thread\":");
	output_json_string(output, thread);
	output_printf(output, ",\"duration_ns\":%" PRIu64 ",", turn_duration(turn));
	print_json_function(output, "cause", stall->cause);
	output_printf(output,
		      ",\"cpu_ns\":%" PRIu64 ",\"collection_ns\":%" PRIu64
		      ",\"blocked_ns\":%" PRIu64 ",\"runnable_ns\":%" PRIu64 ",\"samples\":%u",
		      stall->cpu_ns, stall->collection_ns, stall->blocked_ns, stall->runnable_ns,
		      stall->sample_count);
	output_printf(output, ",\"complete\":%s,\"ongoing\":%s,\"tree\":", json_flag(!turn->flags),
		      json_flag(lasts));
	print_json_children(output, stall->tree, turn_duration(turn));
	output_text(output, "}\n");
}
