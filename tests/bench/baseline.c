/*
 * The least that a tracer could do, to measure bputrace against. Offsets are read from the input.
 *
 *     baseline empty FILE PID       an empty program at each offset, until a signal comes
 *     baseline count FILE ARG...    runs FILE, and prints how often the offsets were reached
 *     baseline switch               an empty program on context switches, until a signal comes
 *     baseline clock PID            a 999 Hz clock in each thread that takes no sample, until a
 * signal
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <glib.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* Debian 12's libbpf and kernel headers predate uprobe_multi. */
#define ATTACH_UPROBE_MULTI 48

static const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					       { .code = BPF_JMP | BPF_EXIT } };

static int checked(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void probe(const struct bpf_insn *code, size_t length, const char *path, int pid)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = ATTACH_UPROBE_MULTI);
	g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	char line[32];

	while (fgets(line, sizeof(line), stdin))
		g_array_append_vals(offsets, &(uint64_t){ g_ascii_strtoull(line, NULL, 0) }, 1);
	struct {
		uint32_t program_fd, target_fd, attach_type, link_flags;
		uint64_t path, offsets, reference_counters, cookies;
		uint32_t count, flags, pid, padding;
	} link = { .program_fd = checked(
			   bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", code, length, &options),
			   "loading"),
		   .attach_type = ATTACH_UPROBE_MULTI,
		   .path = (uintptr_t)path,
		   .offsets = (uintptr_t)offsets->data,
		   .count = offsets->len,
		   .pid = pid };

	if (pid <= 0)
		errx(1, "%d is no process", pid);
	checked(syscall(SYS_bpf, BPF_LINK_CREATE, &link, sizeof(link)), "attaching");
}

static void count(char **command)
{
	int counter = checked(
		bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(int), sizeof(uint64_t), 1, NULL),
		"making a map");
	const struct bpf_insn add_one[] = {
		{ BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_VALUE, 0, counter },
		{ 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, 0, 0, 1 },
		{ BPF_STX | BPF_DW | BPF_ATOMIC, BPF_REG_1, BPF_REG_2, 0, BPF_ADD },
		return_zero[0],
		return_zero[1],
	};
	int pid = checked(fork(), "forking");
	uint64_t hits = 0;

	if (pid == 0) {
		raise(SIGSTOP);
		checked(execv(*command, command), *command);
	}
	waitpid(pid, NULL, WUNTRACED);
	probe(add_one, G_N_ELEMENTS(add_one), *command, pid);
	kill(pid, SIGCONT);
	waitpid(pid, NULL, 0);
	bpf_map_lookup_elem(counter, &(int){ 0 }, &hits);
	printf("%" G_GUINT64_FORMAT "\n", hits);
}

static void watch_switches(void)
{
	int program = checked(bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", return_zero,
					    G_N_ELEMENTS(return_zero), NULL),
			      "loading");

	checked(bpf_raw_tracepoint_open("sched_switch", program), "attaching");
}

static void start_clock(int pid)
{
	struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(clock),
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = 1000000000 / 999,
					 .inherit = true };
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
	g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);

	if (!threads)
		errx(1, "%d is no process", pid);
	for (const char *tid; (tid = g_dir_read_name(threads));)
		checked(syscall(SYS_perf_event_open, &clock, (int)g_ascii_strtoll(tid, NULL, 10),
				-1, -1, 0),
			"opening the clock");
}

int main(int argc, char **argv)
{
	if (argc >= 3 && g_str_equal(argv[1], "count")) {
		count(argv + 2);
		return 0;
	}
	if (argc == 4 && g_str_equal(argv[1], "empty"))
		probe(return_zero, G_N_ELEMENTS(return_zero), argv[2],
		      g_ascii_strtoll(argv[3], NULL, 10));
	else if (argc == 2 && g_str_equal(argv[1], "switch"))
		watch_switches();
	else if (argc == 3 && g_str_equal(argv[1], "clock"))
		start_clock(g_ascii_strtoll(argv[2], NULL, 10));
	else
		errx(2, "use empty, count, switch or clock");
	fputs("attached\n", stderr);
	pause();
	return 0;
}
