#include "user/cli/option.h"

const struct option_spec filter_option_table[] = {
	{ NULL },
};
