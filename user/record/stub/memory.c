#include "user/record/stub/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "user/proc/proc.h"
#include "user/record/target/remote_calls.h"

#define CODE_FILE 0
#define RINGS_FILE 1
#define DATA_ALIGNMENT 64
#define RUNS (PROT_READ | PROT_EXEC)

/* Unoptimised code needs several times its own size. Little of a large program ever runs. */
#define AREA_BYTES_PER_BYTE 12
#define MIN_AREA_BYTES (1 << 20)
#define MAX_AREA_BYTES (40 << 20)
/* A null pointer with an offset is still to fault. */
#define LOWEST_AREA (1 << 20)
/* The heap has to grow by gigabytes to get here, and malloc then uses mmap instead. */
#define FARTHEST_AREA (UINT64_C(0x7f) << 24)

static struct error *make_calls(const struct memory_request *request, struct remote_calls *calls)
{
	calls->tid = request->pid;
	calls->ticket = request->ticket;
	if (request->waits)
		return remote_calls_ask(request->waits, calls)
			       ? NULL
			       : error_errno(ESRCH, "it did not wait at its exec");
	for (unsigned i = 0; i < calls->count; i++) {
		const uint64_t *arguments = calls->calls[i].arguments;

		calls->results[i] = syscall(calls->calls[i].number, arguments[0], arguments[1],
					    arguments[2], arguments[3], arguments[4], arguments[5]);
		calls->results[i] = calls->results[i] == -1 ? -errno : calls->results[i];
	}
	return NULL;
}

static struct error *check_results(const struct remote_calls *calls, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		if (calls->results[i] < 0)
			return error_errno(-calls->results[i], "it may not map the stubs");
	}
	return NULL;
}

static struct system_call map_call(uint64_t address, uint64_t size, int protection, int flags,
				   int64_t fd, uint64_t offset)
{
#ifdef SYS_mmap
	return (struct system_call){ SYS_mmap, { address, size, protection, flags, fd, offset } };
#else
	return (struct system_call){ SYS_mmap2,
				     { address, size, protection, flags, fd, offset >> 12 } };
#endif
}

/* PR_SET_TSC lasts across an exec, where no guard of the new program can have seen it. */
static struct error *check_clock(const struct memory_request *request, uint64_t scratch)
{
	struct remote_calls calls = { .count = 1,
				      .calls = { { SYS_prctl, { PR_GET_TSC, scratch } } } };
	int mode = PR_TSC_ENABLE;

	TRY(make_calls(request, &calls));
	if (calls.results[0] == 0 && pread(request->memory_fd, &mode, sizeof(mode), scratch) > 0 &&
	    mode != PR_TSC_ENABLE)
		return error_new("it may not read the CPU's clock");
	return NULL;
}

/* The process makes the two files itself, since it may be unable to open any of ours. */
static struct error *create_files(const struct memory_request *request, struct remote_calls *calls)
{
	*calls = (struct remote_calls){
		.count = 1,
		.calls = { map_call(0, sizeof(struct stub_memory), PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) }
	};
	TRY(make_calls(request, calls));
	TRY(check_results(calls, 1));
	uint64_t address = calls->results[0];
	struct system_call create = { SYS_memfd_create,
				      { address, MFD_CLOEXEC | MFD_ALLOW_SEALING } };

	TRY(check_clock(request, address));
	if (pwrite(request->memory_fd, STUB_FILE_NAME, sizeof(STUB_FILE_NAME), address) < 0)
		return error_errno(errno, "its memory cannot be written");
	*calls = (struct remote_calls){ .count = 2,
					.opening_count = 2,
					.calls = { create, create } };
	TRY(make_calls(request, calls));
	calls->results[2] = address;
	return check_results(calls, 2);
}

static struct error *map_here(int pid, int their_fd, size_t size, int *fd, void **out)
{
	g_autofree char *name = g_strdup_printf("fd/%d", their_fd);

	*fd = proc_open(pid, name, O_RDWR);
	void *mapped = *fd < 0 || ftruncate(*fd, size)
			       ? MAP_FAILED
			       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);

	if (mapped == MAP_FAILED)
		return error_errno(errno == ENOENT ? ESRCH : errno, "the stubs cannot be shared");
	*out = mapped;
	return NULL;
}

/* With the seals, no process can cut a file short under us, or change another's stubs. */
static struct error *share_files(struct shared_memory *memory, int pid, const int64_t *their_fds)
{
	AUTO(fd) int rings_fd = -1;

	TRY(map_here(pid, their_fds[CODE_FILE], memory->code_size, &memory->code_fd,
		     (void **)&memory->code_file));
	TRY(map_here(pid, their_fds[RINGS_FILE], sizeof(*memory->rings), &rings_fd,
		     (void **)&memory->rings));
	g_assert(memory->code_file);
	memory->code = (void *)(memory->code_file + STUB_RUNTIME_BYTES);
	g_assert(memory->code_file && stub_host->entry - stub_host->runtime < STUB_PAGE_BYTES &&
		 stub_host->runtime_end - stub_host->runtime <= STUB_RUNTIME_BYTES);
	memcpy(memory->code_file, stub_host->runtime, stub_host->runtime_end - stub_host->runtime);
	if (fcntl(memory->code_fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_FUTURE_WRITE) ||
	    fcntl(rings_fd, F_ADD_SEALS, F_SEAL_SHRINK))
		return error_errno(errno, "the stubs cannot be sealed");
	return NULL;
}

static uint64_t program_area_size(const struct mapping *program)
{
	uint64_t size = program ? program->module->binary->code_size * AREA_BYTES_PER_BYTE : 0;

	return program ? CLAMP(size, MIN_AREA_BYTES, MAX_AREA_BYTES) & -STUB_PAGE_BYTES : 0;
}

/* Beneath the program, nothing grows. A program with a fixed address has little room there. */
static uint64_t program_area_address(const struct mapping *program, uint64_t size)
{
	uint64_t start = program->bias + program->module->binary->base;

	return start >= LOWEST_AREA + size + STUB_PAGE_BYTES ? start - size - STUB_PAGE_BYTES
							     : FARTHEST_AREA - size;
}

static void open_area(struct shared_memory *memory, struct stub_area *area, uint8_t *start,
		      uint64_t address, uint64_t size)
{
	*area = (struct stub_area){ { start, start + size, address, false },
				    .start = start,
				    .address = address,
				    .size = size };
	uint64_t *slot = stub_area_allocate(area, sizeof(*slot));

	g_assert(slot);
	*slot = memory->address + (stub_host->entry - stub_host->runtime);
	area->runtime_slot = stub_area_address(area, slot);
}

#define PART(part)                                            \
	memory->address + offsetof(struct stub_memory, part), \
		sizeof(((struct stub_memory *)0)->part)

/* The runtime's mapping is private, since the kernel puts no uprobe in a shared one. */
static struct error *map_there(struct shared_memory *memory, const struct memory_request *request,
			       const int64_t *fds)
{
	uint64_t offset = STUB_RUNTIME_BYTES + sizeof(*memory->code);
	uint64_t size = memory->code_size - offset;
	uint64_t address = size ? program_area_address(request->program, size) : 0;
	struct remote_calls calls = {
		.count = size ? 5 : 4,
		.calls = {
			{ SYS_madvise, { PART(process), MADV_WIPEONFORK } },
			map_call(PART(runtime), RUNS, MAP_PRIVATE | MAP_FIXED, fds[CODE_FILE], 0),
			map_call(PART(code), RUNS, MAP_SHARED | MAP_FIXED, fds[CODE_FILE],
				 STUB_RUNTIME_BYTES),
			map_call(PART(rings), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
				 fds[RINGS_FILE], 0),
			map_call(address, size, RUNS, MAP_SHARED | MAP_FIXED_NOREPLACE,
				 fds[CODE_FILE], offset),
		},
	};

	TRY(make_calls(request, &calls));
	TRY(check_results(&calls, 4));
	/* The kernel can be set to refuse a write to code, even from a debugger. */
	if (pwrite(request->memory_fd, stub_host->runtime, 1, memory->address) != 1)
		return error_errno(errno, "its code cannot be written");
	open_area(memory, &memory->areas[0], memory->code->area,
		  memory->address + offsetof(struct stub_memory, code.area), STUB_AREA_BYTES);
	if (size && calls.results[4] > 0)
		open_area(memory, &memory->areas[1], memory->code_file + offset, address, size);
	return NULL;
}

struct error *shared_memory_new(const struct memory_request *request, struct shared_memory **out)
{
	AUTO(shared_memory) struct shared_memory *memory = g_new0(struct shared_memory, 1);
	struct remote_calls files;

	memory->code_fd = -1;
	memory->code_size =
		STUB_RUNTIME_BYTES + sizeof(struct stub_code) + program_area_size(request->program);
	TRY(create_files(request, &files));
	AUTO(fd) int own_code = request->waits ? -1 : (int)files.results[CODE_FILE];
	AUTO(fd) int own_rings = request->waits ? -1 : (int)files.results[RINGS_FILE];

	memory->address = files.results[2];
	TRY(share_files(memory, request->pid, files.results));
	TRY(map_there(memory, request, files.results));
	*out = TAKE(memory);
	return NULL;
}

void shared_memory_free(struct shared_memory *memory)
{
	if (!memory)
		return;
	if (memory->code_file)
		munmap(memory->code_file, memory->code_size);
	if (memory->rings)
		munmap(memory->rings, sizeof(*memory->rings));
	fd_cleanup(&memory->code_fd);
	g_free(memory);
}

struct stub_area *shared_memory_area(struct shared_memory *memory, const struct module *module,
				     uint64_t bias)
{
	const struct binary *binary = module->binary;

	for (size_t i = G_N_ELEMENTS(memory->areas); i-- > 0;) {
		struct stub_area *area = &memory->areas[i];

		if (area->start && MAX(area->address + area->size, bias + binary->end) -
						   MIN(area->address, bias + binary->base) <
					   binary->arch->stubs->reach)
			return area;
	}
	return NULL;
}

void *stub_area_allocate(struct stub_area *area, size_t size)
{
	size = (size + DATA_ALIGNMENT - 1) & -DATA_ALIGNMENT;
	if (size > (size_t)(area->room.end - area->room.next))
		return NULL;
	area->room.end -= size;
	return area->start + (area->room.end - area->start);
}
