/* Reads the tree into which libiberty parses a mangled C++ name. */
#pragma once

#include <libiberty/demangle.h>
#include <stdbool.h>

#define LEFT(node) ((node)->u.s_binary.left)
#define RIGHT(node) ((node)->u.s_binary.right)
#define IS(node, kind) ((node) && (node)->type == DEMANGLE_COMPONENT_##kind)

typedef struct demangle_component component;

/* Whether the node is a method's const, volatile, restrict, & or &&. The method is on its left. */
static inline bool qualifies_this(const component *node)
{
	return IS(node, CONST_THIS) || IS(node, VOLATILE_THIS) || IS(node, RESTRICT_THIS) ||
	       IS(node, REFERENCE_THIS) || IS(node, RVALUE_REFERENCE_THIS);
}

static inline bool is_thunk(const component *node)
{
	return IS(node, THUNK) || IS(node, VIRTUAL_THUNK) || IS(node, COVARIANT_THUNK);
}

/* Whether the node names another way into the function on its left, or another form of it. */
static inline bool is_variant(const component *node)
{
	return is_thunk(node) || IS(node, HIDDEN_ALIAS) || IS(node, TRANSACTION_CLONE) ||
	       IS(node, NONTRANSACTION_CLONE);
}

/* Returns the argument at `index` in a list of template arguments, or NULL. */
static inline component *template_argument(component *list, long index)
{
	for (; index > 0 && IS(list, TEMPLATE_ARGLIST); index--)
		list = RIGHT(list);
	return IS(list, TEMPLATE_ARGLIST) ? LEFT(list) : NULL;
}
