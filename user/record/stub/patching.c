#include "user/record/stub/patching.h"

#include "user/plan/model/function_plan.h"
#include "user/record/stub/idle_writes.h"
#include "user/record/stub/idleness.h"
#include "user/record/stub/live_writes.h"
#include "user/record/stub/rows.h"
#include "user/record/stub/spaces.h"
#include "user/record/stub/stub_code.h"

/* Of a stub and a row, on average. */
#define BYTES_PER_PROBE 128
#define RESERVED_FRACTION 16

/* The probes that one module of one space is given at once. */
struct batch {
	struct stub_source *stubs;
	struct stubbed_process *stubbed;
	struct family *family;
	struct patched_module *module;
	GPtrArray *probes;
	GPtrArray *chosen; /* the new patches */
	struct idleness idleness;
	struct probe guards[2]; /* by enum stub_mode, from STUB_GUARDS_PRCTL */
};

static uint8_t *engine_of(const struct batch *batch, const struct probe *probe)
{
	return ARRAY_SLOT(uint8_t, batch->stubbed->space->engines, probe->id);
}

static bool is_guard(const struct batch *batch, const struct probe *probe)
{
	return probe == &batch->guards[0] || probe == &batch->guards[1];
}

static void add_guards(struct batch *batch)
{
	static const char *const names[] = { "prctl", "syscall" };
	struct module *module = batch->module->code.module;

	if (!module->is_stdlib && (module->binary->has_interpreter || !module->is_program))
		return;
	ARRAY_FOREACH (const struct symbol, symbol, symtab_symbols(module->symtab)) {
		for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
			if (batch->guards[i].owner || !g_str_equal(symbol->name, names[i]))
				continue;
			batch->guards[i] = (struct probe){ .address = symbol->address,
							   .owner = plan_function_at(
								   module, symbol->address) };
			g_ptr_array_add(batch->probes, &batch->guards[i]);
		}
	}
}

/* A library that comes back has kept its uprobes. */
static void gather_probes(struct batch *batch)
{
	struct patched_module *module = batch->module;
	GPtrArray *all = module->code.module->plan->probes;

	for (; module->placed < all->len; module->placed++) {
		struct probe *probe = all->pdata[module->placed];

		if (*engine_of(batch, probe) == BY_UPROBE)
			code_bitmap_set(&module->code.taken, probe->address, 1, true);
		else
			g_ptr_array_add(batch->probes, probe);
	}
}

/* Forks, and a library that is loaded again and again, would otherwise fill the area. */
static void reuse_patches(struct batch *batch)
{
	struct family *family = batch->family;
	struct patched_module *module = batch->module;
	bool may_recur = family->spaces > 1 || !module->code.module->is_program;

	for (unsigned i = 0; i < batch->chosen->len; i++) {
		struct patch *patch = batch->chosen->pdata[i];
		void *key = KEY(module->bias + patch->start);
		struct patch *earlier = g_hash_table_lookup(family->reusable, key);

		if (earlier && patches_are_alike(patch, earlier)) {
			g_hash_table_insert(module->code.patches, KEY(patch->start), earlier);
			earlier->is_live = patch->is_live;
			batch->chosen->pdata[i] = earlier;
			patch_free(patch);
			continue;
		}
		g_ptr_array_add(family->patches, patch);
		if (may_recur)
			g_hash_table_insert(family->reusable, key, patch);
	}
}

static bool reports(const struct batch *batch, const struct patch *patch, const struct probe *probe)
{
	for (const GSList *item = patch->rows; item; item = item->next) {
		const struct stub_row *row = item->data;

		if (row->address == batch->module->bias + probe->address &&
		    (row->mode >= STUB_GUARDS_PRCTL) == is_guard(batch, probe))
			return true;
	}
	return false;
}

static struct stub_row *add_row(struct batch *batch, const struct probe *probe)
{
	if (!is_guard(batch, probe))
		return rows_add(batch->stubs, batch->family, batch->module, probe);
	struct stub_row *row = stub_area_allocate(batch->module->area, sizeof(*row));

	if (row)
		*row = (struct stub_row){ .address = batch->module->bias + probe->address,
					  .mode = STUB_GUARDS_PRCTL + (probe - batch->guards) };
	return row;
}

static void note_full_area(const struct batch *batch)
{
	outcome_note(
		batch->stubs->source.outcome,
		"the stubs of %s ran out of room, so some calls are missing; use --engine=uprobe",
		batch->module->code.module->binary->name);
}

/* A probe may fall among instructions that have moved already. */
static void add_rows(struct batch *batch)
{
	POINTERS_FOREACH (const struct probe, probe, batch->probes) {
		struct patch *patch = patched_code_find(&batch->module->code, probe->address);

		if (!patch || reports(batch, patch, probe))
			continue;
		struct stub_row *row = add_row(batch, probe);

		if (row)
			patch->rows = g_slist_prepend(patch->rows, row);
		if (!row || (patch->stub && !stub_code_add(batch->module, patch, row)))
			note_full_area(batch);
	}
}

static void write_patches(struct batch *batch)
{
	struct patched_module *module = batch->module;
	g_autoptr(GPtrArray) idle = g_ptr_array_sized_new(batch->chosen->len);
	g_autoptr(GPtrArray) live = g_ptr_array_new();
	struct idle_writer writer = { module, batch->stubbed->space->memory_fd,
				      batch->stubs->source.waits->board, idleness_lasts,
				      &batch->idleness };
	unsigned before = module->written->len;
	bool has_all_stubs = true;

	POINTERS_FOREACH (struct patch, patch, batch->chosen) {
		has_all_stubs &= patch->stub || stub_code_write(module, patch);
		if (has_all_stubs)
			g_ptr_array_add(patch->is_live ? live : idle, patch);
	}
	idle_writes_apply(&writer, idle, module->written);
	live_writes_apply(batch->stubs->source.tracer, batch->stubbed, module, live,
			  module->written);
	if (module->written->len - before == batch->chosen->len)
		return;
	g_autoptr(GHashTable) written = table_new(NULL);

	for (unsigned i = before; i < module->written->len; i++)
		g_hash_table_add(written, module->written->pdata[i]);
	POINTERS_FOREACH (const struct patch, patch, batch->chosen) {
		if (!g_hash_table_contains(written, patch))
			patched_code_remove(&module->code, patch);
	}
}

static void settle_engines(struct batch *batch)
{
	struct patched_code *code = &batch->module->code;

	POINTERS_FOREACH (struct probe, probe, batch->probes) {
		if (is_guard(batch, probe))
			continue;
		uint8_t *engine = engine_of(batch, probe);
		bool has_stub = patched_code_find(code, probe->address);

		if (!has_stub && *engine == BY_STUB)
			g_ptr_array_add(batch->stubbed->process->unstubbed, probe);
		*engine = has_stub ? BY_STUB : BY_UPROBE;
		code_bitmap_set(&code->taken, probe->address, 1, true);
		if (has_stub)
			outcome_count_stub(batch->stubs->source.outcome, probe);
	}
}

/* The last of an area is kept for probes that fall among moved instructions. */
static bool has_room(const struct batch *batch)
{
	const struct stub_area *area = batch->module->area;

	return area &&
	       (size_t)(area->room.end - area->room.next) >
		       area->size / RESERVED_FRACTION + batch->probes->len * BYTES_PER_PROBE;
}

static void place_module(struct stub_source *stubs, struct stubbed_process *stubbed,
			 struct patched_module *module)
{
	g_autoptr(GPtrArray) probes = g_ptr_array_new();
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	struct batch batch = { stubs,
			       stubbed,
			       stubbed->space->family,
			       module,
			       probes,
			       chosen,
			       .idleness = { stubs, stubbed, module } };
	struct patch_timing timing = { idleness_of_function, idleness_was_interrupted,
				       &batch.idleness };

	gather_probes(&batch);
	if (module->is_new)
		add_guards(&batch);
	if (probes->len && has_room(&batch) && stubbed->space->memory_fd >= 0 &&
	    module->code.module != stubbed->process->copied_module)
		patches_choose(&module->code, probes, &timing, chosen);
	reuse_patches(&batch);
	add_rows(&batch);
	write_patches(&batch);
	settle_engines(&batch);
	idleness_clear(&batch.idleness);
	waits_note_progress(stubs->source.waits);
}

static void place_process(struct stub_source *stubs, struct stubbed_process *stubbed)
{
	GArray *mappings = process_code_mappings(stubbed->process->code);
	struct patched_module *module;
	uint64_t bias;

	/* A file may be mapped twice, but only the loader's mapping is run. */
	ARRAY_FOREACH (const struct mapping, mapping, mappings) {
		if (!mapping->module || !mappings_bias(mappings, mapping->module, &bias) ||
		    bias != mapping->bias)
			continue;
		module = space_module(stubbed->space, mapping);
		if (module->is_new || module->placed < mapping->module->plan->probes->len)
			place_module(stubs, stubbed, module);
		module->bodies_seen = stubs->source.plan->bodies_planned;
		module->is_new = false;
	}
}

/* The uprobe source counts these probes among those that it places. */
unsigned patching_place(struct source *source, struct process *process,
			G_GNUC_UNUSED unsigned limit)
{
	struct stub_source *stubs = (struct stub_source *)source;
	struct stubbed_process *stubbed = stubbed_process_of(stubs, process->pid);

	if (stubbed)
		place_process(stubs, stubbed);
	if (source->plan->concerns_all_processes) {
		VALUES_FOREACH (struct stubbed_process, other, source->processes)
			place_process(stubs, other);
	}
	return 0;
}
