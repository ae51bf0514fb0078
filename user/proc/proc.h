/* What /proc says about a process and its threads. */
#pragma once

#include "user/binary/binary.h"

/* Fails unless /proc uses the ids that we do. */
MUST_CHECK struct error *proc_check_mounted(void);
/* Fails, saying why, unless `pid` is a process that can be traced. */
MUST_CHECK struct error *proc_check(int pid);
/* Opens /proc/PID/NAME. Returns -1 on failure. */
int proc_open(int pid, const char *name, int flags);
/* A list such as cmdline or environ, joined by spaces. Empty if it cannot be read. For g_free(). */
char *proc_read_list(int pid, const char *name);
/* For g_free(); NULL if the process has ended. */
char *proc_exe_path(int pid);
/* From the environment that it started with. For g_free(); NULL if it is not set. */
char *proc_environment_value(int pid, const char *name);
/* What follows "FIELD:" in the status of a process or a thread, or "". For g_free(). */
char *proc_status_field(int pid, const char *field);
/* The number after "FIELD:" in its status, or 0. */
int proc_status_number(int pid, const char *field);
/* The descriptors, as int, of its epoll instances. Empty without the right to see them. */
GArray *proc_epoll_descriptors(int pid);
/* The ids, as int, of its children, their children and so on, but not bputrace's own. */
GArray *proc_descendants(int pid);

struct proc_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t inode; /* 0 if no file backs it */
	char device[16];
	char *path; /* from the process's root, without " (deleted)" */
	bool deleted;
};

/* The executable mappings: struct proc_mapping. Empty if the process has ended. */
MUST_CHECK struct error *proc_code_mappings(int pid, GArray **out);
/* Removes the " (deleted)" that the kernel appends to a path. Returns whether it was there. */
bool proc_strip_deleted(char *path);
/* Equal for the mappings of one file. For g_free(). */
char *proc_mapping_file_key(const struct proc_mapping *mapping);
/* What the mapping adds to the addresses of its file. False if it shows none of the file's code. */
bool proc_mapping_bias(const struct proc_mapping *mapping, const struct binary *binary,
		       uint64_t *bias);
/* Opens the very file that is mapped, even if it was deleted or lies in another mount namespace. */
MUST_CHECK struct error *proc_open_mapped_file(int pid, const struct proc_mapping *mapping,
					       int *fd);

struct thread_status {
	bool is_live;	   /* it is there, and not on its way out */
	char state;	   /* as ps shows it */
	uint64_t activity; /* grows as it uses the CPU or faults pages in */
};

struct thread_status thread_status(int pid, int tid);
/* Its id in its own pid namespace, or 0 if it has ended. */
int thread_own_id(int tid);
/* Whether a signal is pending that the thread would act on. */
bool thread_has_signal(int tid);
/* The ids, as int, of the threads that are not on their way out. */
GArray *live_threads_of(int pid);
/* One of those other than `tid`, or 0. */
int live_thread_besides(int pid, int tid);
/* An address that cannot be mapped, in the gap beneath the main thread's stack. 0 if unknown. */
uint64_t stack_gap_of(int pid);
