/* Writes the stubs, and the jumps and calls that lead to them. */
#include <glib.h>
#include <string.h>

#include "arch/x86_64/opcodes.h"
#include "arch/x86_64/ops.h"

#define NEAR_JUMP_BYTES 2
/* A stub's entry does nothing, until one byte of it is changed to make it a jump back so far. */
#define REDIRECT_BYTES 8
#define ENTRY_BYTES 2
#define MODRM_REGISTER_FIELD 0x38
#define MODRM_JUMP 0x20

static void put(struct code_buffer *code, const void *bytes, size_t size)
{
	code->has_failed |= size > (size_t)(code->end - code->next);
	if (code->has_failed)
		return;
	memcpy(code->next, bytes, size);
	code->next += size;
	code->address += size;
}

#define PUT(code, ...) \
	put(code, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))

/* `after` is the number of bytes between the distance and the address that it counts from. */
static void put_distance(struct code_buffer *code, uint64_t to, unsigned after)
{
	int64_t distance = to - (code->address + sizeof(int32_t) + after);

	code->has_failed |= distance != (int32_t)distance;
	put(code, &(int32_t){ distance }, sizeof(int32_t));
}

static void jump(struct code_buffer *code, uint64_t to)
{
	PUT(code, OPCODE_JUMP);
	put_distance(code, to, 0);
}

static void near_jump(struct code_buffer *code, uint64_t to)
{
	int64_t distance = to - (code->address + NEAR_JUMP_BYTES);

	code->has_failed |= distance != (int8_t)distance;
	PUT(code, OPCODE_NEAR_JUMP, distance);
}

static void call(struct code_buffer *code, uint64_t to)
{
	for (size_t spare; (spare = code->end - code->next - CALL_BYTES);) {
		/* Some CPUs are slow to decode more than three prefixes. */
		for (size_t i = 1; i < MIN(spare, 4); i++)
			PUT(code, PREFIX_OPERAND_SIZE);
		PUT(code, OPCODE_NOP);
	}
	PUT(code, OPCODE_CALL);
	put_distance(code, to, 0);
}

static uint64_t begin(struct code_buffer *code, bool is_called)
{
	put(code, (const uint8_t[REDIRECT_BYTES]){ 0 }, REDIRECT_BYTES);
	uint64_t entry = code->address;

	/* mov %dh, %dh */
	PUT(code, 0x88, (uint8_t) - (REDIRECT_BYTES + ENTRY_BYTES));
	/* lea 8(%rsp), %rsp */
	if (is_called)
		PUT(code, 0x48, 0x8d, 0x64, 0x24, 8);
	return entry;
}

static void redirect(struct code_buffer *code, uint64_t to)
{
	struct code_buffer before = { code->next - REDIRECT_BYTES, code->next,
				      code->address - REDIRECT_BYTES, false };

	jump(&before, to);
	code->has_failed |= before.has_failed;
	if (!code->has_failed)
		__atomic_store_n(code->next, OPCODE_NEAR_JUMP, __ATOMIC_SEQ_CST);
}

/* The runtime takes the row's distance from its return address off the stack, and the red zone. */
static void hit(struct code_buffer *code, uint64_t row, uint64_t runtime_slot)
{
	/* lea -128(%rsp), %rsp; push $distance; call *slot(%rip) */
	PUT(code, 0x48, 0x8d, 0x64, 0x24, (uint8_t)-RED_ZONE_BYTES, 0x68);
	put_distance(code, row, 2 + sizeof(int32_t));
	PUT(code, OPCODE_INDIRECT, 0x15);
	put_distance(code, runtime_slot, 0);
}

static const uint8_t *opcode_of(const uint8_t *bytes)
{
	static const uint8_t prefixes[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64,
					    0x65, 0x66, 0x67, 0xf2, 0xf3 };

	while ((*bytes & 0xf0) == 0x40 || memchr(prefixes, *bytes, sizeof(prefixes)))
		bytes++;
	return bytes;
}

static int32_t int32_at(const uint8_t *bytes)
{
	int32_t value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}

static void copy(struct code_buffer *code, const uint8_t *bytes,
		 const struct instruction *instruction, uint64_t end)
{
	unsigned at = instruction->relative_at, rest = instruction->size - at - sizeof(int32_t);

	if (!at)
		return put(code, bytes, instruction->size);
	put(code, bytes, at);
	put_distance(code, end + int32_at(bytes + at), rest);
	put(code, bytes + at + sizeof(int32_t), rest);
}

/* The call that led to the stub pushed the same address, so the CPU predicts the return. */
static void move_call(struct code_buffer *code, const uint8_t *bytes,
		      const struct instruction *instruction, uint64_t end)
{
	const uint8_t *opcode = opcode_of(bytes);
	uint8_t as_jump[UINT8_MAX];

	/* push return_address(%rip) */
	PUT(code, OPCODE_INDIRECT, 0x35);
	put(code, &(int32_t){ *opcode == OPCODE_CALL ? CALL_BYTES : instruction->size },
	    sizeof(int32_t));
	if (*opcode == OPCODE_CALL) {
		jump(code, end + int32_at(opcode + 1));
	} else {
		memcpy(as_jump, bytes, instruction->size);
		as_jump[opcode - bytes + 1] = (opcode[1] & ~MODRM_REGISTER_FIELD) | MODRM_JUMP;
		copy(code, as_jump, instruction, end);
	}
	put(code, &end, sizeof(end));
}

/* It goes by the bytes, since the decoder shows a jump to a retpoline as something else. */
static void move(struct code_buffer *code, const uint8_t *bytes,
		 const struct instruction *instruction, uint64_t bias)
{
	const uint8_t *opcode = opcode_of(bytes);
	uint64_t end = bias + instruction->address + instruction->size;

	if (instruction->kind == INSTRUCTION_CALL) {
		move_call(code, bytes, instruction, end);
	} else if (instruction->kind == INSTRUCTION_BRANCH) {
		PUT(code, OPCODE_ESCAPE, 0x80 | instruction->condition);
		put_distance(code, bias + instruction->target, 0);
	} else if (*opcode == OPCODE_JUMP || *opcode == OPCODE_NEAR_JUMP) {
		jump(code,
		     end + (*opcode == OPCODE_JUMP ? int32_at(opcode + 1) : (int8_t)opcode[1]));
	} else {
		copy(code, bytes, instruction, end);
	}
}

static void guess_near_branches(const uint8_t *bytes, size_t size, uint64_t address,
				branch_handler *found, void *context)
{
	for (size_t at = 0; at + NEAR_JUMP_BYTES <= size; at++) {
		if ((bytes[at] & 0xf0) == 0x70 || bytes[at] == OPCODE_NEAR_JUMP ||
		    (bytes[at] & 0xfc) == 0xe0)
			found(context, address + at,
			      address + at + NEAR_JUMP_BYTES + (int8_t)bytes[at + 1]);
	}
}

typedef uint8_t byte_vector __attribute__((vector_size(16), aligned(1), may_alias));

/* Which of the bytes end the opcode of a call, a jump, a jcc, or a lea relative to the pc. */
static byte_vector precede_distances(const uint8_t *bytes)
{
	byte_vector last = *(const byte_vector *)bytes, first = *(const byte_vector *)(bytes - 1);

	return ((last & 0xfe) == OPCODE_CALL) |
	       ((first == OPCODE_ESCAPE) & ((last & 0xf0) == 0x80)) |
	       ((first == 0x8d) & ((last & 0xc7) == 0x05));
}

/* A large program has tens of megabytes to search, so this takes them by the vector. */
static void guess_far_branches(const uint8_t *bytes, size_t size, uint64_t address,
			       branch_handler *found, void *context)
{
	for (size_t at = 0; at < size; at += sizeof(byte_vector)) {
		uint8_t padded[1 + sizeof(byte_vector) + sizeof(int32_t)];
		const uint8_t *chunk = bytes + at;
		uint64_t halves[2];

		if (!at || size - at < sizeof(padded)) {
			memset(padded, 0, sizeof(padded));
			memcpy(padded + !at, chunk - !!at,
			       MIN(size - at, sizeof(padded) - 1) + !!at);
			chunk = padded + 1;
		}
		byte_vector matches = precede_distances(chunk) & 1;

		memcpy(halves, &matches, sizeof(halves));
		for (size_t half = 0; half < G_N_ELEMENTS(halves); half++) {
			for (uint64_t bits = halves[half]; bits; bits &= bits - 1) {
				size_t i = half * sizeof(bits) + __builtin_ctzll(bits) / 8;

				found(context, address + at + i,
				      address + at + i + CALL_BYTES + int32_at(chunk + i + 1));
			}
		}
	}
}

static void guess_branches(const uint8_t *bytes, size_t size, uint64_t address, bool near,
			   branch_handler *found, void *context)
{
	(near ? guess_near_branches : guess_far_branches)(bytes, size, address, found, context);
}

const struct stub_ops stubs_x86_64 = {
	.jump_bytes = CALL_BYTES,
	.near_jump_bytes = NEAR_JUMP_BYTES,
	.near_reach = INT8_MAX - NEAR_JUMP_BYTES,
	.reach = INT32_MAX,
	.guess_branches = guess_branches,
	.begin = begin,
	.redirect = redirect,
	.hit = hit,
	.move = move,
	.jump = jump,
	.near_jump = near_jump,
	.call = call,
};
