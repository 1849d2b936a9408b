#include "serve/commands/commit.h"

#include "serve/live/ops.h"

static bool commit(sst_request *request, json_t *ops, const char *label)
{
    bool applied = false;
    if (!request->status) {
        applied = sst_ops_apply(request, ops, label, sst_request_text(request, "gesture", NULL));
    }
    json_decref(ops);
    return applied;
}

bool sst_commit_ops(sst_request *request, json_t *ops)
{
    return commit(request, ops, NULL);
}

bool sst_commit_new_prim(sst_request *request, json_t *ops, const char *verb, const char *path)
{
    sst_arena arena = {0};
    bool applied = commit(request, ops, sst_arena_format(&arena, "%s %s", verb, path));
    sst_arena_free(&arena);

    if (applied) {
        request->data = json_pack("{s:s}", "path", path);
    }
    return applied;
}
