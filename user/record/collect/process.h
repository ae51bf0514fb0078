/* A traced address space: its modules, and keeping its probes up with the plan. */
#pragma once

#include "user/record/recording.h"

/* Probes planned before they are needed, since an attached thread hardly waits for them. */
#define GROW_AHEAD_BUDGET 3000

/* Registers it with the recording. It has no modules and no session yet. */
struct process *process_new(struct recording *recording, int pid);
/* Removes its probes, in the background. */
void process_free(struct process *process);

/* Reads its modules and opens its session. `parent` is the process that forked it, or NULL. */
void process_begin(struct process *process, uint64_t time, const struct process *parent);
void process_reload_modules(struct process *process);
void process_update_command_line(struct process *process);

/* Links name a process and a file, so they go on working when a program execs itself. */
struct kept_links {
	const struct module *program; /* NULL if they are of no use to any */
	struct links *links;
	uint32_t space;
};

/* For a process whose main thread has made an exec, before it is freed. */
struct kept_links process_keep_links(struct process *process);
/* For the process that follows it, after process_begin(). Frees them if they are of no use. */
void process_take_links(struct process *process, struct kept_links kept);

/* Whether the plan has probes that are not in place here. */
bool process_lags(const struct process *process);
/* Places them. With a `limit`, it may stop after about that many. Returns how many it placed. */
unsigned process_catch_up(struct process *process, unsigned limit);
/* Places the probes of a new process, and tells BPF what it need not wait for. */
void process_prepare(struct process *process);
/* Tells BPF of what a probe has gained, before the probes that this relies on are in place. */
void process_publish_gains(struct process *process, const struct probe *probe);
/*
 * After plan_grow() for a thread that waits at a probe, so that it need not wait there again.
 * Returns whether any probe was placed.
 */
bool process_grow(struct process *process, struct probe *probe, uint64_t target,
		  uint64_t return_address);
/* Plans what an attached thread would otherwise wait for. Only before the tracer is armed. */
void process_plan_ahead(struct process *process);
/* For a process that ran while its probes were placed: finds what it loaded meanwhile. */
void process_close_gap(struct process *process);
