#include "user/record/kernel/btf_excerpt.h"

#include <string.h>
#include <unistd.h>

#include "user/base/containers.h"

struct excerpt {
	const char *kernel_strings;
	GPtrArray *kernel_types; /* by the kernel's id */
	GHashTable *new_ids;	 /* likewise */
	GPtrArray *chosen;	 /* by the new id, less 1 */
	GByteArray *types;
	GByteArray *strings;
};

/* With what follows the type. It is 0 for a kind that is newer than this code. */
static size_t size_of_type(const struct btf_type *type)
{
	static const struct {
		uint8_t once;
		uint8_t for_each_item;
	} trailers[BTF_KIND_ENUM64 + 1] = {
		[BTF_KIND_INT] = { sizeof(uint32_t), 0 },
		[BTF_KIND_ARRAY] = { sizeof(struct btf_array), 0 },
		[BTF_KIND_STRUCT] = { 0, sizeof(struct btf_member) },
		[BTF_KIND_UNION] = { 0, sizeof(struct btf_member) },
		[BTF_KIND_ENUM] = { 0, sizeof(struct btf_enum) },
		[BTF_KIND_FUNC_PROTO] = { 0, sizeof(struct btf_param) },
		[BTF_KIND_VAR] = { sizeof(struct btf_var), 0 },
		[BTF_KIND_DATASEC] = { 0, sizeof(struct btf_var_secinfo) },
		[BTF_KIND_DECL_TAG] = { sizeof(struct btf_decl_tag), 0 },
		[BTF_KIND_ENUM64] = { 0, sizeof(struct btf_enum64) },
	};
	unsigned kind = btf_kind(type);

	return kind < G_N_ELEMENTS(trailers) ? sizeof(*type) + trailers[kind].once +
						       trailers[kind].for_each_item * btf_vlen(type)
					     : 0;
}

/* Returns the type's id in the excerpt. */
static uint32_t choose(struct excerpt *excerpt, uint32_t id)
{
	if (id && !g_hash_table_contains(excerpt->new_ids, KEY(id))) {
		g_ptr_array_add(excerpt->chosen, excerpt->kernel_types->pdata[id]);
		g_hash_table_insert(excerpt->new_ids, KEY(id), KEY(excerpt->chosen->len));
	}
	return GPOINTER_TO_UINT(g_hash_table_lookup(excerpt->new_ids, KEY(id)));
}

static void copy_name(struct excerpt *excerpt, uint32_t *offset)
{
	const char *name = excerpt->kernel_strings + *offset;

	if (!*offset)
		return;
	*offset = excerpt->strings->len;
	g_byte_array_append(excerpt->strings, (const uint8_t *)name, strlen(name) + 1);
}

static void copy_type(struct excerpt *excerpt, const struct btf_type *original)
{
	size_t size = size_of_type(original);
	g_autofree struct btf_type *type = g_memdup2(original, size);

	copy_name(excerpt, &type->name_off);
	/* To a relocation, all pointers are alike. */
	if (btf_is_ptr(type))
		type->type = 0;
	if (btf_is_mod(type) || btf_is_typedef(type))
		type->type = choose(excerpt, type->type);
	if (btf_is_array(type)) {
		btf_array(type)->type = choose(excerpt, btf_array(type)->type);
		btf_array(type)->index_type = choose(excerpt, btf_array(type)->index_type);
	}
	for (unsigned i = 0; i < btf_vlen(type); i++) {
		if (btf_is_composite(type)) {
			copy_name(excerpt, &btf_members(type)[i].name_off);
			btf_members(type)[i].type = choose(excerpt, btf_members(type)[i].type);
		} else if (btf_is_enum(type)) {
			copy_name(excerpt, &btf_enum(type)[i].name_off);
		} else if (btf_is_enum64(type)) {
			copy_name(excerpt, &btf_enum64(type)[i].name_off);
		}
	}
	g_byte_array_append(excerpt->types, (const uint8_t *)type, size);
}

/* A relocation ignores the end of a name from three underscores on. */
static GHashTable *names_of_structures(const struct btf *btf)
{
	GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (uint32_t id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const char *name = btf__name_by_offset(btf, type->name_off);
		const char *end = g_strrstr(name, "___") ?: strchr(name, 0);

		if (btf_is_composite(type) && *name)
			g_hash_table_add(names, g_strndup(name, end - name));
	}
	return names;
}

static bool choose_namesakes(struct excerpt *excerpt, const struct btf_header *header,
			     const struct btf *own)
{
	g_autoptr(GHashTable) names = names_of_structures(own);
	const char *types = (const char *)header + header->hdr_len + header->type_off;

	/* Id 0 is void. */
	g_ptr_array_add(excerpt->kernel_types, NULL);
	for (size_t at = 0, size; at < header->type_len; at += size) {
		const struct btf_type *type = (const void *)(types + at);

		size = size_of_type(type);
		if (!size)
			return false;
		g_ptr_array_add(excerpt->kernel_types, (void *)type);
		if (btf_is_composite(type) &&
		    g_hash_table_contains(names, excerpt->kernel_strings + type->name_off))
			choose(excerpt, excerpt->kernel_types->len - 1);
	}
	return true;
}

static bool write_whole(int fd, const void *bytes, size_t size)
{
	return write(fd, bytes, size) == (ssize_t)size;
}

/* The file can be mapped from Linux 6.16 on. */
static GBytes *read_file(const char *path)
{
	g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, NULL);
	char *bytes;
	size_t size;

	if (mapped)
		return g_mapped_file_get_bytes(mapped);
	return g_file_get_contents(path, &bytes, &size, NULL) ? g_bytes_new_take(bytes, size)
							      : NULL;
}

bool btf_excerpt_write(int fd, const char *kernel_btf_path, const struct btf *own)
{
	g_autoptr(GBytes) file = read_file(kernel_btf_path);
	size_t size = 0;
	const struct btf_header *kernel = file ? g_bytes_get_data(file, &size) : NULL;

	if (size < sizeof(*kernel) || kernel->magic != BTF_MAGIC)
		return false;
	g_autoptr(GPtrArray) kernel_types = g_ptr_array_new(), chosen = g_ptr_array_new();
	g_autoptr(GByteArray) types = g_byte_array_new(), strings = g_byte_array_new();
	g_autoptr(GHashTable) new_ids = table_new(NULL);
	struct excerpt excerpt = { (const char *)kernel + kernel->hdr_len + kernel->str_off,
				   kernel_types,
				   new_ids,
				   chosen,
				   types,
				   strings };

	/* A newer libbpf may know the kind that this code does not. */
	if (!choose_namesakes(&excerpt, kernel, own))
		return write_whole(fd, kernel, size);
	g_byte_array_append(strings, (const uint8_t *)"", 1);
	for (unsigned i = 0; i < chosen->len; i++)
		copy_type(&excerpt, chosen->pdata[i]);
	struct btf_header header = { .magic = BTF_MAGIC,
				     .version = BTF_VERSION,
				     .hdr_len = sizeof(header),
				     .type_len = types->len,
				     .str_off = types->len,
				     .str_len = strings->len };

	return write_whole(fd, &header, sizeof(header)) &&
	       write_whole(fd, types->data, types->len) &&
	       write_whole(fd, strings->data, strings->len);
}
