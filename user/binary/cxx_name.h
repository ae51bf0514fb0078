/* C++ symbols as c++filt prints them, without template arguments and functions' parameters. */
#pragma once

/* For g_free(), or NULL if `symbol` is not in the C++ mangling. */
char *cxx_name(const char *symbol);
