#include "user/cli/option.h"

const struct option_spec view_option_table[] = {
	{ NULL },
};
