#include "user/trace/write/info_file.h"

#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>

#include "user/base/text.h"
#include "user/base/units.h"
#include "user/trace/write/symbol_files.h"

#define BUILD_ID_DIGITS 40
#define UFTRACE_MAX_STACK 1024
/* uftrace reads a line into a buffer of PATH_MAX bytes. */
#define MAX_VALUE_CHARACTERS 1000

/* The text is kept in the order of the sections, which a reader relies on. */
struct info_file {
	uint64_t features;
	uint64_t sections;
	uint64_t start_time;
	GString *program;
	GString *exit_status;
	GString *machine;
	GString *usage;
	GString *load;
	GString *date;
	bool glob_patterns;
};

static void add_line(GString *text, const char *key, const char *raw)
{
	g_autofree char *value = text_printable(raw);

	if (g_utf8_strlen(value, -1) > MAX_VALUE_CHARACTERS)
		*g_utf8_offset_to_pointer(value, MAX_VALUE_CHARACTERS) = '\0';
	g_string_append_printf(text, "%s%s\n", key, value);
}

static char *cpu_model(void)
{
	g_autofree char *text = NULL;
	const char *line = g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL)
				   ? strstr(text, "model name\t: ")
				   : NULL;

	if (!line)
		return g_strdup("unknown");
	line = strchr(line, ':') + 2;
	return g_strndup(line, strcspn(line, "\n"));
}

static void describe_machine(GString *text)
{
	g_autofree char *model = cpu_model();
	g_autofree char *distribution = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
	struct sysinfo memory = { 0 };
	struct utsname system = { 0 };

	sysinfo(&memory);
	uname(&system);
	double gigabytes = memory.mem_unit / (double)(1 << 30);

	g_string_append_printf(text, "cpuinfo:lines=2\ncpuinfo:nr_cpus=%d / %d (online/possible)\n",
			       get_nprocs(), get_nprocs_conf());
	add_line(text, "cpuinfo:desc=", model);
	g_string_append_printf(text, "meminfo:%.1f / %.1f GB (free / total)\n",
			       memory.freeram * gigabytes, memory.totalram * gigabytes);
	g_string_append_printf(text, "osinfo:lines=3\nosinfo:kernel=%s %s\n", system.sysname,
			       system.release);
	add_line(text, "osinfo:hostname=", system.nodename);
	g_string_append_printf(text, "osinfo:distro=\"%s\"\n",
			       distribution ? distribution : "unknown");
}

static void describe_moment(struct info_file *info)
{
	double load[3] = { 0 };
	time_t now = time(NULL);
	char date[32];

	getloadavg(load, 3);
	g_string_printf(info->load, "loadinfo:%.2f / %.2f / %.2f\n", load[0], load[1], load[2]);
	g_string_printf(info->date, "record_date:%s", ctime_r(&now, date));
}

struct info_file *info_file_new(const struct writer_options *options)
{
	struct info_file *info = g_new0(struct info_file, 1);
	g_autofree char *exe_name = trace_path(options->exe_name);

	info->features = FEATURE_LIBCALLS | FEATURE_TASK_FILE | FEATURE_RELATIVE_SYMBOLS |
			 FEATURE_MAX_STACK | FEATURE_PERF;
	info->sections = SECTION_EXE_NAME | SECTION_COMMAND_LINE | SECTION_CPU | SECTION_MEMORY |
			 SECTION_OS | SECTION_TASKS | SECTION_LOAD | SECTION_RECORD_DATE |
			 SECTION_PATTERN_TYPE | SECTION_VERSION;
	info->start_time = now_ns();
	info->glob_patterns = options->glob_patterns;
	info->program = g_string_new(NULL);
	info->exit_status = g_string_new(NULL);
	info->machine = g_string_new(NULL);
	info->usage = g_string_new(NULL);
	info->load = g_string_new(NULL);
	info->date = g_string_new(NULL);
	add_line(info->program, "exename:", exe_name);
	if (options->build_id && strlen(options->build_id) == BUILD_ID_DIGITS) {
		add_line(info->program, "build_id:", options->build_id);
		info->sections |= SECTION_BUILD_ID;
	}
	add_line(info->machine, "cmdline:", options->command_line ? options->command_line : "");
	describe_machine(info->machine);
	describe_moment(info);
	return info;
}

void info_file_free(struct info_file *info)
{
	g_string_free(info->program, TRUE);
	g_string_free(info->exit_status, TRUE);
	g_string_free(info->machine, TRUE);
	g_string_free(info->usage, TRUE);
	g_string_free(info->load, TRUE);
	g_string_free(info->date, TRUE);
	g_free(info);
}

void info_file_set_exit(struct info_file *info, int status, const struct rusage *usage)
{
	info->sections |= SECTION_EXIT_STATUS | SECTION_USAGE;
	g_string_printf(info->exit_status, "exit_status:%d\n", status);
	g_string_printf(info->usage,
			"usageinfo:lines=6\n"
			"usageinfo:systime=%ld.%06ld\n"
			"usageinfo:usrtime=%ld.%06ld\n"
			"usageinfo:ctxsw=%ld / %ld (voluntary / involuntary)\n"
			"usageinfo:maxrss=%ld\n"
			"usageinfo:pagefault=%ld / %ld (major / minor)\n"
			"usageinfo:iops=%ld / %ld (read / write)\n",
			(long)usage->ru_stime.tv_sec, (long)usage->ru_stime.tv_usec,
			(long)usage->ru_utime.tv_sec, (long)usage->ru_utime.tv_usec,
			usage->ru_nvcsw, usage->ru_nivcsw, usage->ru_maxrss, usage->ru_majflt,
			usage->ru_minflt, usage->ru_inblock, usage->ru_oublock);
}

GString *info_file_render(const struct info_file *info, const struct info_contents *contents)
{
	bool has_values = contents->features & FEATURE_AUTO_ARGUMENTS;
	struct info_header header = {
		.magic = INFO_MAGIC,
		.version = INFO_VERSION,
		.header_size = sizeof(header),
		.byte_order = G_BYTE_ORDER == G_LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB,
		.word_size = sizeof(long) == 8 ? ELFCLASS64 : ELFCLASS32,
		.features = info->features | contents->features,
		.sections = info->sections | (has_values ? SECTION_ARGUMENT_SPECS : 0),
		/* A schedule event takes one more level. */
		.max_stack = CLAMP(contents->deepest_stack + 1, UFTRACE_MAX_STACK, UINT16_MAX),
	};
	GString *text = g_string_new_len((const char *)&header, sizeof(header));
	uint64_t elapsed = now_ns() - info->start_time;

	g_string_append_printf(text, "%s%s%s", info->program->str, info->exit_status->str,
			       info->machine->str);
	g_string_append_printf(
		text, "taskinfo:lines=2\ntaskinfo:nr_tid=%u\ntaskinfo:tids=", contents->tids->len);
	for (unsigned i = 0; i < contents->tids->len; i++)
		g_string_append_printf(text, "%s%d", i ? "," : "",
				       g_array_index(contents->tids, int, i));
	g_string_append_printf(text, "\n%s%s", info->usage->str, info->load->str);
	/* This sends uftrace to the .dbg files, where it finds each function's specs by address. */
	if (has_values)
		g_string_append(text,
				"argspec:lines=4\nargauto:\nretauto:\nenumauto:\nauto-args:1\n");
	g_string_append(text, info->date->str);
	g_string_append_printf(text, "elapsed_time:%" PRIu64 ".%09" PRIu64 " sec\n",
			       elapsed / NS_PER_SEC, elapsed % NS_PER_SEC);
	g_string_append_printf(text, "pattern_type:%s\n", info->glob_patterns ? "glob" : "regex");
	g_string_append(text, "uftrace_version:bputrace " VERSION "\n");
	return text;
}
