// The text of a model, before MuJoCo parses it. MuJoCo takes XML that is not well formed, and a
// library of XML would stop at that. So the tags are found here by their brackets and quotes alone.
#include <strings.h>

#include "base/number.h"
#include "physics/mjcf/reader.h"

#define SPACES " \t\r\n"

enum {
    MOST_REPEATED = 20000, // Elements that one file makes by repetition.
    DEEPEST_REPLICATE = 16
};

typedef struct {
    char *start, *end; // The first bracket, and the place after the last.
    const char *name;
    size_t name_length;
    bool closes; // It is like </name>.
    bool opens;  // It is like <name>, and not like <name/>.
} xml_tag;

static char *after(char *text, const char *words)
{
    char *found = strstr(text, words);
    return found ? found + strlen(words) : text + strlen(text);
}

// Finds the first tag from `at` on, outside comments. False where there is none.
static bool next_tag(char *at, xml_tag *tag)
{
    for (at = strchr(at, '<'); at && (at[1] == '!' || at[1] == '?'); at = strchr(at, '<')) {
        if (sst_starts_with(at, "<![CDATA[")) {
            at = after(at, "]]>");
        } else {
            at = after(at, sst_starts_with(at, "<!--") ? "-->" : ">");
        }
    }
    if (!at) {
        return false;
    }

    char *name = at + 1 + strspn(at + 1, SPACES);
    *tag = (xml_tag){.start = at, .closes = *name == '/'};
    tag->name = name + tag->closes;
    tag->name_length = strcspn(tag->name, SPACES "/>");
    for (at += strcspn(at, ">\"'"); *at && *at != '>'; at += strcspn(at, ">\"'")) {
        at = after(at + 1, *at == '"' ? "\"" : "'");
    }

    tag->opens = !tag->closes && at[-1] != '/';
    tag->end = at + (*at == '>');
    return true;
}

// MuJoCo disregards the case of some names.
static bool is_named(const xml_tag *tag, const char *name)
{
    return tag->name_length == strlen(name) && strncasecmp(tag->name, name, tag->name_length) == 0;
}

// The place after the element that a tag starts.
static char *end_of_element(xml_tag tag)
{
    char *end = tag.end;
    for (int depth = tag.opens; depth > 0 && next_tag(end, &tag); end = tag.end) {
        depth += tag.opens - tag.closes;
    }
    return end;
}

// A copy of an attribute's value; empty where the tag has no such attribute.
static const char *attribute(const xml_tag *tag, const char *name, sst_arena *arena)
{
    const char *at = tag->name + tag->name_length;
    while (at < tag->end) {
        at += strspn(at, SPACES);
        bool wanted = sst_among_words(at, strcspn(at, SPACES "=>"), name);
        const char *open = at + strcspn(at, "\"'>");
        const char *close = *open && *open != '>' ? strchr(open + 1, *open) : NULL;
        if (!close) {
            break;
        }
        if (wanted) {
            return sst_arena_text(arena, open + 1, (size_t)(close - open - 1));
        }
        at = close + 1;
    }
    return "";
}

// ---- What MuJoCo is not given ----

// Lasts for one pass over a file.
typedef struct {
    sst_import *import;
    sst_mjcf_file file;
    double
        copies[DEEPEST_REPLICATE + 1]; // How often an element appears, within so many replicates.
    int depth;
    double repeated;
} file_screen;

static sst_location place_of(sst_mjcf_file file, const char *at)
{
    return (sst_location){file.source, (uint32_t)(at - file.text)};
}

// The product of the numbers in an attribute; 1 where it has none.
static double product(file_screen *screen, const xml_tag *tag, const char *name)
{
    double result = 1;
    char *end;
    for (const char *at = attribute(tag, name, &screen->import->arena); *at; at = end) {
        double number = (double)strtoll(at, &end, 10);
        if (end == at) {
            break;
        }
        result *= sst_most(number, 1);
    }
    return result;
}

// The greatest number in any of some attributes; 0 where they have none.
static double greatest(file_screen *screen, const xml_tag *tag, const char *const *names)
{
    double result = 0;
    for (; *names; names++) {
        const char *at = attribute(tag, *names, &screen->import->arena);
        for (at += strspn(at, SPACES); *at; at += strspn(at, SPACES)) {
            result = sst_most(result, sst_strtod(at, NULL));
            at += strcspn(at, SPACES);
        }
    }
    return result;
}

static bool is_within(file_screen *screen, const xml_tag *tag, double count, int limit,
                      const char *what)
{
    if (count > limit) {
        sst_report(screen->import->findings, &sst_rule_import_limit,
                   place_of(screen->file, tag->start), NULL, "the model asks for more than %d %s",
                   limit, what);
    }
    return count <= limit;
}

// A few bytes can ask MuJoCo for any amount of memory, and it ends the process when it has none.
static bool has_affordable_sizes(file_screen *screen, const xml_tag *tag)
{
    static const char *const user_sizes[] = {"nuser_body",     "nuser_jnt",    "nuser_geom",
                                             "nuser_site",     "nuser_cam",    "nuser_tendon",
                                             "nuser_actuator", "nuser_sensor", NULL};
    static const char *const state_sizes[] = {"nsample", "actdim", "dim", "num", NULL};
    static const char *const parameters[] = {"params", NULL};

    if (is_named(tag, "texture")) {
        return is_within(screen, tag, product(screen, tag, "width"), 8192, "pixels across") &&
               is_within(screen, tag, product(screen, tag, "height"), 6 * 8192, "pixels down") &&
               is_within(screen, tag, product(screen, tag, "nchannel"), 4, "channels");
    }
    if (is_named(tag, "hfield")) {
        double heights = product(screen, tag, "nrow") * product(screen, tag, "ncol");
        return is_within(screen, tag, heights, 1 << 24, "heights in a field");
    }
    if (is_named(tag, "mesh")) {
        return is_within(screen, tag, greatest(screen, tag, parameters), 256,
                         "divisions of a built-in mesh");
    }
    if (is_named(tag, "size")) {
        return is_within(screen, tag, product(screen, tag, "nkey"), 10000, "keyframes") &&
               is_within(screen, tag, greatest(screen, tag, user_sizes), 1000,
                         "user's numbers in an element");
    }
    return is_within(screen, tag, greatest(screen, tag, state_sizes), 100000,
                     "values in an actuator or a sensor");
}

// The same holds for elements that others repeat.
static bool has_affordable_copies(file_screen *screen, const xml_tag *tag)
{
    double copies = screen->copies[screen->depth];
    if (is_named(tag, "replicate") && tag->closes) {
        screen->depth -= screen->depth > 0;
    } else if (is_named(tag, "replicate") || is_named(tag, "composite") ||
               is_named(tag, "flexcomp")) {
        copies *= product(screen, tag, "count");
    }

    if (is_named(tag, "replicate") && tag->opens) {
        if (!is_within(screen, tag, screen->depth + 1, DEEPEST_REPLICATE, "nested replicates")) {
            return false;
        }
        screen->copies[++screen->depth] = copies;
    }
    screen->repeated += copies > 1 && !tag->closes ? copies : 0;
    return is_within(screen, tag, screen->repeated, MOST_REPEATED, "repeated elements");
}

// A plug-in is native code, which a host may have given to MuJoCo. The lines stay where they are.
static void blank_plugin(file_screen *screen, xml_tag *tag)
{
    sst_import *import = screen->import;
    const char *name = attribute(tag, "plugin", &import->arena);
    sst_report(import->findings, &sst_rule_mjcf_unsupported, place_of(screen->file, tag->start),
               NULL, "the plug-in '%s' is not loaded, so what it does is left out",
               *name ? name : attribute(tag, "instance", &import->arena));

    tag->end = end_of_element(*tag);
    for (char *at = tag->start; at < tag->end; at++) {
        *at = *at == '\n' ? '\n' : ' ';
    }
}

const char *sst_mjcf_text_add(sst_mjcf_text *text, sst_import *import, const sst_source *source)
{
    file_screen screen = {
        .import = import,
        .file = {source, sst_arena_text(&import->arena, source->text, source->size)},
        .copies = {1}};
    xml_tag tag;
    for (char *at = screen.file.text; next_tag(at, &tag); at = tag.end) {
        if (is_named(&tag, "plugin") && !tag.closes) {
            blank_plugin(&screen, &tag);
        } else if (!has_affordable_sizes(&screen, &tag) || !has_affordable_copies(&screen, &tag)) {
            return NULL;
        }
    }

    SST_PUSH(&text->files, screen.file);
    return screen.file.text;
}

// ---- The joined text ----

static void append_lines(sst_mjcf_text *text, sst_mjcf_file file, const char *from, const char *to)
{
    while (from < to) {
        const char *end = memchr(from, '\n', (size_t)(to - from));
        end = end ? end : to;
        SST_PUSH(&text->lines, place_of(file, from + strspn(from, " \t")));
        sst_text_append(&text->joined, from, (size_t)(end - from));
        sst_text_add(&text->joined, "\n");
        from = end + 1;
    }
}

// An included file gives what is inside its root element.
static void join(sst_mjcf_text *text, size_t *next, bool included)
{
    sst_mjcf_file file = text->files.items[(*next)++];
    char *from = file.text + sst_byte_order_mark(file.text);
    char *to = from + strlen(from);
    xml_tag tag;
    if (included && next_tag(from, &tag)) {
        from = tag.end;
        to = end_of_element(tag);
        while (to > from && *to != '<') {
            to--;
        }
    }

    for (char *at = from; *next < text->files.count && next_tag(at, &tag) && tag.start < to;
         at = tag.end) {
        if (is_named(&tag, "include") && !tag.closes) {
            append_lines(text, file, from, tag.start);
            join(text, next, true);
            from = tag.end = end_of_element(tag);
        }
    }
    append_lines(text, file, from, to);
}

void sst_mjcf_text_join(sst_mjcf_text *text, size_t *next)
{
    join(text, next, false);
    sst_text_string(&text->joined);
}

sst_location sst_mjcf_line(const sst_mjcf_text *text, const char *number)
{
    unsigned long line = strtoul(number, NULL, 10);
    return line >= 1 && line <= text->lines.count ? text->lines.items[line - 1] : (sst_location){0};
}

sst_location sst_mjcf_find(const sst_mjcf_text *text, const char *words)
{
    const char *found = text->joined.count && *words ? strstr(text->joined.items, words) : NULL;
    if (!found) {
        return (sst_location){0};
    }

    size_t line = 0;
    for (const char *at = text->joined.items; at < found; at++) {
        line += *at == '\n';
    }
    return text->lines.items[line];
}
