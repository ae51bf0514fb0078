#include "user/binary/stack_flow.h"

#include "user/base/containers.h"

#define UNKNOWN INT32_MIN

/* How far below the CFA the stack pointer and the frame pointer are. */
struct depths {
	int32_t stack;
	int32_t frame;
	bool reached;
};

struct step {
	struct instruction instruction; /* first, so that the array sorts by address */
	/* Both are from before it runs. `otherwise` holds if it is predicated and skipped. */
	struct depths depths;
	struct depths otherwise;
};

struct edge {
	struct step *to;
	struct depths depths;
};

struct stack_flow {
	const struct arch_ops *arch;
	GArray *steps;
	GPtrArray *pending;
	GArray *after_calls; /* struct edge: followed last, since a call may never return */
	bool is_sound;
};

static struct step *step_at(const struct stack_flow *flow, uint64_t address)
{
	struct step *step = array_floor(flow->steps, address);

	return step && step->instruction.address == address ? step : NULL;
}

static struct depths common(struct depths a, struct depths b)
{
	if (!a.reached || !b.reached)
		return a.reached ? a : b;
	return (struct depths){ a.stack == b.stack ? a.stack : UNKNOWN,
				a.frame == b.frame ? a.frame : UNKNOWN, true };
}

static bool merge(struct depths *known, struct depths more)
{
	struct depths before = *known;

	*known = common(before, more);
	return known->reached != before.reached || known->stack != before.stack ||
	       known->frame != before.frame;
}

static void propagate(struct stack_flow *flow, struct step *step, struct depths depths,
		      struct depths otherwise)
{
	if (!step)
		return;
	bool changed = merge(&step->depths, depths);

	if (merge(&step->otherwise, otherwise) || changed)
		g_ptr_array_add(flow->pending, step);
}

static int32_t raised(int32_t depth, int32_t amount)
{
	int32_t result;

	return depth == UNKNOWN || __builtin_sub_overflow(depth, amount, &result) ? UNKNOWN
										  : result;
}

static struct depths run(const struct instruction *instruction, struct depths before)
{
	struct depths after = before;

	if (instruction->changes_frame_pointer)
		after.frame = UNKNOWN;
	if (instruction->stack_effect == STACK_MOVED)
		after.stack = raised(before.stack, instruction->stack_amount);
	else if (instruction->stack_effect == STACK_FROM_FRAME_POINTER)
		after.stack = raised(before.frame, instruction->stack_amount);
	else if (instruction->stack_effect == STACK_INTO_FRAME_POINTER)
		after.frame = raised(before.stack, instruction->stack_amount);
	else if (instruction->stack_effect == STACK_LOST)
		after.stack = UNKNOWN;
	return after;
}

/* As in `popne {r4, lr}; bne elsewhere`, the two cases stay apart while the condition does. */
static void fall_through(struct stack_flow *flow, const struct instruction *instruction,
			 struct step *next, struct depths held, struct depths failed)
{
	unsigned difference = instruction->condition ^ next->instruction.condition;

	if (instruction->is_predicated && next->instruction.is_predicated &&
	    !instruction->changes_flags && difference <= 1)
		propagate(flow, next, difference ? failed : held, difference ? held : failed);
	else
		propagate(flow, next, common(held, failed), common(held, failed));
}

static void follow(struct stack_flow *flow, struct step *step)
{
	const struct instruction *instruction = &step->instruction;
	enum instruction_kind kind = instruction->kind;
	struct step *next = step < ARRAY_LAST(struct step, flow->steps) &&
					    step[1].instruction.address ==
						    instruction->address + instruction->size
				    ? step + 1
				    : NULL;
	struct depths after = run(instruction, step->depths), none = { 0 };
	bool goes_on = kind < INSTRUCTION_CALL ||
		       (kind == INSTRUCTION_BRANCH && !instruction->is_predicated);

	if (kind == INSTRUCTION_RETURN && after.reached && after.stack && after.stack != UNKNOWN)
		flow->is_sound = false;
	if (kind != INSTRUCTION_CALL && instruction->target)
		propagate(flow, step_at(flow, instruction->target), after, after);
	if (next && kind == INSTRUCTION_CALL)
		g_array_append_vals(flow->after_calls, &(struct edge){ next, after }, 1);
	if (next)
		fall_through(flow, instruction, next, goes_on ? after : none,
			     instruction->is_predicated ? step->otherwise : none);
}

static void follow_pending(struct stack_flow *flow)
{
	while (flow->pending->len)
		follow(flow, g_ptr_array_steal_index(flow->pending, flow->pending->len - 1));
}

/* Whether the edge joins a path of another depth, which shows that the call never returns. */
static bool contradicts(const struct stack_flow *flow, const struct edge *edge)
{
	const struct step *step = edge->to;

	while (!step->depths.reached && step->instruction.kind == INSTRUCTION_PADDING &&
	       step < ARRAY_LAST(struct step, flow->steps))
		step++;
	return step->depths.reached && step->depths.stack != UNKNOWN &&
	       edge->depths.stack != UNKNOWN && step->depths.stack != edge->depths.stack;
}

static void follow_from(struct stack_flow *flow, struct step *step, struct depths depths)
{
	propagate(flow, step, depths, depths);
	follow_pending(flow);
	ARRAY_FOREACH (const struct edge, edge, flow->after_calls) {
		if (!contradicts(flow, edge))
			propagate(flow, edge->to, edge->depths, edge->depths);
		follow_pending(flow);
	}
	g_array_set_size(flow->after_calls, 0);
}

/* The depths for code that no branch names, which is a jump table's case or a landing pad. */
static struct depths hidden_entry_depths(const struct stack_flow *flow, bool has_landing_pads)
{
	struct depths likely = { 0 }, possible = { 0 };

	ARRAY_FOREACH (const struct step, step, flow->steps) {
		const struct instruction *instruction = &step->instruction;
		bool jumps = instruction->kind == INSTRUCTION_JUMP && instruction->indirect;

		if ((jumps && (instruction->switch_jump || step->depths.stack)) ||
		    (has_landing_pads && instruction->kind == INSTRUCTION_CALL))
			merge(&likely, step->depths);
		else if (jumps)
			merge(&possible, step->depths);
	}
	return likely.reached ? likely : possible;
}

static void follow_hidden_entries(struct stack_flow *flow, bool has_landing_pads)
{
	struct depths depths = { 0 };

	ARRAY_FOREACH (struct step, step, flow->steps) {
		if (step->depths.reached || step->otherwise.reached ||
		    step->instruction.kind == INSTRUCTION_PADDING)
			continue;
		if (!depths.reached)
			depths = hidden_entry_depths(flow, has_landing_pads);
		if (!depths.reached)
			return;
		follow_from(flow, step, depths);
	}
}

struct stack_flow *stack_flow_new(struct code_reader *reader, bool has_landing_pads)
{
	g_autoptr(GPtrArray) pending = g_ptr_array_new();
	g_autoptr(GArray) after_calls = ARRAY_NEW(struct edge);
	struct stack_flow *flow = g_new(struct stack_flow, 1);
	struct step step = { 0 };

	*flow = (struct stack_flow){ reader->binary->arch, ARRAY_NEW(struct step), pending,
				     after_calls, true };
	while (reader->next < reader->end &&
	       (flow->is_sound = code_read(reader, &step.instruction)))
		g_array_append_val(flow->steps, step);
	if (flow->is_sound && flow->steps->len) {
		follow_from(flow, (struct step *)flow->steps->data,
			    (struct depths){ 0, UNKNOWN, true });
		follow_hidden_entries(flow, has_landing_pads);
	}
	flow->pending = NULL;
	flow->after_calls = NULL;
	return flow;
}

void stack_flow_free(struct stack_flow *flow)
{
	if (!flow)
		return;
	g_array_unref(flow->steps);
	g_free(flow);
}

bool stack_flow_frame_at(const struct stack_flow *flow, uint64_t address, struct operand *frame)
{
	const struct step *step = flow->is_sound ? step_at(flow, address) : NULL;

	if (!step)
		return false;
	struct depths depths = step->depths;

	/* A return leaves nothing on the stack, however it was reached. */
	if (step->instruction.kind == INSTRUCTION_RETURN &&
	    step->instruction.stack_effect <= STACK_MOVED)
		depths = (struct depths){ step->instruction.stack_amount, UNKNOWN, true };
	bool by_stack = depths.stack != UNKNOWN;

	*frame = (struct operand){ .base = by_stack ? flow->arch->stack_register
						    : flow->arch->frame_register,
				   .index = REGISTER_NONE,
				   .displacement = by_stack ? depths.stack : depths.frame };
	return depths.reached && frame->displacement != UNKNOWN;
}
