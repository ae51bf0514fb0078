#include "user/cli/parse.h"

#include <getopt.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/cli/opt_file.h"
#include "user/cli/option.h"

#define MAX_OPT_FILE_DEPTH 8
#define FIRST_LONG_OPTION 256

const struct command_spec command_table[] = {
	{ "live", CMD_LIVE, "COMMAND... | -p PID", "trace and print the call tree (the default)" },
	{ "record", CMD_RECORD, "COMMAND... | -p PID", "trace into a directory" },
	{ "plan", CMD_PLAN, "PROGRAM | -p PID", "show what would be probed, without privileges" },
	{ "replay", CMD_REPLAY, "", "print the call tree of a trace" },
	{ "report", CMD_REPORT, "", "sum a trace up by function" },
	{ "graph", CMD_GRAPH, "[FUNCTION]", "print the call graph of a trace" },
	{ "tui", CMD_TUI, "", "browse a trace" },
	{ "dump", CMD_DUMP, "", "export a trace" },
	{ "info", CMD_INFO, "", "describe a trace" },
	{ "doctor", CMD_DOCTOR, "", "check the kernel and privileges" },
	{ NULL },
};

struct setting {
	const struct option_spec *spec;
	const char *text;
};

/* One reading of the command line and the files it names. */
struct scan {
	const struct command_spec *command;
	unsigned assumed; /* the commands whose meaning of a repeated name holds */
	GPtrArray *specs;
	GArray *long_options;
	GString *letters;
	GArray *settings;
	char **operands;
};

/* The config points into these. */
static GPtrArray *file_words;

static void add_specs(struct scan *scan, bool own)
{
	for (const struct option_spec *const *table = option_tables; *table; table++) {
		for (const struct option_spec *spec = *table; spec->name; spec++) {
			struct option option = { spec->name, spec->arg != NULL, NULL,
						 FIRST_LONG_OPTION + scan->specs->len };

			if (own != !!(spec->commands & scan->assumed))
				continue;
			g_ptr_array_add(scan->specs, (void *)spec);
			g_array_append_val(scan->long_options, option);
			if (spec->letter)
				g_string_append_printf(scan->letters, "%c%s", spec->letter,
						       spec->arg ? ":" : "");
		}
	}
}

static struct scan *scan_new(unsigned assumed)
{
	struct scan *scan = g_new0(struct scan, 1);

	scan->assumed = assumed;
	scan->specs = g_ptr_array_new();
	scan->long_options = g_array_new(TRUE, TRUE, sizeof(struct option));
	scan->letters = g_string_new("+:");
	scan->settings = ARRAY_NEW(struct setting);
	add_specs(scan, true);
	add_specs(scan, false);
	return scan;
}

static void scan_free(struct scan *scan)
{
	g_ptr_array_unref(scan->specs);
	g_array_unref(scan->long_options);
	g_string_free(scan->letters, TRUE);
	g_array_unref(scan->settings);
	g_free(scan);
}
DEFINE_AUTO(scan)

static const struct option_spec *find_spec(const struct scan *scan, int code)
{
	if (code >= FIRST_LONG_OPTION)
		return scan->specs->pdata[code - FIRST_LONG_OPTION];
	POINTERS_FOREACH (const struct option_spec, spec, scan->specs) {
		if (spec->letter == code)
			return spec;
	}
	return NULL;
}

static const struct command_spec *find_command(const char *name)
{
	for (const struct command_spec *spec = command_table; spec->name; spec++) {
		if (g_str_equal(spec->name, name))
			return spec;
	}
	return NULL;
}

static struct error *scan_words(struct scan *scan, char **words, unsigned depth);

static struct error *scan_file(struct scan *scan, const char *path, unsigned depth)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(1, g_free, TRUE);

	if (depth == MAX_OPT_FILE_DEPTH)
		return error_hint(error_new("option files nest more than %d deep at %s",
					    MAX_OPT_FILE_DEPTH, path),
				  "remove the --opt-file that leads back to it");
	if (!file_words)
		file_words = g_ptr_array_new();
	g_ptr_array_add(file_words, g_ptr_array_ref(words));
	g_ptr_array_add(words, g_strdup(path));
	TRY(opt_file_read(path, words));
	return scan_words(scan, (char **)words->pdata, depth + 1);
}

/* Takes the options that follow words[0], and leaves `*rest` at the last word taken. */
static struct error *scan_options(struct scan *scan, char ***rest, unsigned depth)
{
	while (true) {
		char **words = *rest;

		/* Starts getopt afresh, since an option file may have used it meanwhile. */
		optind = 0;
		do {
			int code = getopt_long(g_strv_length(words), words, scan->letters->str,
					       (struct option *)scan->long_options->data, NULL);
			const char *word = words[MAX(optind - 1, 1)];

			*rest = words + optind - 1;
			if (code == -1)
				return NULL;
			if (code == ':')
				return error_hint(error_new("%s needs a value", word),
						  "write %s %s", word,
						  find_spec(scan, optopt)->arg);
			if (code == '?' && optopt && optopt < FIRST_LONG_OPTION)
				return error_hint(error_new("unknown option -%c", optopt),
						  "see bputrace --help");
			if (code == '?')
				return error_hint(error_new(optopt ? "%s takes no value"
								   : "unknown option %s",
							    word),
						  "see bputrace --help");
			g_array_append_vals(scan->settings,
					    &(struct setting){ find_spec(scan, code), optarg }, 1);
		} while (ARRAY_LAST(struct setting, scan->settings)->spec->parse);

		const char *path = optarg;

		g_array_set_size(scan->settings, scan->settings->len - 1);
		TRY(scan_file(scan, path, depth));
	}
}

static struct error *scan_words(struct scan *scan, char **words, unsigned depth)
{
	bool first = true;

	for (;; words++, first = false) {
		TRY(scan_options(scan, &words, depth));
		if (!words[1])
			return NULL;
		bool literal = g_str_equal(words[0], "--");
		const struct command_spec *named =
			first && !literal ? find_command(words[1]) : NULL;

		if (named && (!scan->command || depth == 0)) {
			scan->command = named;
		} else if (!named) {
			scan->operands = words + 1;
			/* What follows a program belongs to it; a view's options may follow its
			 * operand. */
			if (literal || !scan->command || (scan->command->command & CMD_RECORDERS))
				return NULL;
			char **operands = scan->operands;

			words++;
			TRY(scan_options(scan, &words, depth));
			if (words[1])
				return error_hint(error_new("unexpected argument '%s'", words[1]),
						  "see bputrace %s --help", scan->command->name);
			scan->operands = operands;
			return NULL;
		}
	}
}

static struct error *apply(struct config *config, const struct option_spec *spec, const char *text)
{
	struct error *err = spec->parse(spec, text, (char *)config + spec->field);

	if (err && spec->letter)
		return error_wrap(err, "-%c/--%s", spec->letter, spec->name);
	return err ? error_wrap(err, "--%s", spec->name) : NULL;
}

static struct error *take_operands(struct config *config, const struct scan *scan,
				   const struct command_spec *command)
{
	static char *view_operands[2];

	if (scan->operands && !*command->operands)
		return error_hint(error_new("unexpected argument '%s'", scan->operands[0]),
				  "name a trace with -d DIR");
	view_operands[0] = scan->operands ? scan->operands[0] : NULL;
	config->operands = scan->operands && (command->command & CMD_RECORDERS) ? scan->operands
										: view_operands;
	return NULL;
}

struct error *config_parse(struct config *config, char **argv)
{
	/* The command decides what a letter means, and it may come after options. */
	const struct command_spec *command = argv[1] ? find_command(argv[1]) : NULL;
	AUTO(scan) struct scan *scan = scan_new(command ? command->command : CMD_LIVE);

	opterr = 0;
	TRY(scan_words(scan, argv, 0));
	command = scan->command ? scan->command : &command_table[0];
	if (command->command != scan->assumed) {
		scan_free(scan);
		scan = scan_new(command->command);
		TRY(scan_words(scan, argv, 0));
	}
	config->command = command->command;
	config->argv = argv;
	POINTERS_FOREACH (const struct option_spec, spec, scan->specs) {
		if (spec->initial && (spec->commands & config->command))
			TRY(apply(config, spec, spec->initial));
	}
	ARRAY_FOREACH (const struct setting, setting, scan->settings) {
		/* As in uftrace, one option file can serve recording and reading. */
		if (setting->spec->commands & config->command)
			TRY(apply(config, setting->spec, setting->text));
		else if (!g_strv_contains((const char *const[]){ "no-pager", "color", NULL },
					  setting->spec->name))
			notice("--%s has no effect on %s", setting->spec->name, command->name);
	}
	if (config->show_help && !scan->command)
		config->command = 0;
	return take_operands(config, scan, command);
}
