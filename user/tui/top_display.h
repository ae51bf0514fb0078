/*
 * Shows top's tables: one at a time on a terminal's whole screen, or one after another as text. It
 * has a thread of its own, so that blocked output never holds up the recorder.
 */
#pragma once

#include "user/view/text/top_table.h"

struct top_display;
/* Takes over the screen if stdin and stdout are terminals. */
struct top_display *top_display_new(const struct view_options *view, enum top_key key);
/* Restores the terminal. */
void top_display_free(struct top_display *display);

/* Whether the thread has picked up the last table. Only then may another be shown. */
bool top_display_is_ready(struct top_display *display);
/* Takes ownership of the table. */
void top_display_show(struct top_display *display, struct top_table *table);
/* Whether the user has quit, or the output has been closed. */
bool top_display_has_ended(struct top_display *display);
/* Leaves the screen and prints `whole_run`, after `rest` if the earlier tables were printed. */
MUST_CHECK struct error *top_display_finish(struct top_display *display, struct top_table *rest,
					    struct top_table *whole_run);
