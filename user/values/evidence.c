#include "user/values/evidence.h"

#include "arch/common/abi_code.h"
#include "user/base/containers.h"

/*
 * How many instructions one query may read. The budget shrinks once a file has used up its
 * allowance, which only happens when all of a large program is traced.
 */
#define GENEROUS_BUDGET 2000
#define FRUGAL_BUDGET 48
#define ALLOWANCE 200000
#define MAX_PATHS 64
#define VISITED_BITS 2048
#define MAX_ARGUMENT_REGISTERS 8

struct evidence {
	const struct abi_code_ops *ops;
	const struct binary *binary;
	const struct symtab *symtab;
	csh handle;
	cs_insn *instruction;
	uint64_t spent;
};

/* One way through the code. */
struct path {
	uint64_t address;
	const struct symbol *function;
	unsigned untouched;   /* registers that still hold what the caller passed */
	bool first_is_other;  /* the first register cannot hold what it came with */
	bool result_is_other; /* nor can the result register */
	bool result_was_set;  /* by an instruction, to what may be the pointer */
};

struct walk {
	struct evidence *evidence;
	unsigned budget;
	unsigned pending;
	struct path paths[MAX_PATHS];
	uint8_t visited[VISITED_BITS / 8]; /* hashed, so a path may end early */
};

struct evidence *evidence_new(const struct abi *abi, const struct binary *binary,
			      const struct symtab *symtab)
{
	csh handle;

	if (!abi->code || cs_open(abi->code->arch, abi->code->mode, &handle) != CS_ERR_OK)
		return NULL;
	cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
	return g_memdup2(
		&(struct evidence){ abi->code, binary, symtab, handle, cs_malloc(handle), 0 },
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

static bool visit(struct walk *walk, uint64_t address)
{
	uint8_t *byte = &walk->visited[address % VISITED_BITS / 8], bit = 1 << address % 8;
	bool is_new = !(*byte & bit);

	*byte |= bit;
	return is_new;
}

/* Moves the path to a place in its own function or to the start of another. */
static bool go_to(struct walk *walk, struct path *path, uint64_t target)
{
	path->address = target;
	if (!visit(walk, target))
		return false;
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
	evidence->spent++;
	if (!bytes ||
	    !cs_disasm_iter(evidence->handle, &bytes, &size, &path->address, evidence->instruction))
		return false;
	*step = (struct abi_step){ 0 };
	evidence->ops->describe(evidence->instruction, step);
	if (step->flow == FLOW_BRANCH && step->target > path->address &&
	    is_inside(path->function, step->target) && walk->pending < MAX_PATHS &&
	    visit(walk, step->target)) {
		walk->paths[walk->pending] = *path;
		walk->paths[walk->pending++].address = step->target;
	}
	return step->flow != FLOW_STOP;
}

static bool any_path(struct evidence *evidence, uint64_t address, struct path start,
		     bool (*proves)(struct walk *walk, struct path path))
{
	struct walk walk = { .evidence = evidence, .pending = 1, .paths = { start } };

	if (!evidence || !go_to(&walk, &walk.paths[0], address))
		return false;
	walk.budget = evidence->spent < ALLOWANCE ? GENEROUS_BUDGET : FRUGAL_BUDGET;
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
	       any_path(evidence, address,
			(struct path){ .untouched = ((1U << MAX_ARGUMENT_REGISTERS) - 1) &
						    ~((1U << (count - 1)) - 1) },
			reads_untouched);
}

bool evidence_reads_register(struct evidence *evidence, uint64_t address, unsigned index)
{
	return index < MAX_ARGUMENT_REGISTERS &&
	       any_path(evidence, address, (struct path){ .untouched = 1U << index },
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

	for (struct abi_step step; take_step(walk, &path, &step);) {
		/* Padding after a call shows that the call does not return. */
		if (after_call && g_str_has_prefix(walk->evidence->instruction->mnemonic, "nop"))
			path.result_is_other = path.first_is_other = false;
		after_call = step.flow == FLOW_CALL;
		if (step.result != RESULT_KEPT) {
			path.result_is_other = step.result == RESULT_IS_OTHER;
			path.result_was_set = !path.result_is_other;
		}
		if ((step.replaced | step.restored) & ABI_FIRST_ARGUMENT)
			path.first_is_other = step.replaced & ABI_FIRST_ARGUMENT;
		if (step.flow == FLOW_RETURN)
			return path.result_is_other;
		if (step.flow == FLOW_CALL) {
			/* A compiler that knows the callee may count on it to keep a register. */
			path.first_is_other = path.first_is_other && !may_be_jumped_to(walk, &path);
			path.result_is_other = path.first_is_other && !path.result_was_set;
		} else if (step.flow == FLOW_JUMP) {
			const struct symbol *before = path.function;

			if (!go_to(walk, &path, step.target) || symbol_is_cold(path.function))
				return false;
			/* A tail call would have to pass the pointer on. */
			if (path.function != before && path.first_is_other &&
			    has_fixed_parameters(path.function))
				return true;
		}
	}
	return false;
}

bool evidence_of_no_hidden_result(struct evidence *evidence, uint64_t address)
{
	return evidence && evidence->ops->returns_hidden_pointer &&
	       any_path(evidence, address, (struct path){ .result_is_other = true }, returns_other);
}
