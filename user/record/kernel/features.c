#include "user/record/kernel/features.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <features.skel.h>
#include <linux/btf.h>
#include <string.h>

#include "user/record/kernel/privileges.h"
#include "user/record/kernel/uprobes.h"

#define WITHOUT "BPUTRACE_WITHOUT"
#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define CHUNK_BYTES 4096 /* sysfs gives no more in one read */

static const char *const feature_names[] = {
	[FEATURE_UPROBE_MULTI] = "uprobe_multi",
	[FEATURE_BTF] = "btf",
	[FEATURE_LOCKLESS_UPROBES] = "lockless_uprobes",
	[FEATURE_NOP5_PROBES] = "nop5_probes",
	[FEATURE_SHADOW_STACK_CALLS] = "shadow_stack_calls",
	NULL,
};

typedef struct features_bpf features_bpf;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(features_bpf, features_bpf__destroy)

static features_bpf *load_alone(const char *name)
{
	g_autoptr(features_bpf) bpf = features_bpf__open();

	if (!bpf)
		return NULL;
	bpf_program__set_autoload(bpf_object__find_program_by_name(bpf->obj, name), true);
	uprobes_prepare_multi(bpf->progs.try_uprobe);
	return features_bpf__load(bpf) ? NULL : TAKE(bpf);
}

/* Any such kernel refuses a directory, but only one that filters by process checks the pid first.
 */
static bool has_uprobe_multi(void)
{
	g_autoptr(features_bpf) bpf = load_alone("try_uprobe");
	uint64_t zero = 0;
	struct link_request request = {
		.pid = getpid(), .path = "/", .offsets = &zero, .cookies = &zero, .count = 1
	};

	if (!bpf || uprobes_link_many(bpf->progs.try_uprobe, &request) != -EBADF)
		return false;
	request.pid = -1;
	return uprobes_link_many(bpf->progs.try_uprobe, &request) == -EINVAL;
}

static bool has_btf(void)
{
	g_autoptr(features_bpf) bpf = load_alone("try_btf");

	return bpf;
}

/* Searches only the strings of the kernel's BTF: libbpf would take 6 to 20 ms to parse it all. */
static bool kernel_has_name(const char *name)
{
	AUTO(fd) int file = open(KERNEL_BTF, O_RDONLY | O_CLOEXEC);
	struct btf_header header;

	if (file < 0 || read(file, &header, sizeof(header)) != sizeof(header) ||
	    header.magic != BTF_MAGIC ||
	    lseek(file, (off_t)header.hdr_len + header.str_off, SEEK_SET) < 0)
		return false;
	/* A whole string has a zero byte on each side, and may begin in the chunk before. */
	size_t length = strlen(name) + 2;
	g_autofree char *wanted = g_malloc0(length);
	g_autofree char *window = g_malloc0(length + CHUNK_BYTES);
	ssize_t count;

	g_strlcpy(wanted + 1, name, length - 1);
	while ((count = read(file, window + length, CHUNK_BYTES)) > 0) {
		if (memmem(window, length + count, wanted, length))
			return true;
		memmove(window, window + count, length);
	}
	return false;
}

/* Searches a task_struct for the pid and tgid. It runs on a new thread, so that the two differ. */
static void *find_task_ids(void *offset)
{
	g_autoptr(features_bpf) bpf = load_alone("copy_own_task");
	LIBBPF_OPTS(bpf_test_run_opts, run);
	const uint32_t ids[] = { gettid(), getpid() };

	if (!bpf || bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.copy_own_task), &run))
		return bpf_load_error(errno);
	if (bpf->bss->task_ids != ((uint64_t)ids[1] << 32 | ids[0]))
		return error_hint(
			error_new("a kernel without BTF cannot be traced from a pid namespace"),
			"run bputrace outside the container, or share the host's pids with it");
	const char *task = (const char *)bpf->bss->task_words;
	const char *found = memmem(task, sizeof(bpf->bss->task_words), ids, sizeof(ids));

	if (!found)
		return error_hint(error_new("cannot find where this kernel keeps a thread's id"),
				  "use a kernel with CONFIG_DEBUG_INFO_BTF, and mount /sys");
	*(uint32_t *)offset = found - task;
	return NULL;
}

static GStrv names_left_out(void)
{
	return g_strsplit_set(g_getenv(WITHOUT) ?: "", ", ", 0);
}

bool feature_is_left_out(enum feature feature)
{
	g_auto(GStrv) names = names_left_out();

	return g_strv_contains((const char *const *)names, feature_names[feature]);
}

static struct error *check_names_left_out(void)
{
	g_auto(GStrv) names = names_left_out();

	for (char **name = names; *name; name++) {
		if (!**name || g_strv_contains(feature_names, *name))
			continue;
		g_autofree char *known = g_strjoinv(", ", (char **)feature_names);

		return error_hint(error_new(WITHOUT " names no feature '%s'", *name),
				  "use any of %s", known);
	}
	return NULL;
}

struct error *features_detect(struct kernel_features *features)
{
	TRY(check_names_left_out());
	*features = (struct kernel_features){
		.uprobe_multi = !feature_is_left_out(FEATURE_UPROBE_MULTI) && has_uprobe_multi(),
		.btf = !feature_is_left_out(FEATURE_BTF) && has_btf(),
	};
	/*
	 * uprobe_unregister_sync() came when handlers stopped taking register_rwsem. Every kernel
	 * without uprobe_multi takes that lock, so forcing the one fallback forces the other.
	 */
	features->lockless_uprobes = !feature_is_left_out(FEATURE_LOCKLESS_UPROBES) &&
				     features->uprobe_multi && features->btf &&
				     kernel_has_name("uprobe_unregister_sync");
	if (features->btf)
		return NULL;
	return g_thread_join(g_thread_new("features", find_task_ids, &features->task_id_offset));
}

int features_link_idle_probe(const char *path, uint64_t offset)
{
	g_autoptr(features_bpf) bpf = load_alone("try_uprobe");
	uint64_t cookie = 0;
	struct link_request request = {
		.pid = getpid(), .path = path, .offsets = &offset, .cookies = &cookie, .count = 1
	};

	return bpf ? uprobes_link_many(bpf->progs.try_uprobe, &request) : -EPERM;
}
