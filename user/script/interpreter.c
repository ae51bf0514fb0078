#include "user/script/interpreter.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/prctl.h>

#include "user/base/files.h"
#include "user/base/sudo.h"
#include "user/export/export.h"
#include "user/record/kernel/privileges.h"
#include "user/record/target/launch.h"

EMBED_TEXT(runner_source, "user/script/runner.py");

/* The source goes through the environment, so that ps shows a short command line. */
#define RUNNER_VARIABLE "BPUTRACE_RUNNER"
#define BOOTSTRAP \
	"import os; exec(compile(os.environ.pop('" RUNNER_VARIABLE "'), '<bputrace>', 'exec'))"

/* sudo has replaced the real ids and the groups too, and has pointed HOME at root's. */
static bool become_sudo_user(uid_t uid)
{
	const struct passwd *user = getpwuid(uid);
	gid_t gid = sudo_id("SUDO_GID");

	if (gid == NO_SUDO_ID && user)
		gid = user->pw_gid;
	if (gid == NO_SUDO_ID) {
		errno = EINVAL;
		return false;
	}
	if (user) {
		g_setenv("HOME", user->pw_dir, TRUE);
		g_setenv("USER", user->pw_name, TRUE);
		g_setenv("LOGNAME", user->pw_name, TRUE);
	}
	return !(user ? initgroups(user->pw_name, gid) : setgroups(0, NULL)) &&
	       !setresgid(gid, gid, gid) && !setresuid(uid, uid, uid);
}

static struct error *become_user(void)
{
	uid_t uid = getuid();
	gid_t gid = getgid();
	/* Anyone can set SUDO_UID for a setuid program, so it counts only if root ran us. */
	uid_t sudo_uid = uid == 0 ? sudo_id("SUDO_UID") : NO_SUDO_ID;
	bool has_changed = sudo_uid != NO_SUDO_ID && sudo_uid != 0
				   ? become_sudo_user(sudo_uid)
				   : !setresgid(gid, gid, gid) && !setresuid(uid, uid, uid);

	if (!has_changed || !drop_capabilities())
		return error_hint(error_errno(errno, "cannot give up privileges for the script"),
				  "record first, and run bputrace script without sudo");
	return NULL;
}

struct error *interpreter_exec(const char *script_path, char **arguments, int parent)
{
	TRY(become_user());
	/* A change of user clears this, so it comes afterwards. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		return error_new("bputrace has ended");
	AUTO(fd) int fd = open_regular_file(AT_FDCWD, script_path);

	if (fd < 0)
		return error_hint(error_errno(errno, "cannot read %s", script_path),
				  "give -S a Python file that user %u can read", getuid());
	g_autofree char *python = g_find_program_in_path("python3");

	if (!python)
		return error_hint(error_new("scripts need python3, which is not on PATH"),
				  "install it, or read the trace with bputrace dump --jsonl");
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add_many(builder, python, "-c", BOOTSTRAP, NULL);
	g_strv_builder_addv(builder, (const char **)arguments);
	g_auto(GStrv) argv = g_strv_builder_end(builder);
	g_auto(GStrv) environment = g_strdupv(launch_environment());

	environment = g_environ_setenv(environment, RUNNER_VARIABLE, runner_source, TRUE);
	/* From 3.13 on, -c imports modules before the runner can take "" out of sys.path. */
	environment = g_environ_setenv(environment, "PYTHONSAFEPATH", "bputrace", FALSE);
	execve(python, argv, environment);
	return error_hint(error_errno(errno, "cannot run %s", python),
			  "put a working python3 first on PATH");
}
