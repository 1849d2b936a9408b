// The files that layers name, and the packages that hold them.
#include "tools/check/checker.h"
#include "usd/layer/rules.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/resolve/clips.h"

enum { FIRST_UDIM_TILE = 1001, LAST_UDIM_TILE = 1100, USDZ_ALIGNMENT = 64 };

static bool resolves(const sst_checker *checker, const char *path)
{
    sst_name name = sst_name_of(checker->context, path);
    return sst_assets_resolve(checker->now.stage->assets, checker->layer, name).asset != NULL;
}

// A UDIM pattern or a template of clips needs only one of the files that it stands for.
static bool is_found(sst_checker *checker, const sst_asset_use *use)
{
    const char *udim = strstr(use->path, "<UDIM>");
    bool found = !udim && resolves(checker, use->path);
    for (int tile = FIRST_UDIM_TILE; udim && tile <= LAST_UDIM_TILE && !found; tile++) {
        found = resolves(checker, SST_SAY(checker, "%.*s%d%s", (int)(udim - use->path), use->path,
                                          tile, udim + strlen("<UDIM>")));
    }

    sst_templated_clips clips = {0};
    sst_clips_from_template(checker->context, use->clip_set, &clips);
    for (size_t i = 0; i < clips.count && !found; i++) {
        found = resolves(checker, clips.items[i].asset);
    }
    free(clips.items);
    return found;
}

// A missing sublayer, reference or payload is reported where its arc is followed, and not here.
static bool is_lost(sst_checker *checker, const sst_asset_use *use)
{
    return !sst_is_arc_key(use->key) && !sst_is_variable_expression(use->path) &&
           !is_found(checker, use);
}

static bool is_bare_module(const char *path)
{
    return sst_has_extension(path, ".mdl") && *path != '.' && *path != '/' && !strstr(path, "://");
}

// An address that only another program's resolver may know.
static bool is_remote(const char *path)
{
    return strstr(path, "://") && !sst_starts_with(path, "lunco://") &&
           !sst_starts_with(path, "twin://");
}

static void check_missing_file(sst_checker *checker, const sst_asset_use *use)
{
    if (!is_bare_module(use->path) && !is_remote(use->path) && is_lost(checker, use)) {
        sst_fault_at_use(
            checker, use, "@%s@ %s", use->path,
            sst_assets_resolve(checker->now.stage->assets, checker->layer, use->path).problem);
    }
}

static void check_remote_file(sst_checker *checker, const sst_asset_use *use)
{
    if (is_remote(use->path) && !sst_is_arc_key(use->key)) {
        sst_fault_at_use(checker, use, "@%s@ is not on this machine, and was not checked",
                         use->path);
    }
}

static void check_computed_path(sst_checker *checker, const sst_asset_use *use)
{
    if (sst_is_variable_expression(use->path)) {
        sst_fault_at_use(checker, use, "@%s@ is computed, which some packaging tools cannot follow",
                         use->path);
    }
}

static void check_mdl_module(sst_checker *checker, const sst_asset_use *use)
{
    if (is_bare_module(use->path) && is_lost(checker, use)) {
        sst_fault_at_use(checker, use, "@%s@ is left to the renderer's MDL search path", use->path);
    }
}

// The package that holds the current layer, the first time that the current rule asks; else NULL.
static const sst_package *package_of(sst_checker *checker)
{
    sst_assets *assets = checker->now.stage->assets;
    const sst_asset *package = sst_assets_origin(assets, checker->layer)->package;
    if (!package || !sst_map_add(&checker->memory, SST_KEY(checker->rule), SST_KEY(package))) {
        return NULL;
    }
    return sst_assets_package(assets, package);
}

static bool suits_package(const char *name)
{
    static const char *const allowed[] = {".usd", ".usda", ".usdc", ".usdz", ".png",
                                          ".jpg", ".jpeg", ".exr",  ".avif", ".m4a",
                                          ".mp3", ".wav",  NULL};
    return sst_has_extension_among(name, allowed);
}

static void check_package_member(sst_checker *checker, const sst_prim *root)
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

static void check_package_alignment(sst_checker *checker, const sst_prim *root)
{
    (void)root;
    const sst_package *package = package_of(checker);
    for (size_t i = 0; package && i < package->count; i++) {
        const sst_member *member = &package->members[i];
        if ((member->packed - package->bytes) % USDZ_ALIGNMENT) {
            sst_fault_at(checker, (sst_location){&package->source, 0}, NULL,
                         "'%s' does not start at a multiple of 64 bytes", member->name);
        }
    }
}

static const sst_check_rule rules[] = {
    {{"usd/missing-file", SST_ERROR,
      "Correct the path, which is relative to the layer that has it."},
     "A texture, program source or other file that cannot be found.",
     .scope = SST_ON_ASSET,
     .check_asset = check_missing_file},
    {{"usd/remote-file", SST_INFO, "Keep a copy beside the asset, to use it offline."},
     "An address that only another program can resolve.",
     .scope = SST_ON_ASSET,
     .check_asset = check_remote_file},
    {{"usd/computed-path", SST_INFO, "Flatten the stage before handing it to such a tool."},
     "An asset path with a variable expression, which usdchecker takes for a missing file.",
     .scope = SST_ON_ASSET,
     .check_asset = check_computed_path},
    {{"usd/mdl-module", SST_INFO, "Nothing is needed where the renderer has that module."},
     "A bare MDL module name.",
     .scope = SST_ON_ASSET,
     .check_asset = check_mdl_module},
    {{"usd/package-member", SST_WARNING,
      "Strict readers take only USD, PNG, JPEG, EXR, AVIF, M4A, MP3 and WAV; ship the rest beside "
      "it."},
     "A file in a usdz that the format does not allow.",
     .check = check_package_member,
     .scope = SST_ON_LAYER},
    {{"usd/package-alignment", SST_ERROR, "Pack it again with `simstage convert -o NAME.usdz`."},
     "A usdz that a plain zip tool made.",
     .check = check_package_alignment,
     .scope = SST_ON_LAYER},
    {{.severity = SST_ERROR},
     "A usdz with compressed members.",
     .adopts = &sst_rule_compressed_package}};

const sst_rule_table sst_asset_rules = SST_RULE_TABLE("Files and packages", 0, rules);
