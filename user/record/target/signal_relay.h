/* Passes the signals that bputrace gets on to the command, unless the command got them too. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/signalfd.h>

#include "schema/waiting.h"

/* All but the first field start as zero. */
struct signal_relay {
	int command_pid;
	GQueue witnessed; /* signals that BPF saw being sent to the command */
	GQueue requested; /* signals that the tracer got and wants passed on */
};

void signal_relay_witness(struct signal_relay *relay, const struct signal_report *report);
/* The tracer did not have this signal yet at `arrived_after`. */
void signal_relay_request(struct signal_relay *relay, const struct signalfd_siginfo *info,
			  uint64_t arrived_after);
/* Sends those that are due. Returns whether more are to come. */
bool signal_relay_send(struct signal_relay *relay);
