/* Marks an incomplete figure or trace in a view's output. */
#pragma once

#include "user/view/model/gaps.h"
#include "user/view/model/overhead.h"
#include "user/view/output/record_writer.h"

/* Follows a figure: '!' for a gap in its own calls, '?' for one in the trace, else a space. */
char gaps_sign(unsigned gaps);
/* Explains on stderr the signs that these gaps have caused. */
void gaps_explain_signs(unsigned gaps);
/* Writes the cells "complete" and "caveats". */
void gaps_put(struct record_writer *writer, unsigned gaps);
/* Prints a line for each reader_damage() from `first` on. Returns the index after the last. */
unsigned damage_print(struct output *output, const struct reader *reader, unsigned first);
/* The percentage of the time in which a function's calls were all seen. */
void output_watched_share(struct output *output, uint64_t unwatched_ns, uint64_t recorded_ns);
/* Prints the line that explains OVERHEAD_SIGN. */
void overhead_explain_sign(struct output *output);
/* As output_duration(), but a time that the overhead has used up is 0 and not blank. */
void output_self_time(struct output *output, uint64_t self_ns, uint64_t overhead_ns);
