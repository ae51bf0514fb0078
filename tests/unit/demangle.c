/* Names as c++filt prints them, simplified, and as uftrace does. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <glib.h>

#include "user/binary/demangle.h"
#include "user/filter/mangled_words.h"

static const struct {
	const char *symbol;
	const char *simple;
	const char *uftrace; /* NULL if it is the same */
} names[] = {
	{ "main", "main", NULL },
	{ "i", "i", NULL },
	{ "helper.part.0", "helper.part.0", NULL },
	{ "_Znot-a-name", "_Znot-a-name", NULL },
	{ "_ZN4node5StartEiPPc", "node::Start", NULL },
	{ "_ZN4node5StartEiPPc.cold", "node::Start", NULL },
	{ "_ZL3runi.isra.0", "run", NULL },
	{ "_ZL3runi.part.0.isra.0", "run [clone .part.0] [clone .isra.0]", "run" },
	{ "_Z3runi._omp_fn.0", "run [clone ._omp_fn.0]", "run" },
	{ "_Z5twiceIiET_S0_", "twice", NULL },
	{ "_ZNSt6vectorIiSaIiEEC2Ev", "std::vector::vector", NULL },
	{ "_ZN3BoxCI24BaseEi", "Box::Box", NULL },
	{ "_ZNSaIcED1Ev", "std::allocator::~allocator", NULL },
	{ "_ZNSo5flushEv", "std::basic_ostream::flush", NULL },
	{ "_ZNSsC1Ev", "std::basic_string::basic_string", "std::basic_string<>::basic_string<>" },
	{ "_ZNK3BoxclEi", "Box::operator()", NULL },
	{ "_ZN3BoxixEi", "Box::operator[]", NULL },
	{ "_ZN3BoxlsEi", "Box::operator<<", NULL },
	{ "_ZN3BoxltIiEEbT_", "Box::operator<", NULL },
	{ "_ZNK3BoxcvbEv", "Box::operator bool", "Box::operator(cast)" },
	{ "_ZNK3BoxcvPT_IcEEv", "Box::operator char*", "Box::operator(cast)" },
	{ "_ZNK3BoxcvSt6vectorIiSaIiEEEv", "Box::operator std::vector", "Box::operator(cast)" },
	{ "_Zli3_kmy", "operator\"\" _km", "operator\"\"" },
	{ "_Znam", "operator new[]", NULL },
	{ "_ZdlPvm", "operator delete", NULL },
	{ "_ZZ4mainENKUlvE0_clEv", "main::{lambda()#2}::operator()", "main::$_1::operator()" },
	{ "_ZZ3runiENKUlT_E_clIiEEDaS_", "run::{lambda(auto:1)#1}::operator()",
	  "run::$_0::operator()" },
	{ "_ZZ4mainENK3$_0clEv", "main::$_0::operator()", NULL },
	{ "_ZN3BoxUt_3getEv", "Box::{unnamed type#1}::get", "Box::get" },
	{ "_ZN12_GLOBAL__N_14workEv", "(anonymous namespace)::work", "_GLOBAL__N_1::work" },
	{ "_ZThn8_N3Box4drawEv", "non-virtual thunk to Box::draw", "Box::draw" },
	{ "_ZTv0_n24_N3BoxD1Ev", "virtual thunk to Box::~Box", "Box::~Box" },
	{ "_ZTch0_h8_N3Box4copyEv", "covariant return thunk to Box::copy", "Box::copy" },
	{ "_ZGTtN3Box4drawEv", "transaction clone for Box::draw", "Box::draw" },
	{ "_ZN3Box4nameB5cxx11Ev", "Box::name[abi:cxx11]", "Box::name::cxx11" },
	{ "_ZTW5cache", "TLS wrapper function for cache", "TLS_wrap::cache" },
	{ "_ZTH5cache", "TLS init function for cache", "TLS_init::cache" },
	{ "_GLOBAL__sub_I__ZN3Box5countE", "_GLOBAL__sub_I_Box::count", NULL },
	{ "_ZN3std2rt10lang_start17h0123456789abcdefE", "std::rt::lang_start", NULL },
	{ "_ZN3std2rt10lang_start17h0123456789abcdefE.llvm.42", "std::rt::lang_start", NULL },
	{ "_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE",
	  "app::main::{{closure}}", "app::main::_{{closure}}" },
	{ "_ZN49_$LT$app..Cart$LT$T$GT$$u20$as$u20$app..Price$GT$5price17h0123456789abcdefE",
	  "<app::Cart<T> as app::Price>::price", "_<app..Cart<T> as app..Price>::price" },
	{ "_ZN3app17_$uf6$l$LT$u8$GT$17h0123456789abcdefE", "app::öl<u8>",
	  "app::_$uf6$l$LT$u8$GT$" },
	{ "_RNvNtCs1234_3app5inner4work", "app::inner::work", NULL },
	{ "_RINvCs1234_3app5twicemE", "app::twice", NULL },
	{ "_RINvCs1234_3app5twiceKc3e_E", "app::twice", NULL },
	{ "_RINvCs1234_3appu7caf_dmamE", "app::café", NULL },
};

static void simple_names(G_GNUC_UNUSED void **state)
{
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *name = demangle(names[i].symbol, DEMANGLE_SIMPLE);
		g_autofree char *uftrace = demangle(names[i].symbol, DEMANGLE_UFTRACE);

		assert_string_equal(name, names[i].simple);
		assert_string_equal(uftrace, names[i].uftrace ?: names[i].simple);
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
		for (enum demangle_mode mode = 0; mode <= DEMANGLE_UFTRACE; mode++) {
			g_autofree char *name = demangle(names[i].symbol, mode);
			g_auto(GStrv) words = mangled_words(name);

			if (!g_str_equal(names[i].symbol, name))
				assert_true(has_mangled_words(names[i].symbol, words));
		}
	}
}

static void the_shortcut_rejects_other_names(G_GNUC_UNUSED void **state)
{
	g_auto(GStrv) words = mangled_words("node::Start");

	assert_false(has_mangled_words("_ZN4node8StartAllEv", words));
	assert_false(has_mangled_words("_ZN2v85StartEv", words));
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
