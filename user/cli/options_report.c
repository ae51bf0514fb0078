#include "user/cli/option.h"

const struct option_spec report_option_table[] = {
	{ NULL },
};
