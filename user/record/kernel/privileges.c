#include "user/record/kernel/privileges.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define WANTED_FILES 65536
#define FILE_LIMIT_SHARES 4

bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	return syscall(SYS_capget, &header, sets) == 0 &&
	       (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability));
}

bool drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (geteuid() == 0)
		return true;
	if (syscall(SYS_capset, &header, none))
		return false;
	prctl(PR_SET_DUMPABLE, 1);
	return true;
}

struct error *privileges_check(void)
{
	bool bpf = has_capability(CAP_BPF), perfmon = has_capability(CAP_PERFMON);

	if (has_capability(CAP_SYS_ADMIN) || (bpf && perfmon))
		return NULL;
	return error_hint(error_new("recording needs %s", bpf	    ? "CAP_PERFMON"
							  : perfmon ? "CAP_BPF"
								    : "CAP_BPF and CAP_PERFMON"),
			  "run it with sudo, or see bputrace doctor for the capabilities to grant");
}

void privileges_raise_file_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_max >= WANTED_FILES ||
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ WANTED_FILES, WANTED_FILES }))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

unsigned file_limit_share(void)
{
	return sysconf(_SC_OPEN_MAX) / FILE_LIMIT_SHARES;
}

char *lockdown_mode(void)
{
	g_autofree char *text = NULL;
	const char *chosen = g_file_get_contents("/sys/kernel/security/lockdown", &text, NULL, NULL)
				     ? strchr(text, '[')
				     : NULL;

	return chosen ? g_strndup(chosen + 1, strcspn(chosen + 1, "]")) : g_strdup("none");
}

struct error *bpf_load_error(int code)
{
	g_autofree char *lockdown = lockdown_mode();
	struct error *err = error_errno(code, "cannot load the BPF programs");

	if (g_str_equal(lockdown, "confidentiality"))
		return error_hint(err,
				  "the kernel is locked down; boot it with lockdown=integrity");
	if (code == EMFILE)
		return error_hint(err, "raise the limit on open files with ulimit -n");
	if (code == EPERM)
		return error_hint(
			err,
			"a container needs the host's CAP_BPF and CAP_PERFMON, and a seccomp profile that allows bpf");
	return error_hint(err, "it takes Linux 6.1 or later; use -v for the kernel's reason");
}
