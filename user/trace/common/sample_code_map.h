/* Which JIT code lay where in each process, as time goes on. */
#pragma once

#include "schema/sample_format.h"
#include "user/base/auto.h"

struct sample_code_map;
struct sample_code_map *sample_code_map_new(void);
void sample_code_map_free(struct sample_code_map *map);
DEFINE_AUTO(sample_code_map)

void sample_code_map_apply(struct sample_code_map *map, const struct sample_code_record *event);
/* The frame of the code at `pc`, or 0 if there is none or it came there after `time`. */
uint32_t sample_code_map_find(const struct sample_code_map *map, uint32_t pid, uint64_t pc,
			      uint64_t time);
