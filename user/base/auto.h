/* Scopes that release what they own. */
#pragma once

#include <glib.h>
#include <unistd.h>

/* Lets `AUTO(name) struct name *p` call name_free() when p leaves its scope. */
#define DEFINE_AUTO(name)                                      \
	static inline void name##_cleanup(struct name **owner) \
	{                                                      \
		name##_free(*owner);                           \
	}

#define AUTO(name) __attribute__((cleanup(name##_cleanup), unused))

/* Hands a pointer on, so that its scope no longer frees it. */
#define TAKE(pointer) g_steal_pointer(&(pointer))

/* For `AUTO(fd) int`. Not for written files, since a cleanup handler cannot report a full disk. */
static inline void fd_cleanup(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}
