#include "user/binary/cxx_name.h"

#include <glib.h>
#include <string.h>

#include "user/binary/mangled_tree.h"

/* Substitutions let a short symbol stand for a huge tree. */
#define MAX_NODES 512

/* A pruned copy of libiberty's tree, which is not changed in place because it shares nodes. */
struct pruning {
	component nodes[MAX_NODES];
	unsigned count;
	bool too_large;
};

/* libiberty names an inherited constructor after the base class, whose name it has read last. */
static void name_after_class(component *scope, component *member)
{
	while (IS(scope, QUAL_NAME) || IS(scope, LOCAL_NAME))
		scope = RIGHT(scope);
	if (IS(scope, NAME) && IS(member, CTOR))
		member->u.s_ctor.name = scope;
}

/* `arguments` are those of the template being named, to which a conversion operator refers. */
static component *prune(struct pruning *pruning, component *node, component *arguments)
{
	pruning->too_large |= pruning->count == MAX_NODES;
	if (!node || pruning->too_large)
		return NULL;
	component *copy = &pruning->nodes[pruning->count++];

	*copy = *node;
	if (IS(node, TYPED_NAME) || qualifies_this(node))
		return prune(pruning, LEFT(node), arguments);
	if (is_variant(node))
		LEFT(copy) = prune(pruning, LEFT(node), arguments);
	switch (node->type) {
	case DEMANGLE_COMPONENT_TEMPLATE:
		return prune(pruning, LEFT(node), RIGHT(node));
	case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
		return prune(pruning, template_argument(arguments, node->u.s_number.number), NULL)
			       ?: copy;
	case DEMANGLE_COMPONENT_SUB_STD:
		copy->u.s_string.len = strcspn(node->u.s_string.string, "<");
		break;
	case DEMANGLE_COMPONENT_LAMBDA:
	case DEMANGLE_COMPONENT_DEFAULT_ARG:
		/* A lambda's parameters stay, since clang numbers lambdas by signature. */
		copy->u.s_unary_num.sub = prune(pruning, node->u.s_unary_num.sub, NULL);
		break;
	case DEMANGLE_COMPONENT_QUAL_NAME:
	case DEMANGLE_COMPONENT_LOCAL_NAME:
	case DEMANGLE_COMPONENT_TAGGED_NAME:
	case DEMANGLE_COMPONENT_CONVERSION:
	case DEMANGLE_COMPONENT_TLS_INIT:
	case DEMANGLE_COMPONENT_TLS_WRAPPER:
	case DEMANGLE_COMPONENT_VTABLE:
	case DEMANGLE_COMPONENT_GUARD:
	case DEMANGLE_COMPONENT_CONST:
	case DEMANGLE_COMPONENT_VOLATILE:
	case DEMANGLE_COMPONENT_RESTRICT:
	case DEMANGLE_COMPONENT_POINTER:
	case DEMANGLE_COMPONENT_REFERENCE:
	case DEMANGLE_COMPONENT_RVALUE_REFERENCE:
	case DEMANGLE_COMPONENT_FUNCTION_TYPE:
	case DEMANGLE_COMPONENT_ARRAY_TYPE:
	case DEMANGLE_COMPONENT_PTRMEM_TYPE:
	case DEMANGLE_COMPONENT_PACK_EXPANSION:
	case DEMANGLE_COMPONENT_ARGLIST:
		LEFT(copy) = prune(pruning, LEFT(node), arguments);
		RIGHT(copy) = prune(pruning, RIGHT(node), arguments);
		if (node->type == DEMANGLE_COMPONENT_QUAL_NAME)
			name_after_class(LEFT(copy), RIGHT(copy));
		break;
	default:
		break;
	}
	return copy;
}

static char *pruned_name(const char *symbol)
{
	g_autofree void *memory = NULL;
	/* Without DMGL_PARAMS the parser stops after the name. c++filt is verbose by default. */
	component *tree = cplus_demangle_v3_components(symbol, DMGL_VERBOSE, &memory);
	struct pruning pruning;
	size_t allocated;

	pruning.count = 0;
	pruning.too_large = false;
	tree = prune(&pruning, tree, NULL);
	return tree && !pruning.too_large ? cplus_demangle_print(DMGL_NO_OPTS, tree, 64, &allocated)
					  : NULL;
}

/*
 * Most suffixes mark a copy of the function, whose calls are the function's. Others mark code that
 * the function leads to, such as .part.0, ._omp_fn.0 or a coroutine's .actor. Under the function's
 * name, that would count one call several times.
 */
static bool is_other_code(const char *suffix)
{
	static const char *const kinds[] = { ".part.",	  "._omp_",   ".omp_outlined", "._loopfn",
					     ".resolver", ".actor",   ".resume",       ".destroy",
					     ".cleanup",  ".outlined" };

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		if (strstr(suffix, kinds[i]))
			return true;
	}
	return false;
}

char *cxx_name(const char *symbol)
{
	g_autofree char *name = pruned_name(symbol) ?: cplus_demangle_v3(symbol, DMGL_NO_OPTS);
	const char *suffix = strchr(symbol, '.');

	if (!name || !suffix || !is_other_code(suffix))
		return g_steal_pointer(&name);
	/* libiberty knows where one suffix ends and the next starts. */
	g_autofree char *stand_in = g_strconcat("_Z1fv", suffix, NULL);
	g_autofree char *clones = cplus_demangle_v3(stand_in, DMGL_PARAMS);

	return g_strconcat(name, clones ? clones + strlen("f()") : suffix, NULL);
}
