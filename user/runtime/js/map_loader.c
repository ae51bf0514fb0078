#include "user/runtime/js/map_loader.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "user/base/warnings.h"

#define URL_LABEL " sourceMappingURL="
#define MAX_KEPT_BYTES (512 << 20)
#define MAX_WARNINGS 5

/* A file is parsed once, whether or not that works. */
struct parsed_file {
	struct source_map *map;
	char *problem;
};

struct map_loader {
	GHashTable *files; /* struct parsed_file, by path and identity */
	size_t bytes;
	GHashTable *warned; /* scripts */
};

static void parsed_file_free(void *pointer)
{
	struct parsed_file *file = pointer;

	source_map_free(file->map);
	g_free(file->problem);
	g_free(file);
}

struct map_loader *map_loader_new(void)
{
	struct map_loader *loader = g_new0(struct map_loader, 1);

	loader->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, parsed_file_free);
	loader->warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return loader;
}

void map_loader_free(struct map_loader *loader)
{
	if (!loader)
		return;
	g_hash_table_unref(loader->files);
	g_hash_table_unref(loader->warned);
	g_free(loader);
}

/* The comment counts only after the last code. Sets `*length` to where its line starts. */
static char *find_url(const char *text, size_t *length)
{
	for (size_t end = *length; end > 0;) {
		const char *newline = memrchr(text, '\n', end);
		size_t start = newline ? newline - text + 1 : 0;
		g_autofree char *line = g_strstrip(g_strndup(text + start, end - start));

		if (*line && !g_str_has_prefix(line, "//"))
			break;
		if (g_str_has_prefix(line, "//#" URL_LABEL) ||
		    g_str_has_prefix(line, "//@" URL_LABEL)) {
			*length = start;
			return g_strdup(line + strlen("//#" URL_LABEL));
		}
		end = start - !!newline;
	}
	return NULL;
}

static struct error *parse_inline(char *url, const char *directory, struct source_map **map)
{
	char *data = strchr(url, ',');
	size_t size = 0;

	if (!data)
		return error_new("it has no data");
	*data++ = '\0';
	if (g_str_has_suffix(url, ";base64")) {
		if (strlen(data) > 1)
			g_base64_decode_inplace(data, &size);
		return source_map_parse(data, size, directory, map);
	}
	g_autofree char *json = g_uri_unescape_string(data, NULL) ?: g_strdup(data);

	return source_map_parse(json, strlen(json), directory, map);
}

/* It is not mapped, since a file that is cut meanwhile would kill us. */
static struct error *read_file(int fd, char **bytes, size_t *size)
{
	struct stat status;

	if (fstat(fd, &status))
		return error_errno(errno, "it cannot be read");
	if (status.st_size > SOURCE_MAP_MAX_BYTES)
		return error_new("it is larger than %d MiB", SOURCE_MAP_MAX_BYTES >> 20);
	*bytes = g_malloc(status.st_size + 1);
	for (*size = 0; *size < (size_t)status.st_size;) {
		ssize_t count = read(fd, *bytes + *size, status.st_size - *size);

		if (count < 0)
			return error_errno(errno, "it cannot be read");
		if (!count)
			break;
		*size += count;
	}
	return NULL;
}

static struct error *parse_file(struct map_loader *loader, int fd, const char *path,
				struct source_map **map)
{
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *json = NULL;
	size_t size = 0;

	if (loader->bytes > MAX_KEPT_BYTES)
		return error_new("other source maps take %d MiB already", MAX_KEPT_BYTES >> 20);
	TRY(read_file(fd, &json, &size));
	TRY(source_map_parse(json, size, directory, map));
	loader->bytes += source_map_bytes(*map);
	return NULL;
}

static struct error *load_file(struct map_loader *loader, int fd, const char *path,
			       struct source_map **map)
{
	struct stat status;

	if (fstat(fd, &status))
		return error_errno(errno, "it cannot be read");
	g_autofree char *key = g_strdup_printf(
		"%ju:%ju:%jd.%ld:%s", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
		(intmax_t)status.st_ctim.tv_sec, (long)status.st_ctim.tv_nsec, path);
	struct parsed_file *file = g_hash_table_lookup(loader->files, key);

	if (!file) {
		file = g_new0(struct parsed_file, 1);
		AUTO(error) struct error *err = parse_file(loader, fd, path, &file->map);

		file->problem = err ? g_strdup(error_text(err)) : NULL;
		g_hash_table_insert(loader->files, TAKE(key), file);
	}
	if (file->problem)
		return error_new("%s", file->problem);
	*map = source_map_share(file->map);
	return NULL;
}

static size_t next_ascii(const char *text, size_t length, size_t at)
{
	while (at < length && text[at] & 0x80)
		at++;
	return at;
}

/*
 * After a deployment, the map on disk describes other code than the process runs. Comparing only
 * ASCII spares a guess at how node decoded the file.
 */
static bool has_changed(struct user_files *files, const char *script, const char *text,
			size_t length)
{
	AUTO(fd) int fd = -1;
	g_autofree char *stored = NULL;
	size_t size = 0, i = 0, j = 0;
	AUTO(error) struct error *err = user_files_open(files, script, &fd);

	if (!err)
		err = read_file(fd, &stored, &size);
	if (err || !stored)
		return false;
	for (;; i++, j++) {
		i = next_ascii(text, length, i);
		j = next_ascii(stored, size, j);
		if (i == length || j == size || text[i] != stored[j])
			return i != length || j != size;
	}
}

/* NULL if the URL names no local file. */
static char *path_of(const char *url, const char *directory)
{
	g_autofree char *bare = g_strndup(url, strcspn(url, "?#"));

	if (g_uri_peek_scheme(bare))
		return g_filename_from_uri(bare, NULL, NULL);
	g_autofree char *path = g_uri_unescape_string(bare, NULL) ?: g_strdup(bare);

	return directory ? g_canonicalize_filename(path, directory) : NULL;
}

static void warn(struct map_loader *loader, const char *script, const char *map, struct error *err)
{
	if (g_hash_table_size(loader->warned) < MAX_WARNINGS) {
		g_hash_table_add(loader->warned, g_strdup(script));
		warn_missing("%s keeps its own names and lines, since its source map%s%.1024s is "
			     "not usable: %s",
			     script, *map ? " " : "", map, error_text(err));
	} else if (!g_hash_table_contains(loader->warned, script)) {
		warn_missing("the source maps of more scripts are not usable");
	}
}

static struct source_map *load_beside(struct map_loader *loader, struct user_files *files,
				      const char *script, const char *path, bool is_named,
				      const char *text, size_t length)
{
	struct source_map *map = NULL;
	AUTO(fd) int fd = -1;
	AUTO(error) struct error *err = user_files_open(files, path, &fd);

	/* Packages are often published without the maps that they name. */
	if (err && (!is_named || (error_code(err) == ENOENT && strstr(script, "/node_modules/"))))
		return NULL;
	if (!err && has_changed(files, script, text, length))
		err = error_new("the script on disk is not the one that runs");
	if (!err)
		err = load_file(loader, fd, path, &map);
	if (err)
		warn(loader, script, path, err);
	return map;
}

struct loaded_map map_loader_load(struct map_loader *loader, struct user_files *files,
				  const char *script, const char *text, size_t length)
{
	struct loaded_map loaded = { .code_length = length };
	g_autofree char *url = find_url(text, &loaded.code_length);
	g_autofree char *directory = *script == '/' ? g_path_get_dirname(script) : NULL;
	g_autofree char *path = NULL;
	AUTO(error) struct error *err = NULL;

	if (url && g_str_has_prefix(url, "data:")) {
		loaded.is_inline = true;
		err = parse_inline(url, directory, &loaded.map);
		if (err)
			warn(loader, script, "", err);
		return loaded;
	}
	if (!directory)
		return loaded;
	/* Only the file knows a name that is not ASCII, and nearly always it is the script's. */
	path = url && !strchr(url, NOT_ASCII) ? path_of(url, directory)
					      : g_strconcat(script, ".map", NULL);
	if (path) {
		loaded.map = load_beside(loader, files, script, path, url, text, length);
	} else if (url) {
		err = error_new("only local files are read");
		warn(loader, script, url, err);
	}
	return loaded;
}
