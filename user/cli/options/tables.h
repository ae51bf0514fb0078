/* The tables of options, one for each heading of --help. The files options_*.c define them. */
#pragma once

#include "user/cli/options/option.h"

extern const struct option_spec general_option_table[];
extern const struct option_spec record_option_table[];
extern const struct option_spec flight_option_table[];
extern const struct option_spec sampling_option_table[];
extern const struct option_spec filter_option_table[];
extern const struct option_spec values_option_table[];
extern const struct option_spec view_option_table[];
extern const struct option_spec report_option_table[];
extern const struct option_spec export_option_table[];
extern const struct option_spec script_option_table[];
/* Makes a table from export_formats: --format, and a flag for each format. Free with g_free(). */
struct option_spec *format_option_table_new(void);

/*
 * Every struct option_spec, in the order of --help. Several rows may share a name if they are
 * spelled alike and their commands do not overlap.
 */
const GArray *option_list(void);

/* What to do instead of sending a trace over the network. */
#define RECORD_OVER_SSH \
	"record there and fetch the trace: ssh -t HOST sudo bputrace record PROGRAM && scp -r HOST:bputrace.data ."
