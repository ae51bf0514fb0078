#include <stdio.h>
#include <sys/utsname.h>

#include "arch/trial_code.h"
#include "user/base/perf_access.h"
#include "user/cli/commands.h"
#include "user/record/kernel/features.h"
#include "user/record/kernel/privileges.h"
#include "user/record/kernel/tracer.h"
#include "user/record/stub/trial.h"

#define YAMA_NO_ATTACH '3'

static const struct {
	int number;
	bool required;
	const char *name;
	const char *use;
} capabilities[] = {
	{ CAP_BPF, true, "CAP_BPF", "loads the BPF programs" },
	{ CAP_PERFMON, true, "CAP_PERFMON", "places probes" },
	{ CAP_SYS_PTRACE, false, "CAP_SYS_PTRACE", "reads the processes of other users" },
	{ CAP_CHECKPOINT_RESTORE, false, "CAP_CHECKPOINT_RESTORE",
	  "opens libraries that were deleted or replaced" },
	{ CAP_DAC_READ_SEARCH, false, "CAP_DAC_READ_SEARCH", "reads the files of other users" },
	{ CAP_SYS_NICE, false, "CAP_SYS_NICE", "shortens the waits for probes on a busy CPU" },
};

static void print_check(bool passed, bool required, const char *subject, const char *detail)
{
	printf("%-8s %-23s %s\n",
	       passed	  ? "ok"
	       : required ? "MISSING"
			  : "limited",
	       subject, detail);
}

static void check_capabilities(void)
{
	bool all = true;

	for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++) {
		bool held = has_capability(capabilities[i].number) ||
			    (capabilities[i].required && has_capability(CAP_SYS_ADMIN));

		print_check(held, capabilities[i].required, capabilities[i].name,
			    capabilities[i].use);
		all &= held;
	}
	if (!all)
		puts("         Use sudo, or grant what you need to a copy that only trusted users can run:\n"
		     "         setcap cap_bpf,cap_perfmon,cap_sys_ptrace,cap_checkpoint_restore,cap_dac_read_search,cap_sys_nice=ep bputrace");
}

static void check_kernel(void)
{
	g_autofree char *lockdown = lockdown_mode();
	g_autofree char *yama = NULL;
	bool locked = g_str_equal(lockdown, "confidentiality");
	bool no_ptrace =
		g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &yama, NULL, NULL) &&
		*yama == YAMA_NO_ATTACH;

	print_check(!locked, true, "lockdown",
		    locked ? "confidentiality forbids tracing; boot with lockdown=integrity"
			   : lockdown);
	print_check(
		!no_ptrace, false, "ptrace",
		no_ptrace
			? "forbidden, so a launched command's first calls are missed; lower kernel.yama.ptrace_scope"
			: "a launched command can be followed from its first call");
}

/* Returns the error, if a uprobe cannot be created as a perf event. */
static struct error *check_perf_events(void)
{
	AUTO(error) struct error *no_clock = perf_check_clock();
	struct error *no_uprobe = uprobes_check_one();
	g_autofree char *samples =
		no_clock
			? g_strconcat(
				  "no samples, and a running thread's stack is late on attaching: ",
				  error_text(no_clock), NULL)
			: NULL;
	g_autofree char *usdt =
		no_uprobe ? g_strconcat("not recorded: ", error_text(no_uprobe), NULL) : NULL;

	print_check(!no_clock, false, "perf events", samples ?: "threads can be sampled");
	print_check(!no_uprobe, false, "USDT", usdt ?: "probes can be attached");
	return no_uprobe;
}

static void check_x86_hazards(void)
{
	bool rewrites = kernel_rewrites_nop5(), has_shadow_stacks = kernel_has_shadow_stacks();
	bool breaks = has_shadow_stacks && !kernel_keeps_shadow_stacks();

	print_check(
		!rewrites, false, "nop5_probes",
		rewrites
			? "a probed five-byte NOP can crash its process, so a USDT probe that is one is left out"
			: "a probed five-byte NOP stays a breakpoint");
	print_check(
		!breaks, false, "shadow_stack_calls",
		breaks ? "a probed call breaks a shadow stack, so a process that has one is only sampled"
		: has_shadow_stacks ? "a probed call pushes to the shadow stack"
				    : "no process can have a shadow stack here");
	print_check(true, false, "opcode 0x90",
		    "xchg %rax,%r8 and pause, which older kernels skip, are never probed");
}

static void check_stubs(const struct kernel_features *features)
{
	const char *reason = stub_trial_check_host();
	uint64_t hit_ns;

	if (!reason && !(features->uprobe_multi && features->btf))
		reason = "stubs need uprobe_multi and BTF";
	AUTO(error) struct error *err = reason ? NULL : stub_trial_run(&hit_ns);
	g_autofree char *detail =
		reason ? g_strconcat("uprobes only, because ", reason, NULL)
		: err  ? g_strconcat(
				 "uprobes only, because bputrace could not patch its own process: ",
				 error_text(err), NULL)
		      : NULL;

	print_check(!detail, false, "stubs",
		    detail ?: "a launched command can be patched, so that its calls take no trap");
}

static struct error *check_features(const struct tracer *tracer)
{
	const struct single_probes *singles = tracer_single_probes(tracer);
	bool has_btf = tracer_features(tracer)->btf;
	bool lockless = tracer_features(tracer)->lockless_uprobes;
	AUTO(error) struct error *no_single_probes = check_perf_events();
	struct error *err = singles ? TAKE(no_single_probes) : NULL;
	g_autofree char *one_by_one = g_strdup_printf(
		"absent, so a plan has at most %u probes and detaching is slow; use Linux 6.10 or later",
		singles ? singles->limit : 0);

	print_check(!err, true, "uprobes", err ? "cannot be created" : "can be created");
	print_check(!singles, false, "uprobe_multi",
		    singles ? one_by_one : "probes are placed and removed in bulk");
	print_check(
		has_btf, false, "BTF",
		has_btf ? "the kernel describes its types"
			: "absent, or no BPF JIT, so an attach cannot rebuild live stacks; use a kernel with CONFIG_DEBUG_INFO_BTF");
	print_check(
		lockless, false, "lockless_uprobes",
		lockless
			? "a site can be linked while a thread waits in it"
			: "absent or unknown, so a thread stops waiting at a site that has to be linked; use Linux 6.12 or later, with BTF");
	check_stubs(tracer_features(tracer));
	if (trial_nop5.site)
		check_x86_hazards();
	return err;
}

struct error *command_doctor(const struct config *config)
{
	struct tracer_options options = { .buffer_bytes = 4096,
					  .probe_capacity = 1,
					  .sched_events = true,
					  .uretprobes = true,
					  .verbose = config->record.verbose };
	AUTO(tracer) struct tracer *tracer = NULL;
	struct utsname system = { 0 };

	uname(&system);
	printf("Linux %s on %s\n", system.release, system.machine);
	check_capabilities();
	check_kernel();
	privileges_raise_file_limit();
	struct error *err = tracer_new(&options, &tracer);

	print_check(!err, true, "BPF",
		    err ? "the programs could not be tried or did not load" : "the programs load");
	if (!err)
		err = check_features(tracer);
	fflush(stdout);
	return err;
}
