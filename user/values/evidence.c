#include "user/values/evidence.h"

#include "arch/abi_code.h"
#include "user/base/containers.h"

/* Instructions read for one question, which bounds the time that a large program takes. */
#define REGISTER_BUDGET 48
#define RESULT_BUDGET 160
#define MAX_PATHS 16
#define MAX_ARGUMENT_REGISTERS 8

struct evidence {
	const struct abi_code_ops *ops;
	const struct binary *binary;
	const struct symtab *symtab;
	csh handle;
	cs_insn *instruction;
};

/* One way through the code. */
struct path {
	uint64_t address;
	const struct symbol *function;
	unsigned untouched;	  /* registers that still hold what the caller passed */
	bool first_is_other;	  /* the first register cannot hold what it came with */
	bool result_is_other; /* nor can the result register */
};

struct walk {
	struct evidence *evidence;
	unsigned budget;
	unsigned pending;
	struct path paths[MAX_PATHS];
};

struct evidence *evidence_new(const struct abi *abi, const struct binary *binary,
			      const struct symtab *symtab)
{
	csh handle;

	if (!abi->code || cs_open(abi->code->arch, abi->code->mode, &handle) != CS_ERR_OK)
		return NULL;
	cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
	return g_memdup2(&(struct evidence){ abi->code, binary, symtab, handle, cs_malloc(handle) },
			 sizeof(struct evidence));
}

void evidence_free(struct evidence *evidence)
{
	if (!evidence)
		return;
	cs_free(evidence->instruction, 1);
	cs_close(&evidence->handle);
	g_free(evidence);
}

static bool is_inside(const struct symbol *function, uint64_t address)
{
	return function && address - function->address < function->size;
}

/* Moves the path to a place in its own function or to the start of another. */
static bool go_to(const struct walk *walk, struct path *path, uint64_t target)
{
	path->address = target;
	if (is_inside(path->function, target))
		return true;
	path->function = symtab_find(walk->evidence->symtab, target);
	return path->function && path->function->address == target;
}

/* Decodes the next instruction and moves past it. The far side of a branch is kept for later. */
static bool take_step(struct walk *walk, struct path *path, struct abi_step *step)
{
	struct evidence *evidence = walk->evidence;

	if (!walk->budget || !is_inside(path->function, path->address))
		return false;
	size_t size = path->function->address + path->function->size - path->address;
	const uint8_t *bytes = binary_bytes(evidence->binary, path->address, size);

	walk->budget--;
	if (!bytes ||
	    !cs_disasm_iter(evidence->handle, &bytes, &size, &path->address, evidence->instruction))
		return false;
	*step = (struct abi_step){ 0 };
	evidence->ops->describe(evidence->instruction, step);
	if (step->flow == FLOW_BRANCH && step->target > path->address &&
	    is_inside(path->function, step->target) && walk->pending < MAX_PATHS) {
		walk->paths[walk->pending] = *path;
		walk->paths[walk->pending++].address = step->target;
	}
	return step->flow != FLOW_STOP;
}

static bool any_path(struct evidence *evidence, uint64_t address, unsigned budget,
		     struct path start, bool (*proves)(struct walk *walk, struct path path))
{
	struct walk walk = { evidence, budget, 1, { start } };

	if (!evidence || !go_to(&walk, &walk.paths[0], address))
		return false;
	while (walk.pending) {
		if (proves(&walk, walk.paths[--walk.pending]))
			return true;
	}
	return false;
}

/* A callee with a mangled name and fixed parameters reads only registers that it was given. */
static bool has_fixed_parameters(const struct symbol *function)
{
	return g_str_has_prefix(function->name, "_Z") && !g_str_has_suffix(function->name, "z") &&
	       !strchr(function->name, '.');
}

static bool reads_untouched(struct walk *walk, struct path path)
{
	for (struct abi_step step; path.untouched && take_step(walk, &path, &step);) {
		const struct symbol *before = path.function;

		if (step.read & path.untouched)
			return true;
		path.untouched &= ~step.mentioned;
		if (step.flow == FLOW_RETURN)
			return false;
		if ((step.flow == FLOW_CALL || step.flow == FLOW_JUMP) &&
		    (!go_to(walk, &path, step.target) ||
		     (path.function != before && !has_fixed_parameters(path.function))))
			return false;
	}
	return false;
}

bool evidence_takes_registers(struct evidence *evidence, uint64_t address, unsigned count)
{
	return count && count <= MAX_ARGUMENT_REGISTERS &&
	       any_path(evidence, address, REGISTER_BUDGET,
			(struct path){ .untouched = ((1U << MAX_ARGUMENT_REGISTERS) - 1) &
						    ~((1U << (count - 1)) - 1) },
			reads_untouched);
}

/* What follows a call that never returns belongs to another path, which jumps there. */
static bool may_be_jumped_to(const struct walk *walk, const struct path *path)
{
	const struct symbol *function = path->function;
	const uint8_t *bytes =
		binary_bytes(walk->evidence->binary, function->address, function->size);

	return !bytes || walk->evidence->ops->may_jump_to(bytes, function->size, function->address,
							  path->address);
}

/* A function with a hidden result pointer hands it back on every path. */
static bool returns_other(struct walk *walk, struct path path)
{
	bool after_call = false;

	for (struct abi_step step;;) {
		uint64_t address = path.address;

		if (!take_step(walk, &path, &step))
			return false;
		/* Padding after a call shows that the call does not return. */
		if (after_call && g_str_has_prefix(walk->evidence->instruction->mnemonic, "nop"))
			path.result_is_other = path.first_is_other = false;
		after_call = step.flow == FLOW_CALL;
		if (step.result != RESULT_KEPT)
			path.result_is_other = step.result == RESULT_IS_OTHER;
		if ((step.replaced | step.restored) & ABI_FIRST_ARGUMENT)
			path.first_is_other = step.replaced & ABI_FIRST_ARGUMENT;
		if (step.flow == FLOW_RETURN)
			return path.result_is_other;
		if (step.flow == FLOW_CALL) {
			path.result_is_other = path.first_is_other && !may_be_jumped_to(walk, &path);
			/* A compiler that knows the callee may count on it to keep a register. */
			path.first_is_other = path.result_is_other;
		} else if (step.flow == FLOW_JUMP) {
			const struct symbol *before = path.function;

			if (!go_to(walk, &path, step.target) || symbol_is_cold(path.function) ||
			    (path.function == before && step.target <= address &&
			     walk->budget < RESULT_BUDGET / 2))
				return false;
			/* A tail call would have to pass the pointer on. */
			if (path.function != before && path.first_is_other &&
			    has_fixed_parameters(path.function))
				return true;
		}
	}
}

bool evidence_of_no_hidden_result(struct evidence *evidence, uint64_t address)
{
	return evidence && evidence->ops->returns_hidden_pointer &&
	       any_path(evidence, address, RESULT_BUDGET, (struct path){ .result_is_other = true },
			returns_other);
}
