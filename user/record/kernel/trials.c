#include "user/record/kernel/trials.h"

#include <errno.h>
#include <fcntl.h>

#include "arch/trial_code.h"
#include "user/base/files.h"
#include "user/binary/binary.h"
#include "user/record/kernel/closer.h"
#include "user/record/kernel/features.h"

#define OWN_FILE "/proc/self/exe"

enum trial_result {
	UNTRIED,
	WENT_WELL,
	WENT_WRONG, /* or no probe could be placed */
	NO_UPROBE_MULTI,
};

extern const char __ehdr_start[];

static int probe_own_code(const volatile uint8_t *site)
{
	AUTO(binary) struct binary *own = NULL;
	AUTO(error)
	struct error *err = binary_new(open(OWN_FILE, O_RDONLY | O_CLOEXEC), OWN_FILE, &own);

	if (err)
		return -ENOEXEC;
	g_autofree char *path = descriptor_path(own->fd);

	return features_link_idle_probe(
		path,
		binary_file_offset(own, (uintptr_t)site - (uintptr_t)__ehdr_start + own->base));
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
		result = feature_is_left_out(FEATURE_NOP5_PROBES) ? WENT_WRONG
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
		result = feature_is_left_out(FEATURE_SHADOW_STACK_CALLS) || trial_shadow_stack.run()
				 ? WENT_WELL
				 : WENT_WRONG;
	return result == WENT_WELL;
}

bool kernel_keeps_shadow_stacks(void)
{
	static enum trial_result result;

	if (!kernel_has_shadow_stacks() || feature_is_left_out(FEATURE_SHADOW_STACK_CALLS))
		return false;
	if (!result)
		result = try_with_probe(&trial_shadow_stack);
	return result == WENT_WELL;
}
