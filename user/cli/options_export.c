#include "user/cli/option.h"

const struct option_spec export_option_table[] = {
	{ NULL },
};
