#include "user/record/stub/rows.h"

#include <string.h>

#include "user/plan/patch/limits.h"

/* The others read through pointers that may be bad, which only BPF can do safely. */
#define LOGGED_ROLES                                                                               \
	(ROLE_ENTRY | ROLE_CALL | ROLE_TAIL | ROLE_RESUME | ROLE_LEAVE | ROLE_CATCH | ROLE_THROW | \
	 ROLE_SETJMP | ROLE_HIDES_CALLS | ROLE_EVENT | ROLE_EVENT_END)
#define TRAPPING_FLAGS (PROBE_HOLD_ALWAYS | PROBE_READ_STACK)

struct stub_row *rows_add(struct stub_source *stubs, struct family *family,
			  const struct patched_module *module, const struct probe *probe)
{
	struct stub_row *row = stub_area_allocate(module->area, sizeof(*row));

	if (!row)
		return NULL;
	*row = (struct stub_row){ .address = module->bias + probe->address,
				  .probe = probe->id,
				  .mode = STUB_IS_SILENT };
	GSList **rows = ARRAY_SLOT(GSList *, family->rows, probe->id);

	*rows = g_slist_prepend(*rows, row);
	g_ptr_array_add(stubs->silent_rows, row);
	g_ptr_array_add(stubs->silent_rows, family);
	return row;
}

/* Returns 0 if only BPF can read these values. */
static uint64_t share_value_set(const struct plan *plan, struct family *family, unsigned id)
{
	uint64_t address = (uintptr_t)g_hash_table_lookup(family->value_sets, KEY(id));
	const struct value_set *set = value_sets_at(plan->value_sets, id);
	struct stub_area *area = &family->memory->areas[0];

	if (address)
		return address;
	for (unsigned i = 0; i < set->count; i++) {
		if (set->reads[i].source >= VALUE_V8_HANDLE)
			return 0;
	}
	struct value_set *copy = stub_area_allocate(area, sizeof(*set));

	if (!copy)
		return 0;
	*copy = *set;
	g_hash_table_insert(family->value_sets, KEY(id), KEY(stub_area_address(area, copy)));
	return stub_area_address(area, copy);
}

static bool target_may_fault(const struct probe *probe)
{
	const struct operand *target = &probe->spec.target;

	return (probe->spec.flags & PROBE_READ_TARGET) && target->in_memory &&
	       target->base != probe->owner->module->binary->arch->pc_register;
}

uint64_t rows_simple_form(const struct arch_ops *arch, const struct stub_row *row)
{
	const struct probe_spec *spec = &row->spec;
	const struct operand *frame = &spec->frame, *target = &spec->target;
	bool has_target = spec->flags & PROBE_READ_TARGET;
	uint64_t contents =
		row->probe | (sizeof(struct stub_record) / sizeof(uint64_t) + has_target)
				     << STUB_RECORD_WORDS_SHIFT;

	if (row->values || (spec->flags & ~PROBE_READ_TARGET) || frame->in_memory ||
	    frame->index != REGISTER_NONE ||
	    (frame->base != arch->stack_register && frame->base != arch->frame_register) ||
	    (has_target &&
	     (target->base != arch->pc_register || spec->condition != CONDITION_ALWAYS)))
		return 0;
	contents |= (frame->base == arch->frame_register ? STUB_SIMPLE_FROM_FRAME_POINTER : 0) |
		    (has_target ? STUB_RECORD_HAS_TARGET : 0) |
		    (has_target && target->in_memory ? STUB_SIMPLE_TARGET_IN_MEMORY : 0);
	return contents << 32 | (uint32_t)(frame->displacement + spec->frame_addend);
}

static void publish(const struct plan *plan, struct family *family, struct stub_row *row)
{
	const struct probe *probe = plan->probes->pdata[row->probe];
	uint64_t values =
		probe->spec.values ? share_value_set(plan, family, probe->spec.values) : 0;
	bool traps = (probe->roles & ~LOGGED_ROLES) || (probe->spec.flags & TRAPPING_FLAGS) ||
		     (probe->spec.values && !values) ||
		     (target_may_fault(probe) && module_keeps_faults(probe->owner->module));

	__atomic_store_n(&row->simple, 0, __ATOMIC_RELEASE);
	if (traps) {
		__atomic_store_n(&row->mode,
				 probe->roles & ROLE_LONGJMP ? STUB_TRAPS_AT_LONGJMP : STUB_TRAPS,
				 __ATOMIC_RELEASE);
		return;
	}
	__atomic_store_n(&row->values, values, __ATOMIC_RELEASE);
	probe_spec_update(&row->spec, probe->spec, false);
	__atomic_store_n(&row->mode, STUB_LOGS, __ATOMIC_RELEASE);
	__atomic_store_n(&row->simple, rows_simple_form(probe->owner->module->binary->arch, row),
			 __ATOMIC_RELEASE);
}

/* A probe that ends calls goes first, and so does a callee, which was planned after its caller. */
static void end_silence(struct stub_source *stubs, bool only_ends)
{
	const struct plan *plan = stubs->source.plan;
	GPtrArray *silent = stubs->silent_rows;

	for (unsigned i = silent->len; i > 0; i -= 2) {
		struct stub_row *row = silent->pdata[i - 2];
		const struct probe *probe = plan->probes->pdata[row->probe];

		if (row->mode == STUB_IS_SILENT &&
		    !(only_ends && (probe->roles & (ROLE_ENTRY | ROLE_CALL | ROLE_TAIL))))
			publish(plan, silent->pdata[i - 1], row);
	}
}

void rows_publish(struct source *source)
{
	struct stub_source *stubs = (struct stub_source *)source;

	end_silence(stubs, true);
	POINTERS_FOREACH (struct family, family, stubs->families) {
		POINTERS_FOREACH (const struct probe, probe, source->plan->changed) {
			for (GSList *item =
				     probe->id < family->rows->len
					     ? g_array_index(family->rows, GSList *, probe->id)
					     : NULL;
			     item; item = item->next) {
				if (((struct stub_row *)item->data)->mode != STUB_IS_SILENT)
					publish(source->plan, family, item->data);
			}
		}
	}
	end_silence(stubs, false);
	g_ptr_array_set_size(stubs->silent_rows, 0);
}

/* An address that finds no free slot is left to BPF, at the cost of a trap each time. */
void rows_set_planned(struct source *source, struct process *process, const struct planned_key *key,
		      int depth_left)
{
	const struct stubbed_process *stubbed =
		stubbed_process_of((struct stub_source *)source, process->pid);

	if (!stubbed)
		return;
	uint64_t hash = stub_planned_hash(key->address, key->space, key->hold);
	__u64 *slots = &stubbed->space->family->memory->code->planned[stub_planned_slot(hash)];
	__u64 *chosen = NULL;

	for (__u64 *slot = slots; slot < slots + STUB_SLOTS_TRIED; slot++) {
		if ((*slot ^ hash) <= STUB_PLANNED_DEPTH || (!*slot && !chosen))
			chosen = slot;
	}
	if (chosen)
		__atomic_store_n(chosen, depth_left == NOT_PLANNED ? 0 : hash | depth_left,
				 __ATOMIC_RELEASE);
}
