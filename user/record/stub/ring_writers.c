#include "user/record/stub/ring_writers.h"

#include <stdlib.h>
#include <string.h>

#include "user/proc/proc.h"
#include "user/record/kernel/scheduling.h"

/* Every C library keeps the thread's id this near to the thread pointer. */
#define SEARCHED_TLS_WORDS 256
#define NO_SLOT (-1)

struct ring_writer {
	struct ring_reader *reader;
	struct ring_reader *offered; /* it goes on to this one at its next hit */
	uint64_t thread_pointer;
	int slot;
	unsigned sharers; /* of its thread pointer */
	int owner_tid;	  /* whose thread pointer it has, if that is not its own */
};

static struct ring_writer *writer_of(struct stub_source *stubs, int tid)
{
	struct ring_writer *writer = g_hash_table_lookup(stubs->writers, KEY(tid));

	if (!writer) {
		writer = g_memdup2(&(struct ring_writer){ .slot = NO_SLOT }, sizeof(*writer));
		g_hash_table_insert(stubs->writers, KEY(tid), writer);
	}
	return writer;
}

struct ring_reader *ring_writers_reader(const struct stub_source *stubs, int tid)
{
	const struct ring_writer *writer = g_hash_table_lookup(stubs->writers, KEY(tid));

	return writer ? writer->reader : NULL;
}

static struct space *space_of(const struct stub_source *stubs, const struct thread *thread)
{
	const struct stubbed_process *stubbed =
		thread ? stubbed_process_of(stubs, thread->process->pid) : NULL;

	return stubbed ? stubbed->space : NULL;
}

static struct ring_reader *take_ring(struct family *family, struct thread *thread, unsigned first,
				     unsigned end)
{
	struct stub_rings *rings = family->memory->rings;

	while (first < end && family->has_ring[first])
		first++;
	if (first == end)
		return NULL;
	struct ring_reader reader = { &rings->all[first], stub_ring_words(rings, first),
				      stub_ring_size(first), .thread = thread, .index = first };

	family->has_ring[first] = true;
	*reader.ring = (struct stub_ring){ 0 };
	return g_memdup2(&reader, sizeof(reader));
}

static void return_ring(struct stub_source *stubs, struct family *family,
			struct ring_reader *reader)
{
	if (!reader)
		return;
	/* A spoiled ring is never used again. */
	family->has_ring[reader->index] = reader->is_spoiled;
	g_ptr_array_remove_fast(stubs->readers, reader);
	g_free(reader);
}

static uint64_t slot_address(const struct space *space, int slot)
{
	return space->family->memory->address + offsetof(struct stub_memory, process.threads) +
	       slot * sizeof(struct stub_thread);
}

static void write_slot(const struct space *space, int slot, const struct stub_thread *entry,
		       size_t start, size_t end)
{
	(void)!pwrite(space->memory_fd, (const char *)entry + start, end - start,
		      slot_address(space, slot) + start);
}

static void clear_slot(struct space *space, struct ring_writer *writer)
{
	if (writer->slot == NO_SLOT)
		return;
	write_slot(space, writer->slot, &(struct stub_thread){ 0 }, 0, sizeof(uint64_t));
	space->has_thread[writer->slot] = false;
	writer->slot = NO_SLOT;
}

/* The id is that of the thread's own pid namespace. Returns false if it is not there. */
static bool find_tid(const struct space *space, int tid, uint64_t thread_pointer,
		     struct stub_thread *entry)
{
	uint32_t words[SEARCHED_TLS_WORDS];
	ssize_t size = pread(space->memory_fd, words, sizeof(words), thread_pointer);

	entry->tid = thread_own_id(tid);
	for (ssize_t i = size / (ssize_t)sizeof(*words); entry->tid && i-- > 0;) {
		entry->tid_address = thread_pointer + i * sizeof(*words);
		if (words[i] == entry->tid)
			return true;
	}
	return false;
}

static int free_slot(const struct space *space, uint64_t thread_pointer)
{
	for (int i = 0, slot = stub_thread_slot(thread_pointer); i < STUB_SLOTS_TRIED;
	     i++, slot++) {
		if (!space->has_thread[slot])
			return slot;
	}
	return NO_SLOT;
}

static void give_ring(struct space *space, struct thread *thread, struct ring_writer *writer,
		      uint64_t thread_pointer)
{
	struct stub_thread entry = { .key = thread_pointer + 1 };

	if (writer->slot != NO_SLOT && writer->thread_pointer == thread_pointer && writer->offered)
		return;
	clear_slot(space, writer);
	int slot = free_slot(space, thread_pointer);

	if (slot == NO_SLOT || writer->sharers || writer->owner_tid || space->memory_fd < 0 ||
	    thread_awaits_stack(thread))
		return;
	/* Without an id to check, the entry points to its own. */
	if (!find_tid(space, thread->tid, thread_pointer, &entry)) {
		if (thread->process->thread_count > 1)
			return;
		entry.tid_address = slot_address(space, slot) + offsetof(struct stub_thread, tid);
	}
	bool needs_ring = !writer->offered && (!writer->reader || writer->reader->is_spoiled);

	/* The first thread of a program is the likeliest to be busy. */
	if (needs_ring)
		writer->offered =
			take_ring(space->family, thread,
				  space->family->spaces == 1 && thread->tid == thread->process->pid
					  ? 0
					  : STUB_LARGE_RINGS,
				  STUB_RINGS);
	if (needs_ring && !writer->offered)
		return;
	entry.ring = entry.ring_in_use = (writer->offered ?: writer->reader)->index;
	write_slot(space, slot, &entry, sizeof(entry.key), sizeof(entry));
	write_slot(space, slot, &entry, 0, sizeof(entry.key));
	space->has_thread[slot] = true;
	writer->slot = slot;
	writer->thread_pointer = thread_pointer;
}

static bool offer_ring(struct space *space, struct thread *thread, struct ring_writer *writer,
		       unsigned first, unsigned end)
{
	writer->offered = take_ring(space->family, thread, first, end);
	if (writer->offered)
		write_slot(space, writer->slot,
			   &(struct stub_thread){ .ring = writer->offered->index },
			   offsetof(struct stub_thread, ring),
			   offsetof(struct stub_thread, ring_in_use));
	return writer->offered;
}

static bool is_at(const struct space *space, const struct ring_reader *reader, uint64_t address)
{
	return reader && address == space->family->memory->address +
					    offsetof(struct stub_memory, rings.all) +
					    reader->index * sizeof(struct stub_ring);
}

void ring_writers_handle(struct stub_source *stubs, const struct ring_stub *record)
{
	struct thread *thread = thread_find(stubs->tasks, record->head.tid);
	struct space *space = space_of(stubs, thread);
	uint64_t time = record->head.time;

	if (!space)
		return;
	struct ring_writer *writer = writer_of(stubs, thread->tid);

	if (is_at(space, writer->offered, record->ring)) {
		if (writer->reader)
			ring_read_to(stubs, writer->reader, writer->reader->ring->head, time);
		return_ring(stubs, space->family, writer->reader);
		writer->reader = TAKE(writer->offered);
		g_ptr_array_add(stubs->readers, writer->reader);
	}
	if (is_at(space, writer->reader, record->ring))
		ring_read_to(stubs, writer->reader, record->position, time);
	if (record->head.flags == TRAP_FOR_RING)
		give_ring(space, thread, writer, record->thread_pointer);
	if (record->head.flags != TRAP_FOR_READING)
		return;
	if (writer->reader && writer->reader->index >= STUB_LARGE_RINGS && !writer->offered &&
	    writer->slot != NO_SLOT)
		offer_ring(space, thread, writer, 0, STUB_LARGE_RINGS);
	/* The scheduler would wake us on the writer's CPU, and the two would take turns. */
	scheduling_avoid_cpu(record->head.cpu);
}

void ring_writers_share(struct stub_source *stubs, const struct ring_task *fork)
{
	struct space *space = space_of(stubs, thread_find(stubs->tasks, fork->parent_tid));

	if (!space)
		return;
	struct ring_writer *parent = writer_of(stubs, fork->parent_tid);

	if (parent->slot != NO_SLOT &&
	    (wait_flags(stubs->source.waits, fork->ticket) & WAIT_EXPIRED))
		outcome_note(
			stubs->source.outcome,
			"thread %d made a task that shares its thread pointer, and that task's first calls may show as its own",
			fork->parent_tid);
	clear_slot(space, parent);
	parent->sharers++;
	writer_of(stubs, fork->head.tid)->owner_tid = fork->parent_tid;
}

void ring_writers_fork(struct stub_source *stubs, const struct ring_task *fork)
{
	struct thread *thread = thread_find(stubs->tasks, fork->parent_tid);
	struct ring_writer *writer = g_hash_table_lookup(stubs->writers, KEY(fork->parent_tid));
	struct space *space = space_of(stubs, thread);
	struct stub_thread entry = { 0 };

	if (!space || !writer || writer->slot == NO_SLOT ||
	    pread(space->memory_fd, &entry, sizeof(entry), slot_address(space, writer->slot)) <=
		    0 ||
	    !entry.writer)
		return;
	if (writer->reader)
		writer->reader->is_spoiled = true;
	if (writer->offered)
		writer->offered->is_spoiled = true;
	return_ring(stubs, space->family, TAKE(writer->offered));
	if (!offer_ring(space, thread, writer, STUB_LARGE_RINGS, STUB_RINGS))
		clear_slot(space, writer);
}

void ring_writers_end_thread(struct source *source, struct thread *thread)
{
	struct stub_source *stubs = (struct stub_source *)source;
	struct ring_writer *writer = g_hash_table_lookup(stubs->writers, KEY(thread->tid));
	struct space *space = space_of(stubs, thread);

	if (!writer)
		return;
	struct ring_writer *owner = g_hash_table_lookup(stubs->writers, KEY(writer->owner_tid));

	if (owner && owner->sharers)
		owner->sharers--;
	if (space) {
		clear_slot(space, writer);
		return_ring(stubs, space->family, writer->reader);
		return_ring(stubs, space->family, writer->offered);
	}
	g_hash_table_remove(stubs->writers, KEY(thread->tid));
}
