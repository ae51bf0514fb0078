/* Names as uftrace prints them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <glib.h>

#include "user/binary/demangle.h"
#include "user/filter/name_pattern.h"

static const struct {
	const char *symbol;
	const char *simple;
} names[] = {
	{ "main", "main" },
	{ "i", "i" },
	{ "helper.part.0", "helper.part.0" },
	{ "_Znot-a-name", "_Znot-a-name" },
	{ "_ZN4node5StartEiPPc", "node::Start" },
	{ "_ZN4node5StartEiPPc.cold", "node::Start" },
	{ "_ZL3runi.isra.0", "run" },
	{ "_Z5twiceIiET_S0_", "twice" },
	{ "_ZNSt6vectorIiSaIiEEC2Ev", "std::vector::vector" },
	{ "_ZNSaIcED1Ev", "std::allocator::~allocator" },
	{ "_ZNSo5flushEv", "std::basic_ostream::flush" },
	{ "_ZNSsC1Ev", "std::basic_string<>::basic_string<>" },
	{ "_ZNK3BoxclEi", "Box::operator()" },
	{ "_ZN3BoxixEi", "Box::operator[]" },
	{ "_ZN3BoxlsEi", "Box::operator<<" },
	{ "_ZNK3BoxcvbEv", "Box::operator(cast)" },
	{ "_Znam", "operator new[]" },
	{ "_ZdlPvm", "operator delete" },
	{ "_ZZ4mainENKUlvE0_clEv", "main::$_1::operator()" },
	{ "_ZN12_GLOBAL__N_14workEv", "_GLOBAL__N_1::work" },
	{ "_ZThn8_N3Box4drawEv", "Box::draw" },
	{ "_ZN3Box4nameB5cxx11Ev", "Box::name::cxx11" },
	{ "_ZTW5cache", "TLS_wrap::cache" },
	{ "_GLOBAL__sub_I__ZN3Box5countE", "_GLOBAL__sub_I_Box::count" },
	{ "_ZN3std2rt10lang_start17h0123456789abcdefE", "std::rt::lang_start" },
	{ "_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE",
	  "app::main::_{{closure}}" },
	{ "_RNvNtCs1234_3app5inner4work", "app::inner::work" },
	{ "_RINvCs1234_3app5twicemE", "app::twice" },
};

static void simple_names(G_GNUC_UNUSED void **state)
{
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *name = demangle(names[i].symbol, DEMANGLE_SIMPLE);

		assert_string_equal(name, names[i].simple);
	}
}

static void full_and_no_demangling(G_GNUC_UNUSED void **state)
{
	g_autofree char *full = demangle("_ZNK3BoxclEi", DEMANGLE_FULL);
	g_autofree char *none = demangle("_ZNK3BoxclEi", DEMANGLE_NONE);

	assert_string_equal(full, "Box::operator()(int) const");
	assert_string_equal(none, "_ZNK3BoxclEi");
}

static void the_shortcut_never_rejects_a_match(G_GNUC_UNUSED void **state)
{
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		AUTO(name_pattern) struct name_pattern *pattern = NULL;

		if (g_str_equal(names[i].symbol, names[i].simple))
			continue;
		assert_null(name_pattern_new(names[i].simple, MATCH_GLOB, &pattern));
		assert_true(name_pattern_may_match_mangled(pattern, names[i].symbol));
	}
}

static void the_shortcut_rejects_other_names(G_GNUC_UNUSED void **state)
{
	AUTO(name_pattern) struct name_pattern *pattern = NULL;

	assert_null(name_pattern_new("node::Start", MATCH_REGEX, &pattern));
	assert_false(name_pattern_may_match_mangled(pattern, "_ZN4node8StartAllEv"));
	assert_false(name_pattern_may_match_mangled(pattern, "_ZN2v85StartEv"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(simple_names),
		cmocka_unit_test(full_and_no_demangling),
		cmocka_unit_test(the_shortcut_never_rejects_a_match),
		cmocka_unit_test(the_shortcut_rejects_other_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
