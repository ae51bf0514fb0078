/*
 * A static program must not load the host's libraries, which belong to another C library. These
 * replace the calls that would load one: dlopen() of debuginfod's client, and NSS lookups of users.
 */
#include <errno.h>
#include <pwd.h>
#include <stddef.h>

#define UNUSED __attribute__((unused))

void *__wrap_dlopen(const char *name, int flags);
struct passwd *__wrap_getpwuid(uid_t user);
int __wrap_getpwuid_r(uid_t user, struct passwd *entry, char *buffer, size_t size,
		      struct passwd **out);
int __wrap_getpwnam_r(const char *name, struct passwd *entry, char *buffer, size_t size,
		      struct passwd **out);

void *__wrap_dlopen(UNUSED const char *name, UNUSED int flags)
{
	return NULL;
}

struct passwd *__wrap_getpwuid(UNUSED uid_t user)
{
	return NULL;
}

int __wrap_getpwuid_r(UNUSED uid_t user, UNUSED struct passwd *entry, UNUSED char *buffer,
		      UNUSED size_t size, struct passwd **out)
{
	*out = NULL;
	return ENOENT;
}

int __wrap_getpwnam_r(UNUSED const char *name, struct passwd *entry, char *buffer, size_t size,
		      struct passwd **out)
{
	return __wrap_getpwuid_r(0, entry, buffer, size, out);
}
