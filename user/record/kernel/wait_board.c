#include "user/record/kernel/wait_board.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "user/record/kernel/privileges.h"

struct error *waits_new(struct waits **out)
{
	LIBBPF_OPTS(bpf_map_create_opts, mappable, .map_flags = BPF_F_MMAPABLE);
	AUTO(waits) struct waits *waits = g_new(struct waits, 1);
	int sockets[2] = { -1, -1 };

	socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets);
	*waits = (struct waits){
		.tracers_socket = sockets[0],
		.keepers_socket = sockets[1],
		.answers_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.reports_fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "wait_reports", 0, 0,
					     WAIT_REPORTS_BYTES, NULL),
		.board_fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "wait_board", sizeof(uint32_t),
					   sizeof(struct wait_board), 1, &mappable),
	};
	if (sockets[0] < 0 || waits->answers_fd < 0 || waits->reports_fd < 0 || waits->board_fd < 0)
		return bpf_load_error(errno);
	void *board = mmap(NULL, sizeof(struct wait_board), PROT_READ | PROT_WRITE, MAP_SHARED,
			   waits->board_fd, 0);

	if (board == MAP_FAILED)
		return bpf_load_error(errno);
	waits->board = board;
	*out = TAKE(waits);
	return NULL;
}

void waits_free(struct waits *waits)
{
	if (!waits)
		return;
	if (waits->board)
		munmap(waits->board, sizeof(*waits->board));
	fd_cleanup(&waits->board_fd);
	fd_cleanup(&waits->reports_fd);
	fd_cleanup(&waits->answers_fd);
	fd_cleanup(&waits->tracers_socket);
	fd_cleanup(&waits->keepers_socket);
	g_free(waits);
}

static uint32_t *slot_of(const struct waits *waits, uint32_t ticket)
{
	return &waits->board->slots[WAIT_SLOT(ticket)];
}

unsigned wait_flags(const struct waits *waits, uint32_t ticket)
{
	uint32_t state = __atomic_load_n(slot_of(waits, ticket), __ATOMIC_SEQ_CST);

	return ticket && WAIT_TICKET(state) == ticket ? state - ticket : WAIT_EXPIRED;
}

bool wait_change(struct waits *waits, uint32_t ticket, unsigned set, unsigned cleared,
		 unsigned unless)
{
	uint32_t *slot = slot_of(waits, ticket), state = __atomic_load_n(slot, __ATOMIC_SEQ_CST);

	while (ticket && WAIT_TICKET(state) == ticket && !(state & unless)) {
		if (__atomic_compare_exchange_n(slot, &state, (state | set) & ~cleared, false,
						__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
			return true;
	}
	return false;
}

void wait_expire(struct waits *waits, uint32_t ticket, unsigned reason)
{
	struct wait_board *board = waits->board;

	if (!wait_change(waits, ticket, WAIT_EXPIRED | reason, 0, WAIT_ANSWERED))
		return;
	board->passed[board->probes[WAIT_SLOT(ticket)] % PASSED_SLOTS] = true;
	__atomic_store_n(&board->patch[IOVEC_LENGTH], 0, __ATOMIC_SEQ_CST);
}

uint32_t wait_take_ticket(struct waits *waits, unsigned flags)
{
	uint32_t ticket = WAIT_NEW_TICKET(
		__atomic_fetch_add(&waits->board->tickets_taken, 1, __ATOMIC_SEQ_CST));

	__atomic_store_n(slot_of(waits, ticket), ticket | flags, __ATOMIC_SEQ_CST);
	return ticket;
}

void wait_take_up(struct waits *waits, uint32_t ticket)
{
	__atomic_store_n(&waits->board->serving, ticket, __ATOMIC_RELAXED);
	waits_note_progress(waits);
}

void waits_note_progress(struct waits *waits)
{
	__atomic_add_fetch(&waits->board->progress, 1, __ATOMIC_RELAXED);
}

bool wait_answer(struct waits *waits, uint32_t ticket)
{
	bool in_time = wait_change(waits, ticket, WAIT_ANSWERED | WAIT_HANDLED, 0, WAIT_EXPIRED);

	if (!in_time)
		wait_change(waits, ticket, WAIT_HANDLED, 0, 0);
	else if (wait_flags(waits, ticket) & (WAIT_SEIZING | WAIT_PARKED))
		eventfd_write(waits->answers_fd, 1);
	return in_time;
}

void waits_set_closed(struct waits *waits, bool closed)
{
	__atomic_store_n(&waits->board->closed, closed, __ATOMIC_SEQ_CST);
	eventfd_write(waits->answers_fd, 1);
}

void waits_set_being_linked(struct waits *waits, uint32_t probe, bool is_being_linked)
{
	uint8_t *byte = &waits->board->being_linked[probe % MAX_PROBES / 8], bit = 1 << probe % 8;

	__atomic_store_n(byte, is_being_linked ? *byte | bit : *byte & ~bit, __ATOMIC_SEQ_CST);
}
