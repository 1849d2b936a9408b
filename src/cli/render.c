#include "simstage/render.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

// The options that arrive as words. Each reader below is false for words that it cannot read.
typedef struct {
    const char *size, *time, *frames, *lights, *exposure, *background, *show, *purposes, *taxonomy;
    double samples;
} given_words;

// W, WxH or xH
static bool read_size(const char *text, sst_render_options *options)
{
    size_t first = strspn(text, "0123456789");
    size_t second = text[first] == 'x' ? strspn(text + first + 1, "0123456789") : 0;
    if (first > 6 || second > 6 || text[first + (second ? second + 1 : 0)]) {
        return false;
    }

    options->width = (int)strtol(text, NULL, 10);
    options->height = second ? (int)strtol(text + first + 1, NULL, 10) : 0;
    return (first || second) && (!first || options->width) && (!second || options->height);
}

// Numbers between colons; with an "s" after the last, all are seconds. Returns how many.
static int read_times(const char *text, sst_render_options *options)
{
    double *const places[] = {&options->time, &options->end, &options->step};
    for (int count = 0; count < 3; count++) {
        char *end;
        *places[count] = strtod(text, &end);
        if (end == text || !isfinite(*places[count])) {
            return 0;
        }

        // Once one number is in seconds, each later one must say so too.
        bool in_seconds = *end == 's';
        if (options->in_seconds && !in_seconds) {
            return 0;
        }
        options->in_seconds = in_seconds;
        end += in_seconds;
        if (*end != ':') {
            return *end ? 0 : count + 1;
        }
        text = end + 1;
    }
    return 0;
}

static int place_among(const char *text, size_t length, const char *const names[3])
{
    for (int i = 0; i < 3; i++) {
        if (strlen(names[i]) == length && strncmp(text, names[i], length) == 0) {
            return i;
        }
    }
    return -1;
}

// Names between commas, each of which sets the bit of its place.
static bool read_flags(const char *text, const char *const names[3], unsigned *flags)
{
    for (*flags = 0;; text += strcspn(text, ",") + 1) {
        int place = place_among(text, strcspn(text, ","), names);
        if (place < 0) {
            return false;
        }
        *flags |= 1U << place;
        if (!strchr(text, ',')) {
            return true;
        }
    }
}

static bool read_lights(const char *text, sst_render_options *options)
{
    static const char *const names[] = {"auto", "stage", "studio"};
    int place = place_among(text, strlen(text), names);
    options->lights = place < 0 ? SST_AUTO_LIGHTS : (sst_render_lights)place;
    return place >= 0;
}

static bool read_exposure(const char *text, sst_render_options *options)
{
    options->exposure = finite_number(text);
    return !isnan(options->exposure);
}

static bool read_background(const char *text, sst_render_options *options)
{
    text += *text == '#';
    bool hexadecimal = strlen(text) == 6 && strspn(text, "0123456789abcdefABCDEF") == 6;
    options->background = hexadecimal ? (int)strtol(text, NULL, 16) : SST_NO_BACKGROUND;
    return hexadecimal || strcmp(text, "none") == 0;
}

// Returns what is wrong, or NULL.
static const char *read_words(const given_words *given, sst_render_options *options)
{
    static const char *const physics[] = {"colliders", "joints", "mass"};
    static const char *const purposes[] = {"render", "proxy", "guide"};
    options->sequence = given->frames != NULL;
    options->samples = (int)fmin(given->samples, 1e9);
    if (given->taxonomy) {
        options->taxonomy = given->taxonomy;
    }

    if (given->samples != floor(given->samples)) {
        return "--samples takes a whole number";
    }
    if (given->size && !read_size(given->size, options)) {
        return "--size takes pixels, such as 1280x720 or 1280";
    }
    if (given->time && (given->frames || read_times(given->time, options) != 1)) {
        return "--time takes a time code or seconds, such as 48 or 1.5s, and goes without --frames";
    }
    if (given->frames && strcmp(given->frames, "all") != 0 &&
        read_times(given->frames, options) < 2) {
        return "--frames takes all, or FIRST:LAST[:STEP] such as 1:48 or 0:2:0.1s";
    }
    if (given->lights && !read_lights(given->lights, options)) {
        return "--lights takes auto, stage or studio";
    }
    if (given->exposure && !read_exposure(given->exposure, options)) {
        return "--exposure takes a number of stops, such as -2";
    }
    if (given->background && !read_background(given->background, options)) {
        return "--background takes none, or a colour such as ffffff";
    }
    if (given->show && !read_flags(given->show, physics, &options->physics)) {
        return "--show takes some of colliders,joints,mass";
    }
    if (given->purposes && !read_flags(given->purposes, purposes, &options->purposes)) {
        return "--purposes takes some of render,proxy,guide";
    }

    for (int i = 0; i < SST_RENDER_OUTPUTS; i++) {
        if (options->files[i]) {
            return NULL;
        }
    }
    return "`render` needs -o OUT.png";
}

static int render(invocation *call)
{
    sst_render_options shot = sst_render_defaults();
    given_words given = {.samples = shot.samples};
    const option options[] = {
        {"-o", "OUT.png", "the picture", .text = &shot.files[SST_PICTURE]},
        {"--size", "WxH", "in pixels (default: 800 wide)", .text = &given.size},
        {"--samples", "N", "for each pixel (default: 4)", .positive = &given.samples},
        {"--camera", "VIEW", "/Path, AZIMUTH,ELEVATION, front, back, left, right, top or bottom",
         .text = &shot.camera},
        {"--subject", "/Prim", "frame this prim, not the whole stage", .text = &shot.subject},
        {"--sheet", NULL, "four views in one picture", .flag = &shot.sheet},
        {"--time", "T", "a time code, or seconds as in 1.5s", .text = &given.time},
        {"--frames", "FIRST:LAST[:STEP]",
         "a sequence, or `all`; ## in a name takes the frame's number", .text = &given.frames},
        {"--show", "LIST", "draw colliders,joints,mass over the visuals", .text = &given.show},
        {"--purposes", "LIST", "which of render,proxy,guide to draw (default: render)",
         .text = &given.purposes},
        {"--lights", "WHICH", "auto, stage or studio", .text = &given.lights},
        {"--exposure", "STOPS", "scale the lights by 2^STOPS (default: metered)",
         .text = &given.exposure},
        {"--background", "RRGGBB|none", "a plain or transparent background",
         .text = &given.background},
        {"--depth", "FILE", "write depth, as .png or .npy", .text = &shot.files[SST_DEPTH]},
        {"--normals", "FILE", "write normals", .text = &shot.files[SST_NORMALS]},
        {"--classes", "FILE", "write a class mask and its legend",
         .text = &shot.files[SST_CLASS_MASK]},
        {"--instances", "FILE", "write an instance mask and its legend",
         .text = &shot.files[SST_INSTANCE_MASK]},
        {"--taxonomy", "NAME", "of the labels that make classes (default: class)",
         .text = &given.taxonomy}};
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return call->exit_status;
    }

    const char *complaint = read_words(&given, &shot);
    if (complaint) {
        return usage_error(call, "%s", complaint);
    }

    // What did compose is drawn, and the exit status tells of the rest.
    call->open.keep_going = true;
    sst_stage *stage;
    char *text = NULL;
    sst_status status = sst_stage_open(call->operands.items[0], &call->open, &stage);
    if (stage) {
        status = sst_render(stage, &shot, call->result ? &text : NULL);
        sst_stage_close(stage);
    }
    if (text) {
        json_object_update_new(call->result, take_json(text));
    }
    return finish(call, status);
}

const subcommand render_command = {.name = "render",
                                   .operands = "FILE",
                                   .fewest_operands = 1,
                                   .most_operands = 1,
                                   .summary = "Draw a picture, with depth, normals and masks.",
                                   .example =
                                       "simstage render robot.usda --show colliders -o robot.png",
                                   .run = render};
