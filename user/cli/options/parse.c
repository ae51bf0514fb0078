#include "user/cli/options/parse.h"

#include <getopt.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/base/text.h"
#include "user/cli/options/opt_file.h"
#include "user/cli/options/tables.h"

#define MAX_OPT_FILE_DEPTH 8
#define FIRST_LONG_OPTION 256
#define BARE_WORD 1

struct setting {
	const char *name; /* not a row, because that depends on the command, which may come later */
	const char *text;
};

/* The contents of the command line, or of one option file. */
struct request {
	const struct command_spec *command;
	GArray *settings;
	GPtrArray *operands;
};

/* What the parser recognises. Rows that share a name have one entry for getopt. */
static struct {
	const struct command_spec *commands;
	const GArray *specs;
	GArray *long_options;
	GString *letters;
} syntax;

/* The word arrays that the config's strings point into. They are never freed. */
static GPtrArray *kept_words;

static const struct option_spec *find_spec(const char *name, unsigned commands)
{
	ARRAY_FOREACH (const struct option_spec, spec, syntax.specs) {
		if ((spec->commands & commands) && g_str_equal(spec->name, name))
			return spec;
	}
	return NULL;
}

static void build_syntax(void)
{
	int code = FIRST_LONG_OPTION;

	syntax.specs = option_list();
	syntax.long_options = g_array_new(TRUE, TRUE, sizeof(struct option));
	syntax.letters = g_string_new("-:");
	ARRAY_FOREACH (const struct option_spec, spec, syntax.specs) {
		/* Whether a flag takes a word depends on the command, which is not known yet. */
		struct option option = { spec->name,
					 spec->arg ? required_argument : optional_argument, NULL,
					 code++ };

		if (find_spec(spec->name, CMD_ALL) == spec)
			g_array_append_val(syntax.long_options, option);
		if (spec->letter)
			g_string_append_printf(syntax.letters, "%c%s", spec->letter,
					       spec->arg ? ":" : "");
	}
}

static const struct option_spec *spec_of_code(int code)
{
	const struct option_spec *spec = &g_array_index(syntax.specs, struct option_spec, 0);

	if (code >= FIRST_LONG_OPTION)
		return &spec[code - FIRST_LONG_OPTION];
	while (spec->letter != code)
		spec++;
	return spec;
}

static const struct command_spec *find_command(const char *name)
{
	for (const struct command_spec *spec = syntax.commands; spec->name; spec++) {
		if (g_str_equal(spec->name, name))
			return spec;
	}
	return NULL;
}

static GPtrArray *new_kept_words(GDestroyNotify free_word)
{
	GPtrArray *words = g_ptr_array_new_null_terminated(1, free_word, TRUE);

	g_ptr_array_add(kept_words, words);
	return words;
}

static struct request *request_new(void)
{
	struct request *request = g_new(struct request, 1);

	*request = (struct request){ NULL, ARRAY_NEW(struct setting), new_kept_words(NULL) };
	return request;
}

static void request_free(struct request *request)
{
	g_array_unref(request->settings);
	g_free(request);
}
DEFINE_AUTO(request)

static struct error *unknown_long_option(const char *word)
{
	g_autoptr(GString) longer = g_string_new(NULL);
	size_t length = strcspn(word + 2, "=");

	ARRAY_FOREACH (const struct option, option, syntax.long_options) {
		if (length && strncmp(option->name, word + 2, length) == 0)
			g_string_append_printf(longer, " --%s", option->name);
	}
	if (longer->len)
		return error_hint(error_new("%s is short for several options", word),
				  "write one of%s", longer->str);
	return error_hint(error_new("unknown option %s", word), "see bputrace --help");
}

static struct error *bad_option(int code, const char *word)
{
	if (code == ':')
		return error_hint(error_new("%s needs a value", word), "write %s %s", word,
				  spec_of_code(optopt)->arg);
	if (optopt)
		return error_hint(error_new("unknown option -%c", optopt), "see bputrace --help");
	return unknown_long_option(word);
}

/* uftrace has this command. A program may have the same name, but is unlikely to be meant. */
static struct error *check_not_uftrace_command(const char *word)
{
	if (!g_str_equal(word, "recv"))
		return NULL;
	return error_hint(error_new("bputrace has no recv command"),
			  "write -- recv to trace the program of that name, or " RECORD_OVER_SSH);
}

/* Gives a bare word to the option before it, if that takes one with this command. */
static bool give_to_last_option(struct request *request, const char *word)
{
	if (!request->command || !request->settings->len)
		return false;
	struct setting *last = ARRAY_LAST(struct setting, request->settings);
	const struct option_spec *spec = find_spec(last->name, request->command->bit);

	if (!spec || !spec->word || last->text)
		return false;
	last->text = word;
	return true;
}

/* Splits words[1] and onwards into a command, settings and operands. */
static struct error *scan(char **words, struct request *request)
{
	int count = g_strv_length(words), code;

	optind = 0;
	while ((code = getopt_long(count, words, syntax.letters->str,
				   (struct option *)syntax.long_options->data, NULL)) != -1) {
		if (code == ':' || code == '?')
			return bad_option(code, words[optind - 1]);
		if (code != BARE_WORD) {
			g_array_append_vals(request->settings,
					    &(struct setting){ spec_of_code(code)->name, optarg },
					    1);
			continue;
		}
		if (give_to_last_option(request, optarg))
			continue;
		if (!request->command && g_str_equal(optarg, "help")) {
			g_array_append_vals(request->settings, &(struct setting){ "help", NULL },
					    1);
			continue;
		}
		if (!request->command) {
			TRY(check_not_uftrace_command(optarg));
			request->command = find_command(optarg);
			if (request->command)
				continue;
		}
		g_ptr_array_add(request->operands, optarg);
		/*
		 * The words after a program are its own arguments. A view's options may follow its
		 * operand.
		 */
		if (!request->command ||
		    (request->command->bit & (CMD_MAY_RUN_TARGET | CMD_SCRIPT)))
			break;
	}
	while (optind < count)
		g_ptr_array_add(request->operands, words[optind++]);
	return NULL;
}

/*
 * Adds `part` and the option files that it names to `whole`. The command and operands of `part`
 * override those of the files.
 */
static struct error *merge(struct request *whole, const struct request *part, unsigned depth)
{
	ARRAY_FOREACH (const struct setting, setting, part->settings) {
		if (!g_str_equal(setting->name, OPT_FILE)) {
			g_array_append_vals(whole->settings, setting, 1);
			continue;
		}
		if (depth == MAX_OPT_FILE_DEPTH)
			return error_hint(error_new("option files nest more than %d deep at %s",
						    MAX_OPT_FILE_DEPTH, setting->text),
					  "remove the --opt-file that leads back to it");
		AUTO(request) struct request *file = request_new();
		GPtrArray *words = new_kept_words(g_free);

		g_ptr_array_add(words, g_strdup(setting->text));
		TRY(opt_file_read(setting->text, words));
		struct error *err = scan((char **)words->pdata, file);

		if (err)
			return error_wrap(err, "%s", setting->text);
		TRY(merge(whole, file, depth + 1));
	}
	if (part->command)
		whole->command = part->command;
	if (part->operands->len)
		whole->operands = part->operands;
	return NULL;
}

static struct error *apply(struct config *config, const struct option_spec *spec, const char *text)
{
	if (text && !spec->arg && !spec->word)
		return error_hint(error_new("--%s=%s takes no value", spec->name, text),
				  "write --%s", spec->name);
	struct error *err = spec->parse(spec, text, (char *)config + spec->field);

	if (err && spec->letter)
		return error_wrap(err, "-%c/--%s", spec->letter, spec->name);
	return err ? error_wrap(err, "--%s", spec->name) : NULL;
}

/* A script that records takes the options of live. */
static unsigned option_bits(const struct command_spec *command, const GArray *settings)
{
	ARRAY_FOREACH (const struct setting, setting, settings) {
		if (command->bit == CMD_SCRIPT &&
		    (g_str_equal(setting->name, "record") || g_str_equal(setting->name, "pid")))
			return CMD_SCRIPT | CMD_LIVE;
	}
	return command->bit;
}

static struct error *apply_settings(struct config *config, const struct command_spec *command,
				    GArray *settings)
{
	unsigned bits = option_bits(command, settings);

	config->script.records = bits != command->bit;
	ARRAY_FOREACH (const struct option_spec, spec, syntax.specs) {
		if (spec->initial && (spec->commands & bits))
			TRY(apply(config, spec, spec->initial));
	}
	ARRAY_FOREACH (const struct setting, setting, settings) {
		const struct option_spec *spec = find_spec(setting->name, bits);

		/* As in uftrace, one option file can serve recording and reading. */
		if (spec)
			TRY(apply(config, spec, setting->text));
		else if (!g_strv_contains((const char *const[]){ "no-pager", "color", NULL },
					  setting->name))
			notice("--%s has no effect on %s", setting->name, command->name);
	}
	return NULL;
}

static bool is_trace_name(const char *word)
{
	g_autofree char *info = g_build_filename(word, "info", NULL);

	return g_str_has_suffix(word, ".data") || g_file_test(info, G_FILE_TEST_IS_REGULAR);
}

/* A threshold that judged nothing would pass every build. */
static struct error *check_diff(const struct report_options *options)
{
	if (options->diff_directory ||
	    (!options->diff_threshold.is_set && options->diff_scale <= 0))
		return NULL;
	return error_hint(error_new("%s needs two traces", options->diff_threshold.is_set
								   ? "--diff-threshold"
								   : "--diff-scale"),
			  "give the base with -d and the other with --diff");
}

static struct error *check_operands(const struct command_spec *command, const GPtrArray *operands)
{
	unsigned allowed = *command->operands ? 1 : 0;

	/* To take a trace's name for a program's would show another trace than was meant. */
	if ((command->bit & CMD_VIEWS_OF_PROGRAM) && operands->len)
		allowed = is_trace_name(operands->pdata[0]) ? 0 : operands->len;
	if ((command->bit & (CMD_MAY_RUN_TARGET | CMD_SCRIPT)) || operands->len <= allowed)
		return NULL;
	struct error *err = error_new("unexpected argument '%s'", (char *)operands->pdata[allowed]);

	if (command->bit == CMD_DOCTOR)
		return error_hint(err, "leave it out");
	return error_hint(err, "name a trace with -d DIR, or see bputrace %s --help",
			  command->name);
}

struct error *config_parse(struct config *config, const struct command_spec *commands, char **argv)
{
	if (!kept_words) {
		kept_words = g_ptr_array_new();
		build_syntax();
	}
	syntax.commands = commands;
	AUTO(request) struct request *given = request_new();
	AUTO(request) struct request *whole = request_new();

	TRY(scan(argv, given));
	TRY(merge(whole, given, 0));
	const struct command_spec *command = whole->command ?: commands;

	TRY(check_operands(command, whole->operands));
	TRY(apply_settings(config, command, whole->settings));
	TRY(check_diff(&config->report));
	config->command = config->show_help && !whole->command ? NULL : command;
	if (config->view.libname && !(command->bit & (CMD_LIVE | CMD_REPLAY)))
		notice("--libname has an effect only on replay and live");
	config->reader.symbol_directory = config->record.symbol_directory;
	config->report.srcline = config->view.srcline;
	config->record.verbose |= g_getenv("BPUTRACE_DEBUG") != NULL;
	config->argv = argv;
	config->operands = (char **)whole->operands->pdata;
	if (command->bit & CMD_VIEWS_OF_PROGRAM)
		config->reader.program = config->operands[0];
	return NULL;
}

static bool suits_script(const struct option_spec *spec)
{
	static const char *const others[] = { "nest-libcall", "kernel", "srcline",
					      "watch",	      "js",	NULL };
	size_t filter = offsetof(struct config, filter);

	return (spec->field >= filter && spec->field < filter + sizeof(struct filter_options)) ||
	       spec->parse == parse_ignored || spec->parse == parse_unsupported ||
	       g_strv_contains(others, spec->name);
}

struct error *config_add_script_options(struct config *config, const char *line)
{
	AUTO(request) struct request *request = request_new();
	GPtrArray *words = new_kept_words(g_free);

	g_ptr_array_add(words, g_strdup("uftrace-option"));
	TRY(opt_file_split_line(line, words));
	TRY(scan((char **)words->pdata, request));
	if (request->command || request->operands->len)
		return error_hint(error_new("it has a word that is no option"),
				  "name the command on the command line");
	ARRAY_FOREACH (const struct setting, setting, request->settings) {
		const struct option_spec *spec =
			find_spec(setting->name, CMD_RECORD) ?: find_spec(setting->name, CMD_LIVE);

		if (!spec || !suits_script(spec))
			return error_hint(error_new("a script may not set --%s", setting->name),
					  "give it on the command line");
		TRY(apply(config, spec, setting->text));
	}
	return NULL;
}
