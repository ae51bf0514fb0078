#include "user/plan/uretprobe_safety.h"

#include "user/base/text.h"

struct error *uretprobes_check_module(struct module *module)
{
	static const char *const unwinders[] = {
		"__cxa_throw",	"_Unwind_*", "swapcontext", "pthread_cancel",
		"pthread_exit", "backtrace", NULL
	};
	GElf_Shdr header;

	if (module->binary->arch->has_thumb)
		return error_hint(error_new("on 32-bit Arm a uretprobe crashes a Thumb caller"),
				  "leave out --exits=uretprobe");
	if (module->has_v8 || module->is_go)
		return error_hint(error_new("%s %s, which uretprobes crash", module->binary->name,
					    module->is_go ? "is a Go program" : "contains V8"),
				  "leave out --exits=uretprobe");
	if (!module->is_runtime &&
	    (imports_any(module_imports(module), unwinders) ||
	     (module->binary->has_interpreter &&
	      elf_find_section(module->binary->elf, ".gcc_except_table", &header)) ||
	     symtab_find_exported(module->symtab, "__cxa_throw")))
		notice("warning: %s can throw, unwind or switch stacks, which uretprobes turn into a crash; leave out --exits=uretprobe to be safe",
		       module->binary->name);
	return NULL;
}
