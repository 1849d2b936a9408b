#include "physics/import/import.h"

#include <errno.h>
#include <limits.h>
#include <strings.h>

#include "usd/stage/assets/asset_cache.h"

static uint32_t add_place(sst_import *import, sst_location where)
{
    SST_PUSH(&import->layer->places, where);
    return (uint32_t)import->layer->places.count - 1;
}

static sst_source *add_source(sst_import *import, const char *name, const char *text, size_t size)
{
    sst_source *source = SST_NEW(&import->layer->arena, sst_source, 1);
    source->name = sst_name_of(import->layer->context, name);
    source->text = text;
    source->size = size;
    SST_PUSH(&import->layer->originals, source);
    return source;
}

void sst_import_start(sst_import *import, sst_assets *assets, const sst_asset *asset,
                      const char *bytes, size_t size)
{
    sst_context *context = assets->context;
    *import = (sst_import){.options = assets->import_options,
                           .path = asset->path,
                           .findings = &context->findings,
                           .physics = sst_physics_create(2, context->findings.sink),
                           .assets = assets,
                           .layer = sst_layer_create(context, asset->name)};
    import->physics->findings = import->findings;
    import->physics->imported = import->layer;
    import->source = add_source(import, asset->name, bytes, size);

    // Place 0 is the top of the file, which stands for all that has no line of its own.
    add_place(import, (sst_location){import->source, 0});
}

void sst_import_free(sst_import *import)
{
    sst_physics_destroy(import->physics);
    sst_layer_destroy(import->layer);
    sst_map_free(&import->property_places);
    sst_map_free(&import->textures);
    sst_map_free(&import->looks);
    sst_arena_free(&import->arena);
}

// ---- Other files ----

const char *sst_import_depend(sst_import *import, const char *path)
{
    const sst_file_reader *reader = &import->assets->reader;
    if (reader->miss) {
        reader->miss(reader->user, path);
    }
    return sst_assets_file(import->assets, path)->name;
}

int sst_import_read(sst_import *import, const char *path, sst_file *file)
{
    sst_import_depend(import, path);
    return sst_file_read(path, file);
}

const sst_source *sst_import_add_source(sst_import *import, const char *name, const char *text,
                                        size_t size)
{
    return add_source(import, name, sst_arena_text(&import->layer->arena, text, size), size);
}

// The path with each name spelt as its folder spells it; NULL where a name is in no spelling there.
static const char *respell(sst_arena *arena, const char *path)
{
    if (sst_file_exists(path) || sst_folder_exists(path)) {
        return path;
    }
    if (!*sst_file_name(path) || *path != '/') {
        return NULL;
    }

    const char *folder = respell(arena, sst_file_folder(arena, path));
    sst_folder_entries entries = {0};
    if (folder) {
        sst_folder_read(folder, arena, &entries);
    }
    for (size_t i = 0; i < entries.count; i++) {
        if (strcasecmp(entries.items[i].name, sst_file_name(path)) == 0) {
            return sst_file_join(arena, folder, entries.items[i].name);
        }
    }
    return NULL;
}

const char *sst_find_in_any_case(sst_arena *arena, const char *path)
{
    if (sst_file_exists(path)) {
        return path;
    }

    sst_arena scratch = {0};
    const char *found = strlen(path) < PATH_MAX ? respell(&scratch, path) : NULL;
    found = found && sst_file_exists(found) ? sst_arena_text(arena, found, strlen(found)) : NULL;
    sst_arena_free(&scratch);
    return found;
}

char *sst_with_slashes(sst_arena *arena, const char *path)
{
    char *copy = sst_arena_text(arena, path, strlen(path));
    for (char *slash = strchr(copy, '\\'); slash; slash = strchr(slash, '\\')) {
        *slash = '/';
    }
    return copy;
}

// The extension for an image, by its first bytes; NULL for a format that USD does not take.
static const char *image_extension(const char *bytes, size_t size)
{
    static const struct {
        size_t offset;
        const char *magic, *extension;
    } formats[] = {{0, "\x89PNG", ".png"},
                   {0, "\xff\xd8\xff", ".jpg"},
                   {0, "v/1\x01", ".exr"},
                   {4, "ftypavif", ".avif"}};

    for (size_t i = 0; i < SST_COUNT(formats); i++) {
        size_t length = strlen(formats[i].magic);
        if (size >= formats[i].offset + length &&
            memcmp(bytes + formats[i].offset, formats[i].magic, length) == 0) {
            return formats[i].extension;
        }
    }
    return NULL;
}

int sst_import_texture(sst_import *import, const char *name, const char *bytes, size_t size,
                       sst_location where)
{
    const char *extension = image_extension(bytes, size);
    if (!extension) {
        sst_report(import->findings, &sst_rule_texture_dropped, where, NULL,
                   "the texture '%s' is not an image in a format that USD takes", name);
        return SST_NONE;
    }

    sst_word *known = sst_map_at(&import->textures, sst_hash_bytes(bytes, size) | 1, size);
    if (!known->number) {
        const char *dot = strrchr(name, '.');
        int stem = (int)(dot ? (size_t)(dot - name) : strlen(name));
        const char *file = sst_arena_format(&import->arena, "%.*s%s", stem, name, extension);
        sst_texture texture = {sst_import_label(import, file, where), bytes, size};
        known->number = (uint64_t)sst_physics_add_texture(import->physics, &texture) + 1;
    }
    return (int)known->number - 1;
}

int sst_import_texture_file(sst_import *import, const char *path, sst_location where)
{
    // Keys of files are even, and so apart from those of contents.
    uint64_t key = SST_KEY(sst_name_of(import->layer->context, path)) << 1;
    uint64_t known = sst_map_get(&import->textures, key, 0).number;
    if (known) {
        return (int)known - 1;
    }

    const char *found = sst_find_in_any_case(&import->arena, path);
    sst_file file;
    int error = sst_import_read(import, found ? found : path, &file);
    if (error) {
        sst_report(import->findings, &sst_rule_texture_dropped, where, NULL, "the texture '%s' %s",
                   sst_import_depend(import, path),
                   error == ENOENT ? "does not exist" : "cannot be read");
        return SST_NONE;
    }

    int texture = sst_import_texture(import, sst_file_name(path), file.bytes, file.size, where);
    sst_map_at(&import->textures, key, 0)->number = (uint64_t)texture + 1;
    sst_file_close(&file);
    return texture;
}

// ---- Lines ----

sst_label sst_import_label(sst_import *import, const char *name, sst_location where)
{
    return (sst_label){.name = name, .place = where.source ? add_place(import, where) : 0};
}

void sst_import_place_property(sst_import *import, sst_label label, const char *prefix,
                               sst_location where)
{
    sst_property_place *added = SST_NEW(&import->arena, sst_property_place, 1);
    sst_word *list = sst_map_at(&import->property_places, (uint64_t)label.place + 1, 0);
    *added = (sst_property_place){list->constant, prefix, add_place(import, where)};
    list->constant = added;
}

static uint32_t place_of(const sst_import *import, const sst_spec *spec)
{
    if (spec->offset || !spec->parent) {
        return spec->offset;
    }

    uint32_t outer = spec->parent->offset;
    if (sst_family_of(spec->kind) == SST_PROPERTIES) {
        const sst_property_place *own =
            sst_map_get(&import->property_places, (uint64_t)outer + 1, 0).constant;
        for (; own; own = own->next) {
            if (sst_starts_with(spec->name, own->prefix)) {
                return own->place;
            }
        }
    }
    return outer;
}

void sst_import_spread_places(sst_import *import)
{
    for (sst_spec *spec = import->layer->root; spec; spec = (sst_spec *)sst_spec_walk(spec)) {
        spec->offset = place_of(import, spec);
        for (sst_field *field = spec->fields; field; field = field->next) {
            field->offset = spec->offset;
        }
    }
}

// ---- Colours ----

static double linear_channel(double value)
{
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static double srgb_channel(double value)
{
    return value <= 0.0031308 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055;
}

sst_vec3 sst_linear_colour(sst_vec3 srgb)
{
    return (sst_vec3){linear_channel(srgb.x), linear_channel(srgb.y), linear_channel(srgb.z)};
}

sst_vec3 sst_srgb_colour(sst_vec3 linear)
{
    return (sst_vec3){srgb_channel(linear.x), srgb_channel(linear.y), srgb_channel(linear.z)};
}
