#include "user/record/collect/process.h"

#include <fcntl.h>
#include <tracer.skel.h>

#include "user/base/containers.h"
#include "user/base/units.h"
#include "user/plan/ahead.h"
#include "user/plan/body.h"
#include "user/proc/proc.h"
#include "user/record/overhead/governor.h"
#include "user/record/uprobe/copied_code.h"
#include "user/record/uprobe/known.h"
#include "user/record/uprobe/links.h"
#include "user/record/uprobe/usdt.h"
#include "user/unwind/unwind.h"

/* The loader's probe reports libraries, so an unknown address is nearly always new JIT code. */
#define REFRESH_INTERVAL_NS (100 * NS_PER_MS)
/* Placing these takes about as long as a few waits. */
#define PROBES_AHEAD_OF_A_WAIT 128
#define MAX_SPACE 0xffffff

static void refresh_mappings(void *context)
{
	struct process *process = context;

	if (now_ns() - process->last_refresh > REFRESH_INTERVAL_NS)
		process_reload_modules(process);
}

struct process *process_new(struct recording *recording, int pid)
{
	struct process *process = g_new0(struct process, 1);

	process->recording = recording;
	process->pid = pid;
	process->space = recording->last_space = recording->last_space % MAX_SPACE + 1;
	process->memory_fd = proc_open(pid, "mem", O_RDONLY);
	process->map = memory_map_new(recording->plan->anonymous,
				      &(struct address_source){ refresh_mappings, process });
	process->links = links_new(recording->tracer, pid, process->space,
				   governor_muting(recording->governor));
	tracer_expect_holds(recording->tracer, pid, true);
	process->parked = parked_new();
	process->trace_addresses = table_new(g_free);
	process->known = known_new(process);
	g_hash_table_insert(recording->processes, KEY(pid), process);
	return process;
}

/* NULL if they were taken already. */
static struct links *take_links(struct process *process)
{
	if (process->links && links_refused_count(process->links))
		outcome_note(
			process->recording->outcome,
			"the kernel refused %u probes; the calls around them are marked as muted",
			links_refused_count(process->links));
	return TAKE(process->links);
}

void process_free(struct process *process)
{
	struct recording *recording = process->recording;

	if (process->lapse)
		outcome_note(
			recording->outcome,
			"the probes of process %d went with an exiting thread and were placed again; the calls in between are missing",
			process->pid);
	if (process->session)
		writer_end_session(process->session);
	links_free(take_links(process), recording->leftovers);
	tracer_expect_holds(recording->tracer, process->pid, false);
	usdt_detach(process);
	g_clear_pointer(&process->categories, g_hash_table_unref);
	known_free(process->known);
	g_hash_table_remove(recording->processes, KEY(process->pid));
	g_hash_table_unref(process->trace_addresses);
	unwinder_free(process->unwinder);
	parked_free(process->parked);
	memory_map_free(process->map);
	fd_cleanup(&process->memory_fd);
	g_free(process->exe_path);
	g_free(process);
}

static const struct mapping *program_mapping(GArray *mappings)
{
	ARRAY_FOREACH (const struct mapping, mapping, mappings) {
		if (mapping->module && mapping->module->is_program)
			return mapping;
	}
	return NULL;
}

/* Records are read after the fact: the process may have ended or run another program since. */
static bool is_same_image(const struct process *process, GArray *mappings)
{
	const struct mapping *before = program_mapping(memory_map_mappings(process->map)),
			     *now = program_mapping(mappings);

	return mappings->len &&
	       (!before || (now && now->module == before->module && now->bias == before->bias));
}

void process_reload_modules(struct process *process)
{
	g_autoptr(GArray) mappings = NULL;
	AUTO(error)
	struct error *err =
		loaded_files_of_process(process->recording->files, process->pid, &mappings);

	process->last_refresh = now_ns();
	if (err)
		outcome_note(process->recording->outcome, "not traced: %s", error_text(err));
	if (!is_same_image(process, mappings))
		return;
	bool has_more = mappings->len > memory_map_mappings(process->map)->len;
	bool lost_some = memory_map_set(process->map, mappings);

	if (lost_some)
		known_forget(process->known);
	if (has_more)
		known_expect_more(process->known);
	unwinder_free(TAKE(process->unwinder));
}

void process_update_command_line(struct process *process)
{
	g_autofree char *command_line = proc_read_list(process->pid, "cmdline");

	if (process->session && *command_line)
		writer_set_command_line(process->session, command_line);
}

void process_begin(struct process *process, uint64_t time, const struct process *parent)
{
	/* A child that has already run another program is caught up with at that record. */
	if (parent)
		memory_map_set(process->map, memory_map_mappings(parent->map));
	else
		process_reload_modules(process);
	process->exe_path = parent ? g_strdup(parent->exe_path) : proc_exe_path(process->pid);
	process->start_time = time;
	process->session = writer_add_session(process->recording->writer, time, process->pid,
					      parent ? parent->pid : 0,
					      process->exe_path ? process->exe_path : "[ended]");
	process_update_command_line(process);
	if (!process->recording->plan->is_empty)
		copied_code_avoid(process);
}

/* NULL if the links of an earlier run of its program would not do. */
static const struct module *program_to_keep(const struct process *process)
{
	const struct recording *recording = process->recording;
	const struct mapping *mapping = program_mapping(memory_map_mappings(process->map));

	/* USDT links are made anew, and only a new space tells the old ones' events apart. */
	if (!mapping || !recording->launch || recording->plan->events ||
	    tracer_single_probes(recording->tracer))
		return NULL;
	/* This time node may copy its code, or a library come that uretprobes would crash. */
	return mapping->module->has_v8 || recording->plan->options.uretprobes ? NULL
									      : mapping->module;
}

struct kept_links process_keep_links(struct process *process)
{
	return (struct kept_links){ program_to_keep(process), take_links(process), process->space };
}

void process_take_links(struct process *process, struct kept_links kept)
{
	/* They are no leftovers, since they still fire if the process maps those files again. */
	if (!kept.program || program_to_keep(process) != kept.program)
		return links_free(kept.links, NULL);
	links_free(process->links, NULL);
	process->links = kept.links;
	process->space = kept.space;
}

bool process_lags(const struct process *process)
{
	ARRAY_FOREACH (const struct mapping, mapping, memory_map_mappings(process->map)) {
		if (mapping->module && links_lag(process->links, mapping->module))
			return true;
	}
	return false;
}

static unsigned place_probes(struct process *process, unsigned limit)
{
	g_autoptr(GPtrArray) placed = g_ptr_array_new();

	ARRAY_FOREACH (const struct mapping, mapping, memory_map_mappings(process->map)) {
		if (mapping->module && placed->len < limit &&
		    links_lag(process->links, mapping->module))
			recording_fail(
				process->recording,
				links_catch_up(process->links, mapping->module, limit, placed));
	}
	if (placed->len && process->cannot_grow)
		outcome_note(
			process->recording->outcome,
			"the main thread of process %d exited, after which the kernel places no new probes; calls beneath marked ones are missing",
			process->pid);
	if (!process_lags(process))
		known_add_planned(process->known, placed);
	return placed->len;
}

/* An entry probe can lie on a call or a jump, whose target it reads only once that is planned. */
static bool may_change(const struct probe *probe)
{
	const struct body *body = probe->owner->body;

	if (probe->spec.flags & PROBE_HOLD_VALUES)
		return true;
	if (!body || !(probe->roles & ROLE_ENTRY) || (probe->spec.flags & PROBE_READ_TARGET))
		return false;
	ARRAY_FOREACH (const struct site, site, body->sites) {
		if (site->at.address == probe->address)
			return site->kind != SITE_LEAVE;
	}
	return false;
}

static struct probe_spec row_of(const struct probe *probe)
{
	struct probe_spec spec = probe->spec;

	spec.flags |= (probe->roles & ROLE_ENTRY ? EFFECT_ENTRY : 0) |
		      (probe->roles & ROLE_CALL ? EFFECT_CALL : 0) |
		      (probe->roles & ROLE_TAIL ? EFFECT_TAIL : 0) |
		      (probe->roles & ROLE_LEAVE ? EFFECT_LEAVE : 0) |
		      (may_change(probe) ? PROBE_MAY_CHANGE : 0);
	return spec;
}

static void publish(struct tracer *tracer, const struct probe *probe)
{
	tracer_publish(tracer, probe->id, (struct probe_spec[]){ row_of(probe) });
}

static void publish_value_sets(struct recording *recording)
{
	const struct value_set *set;

	for (; (set = value_sets_at(recording->plan->value_sets, recording->published_sets));
	     recording->published_sets++)
		if (bpf_map__update_elem(tracer_skeleton(recording->tracer)->maps.value_sets,
					 &recording->published_sets, sizeof(uint32_t), set,
					 sizeof(*set), BPF_ANY))
			break;
}

void process_publish_gains(struct process *process, const struct probe *probe)
{
	publish_value_sets(process->recording);
	tracer_publish_gains(process->recording->tracer, probe->id,
			     (struct probe_spec[]){ row_of(probe) });
}

unsigned process_catch_up(struct process *process, unsigned limit)
{
	struct recording *recording = process->recording;
	struct plan *plan = recording->plan;

	usdt_catch_up(process);
	publish_value_sets(recording);
	for (; recording->published < plan->probes->len; recording->published++)
		publish(recording->tracer, plan->probes->pdata[recording->published]);
	unsigned placed = place_probes(process, limit);

	if (plan->concerns_all_processes) {
		VALUES_FOREACH (struct process, other, recording->processes)
			place_probes(other, limit);
	}
	plan->concerns_all_processes = false;
	/* A probe in place takes on new roles only now that the probes they rely on are there too.
	 */
	POINTERS_FOREACH (struct probe, probe, plan->changed) {
		publish(recording->tracer, probe);
		probe->changed = false;
	}
	g_ptr_array_set_size(plan->changed, 0);
	return placed;
}

/* An attached thread waits too briefly for more, and single probes are too slow to remove. */
static bool plans_ahead(const struct recording *recording)
{
	return recording->launch && !tracer_single_probes(recording->tracer);
}

/* Places what was just planned, along with what is likely to be needed next. */
static bool place_growth(struct process *process)
{
	struct plan *plan = process->recording->plan;

	known_plan_reuse(process->known);
	if (plans_ahead(process->recording))
		plan_grow_beneath_changes(plan, PROBES_AHEAD_OF_A_WAIT);
	unsigned placed = process_catch_up(process, G_MAXUINT);

	known_reuse(process->known);
	if (plan->full)
		outcome_note(
			process->recording->outcome,
			"the plan reached its limit of %u probes and stopped growing; lower -D",
			plan->capacity);
	return placed;
}

void process_prepare(struct process *process)
{
	place_growth(process);
}

bool process_grow(struct process *process, struct probe *probe, uint64_t target,
		  uint64_t return_address)
{
	bool placed = place_growth(process);

	known_add_wait(process->known, probe, target, return_address);
	return placed;
}

static void know_return(void *known, const struct probe *entry, uint64_t return_address)
{
	known_add(known, entry, 0, return_address);
}

void process_plan_ahead(struct process *process)
{
	plan_watch_known_callers(process->recording->plan, process->map, know_return,
				 process->known);
	plan_grow_ahead(process->recording->plan, process->map, GROW_AHEAD_BUDGET);
}

void process_close_gap(struct process *process)
{
	process_reload_modules(process);
	process_catch_up(process, G_MAXUINT);
}
