/* Parses a source map, and checks that a lookup gives no mapping beyond the place asked for. */
#include "user/runtime/js/source_map.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(source_map) struct source_map *map = NULL;
	AUTO(error) struct error *err = source_map_parse((const char *)data, size, "/srv", &map);
	struct source_mapping found;

	for (unsigned line = 0; !err && line < 4; line++) {
		if (source_map_find(map, line, size, &found))
			g_assert(found.generated_line < line || found.generated_column <= size);
	}
	return 0;
}
