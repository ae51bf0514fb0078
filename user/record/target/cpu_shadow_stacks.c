#include "user/record/target/cpu_shadow_stacks.h"

#include <fcntl.h>
#include <string.h>

#include "user/base/containers.h"
#include "user/proc/proc.h"
#include "user/record/kernel/features.h"

#define TUNABLES "GLIBC_TUNABLES"
#define PROPERTY_ALIGNMENT 8

static bool has_shadow_stack_property(const uint8_t *bytes, size_t size)
{
	struct {
		uint32_t type, size, bits;
	} property;

	for (uint64_t at = 0; at + sizeof(property) <= size;
	     at += ((uint64_t)property.size + 2 * PROPERTY_ALIGNMENT - 1) & -PROPERTY_ALIGNMENT) {
		memcpy(&property, bytes + at, sizeof(property));
		if (property.type == GNU_PROPERTY_X86_FEATURE_1_AND)
			return property.bits & GNU_PROPERTY_X86_FEATURE_1_SHSTK;
	}
	return false;
}

/* The loader reads the segments, so this does too: a file need not have sections. */
static bool is_marked(const struct binary *program)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(program->elf, i, &segment); i++) {
		Elf_Data *notes = segment.p_type == PT_NOTE && segment.p_align == PROPERTY_ALIGNMENT
					  ? elf_getdata_rawchunk(program->elf, segment.p_offset,
								 segment.p_filesz, ELF_T_NHDR8)
					  : NULL;
		size_t owner, body;
		GElf_Nhdr note;

		for (size_t next = 0;
		     notes && (next = gelf_getnote(notes, next, &note, &owner, &body));) {
			if (note.n_type == NT_GNU_PROPERTY_TYPE_0 &&
			    has_shadow_stack_property((const uint8_t *)notes->d_buf + body,
						      note.n_descsz))
				return true;
		}
	}
	return false;
}

enum request {
	NOT_ASKED,
	IF_MARKED,
	ALWAYS,
};

/* What glibc makes of its tunables, from 2.39 on. Of two settings the last counts. */
static enum request read_tunables(const char *tunables)
{
	g_auto(GStrv) settings = g_strsplit(tunables ?: "", ":", 0);
	const char *capabilities = "", *mode = "";

	for (char **setting = settings; *setting; setting++) {
		if (g_str_has_prefix(*setting, "glibc.cpu.hwcaps="))
			capabilities = strchr(*setting, '=') + 1;
		else if (g_str_has_prefix(*setting, "glibc.cpu.x86_shstk="))
			mode = strchr(*setting, '=') + 1;
	}
	g_auto(GStrv) names = g_strsplit(capabilities, ",", 0);

	if (g_str_equal(mode, "on"))
		return ALWAYS;
	return !g_str_equal(mode, "off") && g_strv_contains((const char *const *)names, "SHSTK")
		       ? IF_MARKED
		       : NOT_ASKED;
}

static struct error *refuse(const char *who, const char *how)
{
	if (kernel_keeps_shadow_stacks())
		return NULL;
	return error_hint(
		error_new("%s %s a shadow stack, which a probed call would break on this kernel",
			  who, how),
		"start it without SHSTK and x86_shstk in " TUNABLES
		", or sample it with bputrace record -g");
}

/* An unmarked library would keep the shadow stack off, but that shows too late to rely on. */
static struct error *check_request(const char *who, enum request request,
				   const struct binary *program)
{
	return request == ALWAYS || (request == IF_MARKED && is_marked(program))
		       ? refuse(who, "asks for")
		       : NULL;
}

struct error *cpu_shadow_stacks_check_program(const struct binary *program)
{
	enum request request = read_tunables(g_getenv(TUNABLES));

	return request && kernel_has_shadow_stacks()
		       ? check_request(program->name, request, program)
		       : NULL;
}

static struct error *check_thread(int pid, int tid)
{
	g_autofree char *features = proc_status_field(tid, "x86_Thread_features");
	g_autofree char *path = strstr(features, "shstk") ? proc_exe_path(pid) : NULL;

	return path ? refuse(path, "has") : NULL;
}

struct error *cpu_shadow_stacks_check_threads(int pid)
{
	g_autoptr(GArray) tids = live_threads_of(pid);

	ARRAY_FOREACH (const int, tid, tids)
		TRY(check_thread(pid, *tid));
	return NULL;
}

struct error *cpu_shadow_stacks_check_process(int pid)
{
	g_autofree char *tunables = proc_environment_value(pid, TUNABLES);
	enum request request = read_tunables(tunables);

	TRY(check_thread(pid, pid));
	if (!request || !kernel_has_shadow_stacks())
		return NULL;
	g_autofree char *path = proc_exe_path(pid);
	AUTO(binary) struct binary *program = NULL;

	if (!path)
		return NULL;
	TRY(binary_new(proc_open(pid, "exe", O_RDONLY), path, &program));
	return check_request(path, request, program);
}
