/*
 * V8's CPU profile: a tree of nodes, and a list of steps that each name a node. A viewer gives a
 * node all the time until the next step, so every gap gets a step of its own, at "(idle)".
 */
#pragma once

#include "user/export/sample_tracks.h"

/* Nodes are numbered from 1, and come after their parents. */
enum {
	V8_ROOT = 1,
	V8_IDLE,
};

struct v8_node {
	const struct trace_function *function;
	unsigned parent;
	unsigned first_child;
	unsigned next_sibling;
	uint64_t self_us;
};

struct v8_step {
	uint64_t time_us;
	unsigned node;
};

/* Read-only for its users. It points to the functions that it is given. */
struct v8_profile {
	GArray *nodes; /* by number */
	GArray *steps;
	uint64_t end_ns;
	GHashTable *children;	/* by parent and function */
	GHashTable *stacks;	/* the nodes of sample groups */
	GHashTable *script_ids; /* by path */
};

struct v8_profile *v8_profile_new(void);
void v8_profile_free(struct v8_profile *profile);
DEFINE_AUTO(v8_profile)

static inline struct v8_node *v8_profile_node(const struct v8_profile *profile, unsigned number)
{
	return &g_array_index(profile->nodes, struct v8_node, number);
}

/* Finds or adds a node. */
unsigned v8_profile_child(struct v8_profile *profile, unsigned parent,
			  const struct trace_function *function);

/* Gives a node `length_ns`, from `start` or else from the end of the last step if that is later. */
void v8_profile_add(struct v8_profile *profile, unsigned node, uint64_t start, uint64_t length_ns);
/* The same for a sample, whose stack goes beneath `top`. A group must always have the same top. */
void v8_profile_add_sample(struct v8_profile *profile, unsigned top,
			   const struct timed_sample *sample);
/* Ends the last step. There are then at least two. */
void v8_profile_finish(struct v8_profile *profile);

/* Writes a node's opening brace, "id" and "callFrame". A remark, or NULL, follows its name. */
void v8_profile_begin_node(struct v8_profile *profile, struct output *output, unsigned number,
			   const char *remark);
/* These write a JSON array, of the steps from `first` up to `end`. The first delta of all is 0. */
void v8_profile_write_samples(const struct v8_profile *profile, struct output *output,
			      unsigned first, unsigned end);
void v8_profile_write_deltas(const struct v8_profile *profile, struct output *output,
			     unsigned first, unsigned end);
