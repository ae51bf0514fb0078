#include "user/trace/write/info_file.h"

#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>

#include "schema/trace_format.h"
#include "user/base/text.h"
#include "user/base/units.h"

#define BUILD_ID_DIGITS 40
#define UFTRACE_MAX_STACK 1024
/* uftrace reads a line into a buffer of PATH_MAX bytes. */
#define MAX_VALUE_CHARACTERS 1000

/* A reader relies on the order of the sections, so they are put together only when rendered. */
struct info_file {
	uint64_t sections;
	uint64_t start_time;
	GString *program;
	GString *machine;
	bool glob_patterns;
	double load[3];
	char date[32];
	int exit_status;
	char *usage; /* NULL until the command has exited */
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

struct info_file *info_file_new(const char *exe_path, const char *build_id,
				const char *command_line, bool glob_patterns)
{
	struct info_file *info = g_new0(struct info_file, 1);
	time_t now = time(NULL);

	info->sections = SECTION_EXE_NAME | SECTION_COMMAND_LINE | SECTION_CPU | SECTION_MEMORY |
			 SECTION_OS | SECTION_TASKS | SECTION_LOAD | SECTION_RECORD_DATE |
			 SECTION_PATTERN_TYPE | SECTION_VERSION;
	info->start_time = now_ns();
	info->glob_patterns = glob_patterns;
	info->program = g_string_new(NULL);
	info->machine = g_string_new(NULL);
	add_line(info->program, "exename:", exe_path);
	if (build_id && strlen(build_id) == BUILD_ID_DIGITS) {
		add_line(info->program, "build_id:", build_id);
		info->sections |= SECTION_BUILD_ID;
	}
	add_line(info->machine, "cmdline:", command_line ?: "");
	describe_machine(info->machine);
	getloadavg(info->load, G_N_ELEMENTS(info->load));
	ctime_r(&now, info->date);
	return info;
}

void info_file_free(struct info_file *info)
{
	g_string_free(info->program, TRUE);
	g_string_free(info->machine, TRUE);
	g_free(info->usage);
	g_free(info);
}

void info_file_set_exit(struct info_file *info, int status, const struct rusage *usage)
{
	info->sections |= SECTION_EXIT_STATUS | SECTION_USAGE;
	info->exit_status = status;
	g_free(info->usage);
	info->usage = g_strdup_printf("usageinfo:lines=6\n"
				      "usageinfo:systime=%ld.%06ld\n"
				      "usageinfo:usrtime=%ld.%06ld\n"
				      "usageinfo:ctxsw=%ld / %ld (voluntary / involuntary)\n"
				      "usageinfo:maxrss=%ld\n"
				      "usageinfo:pagefault=%ld / %ld (major / minor)\n"
				      "usageinfo:iops=%ld / %ld (read / write)\n",
				      (long)usage->ru_stime.tv_sec, (long)usage->ru_stime.tv_usec,
				      (long)usage->ru_utime.tv_sec, (long)usage->ru_utime.tv_usec,
				      usage->ru_nvcsw, usage->ru_nivcsw, usage->ru_maxrss,
				      usage->ru_majflt, usage->ru_minflt, usage->ru_inblock,
				      usage->ru_oublock);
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
		.features = FEATURE_LIBCALLS | FEATURE_TASK_FILE | FEATURE_RELATIVE_SYMBOLS |
			    FEATURE_MAX_STACK | FEATURE_PERF | contents->features,
		.sections = info->sections | (has_values ? SECTION_ARGUMENT_SPECS : 0),
		/* A schedule event takes one more level. */
		.max_stack = CLAMP(contents->deepest_stack + 1, UFTRACE_MAX_STACK, UINT16_MAX),
	};
	GString *text = g_string_new_len((const char *)&header, sizeof(header));
	uint64_t elapsed = now_ns() - info->start_time;

	g_string_append(text, info->program->str);
	if (info->usage)
		g_string_append_printf(text, "exit_status:%d\n", info->exit_status);
	g_string_append(text, info->machine->str);
	g_string_append_printf(
		text, "taskinfo:lines=2\ntaskinfo:nr_tid=%u\ntaskinfo:tids=", contents->tids->len);
	for (unsigned i = 0; i < contents->tids->len; i++)
		g_string_append_printf(text, "%s%d", i ? "," : "",
				       g_array_index(contents->tids, int, i));
	g_string_append_printf(text, "\n%sloadinfo:%.2f / %.2f / %.2f\n", info->usage ?: "",
			       info->load[0], info->load[1], info->load[2]);
	/* This sends uftrace to the .dbg files, where it finds each function's specs by address. */
	if (has_values)
		g_string_append(text,
				"argspec:lines=4\nargauto:\nretauto:\nenumauto:\nauto-args:1\n");
	g_string_append_printf(text, "record_date:%s", info->date);
	g_string_append_printf(text, "elapsed_time:%" PRIu64 ".%09" PRIu64 " sec\n",
			       elapsed / NS_PER_SEC, elapsed % NS_PER_SEC);
	g_string_append_printf(text, "pattern_type:%s\n", info->glob_patterns ? "glob" : "regex");
	g_string_append(text, "uftrace_version:bputrace " VERSION "\n");
	return text;
}
