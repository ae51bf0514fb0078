#include "user/export/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "user/base/containers.h"

#define BLOCK_BYTES 8192

struct spooled_text {
	GArray *blocks; /* off_t: where its whole blocks lie in the file */
	GByteArray *tail;
};

struct spool {
	GArray *texts;
	FILE *file; /* NULL until a block is full */
	off_t size;
};

struct spool *spool_new(void)
{
	struct spool *spool = g_new0(struct spool, 1);

	spool->texts = ARRAY_NEW(struct spooled_text);
	return spool;
}

void spool_free(struct spool *spool)
{
	if (!spool)
		return;
	ARRAY_FOREACH (struct spooled_text, text, spool->texts) {
		g_clear_pointer(&text->blocks, g_array_unref);
		g_clear_pointer(&text->tail, g_byte_array_unref);
	}
	g_array_unref(spool->texts);
	g_clear_pointer(&spool->file, fclose);
	g_free(spool);
}

static struct error *failed(void)
{
	return error_hint(error_errno(errno, "cannot use a temporary file in %s", g_get_tmp_dir()),
			  "set TMPDIR to a directory with room");
}

static struct error *open_file(struct spool *spool)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "bputrace-XXXXXX", NULL);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return failed();
	unlink(path);
	spool->file = fdopen(fd, "w+");
	return spool->file ? NULL : failed();
}

static struct spooled_text *text_at(struct spool *spool, unsigned index)
{
	struct spooled_text *text = ARRAY_SLOT(struct spooled_text, spool->texts, index);

	if (!text->tail)
		*text = (struct spooled_text){ ARRAY_NEW(off_t), g_byte_array_new() };
	return text;
}

struct error *spool_add(struct spool *spool, unsigned index, const GString *text)
{
	struct spooled_text *spooled = text_at(spool, index);

	g_byte_array_append(spooled->tail, (const uint8_t *)text->str, text->len);
	while (spooled->tail->len >= BLOCK_BYTES) {
		if (!spool->file)
			TRY(open_file(spool));
		if (fwrite(spooled->tail->data, BLOCK_BYTES, 1, spool->file) != 1 ||
		    fflush(spool->file) != 0)
			return failed();
		g_array_append_val(spooled->blocks, spool->size);
		spool->size += BLOCK_BYTES;
		g_byte_array_remove_range(spooled->tail, 0, BLOCK_BYTES);
	}
	return NULL;
}

struct error *spool_copy(struct spool *spool, unsigned index, struct output *output)
{
	struct spooled_text *text = text_at(spool, index);
	char block[BLOCK_BYTES];

	ARRAY_FOREACH (off_t, offset, text->blocks) {
		if (pread(fileno(spool->file), block, BLOCK_BYTES, *offset) != BLOCK_BYTES)
			return failed();
		output_bytes(output, block, BLOCK_BYTES);
	}
	if (text->tail->len)
		output_bytes(output, text->tail->data, text->tail->len);
	return NULL;
}
