/* The parsed command line. */
#pragma once

#include "user/export/export_options.h"
#include "user/filter/filter_options.h"
#include "user/record/request/record_options.h"
#include "user/trace/read/reader.h"
#include "user/view/options/report_options.h"
#include "user/view/options/view_options.h"

/* An option row names the commands that take it as a set of these bits. */
enum command {
	CMD_LIVE = 1 << 0,
	CMD_RECORD = 1 << 1,
	CMD_PLAN = 1 << 2,
	CMD_REPLAY = 1 << 3,
	CMD_REPORT = 1 << 4,
	CMD_GRAPH = 1 << 5,
	CMD_INFO = 1 << 6,
	CMD_DUMP = 1 << 7,
	CMD_TUI = 1 << 8,
	CMD_DOCTOR = 1 << 9,
	CMD_TOP = 1 << 10,
	CMD_STALLS = 1 << 11,
	CMD_OTHER_VIEW = 1 << 12, /* shared by all views that have no options of their own */
	CMD_SCRIPT = 1 << 13,
};

#define CMD_RECORDERS (CMD_LIVE | CMD_RECORD | CMD_PLAN)
#define CMD_WITH_TARGET (CMD_RECORDERS | CMD_TOP)
#define CMD_MAY_RUN_TARGET (CMD_WITH_TARGET | CMD_STALLS)
#define CMD_VIEWS                                                                         \
	(CMD_LIVE | CMD_REPLAY | CMD_REPORT | CMD_GRAPH | CMD_INFO | CMD_DUMP | CMD_TUI | \
	 CMD_OTHER_VIEW | CMD_SCRIPT)
/* As in uftrace, the traced command may follow these. */
#define CMD_VIEWS_OF_PROGRAM (CMD_VIEWS & ~(CMD_LIVE | CMD_GRAPH | CMD_SCRIPT))
#define CMD_ALL (CMD_MAY_RUN_TARGET | CMD_VIEWS | CMD_DOCTOR)

/* config.directory points at this string unless -d was given, so the pointers can be compared. */
extern const char default_directory[];

struct config;

struct command_spec {
	const char *name; /* NULL ends a table */
	enum command bit;
	const char *operands;
	const char *help;
	/* A command has one of these. `record` sets `exit_status` to that of a launched program. */
	struct error *(*run)(const struct config *config);
	struct error *(*record)(const struct config *config, int *exit_status);
};

struct script_options {
	const char *path; /* -S */
	bool records;	  /* --record, or script with -p */
};

struct config {
	const struct command_spec *command; /* NULL for --help without a command */
	char **operands;		    /* what follows the options, NULL-terminated */
	char **argv;			    /* as given */
	const char *directory;		    /* -d */
	bool strict;
	bool show_times;
	bool show_help;
	bool show_version;
	struct filter_options filter;
	struct record_options record;
	struct reader_options reader;
	struct view_options view;
	struct report_options report;
	struct export_options export;
	struct script_options script;
};
