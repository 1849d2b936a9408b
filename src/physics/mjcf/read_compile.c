// Has MuJoCo parse and compile a model. Every file that it asks for is read by the import, and what
// it says of a fault becomes a finding at the right file and line.
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "physics/mjcf/reader.h"

enum {
    MOST_XML_FILES = 1024,
    MOST_READS_OF_ONE = 64, // MuJoCo would follow a file that includes itself for ever.
    LONGEST_MESSAGE = 1024
};

// The model is parsed from its files, parsed again from the joined text for its lines, and
// compiled.
typedef enum { PARSING, PARSING_JOINED, COMPILING } compile_phase;

typedef struct {
    const char *name;
    int error;
} unread_file;

// Lasts for one call of sst_mjcf_compile.
typedef struct {
    sst_mjcf_reader *reader;
    const sst_mujoco *mujoco;
    mjpResourceProvider provider;
    mjVFS files;
    compile_phase phase;
    sst_map reads;      // How often each file of XML has been read, by its source's name.
    size_t next_joined; // The file that MuJoCo will ask for next, when it parses the joined text.
    SST_VECTOR(unread_file) unread;
    mjSpec *spec, *joined_spec;
    mjModel *model;
    char error[LONGEST_MESSAGE];
} model_compiler;

// ---- Files ----

// A model from Windows or macOS may spell a file's name in another case than the disk has.
static const char *path_of(model_compiler *compiler, const mjResource *resource)
{
    sst_arena *arena = compiler->reader->arena;
    const char *path = sst_file_absolute(arena, resource->name);
    const char *found = sst_file_exists(path) ? path : sst_find_in_any_case(arena, path);
    return found ? found : path;
}

static int mount_folder(mjResource *resource)
{
    (void)resource;
    return 1;
}

// MuJoCo opens a file just to learn whether it is there, so reading waits until it asks.
static int open_file(mjResource *resource)
{
    model_compiler *compiler = resource->provider->data;
    const char *path = path_of(compiler, resource);
    if (!sst_file_exists(path)) {
        SST_PUSH(&compiler->unread,
                 (unread_file){sst_import_depend(compiler->reader->import, path), ENOENT});
        return 0;
    }
    resource->data = SST_NEW(compiler->reader->arena, sst_file, 1);
    return 1;
}

static void close_file(mjResource *resource)
{
    sst_file *file = resource->data;
    if (file && file->bytes) {
        sst_file_close(file);
    }
    resource->data = NULL;
}

// NULL after a report.
static const char *screened_text(model_compiler *compiler, const char *name, const sst_file *file)
{
    sst_mjcf_reader *reader = compiler->reader;
    sst_import *import = reader->import;
    size_t count = reader->text.files.count;
    const sst_source *source =
        count ? sst_import_add_source(import, name, file->bytes, file->size) : import->source;
    if (++sst_map_at(&compiler->reads, SST_KEY(source->name), 0)->number > MOST_READS_OF_ONE ||
        count == MOST_XML_FILES) {
        sst_report(import->findings, &sst_rule_import_limit, (sst_location){source, 0}, NULL,
                   "the file includes itself, or the model has over %d files of XML, or uses one "
                   "over %d times",
                   MOST_XML_FILES, MOST_READS_OF_ONE);
        return NULL;
    }
    return sst_mjcf_text_add(&reader->text, import, source);
}

// A model that another attaches starts on the line at which it has its place in the joined text.
static const char *joined_text(model_compiler *compiler)
{
    sst_mjcf_text *text = &compiler->reader->text;
    size_t lines = text->lines.count;
    size_t start = text->joined.count;
    if (compiler->next_joined == text->files.count) {
        return NULL;
    }
    sst_mjcf_text_join(text, &compiler->next_joined);

    size_t size = text->joined.count - start;
    char *padded = sst_arena_take(compiler->reader->arena, lines + size + 1);
    memset(padded, '\n', lines);
    memcpy(padded + lines, text->joined.items + start, size + 1);
    return padded;
}

static bool is_xml(const sst_file *file)
{
    const char *text = file->bytes + sst_byte_order_mark(file->bytes);
    return text[strspn(text, " \t\r\n")] == '<';
}

static int read_file(mjResource *resource, const void **buffer)
{
    model_compiler *compiler = resource->provider->data;
    sst_import *import = compiler->reader->import;
    sst_file *file = resource->data;
    const char *path = path_of(compiler, resource);
    int error = file->bytes ? 0 : sst_import_read(import, path, file);
    if (error || file->size > INT_MAX) {
        SST_PUSH(&compiler->unread,
                 (unread_file){sst_import_depend(import, path), error ? error : EFBIG});
        return -1;
    }
    if (compiler->phase == COMPILING || !is_xml(file)) {
        *buffer = file->bytes;
        return (int)file->size;
    }

    const char *text = compiler->phase == PARSING
                           ? screened_text(compiler, sst_import_depend(import, path), file)
                           : joined_text(compiler);
    *buffer = text;
    return text ? (int)SST_MIN(strlen(text), INT_MAX) : -1;
}

// MuJoCo reads the disk itself wherever nothing is mounted, and a mount at "/" covers only "//". So
// each name at the top of the file system is mounted.
static void mount_files(model_compiler *compiler)
{
    const sst_mujoco *mujoco = compiler->mujoco;
    sst_arena *arena = compiler->reader->arena;
    compiler->provider = (mjpResourceProvider){.open = open_file,
                                               .read = read_file,
                                               .close = close_file,
                                               .mount = mount_folder,
                                               .data = compiler};
    mujoco->mj_defaultVFS(&compiler->files);
    mujoco->mj_mountVFS(&compiler->files, "/", &compiler->provider);
    mujoco->mj_mountVFS(&compiler->files, "/..", &compiler->provider);
    mujoco->mj_mountVFS(&compiler->files, sst_file_folder(arena, compiler->reader->import->path),
                        &compiler->provider);

    sst_folder_entries top;
    sst_folder_read("/", arena, &top);
    for (size_t i = 0; i < top.count; i++) {
        mujoco->mj_mountVFS(&compiler->files, sst_arena_format(arena, "/%s", top.items[i].name),
                            &compiler->provider);
    }
}

// ---- Lines ----

// The kinds of element for which MuJoCo keeps a note such as "line 12".
#define KINDS_WITH_LINES(X)                                                                        \
    X(BODY, Body)                                                                                  \
    X(JOINT, Joint)                                                                                \
    X(GEOM, Geom)                                                                                  \
    X(SITE, Site)                                                                                  \
    X(CAMERA, Camera)                                                                              \
    X(LIGHT, Light)                                                                                \
    X(FLEX, Flex)                                                                                  \
    X(MESH, Mesh)                                                                                  \
    X(HFIELD, HField)                                                                              \
    X(TEXTURE, Texture)                                                                            \
    X(MATERIAL, Material)                                                                          \
    X(PAIR, Pair)                                                                                  \
    X(EXCLUDE, Exclude)                                                                            \
    X(EQUALITY, Equality)                                                                          \
    X(TENDON, Tendon)                                                                              \
    X(ACTUATOR, Actuator)                                                                          \
    X(SENSOR, Sensor)
#define KIND(upper, lower) mjOBJ_##upper,
#define NOTE(upper, lower)                                                                         \
    case mjOBJ_##upper:                                                                            \
        return mujoco->mjs_as##lower(element)->info;

static const mjtObj kinds[] = {KINDS_WITH_LINES(KIND)};

static mjString *note_of(const sst_mujoco *mujoco, mjsElement *element)
{
    switch (element->elemtype) {
        KINDS_WITH_LINES(NOTE)
    default:
        return NULL;
    }
}

// Both parses give the same elements in the same order.
static void copy_lines(model_compiler *compiler)
{
    const sst_mujoco *mujoco = compiler->mujoco;
    for (size_t i = 0; i < SST_COUNT(kinds); i++) {
        mjsElement *to = mujoco->mjs_firstElement(compiler->spec, kinds[i]);
        mjsElement *from = mujoco->mjs_firstElement(compiler->joined_spec, kinds[i]);
        while (to && from) {
            mujoco->mjs_setString(note_of(mujoco, to),
                                  mujoco->mjs_getString(note_of(mujoco, from)));
            to = mujoco->mjs_nextElement(compiler->spec, to);
            from = mujoco->mjs_nextElement(compiler->joined_spec, from);
        }
    }
}

static void keep_places(model_compiler *compiler)
{
    const sst_mujoco *mujoco = compiler->mujoco;
    sst_mjcf_reader *reader = compiler->reader;
    for (size_t i = 0; i < SST_COUNT(kinds); i++) {
        for (mjsElement *it = mujoco->mjs_firstElement(compiler->spec, kinds[i]); it;
             it = mujoco->mjs_nextElement(compiler->spec, it)) {
            const char *number = strchr(mujoco->mjs_getString(note_of(mujoco, it)), ' ');
            sst_location place = sst_mjcf_line(&reader->text, number ? number : "");
            if (place.source) {
                sst_map_at(&reader->places, kinds[i], (uint64_t)mujoco->mjs_getId(it))->constant =
                    sst_arena_copy(reader->arena, &place, sizeof place);
            }
        }
    }
}

// ---- Faults ----

// A copy of the text between some words of a message and the next of `ends`; empty without them.
static char *part_after(sst_arena *arena, const char *message, const char *words, const char *ends)
{
    const char *found = strstr(message, words);
    found = found ? found + strlen(words) : "";
    return sst_arena_text(arena, found, strcspn(found, ends));
}

// The XML parser names its error by a constant, and counts lines in the last file that it was
// given.
static void report_syntax(model_compiler *compiler)
{
    sst_mjcf_reader *reader = compiler->reader;
    char *cause = part_after(reader->arena, compiler->error, "Error=XML_", " ");
    cause += sst_starts_with(cause, "ERROR_") ? strlen("ERROR_") : 0;
    for (char *at = cause; *at; at++) {
        *at = (char)(*at == '_' ? ' ' : tolower((unsigned char)*at));
    }

    const sst_mjcf_text *text = &reader->text;
    const sst_source *source = text->files.count ? text->files.items[text->files.count - 1].source
                                                 : reader->import->source;
    long line = strtol(part_after(reader->arena, compiler->error, "Line number=", ":"), NULL, 10);
    const char *at = source->text;
    for (; line > 1 && strchr(at, '\n'); line--) {
        at = strchr(at, '\n') + 1;
    }

    at += strspn(at, " \t");
    sst_report(reader->import->findings, &sst_rule_mjcf_invalid,
               (sst_location){source, (uint32_t)(at - source->text)}, NULL,
               "the XML is malformed: %s%s",
               sst_starts_with(cause, "parsing") ? "an error in " : "", cause);
}

// Where a message has no line, the place is that of the element or the file that it names.
static sst_location place_of_fault(model_compiler *compiler, const char *file)
{
    const sst_mjcf_text *text = &compiler->reader->text;
    sst_arena *arena = compiler->reader->arena;
    sst_location place = sst_mjcf_line(text, part_after(arena, compiler->error, ", line ", "\n"));
    if (!place.source && *file) {
        place = sst_mjcf_find(text, sst_file_name(file));
    }

    const char *name = part_after(arena, compiler->error, "Element name '", "'");
    if (!place.source && *name) {
        place = sst_mjcf_find(text, sst_arena_format(arena, "\"%s\"", name));
    }
    if (!place.source && strstr(compiler->error, "keyframe")) {
        place = sst_mjcf_find(text, "<keyframe");
    }
    return place.source ? place : (sst_location){compiler->reader->import->source, 0};
}

// MuJoCo tries a file where the model says, and then beside the included file that names it. Its
// message has the last of those places, and the first is the one to report.
static const unread_file *find_unread(const model_compiler *compiler, const char *file)
{
    for (size_t i = 0; i < compiler->unread.count; i++) {
        if (sst_equal(sst_file_name(file), sst_file_name(compiler->unread.items[i].name))) {
            return &compiler->unread.items[i];
        }
    }
    return NULL;
}

// A message has the cause, then a line that names the element, and then perhaps a decoder's words.
static void report_fault(model_compiler *compiler)
{
    sst_import *import = compiler->reader->import;
    const char *error = compiler->error;
    if (strstr(error, "XML parse error")) {
        report_syntax(compiler);
        return;
    }

    const char *file = part_after(&import->arena, error, " file '", "'");
    sst_location place = place_of_fault(compiler, file);
    const unread_file *unread = *file ? find_unread(compiler, file) : NULL;
    if (unread) {
        sst_report(import->findings, &sst_rule_mjcf_file, place, NULL, "cannot read '%s': %s",
                   unread->name, strerror(unread->error));
        return;
    }

    const char *cause =
        part_after(&import->arena, error, strstr(error, "Error: ") ? "Error: " : "", "\n");
    const char *detail = part_after(&import->arena, error, "_decoder: ", "\n");
    sst_report(import->findings, &sst_rule_mjcf_invalid, place, NULL,
               "MuJoCo refuses the model: %s%s%s", cause, *detail ? ": " : "", detail);
}

// ---- The phases ----

static void parse_joined(model_compiler *compiler)
{
    sst_mjcf_text *text = &compiler->reader->text;
    char error[LONGEST_MESSAGE] = "";
    compiler->phase = PARSING_JOINED;
    if (text->files.count > 1 && !strstr(compiler->error, "XML parse error")) {
        compiler->joined_spec = compiler->mujoco->mj_parseXML(
            compiler->reader->import->path, &compiler->files, error, sizeof error);
    }
    while (compiler->next_joined < text->files.count) {
        sst_mjcf_text_join(text, &compiler->next_joined);
    }

    // The first parse knows the cause, and the second the line.
    if (!compiler->spec && strchr(error, '\n')) {
        size_t cause = strcspn(compiler->error, "\n");
        (void)snprintf(compiler->error + cause, sizeof compiler->error - cause, "%s",
                       strchr(error, '\n'));
    } else if (compiler->spec && compiler->joined_spec) {
        copy_lines(compiler);
    }
}

static void parse_and_compile(void *user)
{
    model_compiler *compiler = user;
    const sst_mujoco *mujoco = compiler->mujoco;
    sst_import *import = compiler->reader->import;
    size_t errors = import->findings->errors;
    compiler->spec = mujoco->mj_parseXML(import->path, &compiler->files, compiler->error,
                                         sizeof compiler->error);
    if (import->findings->errors != errors) {
        return;
    }

    parse_joined(compiler);
    if (!compiler->spec) {
        return;
    }

    // Files are read on this thread alone. The ranges of muscles take a simulation to find.
    compiler->phase = COMPILING;
    compiler->spec->compiler.usethread = false;
    compiler->spec->compiler.LRopt.mode = mjLRMODE_NONE;
    compiler->model = mujoco->mj_compile(compiler->spec, &compiler->files);
    if (compiler->model) {
        keep_places(compiler);
    } else {
        (void)snprintf(compiler->error, sizeof compiler->error, "%s",
                       mujoco->mjs_getError(compiler->spec));
    }
}

mjModel *sst_mjcf_compile(sst_mjcf_reader *reader, const sst_mujoco *mujoco)
{
    sst_import *import = reader->import;
    size_t errors = import->findings->errors;
    model_compiler compiler = {.reader = reader, .mujoco = mujoco};
    sst_mujoco_message heard = {""};
    mount_files(&compiler);
    if (!sst_mujoco_guard(mujoco, parse_and_compile, &compiler, &heard)) {
        (void)snprintf(compiler.error, sizeof compiler.error, "%s", heard.text);
    }

    if (!compiler.model && import->findings->errors == errors) {
        report_fault(&compiler);
    } else if (compiler.model && *heard.text) {
        sst_report(import->findings, &sst_rule_mjcf_doubtful, (sst_location){import->source, 0},
                   NULL, "MuJoCo warns: %s", heard.text);
    }

    mujoco->mj_deleteSpec(compiler.spec);
    mujoco->mj_deleteSpec(compiler.joined_spec);
    mujoco->mj_deleteVFS(&compiler.files);
    sst_map_free(&compiler.reads);
    free(compiler.unread.items);
    return compiler.model;
}
