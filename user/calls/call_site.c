#include "user/calls/call_site.h"

#include "user/base/containers.h"
#include "user/binary/debug/source_lines.h"
#include "user/plan/sites/body.h"

/* A probe on a call or a jump, or else an entry probe and the place that the call returns to. */
struct site_key {
	const struct probe *probe;
	struct function *caller;
	uint64_t return_address; /* in the caller's module; 0 if the caller jumped */
};

struct call_sites {
	GHashTable *found; /* struct call_site, by struct site_key */
};

static guint hash_key(const void *pointer)
{
	const struct site_key *key = pointer;

	return key->probe->id * 31 + key->return_address;
}

static gboolean keys_equal(const void *a, const void *b)
{
	const struct site_key *first = a, *second = b;

	return first->probe == second->probe && first->caller == second->caller &&
	       first->return_address == second->return_address;
}

struct call_sites *call_sites_new(void)
{
	struct call_sites *sites = g_new(struct call_sites, 1);

	sites->found = g_hash_table_new_full(hash_key, keys_equal, g_free, g_free);
	return sites;
}

void call_sites_free(struct call_sites *sites)
{
	g_hash_table_unref(sites->found);
	g_free(sites);
}

/* `end` follows the instruction. With 0, only the function is known. */
static struct call_site describe(struct function *caller, uint64_t end)
{
	struct module *module = caller->module;
	struct call_site site = { .caller = caller->selection->name };

	if (!end)
		return site;
	/* A cold piece can lie before its function. */
	site.offset = end > caller->address ? end - caller->address : 0;
	site.file = go_table_source(frames_go_table(module_frames(module)), end - 1, &site.line);
	if (!site.file && module->units)
		site.file = source_lines_at(module->units, end - 1, &site.line);
	return site;
}

static bool leads_to(struct function *named, const struct function *callee)
{
	return named == callee || named->import || function_shown(named) == callee;
}

/* The end of the only jump by which `caller` can reach `callee`, or 0. */
static uint64_t only_jump(struct function *caller, const struct function *callee)
{
	const struct body *body = function_body(caller);
	uint64_t end = 0;

	for (unsigned i = 0; body && i < body->sites->len; i++) {
		const struct site *site = &g_array_index(body->sites, struct site, i);
		struct function *named = site_callee(caller->module, site);

		if (site->kind != SITE_TAIL ||
		    (named && named != callee && !g_str_equal(named->name, callee->name)))
			continue;
		if (end)
			return 0;
		end = site->end;
	}
	return end;
}

/* A probe can come a few instructions before its call. */
static uint64_t probed_site(const struct probe *probe)
{
	const struct body *body = function_body(probe->owner);

	for (unsigned i = 0; body && i < body->sites->len; i++) {
		const struct site *site = &g_array_index(body->sites, struct site, i);

		if (site->kind != SITE_LEAVE && site->at.address == probe->address)
			return site->end;
	}
	return 0;
}

static struct call_site locate(const struct site_key *key)
{
	struct function *caller = key->caller, *callee = key->probe->owner;

	if (!caller)
		return describe(key->probe->owner, probed_site(key->probe));
	if (!key->return_address)
		return describe(caller, only_jump(caller, callee));
	const struct body *body = function_body(caller);
	const struct site *call = body ? body_call_before(body, key->return_address) : NULL;
	struct function *named = call ? site_callee(caller->module, call) : NULL;

	/* After a tail call, the return address is that of the call to the function that jumped. */
	return named && !leads_to(named, callee) ? describe(named, only_jump(named, callee))
						 : describe(caller, key->return_address);
}

/* Returns false if the caller is not known. */
static bool find_caller(struct process_code *code, GArray *frames, struct site_key *key)
{
	const struct frame *frame = ARRAY_LAST(struct frame, frames);
	uint64_t own;

	if (frame->tail_depth && frames->len > 1) {
		key->caller = frame[-1].callee.actual;
		return key->caller && key->caller->module->binary;
	}
	struct module *module = frame->return_address && !frame->is_handler
					? process_code_find(code, frame->return_address - 1, &own)
					: NULL;

	if (!module)
		return false;
	key->caller = plan_function_at(module, own);
	key->return_address = own + 1;
	return true;
}

const struct call_site *call_sites_find(struct call_sites *sites, struct process_code *code,
					GArray *frames, const struct probe *probe,
					enum seen_at seen_at)
{
	struct site_key key = { .probe = probe };

	if ((probe->roles & JS_ROLES) ||
	    (seen_at == SEEN_AT_ENTRY && !find_caller(code, frames, &key)))
		return NULL;
	struct call_site *site = g_hash_table_lookup(sites->found, &key);

	if (!site) {
		site = g_new(struct call_site, 1);
		*site = locate(&key);
		g_hash_table_insert(sites->found, g_memdup2(&key, sizeof(key)), site);
	}
	return site;
}
