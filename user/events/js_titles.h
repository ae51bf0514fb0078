/* Titles for node's spans, from JavaScript functions and from the stack at a request. */
#pragma once

#include "user/trace/common/code_origin.h"
#include "user/trace/common/details.h"

/* "handle app.js:12", for g_free(). NULL for a function that has neither a name nor a script. */
char *js_title_of_function(const struct stack_frame *function);

/* These take the struct stack_frame of the stack at a request, innermost first. */

/* What the request is for, such as "fs.open" or "crypto.pbkdf2", for g_free(). */
char *js_request_kind(const GArray *stack);
/*
 * Returns the innermost few frames of the JavaScript that is most the user's own, and sets
 * `*origin` to whose that is. Returns NULL if there is no JavaScript.
 */
GArray *js_own_frames(const GArray *stack, enum code_origin *origin);
