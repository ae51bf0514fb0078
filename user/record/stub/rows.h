/* Keeps the rows and the planned addresses that the stubs read in step with BPF's. */
#pragma once

#include "user/record/stub/state.h"

/* Adds a row, which stays silent until rows_publish(). Returns NULL if the area is full. */
struct stub_row *rows_add(struct stub_source *stubs, struct family *family,
			  const struct patched_module *module, const struct probe *probe);

/* The value of its `simple` field. */
uint64_t rows_simple_form(const struct arch_ops *arch, const struct stub_row *row);

/* These are operations of struct source_ops. */
void rows_publish(struct source *source);
void rows_set_planned(struct source *source, struct process *process, const struct planned_key *key,
		      int depth_left);
