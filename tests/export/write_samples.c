/* write_samples DIRECTORY SCRIPT: see tests/support/scripted_samples.h. */
#include <glib.h>

#include "tests/support/scripted_samples.h"

int main(int argc, char **argv)
{
	g_assert(argc == 3);
	scripted_samples_write(argv[1], argv[2]);
	return 0;
}
