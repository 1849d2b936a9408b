// The files that layers name, and the packages that hold them.
#include "tools/check/checker.h"
#include "usd/layer/rules.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/resolve/clips.h"

static bool resolves(const sst_checker *checker, const char *path)
{
    sst_name name = sst_name_of(checker->context, path);
    return sst_assets_resolve(checker->now.stage->assets, checker->layer, name).asset != NULL;
}

// A pattern needs only one of the files that it stands for.
static bool is_found(sst_checker *checker, const sst_asset_use *use)
{
    const char *mark = strstr(use->path, "<UDIM>");
    bool found = !mark && resolves(checker, use->path);
    for (int tile = 1001; mark && tile <= 1100 && !found; tile++) {
        found = resolves(checker, SST_SAY(checker, "%.*s%d%s", (int)(mark - use->path), use->path,
                                          tile, mark + strlen("<UDIM>")));
    }
    sst_templated_clips clips = {0};
    sst_clips_from_template(checker->context, use->clip_set, &clips);
    for (size_t i = 0; i < clips.count && !found; i++) {
        found = resolves(checker, clips.items[i].asset);
    }
    free(clips.items);
    return found;
}

// Arcs are reported as they are followed.
static bool is_lost(sst_checker *checker, const sst_asset_use *use)
{
    return !sst_is_arc_key(use->key) && !sst_is_variable_expression(use->path) &&
           !is_found(checker, use);
}

static bool is_bare_module(const char *path)
{
    return sst_has_extension(path, ".mdl") && *path != '.' && *path != '/' && !strstr(path, "://");
}

// Another program's resolver may know it.
static bool is_remote(const char *path)
{
    return strstr(path, "://") && !sst_starts_with(path, "lunco://") &&
           !sst_starts_with(path, "twin://");
}

static void lost_file(sst_checker *checker, const sst_asset_use *use)
{
    if (!is_bare_module(use->path) && !is_remote(use->path) && is_lost(checker, use)) {
        sst_fault_at_use(
            checker, use, "@%s@ %s", use->path,
            sst_assets_resolve(checker->now.stage->assets, checker->layer, use->path).problem);
    }
}

static void remote_file(sst_checker *checker, const sst_asset_use *use)
{
    if (is_remote(use->path) && !sst_is_arc_key(use->key)) {
        sst_fault_at_use(checker, use, "@%s@ is not on this machine, and was not checked",
                         use->path);
    }
}

static void computed_path(sst_checker *checker, const sst_asset_use *use)
{
    if (sst_is_variable_expression(use->path)) {
        sst_fault_at_use(checker, use, "@%s@ is computed, which some packaging tools cannot follow",
                         use->path);
    }
}

static void bare_module(sst_checker *checker, const sst_asset_use *use)
{
    if (is_bare_module(use->path) && is_lost(checker, use)) {
        sst_fault_at_use(checker, use, "@%s@ is left to the renderer's MDL search path", use->path);
    }
}

// The package whose first layer is being judged, so that each is seen once.
static const sst_package *package_of(sst_checker *checker)
{
    sst_assets *assets = checker->now.stage->assets;
    const sst_asset *package = sst_assets_origin(assets, checker->layer)->package;
    return package && sst_map_add(&checker->memory, SST_KEY(checker->rule), SST_KEY(package))
               ? sst_assets_package(assets, package)
               : NULL;
}

static bool has_extension_among(const char *name, const char *const *extensions)
{
    while (*extensions && !sst_has_extension(name, *extensions)) {
        extensions++;
    }
    return *extensions != NULL;
}

static bool suits_package(const char *name)
{
    static const char *const allowed[] = {".usd", ".usda", ".usdc", ".usdz", ".png",
                                          ".jpg", ".jpeg", ".exr",  ".avif", ".m4a",
                                          ".mp3", ".wav",  NULL};
    return has_extension_among(name, allowed);
}

static void member_kinds(sst_checker *checker, const sst_prim *root)
{
    (void)root;
    const sst_package *package = package_of(checker);
    for (size_t i = 0; package && i < package->count; i++) {
        if (!suits_package(package->members[i].name)) {
            sst_fault_at(checker, (sst_location){&package->source, 0}, NULL,
                         "'%s' is of a kind that a usdz may not hold", package->members[i].name);
        }
    }
}

static void member_alignment(sst_checker *checker, const sst_prim *root)
{
    (void)root;
    const sst_package *package = package_of(checker);
    for (size_t i = 0; package && i < package->count; i++) {
        const sst_member *it = &package->members[i];
        if ((it->packed - package->bytes) % 64) {
            sst_fault_at(checker, (sst_location){&package->source, 0}, NULL,
                         "'%s' does not start at a multiple of 64 bytes", it->name);
        }
    }
}

static const sst_check_rule rules[] = {
    {{"usd/missing-file", SST_ERROR,
      "Correct the path, which is relative to the layer that has it."},
     "A texture, program source or other file that cannot be found.",
     .scope = SST_ON_ASSET,
     .judge_asset = lost_file},
    {{"usd/remote-file", SST_INFO, "Keep a copy beside the asset, to use it offline."},
     "An address that only another program can resolve.",
     .scope = SST_ON_ASSET,
     .judge_asset = remote_file},
    {{"usd/computed-path", SST_INFO, "Flatten the stage before handing it to such a tool."},
     "An asset path with a variable expression, which usdchecker takes for a missing file.",
     .scope = SST_ON_ASSET,
     .judge_asset = computed_path},
    {{"usd/mdl-module", SST_INFO, "Nothing is needed where the renderer has that module."},
     "A bare MDL module name.",
     .scope = SST_ON_ASSET,
     .judge_asset = bare_module},
    {{"usd/package-member", SST_WARNING,
      "Strict readers take only USD, PNG, JPEG, EXR, AVIF, M4A, MP3 and WAV; ship the rest beside "
      "it."},
     "A file in a usdz that the format does not allow.",
     .judge = member_kinds,
     .scope = SST_ON_LAYER},
    {{"usd/package-alignment", SST_ERROR, "Pack it again with `simstage convert -o NAME.usdz`."},
     "A usdz that a plain zip tool made.",
     .judge = member_alignment,
     .scope = SST_ON_LAYER},
    {{.severity = SST_ERROR},
     "A usdz with compressed members.",
     .adopts = &sst_rule_compressed_package}};

const sst_rule_table sst_asset_rules = SST_RULE_TABLE("Files and packages", 0, rules);
