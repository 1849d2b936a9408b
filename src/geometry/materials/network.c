#include "geometry/materials/network.h"

#include "geometry/rules.h"
#include "usd/stage/resolve/connectable.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/schemas/schema.h"

enum { LONGEST_CHAIN = 64 };

static bool is_output(sst_socket at)
{
    return sst_output_name(at.name) && sst_prim_is(at.prim, "Shader");
}

sst_socket sst_network_source(const sst_network *network, sst_socket at)
{
    const sst_stage *stage = at.prim->stage;
    sst_socket holder = at;
    for (int step = 0; step < LONGEST_CHAIN; step++) {
        if (is_output(at)) {
            return at;
        }

        if (sst_prim_has_value(at.prim, at.name)) {
            holder = at;
        }
        sst_paths paths = sst_prim_targets(at.prim, at.name, network->arena);
        if (!paths.count) {
            return holder;
        }

        const sst_path *path = paths.items[0];
        const sst_prim *next =
            path->kind == SST_PATH_PROPERTY ? sst_stage_prim(stage, path->parent) : NULL;
        if (!next || !next->active) {
            sst_prim_report(at.prim, at.name, &sst_rule_shader_network,
                            "%s is connected to <%s>, which is no attribute on the stage", at.name,
                            sst_path_text(stage->context, path));
            return holder;
        }
        at = (sst_socket){next, path->name};
    }

    sst_prim_report(at.prim, at.name, &sst_rule_shader_network,
                    "the connections of %s run in a circle, or on for more than %d steps", at.name,
                    LONGEST_CHAIN);
    return holder;
}

const char *sst_shader_id(const sst_prim *shader)
{
    const char *id = sst_prim_text(shader, "info:id", SST_DEFAULT_TIME, "");
    return sst_starts_with(id, "ND_") ? id + strlen("ND_") : id;
}

static const char *read_text(const sst_network *network, sst_socket at, const char *otherwise)
{
    at = sst_network_source(network, at);
    return sst_prim_text(at.prim, at.name, network->time, otherwise);
}

// A single number is repeated, so that it can stand for a grey.
static bool read_value(const sst_network *network, sst_socket at, double value[4])
{
    sst_value found = sst_prim_value(at.prim, at.name, network->time, network->arena);
    size_t count = sst_value_real_count(found);
    double numbers[4];
    if (count && count <= 4) {
        sst_value_to_reals(found, numbers);
    }
    if (!count || count > 4 || !sst_numbers_in_range(numbers, count)) {
        if (found.type) {
            sst_prim_report(at.prim, at.name, &sst_rule_shader_network,
                            "%s is not one to four finite numbers, and is passed over", at.name);
        }
        return false;
    }

    if (count == 1) {
        value[0] = value[1] = value[2] = numbers[0];
    } else {
        memcpy(value, numbers, count * sizeof *value);
    }
    return true;
}

void sst_network_numbers(const sst_network *network, sst_socket at, double value[4])
{
    sst_socket source = sst_network_source(network, at);
    if (is_output(source) && !network->foreign) {
        sst_prim_report(at.prim, at.name, &sst_rule_shader_network,
                        "%s must be a plain value, so its connection is passed over", at.name);
    }
    read_value(network, is_output(source) ? at : source, value);
}

sst_resolved sst_socket_resolve(sst_socket at, const char *authored)
{
    sst_arena arena = {0};
    const sst_stage *stage = at.prim->stage;
    const sst_opinion *opinion =
        sst_resolve_source(&(sst_resolver){.arena = &arena}, sst_cursor_for(at.prim, at.name), true)
            .opinion;
    sst_arena_free(&arena);
    return sst_assets_resolve(stage->assets, opinion ? opinion->layer : stage->root_layer,
                              sst_name_of(stage->context, authored));
}

static int number_of(sst_image_files *images, sst_socket at, const sst_asset *asset)
{
    if (!asset) {
        return SST_NO_IMAGE;
    }
    sst_word *number = sst_map_at(&images->numbers, SST_KEY(asset), 0);
    if (!number->number) {
        sst_name name = sst_name_of(at.prim->stage->context, at.name);
        SST_PUSH(&images->files, (sst_image_file){asset, at.prim, name});
        number->number = images->files.count;
    }
    return (int)number->number - 1;
}

int sst_image_files_add(sst_image_files *images, const sst_prim *prim, const char *attribute,
                        double time)
{
    sst_socket at = {prim, attribute};
    const char *authored = sst_prim_text(prim, attribute, time, "");
    if (!*authored) {
        return SST_NO_IMAGE;
    }

    sst_resolved found = sst_socket_resolve(at, authored);
    if (!found.asset) {
        sst_prim_report(prim, attribute, &sst_rule_texture_image, "the image @%s@ %s", authored,
                        found.problem);
    }
    return number_of(images, at, found.asset);
}

void sst_image_files_free(sst_image_files *images)
{
    free(images->files.items);
    sst_map_free(&images->numbers);
}

static sst_lookup *new_lookup(const sst_network *network, sst_socket file)
{
    static const char mark[] = "<UDIM>";
    sst_lookup *lookup = SST_NEW(network->arena, sst_lookup, 1);
    *lookup = (sst_lookup){.image = SST_NO_IMAGE,
                           .st = {{1, 0, 0}, {0, 1, 0}},
                           .scale = {1, 1, 1, 1},
                           .fallback = {0, 0, 0, 1},
                           .channel = SST_COLOUR_CHANNELS};

    // A path with the mark names a set of tiles, if any of their files exists.
    const char *authored = sst_prim_text(file.prim, file.name, network->time, "");
    const char *udim = strstr(authored, mark);
    int *tiles = udim ? SST_NEW(network->arena, int, SST_UDIM_TILES) : NULL;
    for (int i = 0; udim && i < SST_UDIM_TILES; i++) {
        const char *name = sst_arena_format(network->arena, "%.*s%d%s", (int)(udim - authored),
                                            authored, SST_FIRST_UDIM + i, udim + strlen(mark));
        tiles[i] = number_of(network->images, file, sst_socket_resolve(file, name).asset);
        if (tiles[i] != SST_NO_IMAGE) {
            lookup->tiles = tiles;
        }
    }

    if (!lookup->tiles) {
        lookup->image = sst_image_files_add(network->images, file.prim, file.name, network->time);
    }
    return lookup;
}

bool sst_network_image(const sst_network *network, sst_socket file, sst_input *input)
{
    const sst_lookup *lookup = new_lookup(network, sst_network_source(network, file));
    bool found = lookup->tiles || lookup->image != SST_NO_IMAGE;
    if (found) {
        *input = (sst_input){{0}, sst_name_of(file.prim->stage->context, "st"), lookup};
    }
    return found;
}

static int read_choice(const sst_network *network, sst_socket at, const char *const *words)
{
    at = sst_network_source(network, at);
    return sst_prim_choice(at.prim, at.name, network->time, words);
}

static void read_primvar(const sst_network *network, const sst_prim *shader, sst_input *input)
{
    const char *name = read_text(network, (sst_socket){shader, "inputs:varname"}, "");
    *input = (sst_input){.primvar = *name ? sst_name_of(shader->stage->context, name) : NULL};
    sst_network_numbers(network, (sst_socket){shader, "inputs:fallback"}, input->value);
    if (!*name) {
        sst_prim_report(shader, "inputs:varname", &sst_rule_shader_network,
                        "the reader names no primvar, so it gives its fallback");
    }
}

// A UsdTransform2d gives T(in) = translation + rotate(scale * in). This replaces `st` with st * T.
static void fold_transform(const sst_network *network, const sst_prim *shader, double st[2][3])
{
    double turn[4] = {0};
    double scale[4] = {1, 1};
    double shift[4] = {0};
    sst_network_numbers(network, (sst_socket){shader, "inputs:rotation"}, turn);
    sst_network_numbers(network, (sst_socket){shader, "inputs:scale"}, scale);
    sst_network_numbers(network, (sst_socket){shader, "inputs:translation"}, shift);

    double c = cos(*turn * SST_DEGREE);
    double s = sin(*turn * SST_DEGREE);
    for (int row = 0; row < 2; row++) {
        double a = st[row][0];
        double b = st[row][1];
        st[row][0] = (a * c + b * s) * scale[0];
        st[row][1] = (b * c - a * s) * scale[1];
        st[row][2] += a * shift[0] + b * shift[1];
    }
}

static void read_coordinates(const sst_network *network, const sst_prim *texture,
                             sst_lookup *lookup, sst_input *input)
{
    sst_socket at = sst_network_source(network, (sst_socket){texture, "inputs:st"});
    for (int step = 0; step < LONGEST_CHAIN && is_output(at) &&
                       sst_starts_with(sst_shader_id(at.prim), "UsdTransform2d");
         step++) {
        fold_transform(network, at.prim, lookup->st);
        at = sst_network_source(network, (sst_socket){at.prim, "inputs:in"});
    }

    *input = (sst_input){0};
    if (is_output(at) && sst_starts_with(sst_shader_id(at.prim), "UsdPrimvarReader")) {
        read_primvar(network, at.prim, input);
    } else if (is_output(at) || !read_value(network, at, input->value)) {
        input->primvar = sst_name_of(texture->stage->context, "st");
        sst_prim_report(texture, "inputs:st", &sst_rule_shader_network,
                        "inputs:st does not lead to a UsdPrimvarReader, so the primvar st is used");
    }
    input->lookup = lookup;
}

static sst_colour_space read_space(const sst_network *network, const sst_prim *shader,
                                   sst_socket file)
{
    static const char *const spaces[] = {"auto", "raw", "sRGB", NULL};
    int space = read_choice(network, (sst_socket){shader, "inputs:sourceColorSpace"}, spaces);
    const char *named =
        sst_value_text(sst_prim_metadata(file.prim, file.name, "colorSpace", network->arena));
    if (space != SST_AUTO_SPACE || !named || !*named || sst_equal(named, "auto")) {
        return (sst_colour_space)space;
    }
    bool srgb = strcasestr(named, "srgb") && !sst_starts_with(named, "lin");
    return srgb ? SST_SRGB_SPACE : SST_RAW_SPACE;
}

static void read_texture(const sst_network *network, sst_socket output, sst_input *input)
{
    // PNG and JPEG have no metadata on wrapping, and without any the border is black.
    static const char *const wraps[] = {"useMetadata", "repeat", "mirror", "clamp", "black", NULL};
    static const char *const outputs[] = {"outputs:r", "outputs:g",   "outputs:b",
                                          "outputs:a", "outputs:rgb", "outputs:rgba"};
    const sst_prim *shader = output.prim;
    sst_socket file = sst_network_source(network, (sst_socket){shader, "inputs:file"});
    sst_lookup *lookup = new_lookup(network, file);
    for (int axis = 0; axis < 2; axis++) {
        sst_socket at = {shader, axis ? "inputs:wrapT" : "inputs:wrapS"};
        int wrap = read_choice(network, at, wraps);
        lookup->wraps[axis] = wrap ? (sst_wrap)(wrap - 1) : SST_BLACK;
    }

    lookup->space = read_space(network, shader, file);
    sst_network_numbers(network, (sst_socket){shader, "inputs:scale"}, lookup->scale);
    sst_network_numbers(network, (sst_socket){shader, "inputs:bias"}, lookup->bias);
    sst_network_numbers(network, (sst_socket){shader, "inputs:fallback"}, lookup->fallback);

    // The first four outputs are single channels.
    size_t found = 0;
    while (found < SST_COUNT(outputs) && !sst_equal(outputs[found], output.name)) {
        found++;
    }

    if (found == SST_COUNT(outputs)) {
        sst_prim_report(shader, output.name, &sst_rule_shader_network,
                        "a texture has no %s, so outputs:rgb is used", output.name);
    }
    lookup->channel = found < 4 ? (int)found : SST_COLOUR_CHANNELS;
    read_coordinates(network, shader, lookup, input);
}

bool sst_network_input(const sst_network *network, sst_socket at, sst_input *input)
{
    sst_socket source = sst_network_source(network, at);
    const char *id = is_output(source) ? sst_shader_id(source.prim) : NULL;
    if (id && sst_starts_with(id, "UsdUVTexture")) {
        read_texture(network, source, input);
        return true;
    }
    if (id && sst_starts_with(id, "UsdPrimvarReader")) {
        read_primvar(network, source.prim, input);
        return true;
    }

    if (id && !network->foreign) {
        sst_prim_report(at.prim, at.name, &sst_rule_shader_fallback,
                        "%s comes from a \"%s\" node, which cannot be drawn here", at.name, id);
    }
    if (id && (sst_starts_with(id, "image_color") || sst_starts_with(id, "tiledimage_color")) &&
        sst_network_image(network, (sst_socket){source.prim, "inputs:file"}, input)) {
        return true;
    }

    bool decided = read_value(network, id ? at : source, input->value);
    if (decided) {
        input->primvar = NULL;
    }
    return decided;
}
