#include "user/events/v8_hooks.h"

#include "arch/x86_64/registers.h"

#define INTERNAL "_ZN2v88internal"
#define TRACING "_ZN2v88platform7tracing"
#define SCOPE "_ZN4node21InternalCallbackScope"
/* V8's builtins take their second argument there. */
#define HANDLER_REGISTER X86_64_RBX

const struct v8_event v8_events[] = {
	{ "v8:gc", "V8's garbage collections, as spans", true },
	{ "v8:compile", "V8's compilations, as spans", true },
	{ "v8:deopt", "V8's returns from optimised code to the interpreter", false },
	{ "v8:trace", "the trace events that node's --trace-event-categories enables", true },
	{ "node:callback", "the event loop's callbacks with their ticks and jobs, as spans", true },
	{ "node:job", "promise jobs, as spans", true },
	{ "node:pool", "the thread pool's requests: who submitted each, its wait and its run",
	  true },
	{ NULL },
};

static const char *const collectors[] = { "scavenge", "mark-compact", "minor-mark", NULL };
static const char *const deoptimisations[] = { "eager", "lazy", NULL };

/* Where arguments are read, the name includes their types, so that another V8 does not match. */
static const struct v8_hook hooks[] = {
	{ INTERNAL "4Heap24PerformGarbageCollectionENS0_16GarbageCollectorE", "v8:gc", HOOK_SPAN,
	  NULL, "-k", collectors },
	{ INTERNAL "8Compiler30GetSharedFunctionInfoForScriptE", "v8:compile", HOOK_SPAN, "script",
	  "", NULL },
	{ INTERNAL "8Compiler44GetSharedFunctionInfoForScriptWithCachedDataE", "v8:compile",
	  HOOK_SPAN, "cached script", "", NULL },
	{ INTERNAL "8Compiler18GetWrappedFunctionE", "v8:compile", HOOK_SPAN, "module", "", NULL },
	{ INTERNAL "8Compiler19GetFunctionFromEvalE", "v8:compile", HOOK_SPAN, "eval", "", NULL },
	{ INTERNAL "8Compiler7CompileEPNS0_7IsolateENS0_6HandleINS0_18SharedFunctionInfoE",
	  "v8:compile", HOOK_SPAN, "function", "", NULL },
	{ INTERNAL "8Compiler25CompileSharedWithBaselineE", "v8:compile", HOOK_SPAN, "baseline", "",
	  NULL },
	{ INTERNAL "23OptimizedCompilationJob10ExecuteJobE", "v8:compile", HOOK_SPAN, "optimise",
	  "", NULL },
	{ INTERNAL "11Deoptimizer3NewEmNS0_14DeoptimizeKindEmi", "v8:deopt", HOOK_INSTANT, NULL,
	  "-k", deoptimisations },
	/* The controller's two AddTraceEvent functions both come here. */
	{ TRACING "11TraceObject10InitializeEcPKhPKcS6_", "v8:trace", HOOK_TRACE_EVENT, NULL,
	  "-pcs-i", NULL },
	{ TRACING "17TracingController24UpdateTraceEventDurationEPKhPKc", "v8:trace",
	  HOOK_TRACE_END, NULL, "-cs", NULL },
	{ TRACING "17TracingController11StopTracingEv", "v8:trace", HOOK_CATCH_UP, NULL, "", NULL },
	{ SCOPE "C2E", "node:callback", HOOK_SCOPE_OPEN, NULL, "o", NULL },
	{ "_ZN2v88Function4CallE", "node:callback", HOOK_SCOPE_CALL, NULL, "f", NULL },
	{ SCOPE "5CloseEv", "node:callback", HOOK_SCOPE_CLOSE, "ticks and jobs", "o", NULL },
	{ INTERNAL "9Execution16TryRunMicrotasksE", "node:job", HOOK_JOB_QUEUE, NULL, "", NULL },
	{ "uv_queue_work", "node:pool", HOOK_POOL_QUEUE_WORK, NULL, "-o", NULL },
};

const struct v8_hook hook_job = { NULL, "node:job", HOOK_JOB, NULL, "", NULL };
const struct v8_hook hook_thenable_job = { NULL, "node:job", HOOK_JOB, "thenable", "", NULL };
const struct v8_hook hook_job_batch = { NULL, "node:job", HOOK_SPAN, "batch", "", NULL };
const struct v8_hook hook_pool_submit = { NULL, "node:pool", HOOK_POOL_SUBMIT, NULL, "-o", NULL };
const struct v8_hook hook_pool_run = { NULL, "node:pool", HOOK_POOL_RUN, NULL, "o", NULL };
const struct v8_hook hook_pool_done = { NULL, "node:pool", HOOK_POOL_DONE, NULL, "o", NULL };

const struct v8_hook *v8_hook_for(const char *symbol)
{
	if (!g_str_has_prefix(symbol, "_ZN2v88") && !g_str_has_prefix(symbol, SCOPE) &&
	    !g_str_equal(symbol, "uv_queue_work"))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++) {
		if (g_str_has_prefix(symbol, hooks[i].symbol))
			return strchr(symbol, '.') ? NULL : &hooks[i];
	}
	return NULL;
}

void v8_hook_reads(const struct v8_hook *hook, const struct abi *abi, struct value_set *reads)
{
	struct abi_call call = { 0 };

	for (const char *letter = hook->arguments; *letter; letter++) {
		struct abi_type type =
			abi_scalar(ABI_INTEGER, *letter == 'i' ? sizeof(uint64_t) : abi->word_size);
		struct abi_place place = { 0 };

		abi->place_argument(&call, &type, &place);
		if (*letter == '-')
			continue;
		place.pieces[0].read.follow = *letter == 's' ? FOLLOW_C_STRING : FOLLOW_NOTHING;
		if (*letter == 'f')
			place.pieces[0].read.source = VALUE_V8_HANDLE;
		reads->reads[reads->count++] = place.pieces[0].read;
	}
}

bool v8_find_object(const struct binary *binary, const char *name, GElf_Sym *symbol)
{
	for (unsigned i = 0; i < 2; i++) {
		struct symbol_cursor cursor = elf_symbols(binary->elf, i ? SHT_SYMTAB : SHT_DYNSYM);

		while (symbol_cursor_next(&cursor)) {
			*symbol = cursor.symbol;
			if (symbol->st_shndx != SHN_UNDEF && g_str_equal(cursor.name, name))
				return true;
		}
	}
	return false;
}

/* Returns 0 if node's metadata lacks it. */
static uint16_t object_type(const struct binary *binary, const char *name)
{
	GElf_Sym symbol;
	uint16_t type = 0;
	const uint8_t *bytes = v8_find_object(binary, name, &symbol)
				       ? binary_bytes(binary, symbol.st_value, sizeof(type))
				       : NULL;

	if (bytes)
		memcpy(&type, bytes, sizeof(type));
	return type;
}

void v8_hook_read_handler(const struct binary *binary, struct value_set *reads)
{
	uint32_t function = object_type(
		binary, "v8dbg_type_JSAsyncFunctionObject__JS_ASYNC_FUNCTION_OBJECT_TYPE");
	uint32_t generator = object_type(
		binary, "v8dbg_type_JSAsyncGeneratorObject__JS_ASYNC_GENERATOR_OBJECT_TYPE");

	reads->reads[reads->count++] =
		(struct value_read){ .source = VALUE_V8_HANDLER,
				     .number = HANDLER_REGISTER,
				     .offset = function && generator ? generator << 16 | function
								     : 0 };
}

/* The letters are those of Chrome's trace event format. X is ended by a call of its own. */
static enum event_phase phase_of(char letter)
{
	switch (letter) {
	case 'B':
	case 'X':
		return EVENT_PHASE_BEGIN;
	case 'E':
		return EVENT_PHASE_END;
	case 'b':
	case 'S':
		return EVENT_PHASE_ASYNC_BEGIN;
	case 'e':
	case 'F':
		return EVENT_PHASE_ASYNC_END;
	default:
		return EVENT_PHASE_INSTANT;
	}
}

static void take_argument(const struct v8_hook *hook, char letter,
			  const struct value_sample *sample, struct v8_hit *hit)
{
	struct named_event *event = &hit->event;
	uint8_t narrow = sample->word;

	if (letter == 'k' && narrow < g_strv_length((char **)hook->kinds))
		event->title = hook->kinds[narrow];
	if (letter == 'p')
		event->phase = phase_of(narrow);
	if (letter == 'o')
		hit->object = sample->word;
	if (letter == 'f')
		hit->function = sample->word;
	if (letter == 'c')
		hit->category_flag = sample->word;
	if (letter == 's' && !sample->text_unreadable)
		event->title = memcpy(hit->name, sample->text, sample->text_length);
	if (letter == 'i' && event_phase_is_async(event->phase))
		event->id = sample->word;
}

bool v8_hook_describe(const struct v8_hook *hook, const struct value_sample *samples,
		      struct v8_hit *hit)
{
	*hit = (struct v8_hit){ .event = { .name = hook->event, .title = hook->title } };
	hit->event.phase = hook->role == HOOK_TRACE_END ? EVENT_PHASE_END : EVENT_PHASE_INSTANT;
	if (hook == &hook_job && samples->available)
		hit->function = samples->word;
	for (const char *letter = hook->arguments; *letter; letter++) {
		if (*letter == '-')
			continue;
		/* Metadata names a process or a thread. */
		if (*letter == 'p' && (!samples->available || (char)samples->word == 'M'))
			return false;
		if (samples->available)
			take_argument(hook, *letter, samples, hit);
		samples++;
	}
	return hook->role != HOOK_CATCH_UP;
}
