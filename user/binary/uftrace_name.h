/* uftrace's spelling of a name, with its _GLOBAL__N_1, $_0 and operator(cast). */
#pragma once

/* For g_free(), or NULL if `symbol` is not in the C++ mangling. */
char *uftrace_name(const char *symbol);
