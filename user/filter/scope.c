#include "user/filter/scope.h"

static unsigned full_depth(const struct filter_options *options)
{
	return options->depth ? options->depth : DEPTH_UNLIMITED;
}

struct scope scope_outermost(const struct filter_options *options, const struct selector *selector)
{
	return (struct scope){
		.depth_left = full_depth(options),
		.selected = !(selector_actions(selector) & ACTION_FILTER),
		.min_time_ns = options->min_time_ns,
		.min_size = options->min_size,
	};
}

bool scope_enter(struct scope *scope, const struct filter_options *options, const struct rule *rule,
		 uint64_t size)
{
	if (rule->actions & ACTION_TIME)
		scope->min_time_ns = rule->min_time_ns;
	if (rule->actions & ACTION_SIZE)
		scope->min_size = rule->min_size;
	if (rule->actions & ACTION_NOTRACE)
		scope->excluded = true;
	if (scope->excluded)
		return false;
	if (rule->actions & ACTION_FILTER) {
		scope->selected = true;
		scope->depth_left = full_depth(options);
	}
	if (!scope->selected)
		return false;
	if (rule->actions & ACTION_DEPTH)
		scope->depth_left = rule->depth;
	/* A call that is hidden by itself uses up no level of the depth limit. */
	if (!scope->depth_left || (rule->actions & ACTION_HIDE) || size < scope->min_size)
		return false;
	if (scope->depth_left != DEPTH_UNLIMITED)
		scope->depth_left--;
	return true;
}
