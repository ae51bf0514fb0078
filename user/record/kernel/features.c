#include "user/record/kernel/features.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <features.skel.h>
#include <linux/btf.h>
#include <string.h>

#include "arch/trial_code.h"
#include "user/base/files.h"
#include "user/binary/binary.h"
#include "user/record/kernel/closer.h"
#include "user/record/kernel/privileges.h"
#include "user/record/kernel/uprobes.h"

#define WITHOUT "BPUTRACE_WITHOUT"
#define CHUNK_BYTES 4096 /* sysfs gives no more in one read */
#define OWN_FILE "/proc/self/exe"

enum trial_result {
	UNTRIED,
	WENT_WELL,
	WENT_WRONG, /* or no probe could be placed */
	NO_UPROBE_MULTI,
};

extern const char __ehdr_start[];

static const char *const feature_names[] = { "uprobe_multi",	   "btf",
					     "lockless_uprobes",   "nop5_probes",
					     "shadow_stack_calls", NULL };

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

/* uprobe_multi refuses a directory. If it filters by process, it checks the pid before that. */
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

	return bpf && access(KERNEL_BTF, R_OK) == 0;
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

static bool feature_is_left_out(const char *feature)
{
	g_auto(GStrv) names = names_left_out();

	return g_strv_contains((const char *const *)names, feature);
}

static struct error *check_names_left_out(void)
{
	g_auto(GStrv) names = names_left_out();

	for (char **name = names; *name; name++) {
		if (!**name || g_strv_contains(feature_names, *name))
			continue;
		g_autofree char *choices = g_strjoinv(", ", (char **)feature_names);

		return error_hint(error_new(WITHOUT " names no feature '%s'", *name),
				  "use any of %s", choices);
	}
	return NULL;
}

struct error *features_detect(struct kernel_features *features)
{
	TRY(check_names_left_out());
	*features = (struct kernel_features){
		.uprobe_multi = !feature_is_left_out("uprobe_multi") && has_uprobe_multi(),
		.btf = !feature_is_left_out("btf") && has_btf(),
	};
	/*
	 * uprobe_unregister_sync() came when handlers stopped taking register_rwsem. Every kernel
	 * without uprobe_multi takes that lock, so forcing the one fallback forces the other.
	 */
	features->lockless_uprobes = !feature_is_left_out("lockless_uprobes") &&
				     features->uprobe_multi && features->btf &&
				     kernel_has_name("uprobe_unregister_sync");
	if (features->btf)
		return NULL;
	return g_thread_join(g_thread_new("features", find_task_ids, &features->task_id_offset));
}

/* Attaches an empty program. Returns a link, or a negated errno value. */
static int probe_own_code(const volatile uint8_t *site)
{
	AUTO(binary) struct binary *own = NULL;
	AUTO(error)
	struct error *err = binary_new(open(OWN_FILE, O_RDONLY | O_CLOEXEC), OWN_FILE, &own);

	if (err)
		return -ENOEXEC;
	g_autofree char *path = descriptor_path(own->fd);
	g_autoptr(features_bpf) bpf = load_alone("try_uprobe");
	uint64_t offset =
		binary_file_offset(own, (uintptr_t)site - (uintptr_t)__ehdr_start + own->base);
	struct link_request request = { getpid(), path, &offset, (uint64_t[]){ 0 }, .count = 1 };

	return bpf ? uprobes_link_many(bpf->progs.try_uprobe, &request) : -EPERM;
}

static enum trial_result try_with_probe(const struct trial_code *trial)
{
	int link = probe_own_code(trial->site);

	if (link < 0)
		return link == -EINVAL ? NO_UPROBE_MULTI : WENT_WRONG;
	bool went_well = *trial->site == trial->breakpoint && trial->run();

	close_later(link);
	return went_well ? WENT_WELL : WENT_WRONG;
}

bool kernel_rewrites_nop5(void)
{
	static enum trial_result result;

	if (!trial_nop5.site)
		return false;
	if (!result)
		result = feature_is_left_out("nop5_probes") ? WENT_WRONG
							    : try_with_probe(&trial_nop5);
	/* A kernel without uprobe_multi is older than the rewriting. */
	return result == WENT_WRONG;
}

bool kernel_has_shadow_stacks(void)
{
	static enum trial_result result;

	if (!trial_shadow_stack.site)
		return false;
	if (!result)
		result = feature_is_left_out("shadow_stack_calls") || trial_shadow_stack.run()
				 ? WENT_WELL
				 : WENT_WRONG;
	return result == WENT_WELL;
}

bool kernel_keeps_shadow_stacks(void)
{
	static enum trial_result result;

	if (!kernel_has_shadow_stacks() || feature_is_left_out("shadow_stack_calls"))
		return false;
	if (!result)
		result = try_with_probe(&trial_shadow_stack);
	return result == WENT_WELL;
}
