/* One page that holds its script, its style and the trace. ../page has the parts. */
#include "user/export/formats/formats.h"
#include "user/export/page/page_data.h"

#define SHA256_BYTES 32

EMBED_TEXT(page_body, "user/export/page/body.html");
EMBED_TEXT(page_style, "user/export/page/style.css");
/* build.mk joins the files of ../page/script into this one. */
EMBED_TEXT(page_script, PAGE_SCRIPT);

static char *sha256_base64(const char *text)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t digest[SHA256_BYTES];
	size_t size = sizeof(digest);

	g_checksum_update(checksum, (const uint8_t *)text, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

void export_html(struct export_job *job)
{
	g_autofree char *hash = sha256_base64(page_script);

	/* The policy lets the page load nothing and run no script but ours. */
	output_printf(job->output,
		      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		      "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
		      "<meta name=\"viewport\" content=\"width=device-width\">\n"
		      "<title>bputrace</title>\n<style>\n%s</style>\n%s"
		      "<script id=\"trace\" type=\"application/json\">\n",
		      hash, page_style, page_body);
	page_data_write(job);
	output_printf(job->output, "</script>\n<script>%s</script>\n</html>\n", page_script);
}
