#include "serve/live/request.h"

#include <errno.h>

#include "physics/import/formats.h"
#include "serve/live/changes.h"
#include "serve/live/layer.h"
#include "serve/live/sandbox.h"
#include "serve/live/stages.h"
#include "sim/programs/lifecycle.h"
#include "usd/layer/asset_paths.h"

sst_live *sst_request_live(sst_request *request)
{
    sst_live *live = sst_live_of(request->runtime);
    if (!live) {
        sst_request_fail(request, SST_REQUEST_FORBIDDEN, "this command needs `simstage serve`");
    }
    return live;
}

sst_live *sst_request_editable(sst_request *request)
{
    sst_live *live = sst_request_live(request);
    if (live && !sst_edited_layer_is_editable(live->layer)) {
        if (sst_is_imported_file(live->layer->file)) {
            sst_request_fail(
                request, SST_REQUEST_BAD_PARAMETERS,
                "only USD can be edited; convert the model to a .usda file, and serve that");
            return NULL;
        }
        sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                         "a package, or a layer of over %d MiB, cannot be edited; serve a .usda "
                         "file that has it as a sublayer",
                         SST_LARGEST_EDITED >> 20);
        return NULL;
    }
    return live;
}

const sst_prim *sst_live_prim(const sst_live *live, const char *path)
{
    const sst_stage *pending = live->pending->candidate.stage;
    const sst_stage *stage = pending ? pending : live->stages->running;
    return sst_stage_prim(stage, sst_path_parse(stage->context, path, NULL));
}

const sst_prim *sst_request_prim(sst_request *request, const char *path)
{
    const sst_live *live = sst_request_live(request);
    if (!live) {
        return NULL;
    }

    const sst_prim *prim = sst_live_prim(live, path);
    if (!prim) {
        sst_request_fail(request, SST_REQUEST_NO_ENTITY, "there is no prim %s", path);
    }
    return prim;
}

// An address with forward slashes, and without a member of a package or arguments for a format.
static const char *file_part(sst_arena *arena, const char *address)
{
    char *path = sst_arena_format(arena, "%s", address);
    char *package = strcasestr(path, ".usdz[");
    char *arguments = strstr(path, ":SDF_FORMAT_ARGS:");
    if (package) {
        package[strlen(".usdz")] = '\0';
    }
    if (arguments) {
        *arguments = '\0';
    }

    for (char *at = path; *at; at++) {
        if (*at == '\\') {
            *at = '/';
        }
    }
    return path;
}

// A path with no leading dot that is not beside the layer is also sought in the working folder.
static bool is_in_working_folder(const char *path, const char *resolved)
{
    return !sst_file_exists(resolved) && !sst_starts_with(path, "./") && sst_file_exists(path);
}

const char *sst_request_file(sst_request *request, const char *address)
{
    sst_arena arena = {0};
    const char *path = file_part(&arena, address);
    const char *file = sst_runtime_resolve(request->runtime, NULL, path);
    bool allowed = file && !sst_is_variable_expression(address);
    if (allowed && is_in_working_folder(path, file)) {
        allowed = sst_sandbox_may_read(sst_live_of(request->runtime)->sandbox, path);
    }
    sst_arena_free(&arena);

    if (!allowed) {
        sst_request_fail(request, SST_REQUEST_FORBIDDEN,
                         "%s is outside the folders of the scene, the twin and the library",
                         address);
        return NULL;
    }
    return file;
}

bool sst_request_can_write(sst_request *request, const char *file)
{
    sst_output trial;
    int error = sst_output_open(&trial, file);
    if (!error) {
        sst_output_discard(&trial);
    }

    // Any other failure is reported by the write itself.
    if (error == EACCES || error == EPERM || error == EROFS) {
        return sst_request_fail(request, SST_REQUEST_FORBIDDEN,
                                "%s or its folder is read-only, so nothing is written; make it "
                                "writable and try again",
                                file);
    }
    return true;
}

bool sst_request_fail_io(sst_request *request, const char *what, int error)
{
    bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
    return sst_request_fail(request, full ? SST_REQUEST_NO_ROOM : SST_REQUEST_FAILED,
                            "cannot %s: %s", what, strerror(error));
}
