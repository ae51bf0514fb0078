#include "user/plan/model/library_calls.h"

#include <glib.h>
#include <string.h>

/* Each name in `list` has a space on both sides. */
static bool is_listed(const char *list, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = list; length && (at = strstr(at + 1, name));) {
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	}
	return false;
}

unsigned library_callbacks(const char *name)
{
	/* The calls through pointers in other functions, as in printf, stay in the library. */
	static const char calling_pointers[] =
		" qsort qsort_r bsearch lsearch lfind tsearch tfind tdelete twalk twalk_r tdestroy"
		" pthread_once call_once __once_proxy dl_iterate_phdr ftw ftw64 nftw nftw64"
		" scandir scandir64 scandirat scandirat64 fts_read fts_children argp_parse"
		" _Unwind_Backtrace exit quick_exit __call_tls_dtors __cxa_finalize fork"
		" glob glob64 runtime.deferreturn ";

	return (is_listed(calling_pointers, name) ? CALLS_POINTERS : 0) |
	       (is_listed(" dlopen dlmopen ", name) ? CALLS_CONSTRUCTORS : 0) |
	       (is_listed(" exit dlclose ", name) ? CALLS_DESTRUCTORS : 0);
}

bool library_switches_stacks(const char *name)
{
	return is_listed(
		" swapcontext setcontext __swapcontext __setcontext jump_fcontext ontop_fcontext ",
		name);
}

bool library_never_returns(const char *name)
{
	static const char names[] =
		" abort exit _exit _Exit quick_exit pthread_exit err errx verr verrx"
		" longjmp _longjmp siglongjmp __longjmp_chk __assert_fail __stack_chk_fail"
		" __cxa_throw __cxa_rethrow __cxa_bad_cast __cxa_bad_typeid _Unwind_Resume"
		" _ZSt9terminatev ";

	return is_listed(names, name) || g_pattern_match_simple("_ZSt??__throw_*", name);
}
