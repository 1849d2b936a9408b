// The workbench's routes, and its own files, which the build puts in the program.
#include "serve/http/scene.h"

#define ZLIB_CONST
#include <zlib.h>

static const struct {
    const char *path, *type;
    size_t size;
    const char *gzipped;
} files[] = {
#include "workbench.inc"
    {NULL, NULL, 0, NULL}};

static const char page_without_workbench[] =
    "<!doctype html><meta charset=\"utf-8\"><title>simstage</title>"
    "<h1>This simstage was built without its workbench</h1>"
    "<p>The workbench needs Node.js and npm when simstage is built. Install them and build again, "
    "or run <code>make</code>, which fetches them with conda.</p>"
    "<p>The scene is running, and its <a href=\"/api/openapi.json\">HTTP API</a> works.</p>";

// The files are stored compressed, and are inflated for a client that does not accept gzip.
static void send_gzipped(sst_exchange *exchange, const char *bytes, size_t size)
{
    const char *accepted = sst_exchange_header(exchange, "Accept-Encoding");
    if (accepted && strstr(accepted, "gzip")) {
        exchange->encoding = "gzip";
        sst_text_append(&exchange->body, bytes, size);
        return;
    }

    // By RFC 1952, the last four bytes give the inflated size.
    uint32_t inflated_size;
    memcpy(&inflated_size, bytes + size - sizeof inflated_size, sizeof inflated_size);
    z_stream stream = {.next_in = (const Bytef *)bytes,
                       .avail_in = (uInt)size,
                       .next_out = (Bytef *)sst_text_room(&exchange->body, inflated_size),
                       .avail_out = inflated_size};
    exchange->body.count = inflated_size;

    // Adding 16 to the window's bits selects the gzip format.
    if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK ||
        inflate(&stream, Z_FINISH) != Z_STREAM_END) {
        sst_exchange_fail(exchange, 500, "%s cannot be unpacked", exchange->path);
    }
    inflateEnd(&stream);
}

static void answer_file(sst_exchange *exchange)
{
    for (size_t i = 0; files[i].path; i++) {
        if (sst_equal(files[i].path, exchange->path)) {
            exchange->type = files[i].type;
            send_gzipped(exchange, files[i].gzipped, files[i].size);
            return;
        }
    }

    if (sst_equal(exchange->path, "/")) {
        exchange->type = "text/html; charset=utf-8";
        sst_text_add(&exchange->body, page_without_workbench);
    } else {
        sst_exchange_fail(exchange, 404, "the workbench has no %s", exchange->path);
    }
}

const sst_http_route sst_workbench_routes[] = {{"/", answer_file},
                                               {"/workbench/*", answer_file},
                                               {"/api/scene", sst_answer_scene},
                                               {"/api/scene/physics", sst_answer_physics},
                                               {"/api/scene/image", sst_answer_image},
                                               {NULL, NULL}};
