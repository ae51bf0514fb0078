/* Parsers for the two files in which a runtime lists the code it generates. Neither is trusted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JIT_MAX_NAME 2048

/* Its range is not empty and does not wrap. */
struct jit_event {
	bool is_move;
	uint64_t time; /* 0 if the file does not tell */
	uint64_t address;
	uint64_t size;
	uint64_t from;	  /* of a move */
	const char *name; /* of new code; not empty */
};

struct jit_parser {
	void (*handle)(void *context, const struct jit_event *event);
	void *context;

	/* Start these at zero. */
	uint64_t skip; /* bytes of a record still to be passed over */
	bool in_long_line;
	bool has_header;
	bool has_foreign_clock;
	bool is_malformed; /* nothing more is parsed */
};

/* A parser never needs to see more than this at once. */
#define JIT_LOOKAHEAD (2 * JIT_MAX_NAME)

/* Each returns how many bytes it used. Pass the rest again, with what follows it in the file. */
size_t perf_map_parse(struct jit_parser *parser, const uint8_t *bytes, size_t size);
size_t jitdump_parse(struct jit_parser *parser, const uint8_t *bytes, size_t size);
