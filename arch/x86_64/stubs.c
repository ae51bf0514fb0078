/* Writes the stubs, and the jumps and calls that lead to them. */
#include <glib.h>
#include <string.h>

#include "arch/x86_64/opcodes.h"
#include "arch/x86_64/ops.h"

#define NEAR_JUMP_BYTES 2
/* With another ModRM byte, the NOP of a socket ends there. */
#define SOCKET_MODRM_AT 2
#define MODRM_RAX 0xc0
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
	for (size_t spare = code->end - code->next - CALL_BYTES; spare; spare--)
		PUT(code, PREFIX_CODE_SEGMENT);
	PUT(code, OPCODE_CALL);
	put_distance(code, to, 0);
}

static void undo_call(struct code_buffer *code)
{
	/* lea 8(%rsp), %rsp */
	PUT(code, 0x48, 0x8d, 0x64, 0x24, 8);
}

/* A long NOP whose last five bytes, which it ignores, are a jump. No compiler emits this one. */
static void socket(struct code_buffer *code, unsigned tag)
{
	PUT(code, OPCODE_ESCAPE, 0x1f, 0x84, OPCODE_JUMP, tag, tag >> 8, 0xb7, 0x5b);
}

static void fill_socket(struct code_buffer *code, uint64_t to)
{
	uint8_t *modrm = code->next + SOCKET_MODRM_AT;

	code->next += SOCKET_MODRM_AT + 1;
	code->address += SOCKET_MODRM_AT + 1;
	jump(code, to);
	if (!code->has_failed)
		__atomic_store_n(modrm, MODRM_RAX, __ATOMIC_SEQ_CST);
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

static bool may_jump_indirectly(const uint8_t *bytes, size_t size)
{
	const uint8_t *last = bytes + size - 1;

	for (; bytes < last && (bytes = memchr(bytes, OPCODE_INDIRECT, last - bytes)); bytes++) {
		/* Through a register, or with an index. The other forms go through a vtable. */
		if ((bytes[1] & MODRM_REGISTER_FIELD) == MODRM_JUMP &&
		    (bytes[1] >> 6 == 3 || (bytes[1] & 7) == 4))
			return true;
	}
	return false;
}

/* A large program has tens of megabytes to search, so these take them by the vector. */
typedef uint8_t byte_vector __attribute__((vector_size(16), aligned(1), may_alias));

/* Copies the chunk if it, or the byte before it or a distance after it, lies outside the bytes. */
struct padded_chunk {
	uint8_t bytes[1 + sizeof(byte_vector) + sizeof(int32_t)];
};

static inline const uint8_t *chunk_at(const uint8_t *bytes, size_t size, size_t at,
				      struct padded_chunk *padded)
{
	if (G_LIKELY(at && size - at >= sizeof(*padded)))
		return bytes + at;
	*padded = (struct padded_chunk){ 0 };
	memcpy(padded->bytes + !at, bytes + at - !!at, MIN(size - at, sizeof(*padded) - 1) + !!at);
	return padded->bytes + 1;
}

/* Each byte is 0 or 1. */
union matches {
	byte_vector vector;
	uint64_t words[2];
};

static inline int next_match(union matches *matches)
{
	for (size_t i = 0; i < G_N_ELEMENTS(matches->words); i++) {
		uint64_t word = matches->words[i];

		if (word) {
			matches->words[i] &= word - 1;
			return i * sizeof(word) + __builtin_ctzll(word) / 8;
		}
	}
	return -1;
}

static void guess_near_branches(const uint8_t *bytes, size_t size, uint64_t address, uint64_t start,
				uint64_t end, branch_handler *found, void *context)
{
	const byte_vector offsets = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
	struct padded_chunk padded;

	for (size_t at = 0; at < size; at += sizeof(byte_vector)) {
		const uint8_t *chunk = chunk_at(bytes, size, at, &padded);
		byte_vector opcode = *(const byte_vector *)chunk;
		byte_vector past_start = *(const byte_vector *)(chunk + 1) + offsets +
					 (uint8_t)(address + at + NEAR_JUMP_BYTES - start);
		union matches matches = { (((opcode & 0xf0) == 0x70) |
					   (opcode == OPCODE_NEAR_JUMP) |
					   ((opcode & 0xfc) == 0xe0)) &
					  (past_start < (uint8_t)MIN(end - start, UINT8_MAX)) & 1 };

		for (int i; (i = next_match(&matches)) >= 0;) {
			uint64_t from = address + at + i;
			uint64_t to = from + NEAR_JUMP_BYTES + (int8_t)chunk[i + 1];

			if (to >= start && to < end)
				found(context, from, to);
		}
	}
}

/* It looks for the last byte of the opcode of a call, a jump, a jcc, or a lea from the pc. */
static void guess_far_branches(const uint8_t *bytes, size_t size, uint64_t address,
			       branch_handler *found, void *context)
{
	struct padded_chunk padded;

	for (size_t at = 0; at < size; at += sizeof(byte_vector)) {
		const uint8_t *chunk = chunk_at(bytes, size, at, &padded);
		byte_vector last = *(const byte_vector *)chunk;
		byte_vector first = *(const byte_vector *)(chunk - 1);
		union matches matches = { (((last & 0xfe) == OPCODE_CALL) |
					   ((first == OPCODE_ESCAPE) & ((last & 0xf0) == 0x80)) |
					   ((first == 0x8d) & ((last & 0xc7) == 0x05))) &
					  1 };

		for (int i; (i = next_match(&matches)) >= 0;)
			found(context, address + at + i,
			      address + at + i + CALL_BYTES + int32_at(chunk + i + 1));
	}
}

const struct stub_ops stubs_x86_64 = {
	.jump_bytes = CALL_BYTES,
	.near_jump_bytes = NEAR_JUMP_BYTES,
	.near_reach = INT8_MAX - NEAR_JUMP_BYTES,
	.reach = INT32_MAX,
	.guess_far_branches = guess_far_branches,
	.guess_near_branches = guess_near_branches,
	.may_jump_indirectly = may_jump_indirectly,
	.undo_call = undo_call,
	.socket = socket,
	.fill_socket = fill_socket,
	.hit = hit,
	.move = move,
	.jump = jump,
	.near_jump = near_jump,
	.call = call,
};
