/*
 * Placing probes in each new process can cost a target more than its forks do. The governor then
 * has processes and threads left alone until they have lived for a while, or a thread has a hit.
 */
#pragma once

#include "user/record/collect/lifecycle.h"

void young_tasks_leave(struct collector *collector, bool leaves);
/* Sees each record first. Returns true if it concerns a young task, and needs no more handling. */
bool young_tasks_keep(struct collector *collector, const struct ring_head *record);
void young_tasks_adopt_grown(struct collector *collector, uint64_t time);
