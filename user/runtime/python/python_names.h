/* Turns the records that describe Python functions into the frames of a trace. */
#pragma once

#include "schema/python.h"
#include "user/trace/write/sample_writer.h"

#define PYTHON_OBJECT "[python]"

struct python_names;

/* One serves all processes. `samples` must outlive it. */
struct python_names *python_names_new(struct sample_writer *samples);
void python_names_free(struct python_names *names);

void python_names_add(struct python_names *names, const struct python_record *record);
/* The sample writer's frame, or 0 if no record has had that id. */
uint32_t python_names_frame(const struct python_names *names, uint64_t id);
/* What stands for frames that could not be read. */
uint32_t python_names_placeholder(struct python_names *names);
