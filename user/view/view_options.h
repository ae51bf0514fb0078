/* How the text views print. */
#pragma once

#include <stdbool.h>

struct view_options {
	bool no_pager;
	bool srcline;
	bool live_report;
};
