/*
 * Small sampled traces, written from a script. Each line is one of
 *
 *     sampled [default] [turns] [runnable] [off-cpu]     the settings: 1000 Hz
 *     thread PID TID NAME        the thread that the next lines are about
 *     TIME cpu COUNT STACK       samples of 1 ms each, one after another
 *     TIME off LENGTH STACK      a sleep
 *     TIME runnable LENGTH STACK a wait for a CPU
 *     TIME nap LENGTH STACK      a sleep within a turn
 *     TIME lost COUNT
 *     TIME add ADDRESS SIZE FRAME | move FROM TO | remove ADDRESS SIZE     JIT code
 *     TIME call LENGTH NAME      a traced call
 *     TIME enter MARKS NAME | leave MARKS      the same in two parts; MARKS is a number
 *     TIME sleep LENGTH | preempt LENGTH       a schedule event
 *
 * Times are milliseconds. A stack is its frames from the outermost on, with ";" between them, and
 * "?" before them if it is broken. A frame is NAME, NAME@OBJECT, NAME@SCRIPT:LINE or a pc, as in
 * 0x1000. ",COLUMN" may follow a line, and "+" comes before an inlined frame. A SCRIPT that ends
 * in .h is the source of native code. A script starts in the thread "app", 100, of /bin/app.
 */
#pragma once

/* Aborts on any failure. */
void scripted_samples_write(const char *directory, const char *text);
