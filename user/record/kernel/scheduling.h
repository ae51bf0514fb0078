/* Gets the tracer a CPU although waiting threads spin. The kernel may deny any of these. */
#pragma once

/* Asks for a higher priority and short time slices for the calling thread. */
void scheduling_ask_for_priority(void);
/*
 * Moves the calling thread off the CPU of a held thread, within the CPUs it was given. A kernel
 * that does not pre-empt itself switches that thread out only while it holds the lock that placing
 * a probe needs, which makes each probe take 8 ms instead of 10 us.
 */
void scheduling_avoid_cpu(unsigned cpu);
/* Runs on `cpu` for a moment, which switches out the thread that is there. */
void scheduling_visit_cpu(unsigned cpu);

/*
 * Moves the calling thread off this CPU, if it may run on another. The kernel can leave a new
 * thread beside its busy parent for 200 ms while another CPU is idle.
 */
void scheduling_leave_cpu(int cpu);
