/* The encoders that protoc-c generates from the .proto files in user/export. */
#include <perfetto.pb-c.c> /* NOLINT(bugprone-suspicious-include) */
#include <pprof.pb-c.c>	   /* NOLINT(bugprone-suspicious-include) */
