/* The memory and queues that the tracer, the keeper and BPF share for waits: schema/waiting.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "schema/waiting.h"
#include "user/base/error.h"

/* The keeper inherits all of it through fork(). */
struct waits {
	struct wait_board *board;
	int board_fd;	/* a BPF map */
	int reports_fd; /* a BPF ring of struct wait_report, for the keeper */
	int answers_fd; /* readable once the wait of a parked thread has been answered */
	/* The two ends of the socket for remote_calls.h */
	int tracers_socket;
	int keepers_socket;
};

MUST_CHECK struct error *waits_new(struct waits **out);
void waits_free(struct waits *waits);
DEFINE_AUTO(waits)

/* A set of enum wait_flag. Ticket 0, and one that is long past, count as expired. */
unsigned wait_flags(const struct waits *waits, uint32_t ticket);
/* Sets and clears flags, unless one of `unless` is set. Returns whether it did. */
bool wait_change(struct waits *waits, uint32_t ticket, unsigned set, unsigned cleared,
		 unsigned unless);
/* For the keeper, before it lets a thread go without an answer. `reason` is more flags. */
void wait_expire(struct waits *waits, uint32_t ticket, unsigned reason);
/* Starts a wait from user space, for a thread that passes no probe before it has to wait. */
uint32_t wait_take_ticket(struct waits *waits, unsigned flags);

/* The tracer says which ticket it works on and reports its progress, so that leases last. */
void wait_take_up(struct waits *waits, uint32_t ticket);
void waits_note_progress(struct waits *waits);
/* Lets the thread go. Returns false if it had gone on already. */
bool wait_answer(struct waits *waits, uint32_t ticket);
/* While the board is closed, no thread waits. */
void waits_set_closed(struct waits *waits, bool closed);
/* Tells the threads that wait at this probe to leave BPF as soon as they can. */
void waits_set_being_linked(struct waits *waits, uint32_t probe, bool is_being_linked);
