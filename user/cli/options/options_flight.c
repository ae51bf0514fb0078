#include "user/cli/options/option.h"

#define MIN_RING_BYTES 4096

static struct error *parse_ring(const struct option_spec *spec, const char *text, void *field)
{
	TRY(parse_size(spec, text, field));
	if (*(uint64_t *)field < MIN_RING_BYTES)
		return error_hint(error_new("no history fits in '%s'", text),
				  "give at least 4K, such as 16M");
	return NULL;
}

const struct option_spec flight_option_table[] = {
	{ .name = "ring",
	  .arg = "SIZE",
	  .commands = CMD_RECORD | CMD_PLAN,
	  .parse = parse_ring,
	  .field = FIELD(record.flight.ring_bytes),
	  .help = "keep only this much recent history, in memory, and write snapshots of it" },
	{ .name = "snapshots",
	  .arg = "N",
	  .commands = CMD_RECORD | CMD_PLAN,
	  .parse = parse_count,
	  .field = FIELD(record.flight.max_snapshots),
	  .help = "with --ring, take at most N snapshots before the end "
		  "(default " G_STRINGIFY(DEFAULT_MAX_SNAPSHOTS) ")" },
	{ NULL },
};
