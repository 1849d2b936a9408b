// Finding a layer's dependents: the files that use it. A layer does not say who uses it, so the USD
// files around it are skimmed for its name. That gives only candidates, which are then composed.
#include <sys/stat.h>

#include "base/reads.h"
#include "base/walk.h"
#include "tools/check/run.h"
#include "usd/layer/usdc/usdc.h"
#include "usd/stage/assets/assets.h"

enum {
    // The search from one folder ends after so many files and folders. Text counts by its size too.
    MOST_ENTRIES = 10000,
    BYTES_PER_ENTRY = 16 << 10,

    // Outside a project: how many folders upward are listed, and how many are searched in depth.
    LISTED_LEVELS = 4,
    SEARCHED_LEVELS = 2,

    LONGEST_PATH = 4096
};

// An asset path in some file.
typedef struct asset_mention asset_mention;
struct asset_mention {
    const asset_mention *next; // The next mention of the same file name.
    const char *dependent;     // The absolute path of the file that has the mention.
    const char *target;        // Where the path leads from the dependent's folder; absolute too.
    const char *tail;          // "/a/b.usda", if the path may start from another folder; else NULL.
};

// What the files around the checked layers mention. The run owns it.
struct sst_dependent_index {
    sst_check_run *run;
    sst_map mentions;         // By file name.
    sst_map skimmed;          // Files.
    sst_map origins;          // Folders around which the search has been made.
    sst_walker shallow, deep; // The first lists one folder; the second enters its subfolders.
    size_t entries;           // What the current search has spent of MOST_ENTRIES.

    // The faults of files that nobody named are not reported, so the context has no sink.
    sst_context *context;
    sst_settings_cache settings;
    sst_arena arena;
};

// Cuts an asset path down to the file that it names.
static char *file_of(char *path)
{
    char *arguments = strstr(path, ":SDF_FORMAT_ARGS:");
    if (arguments) {
        *arguments = '\0';
    }
    for (char *slash = strchr(path, '\\'); slash; slash = strchr(slash, '\\')) {
        *slash = '/';
    }
    return path;
}

static void note_path(sst_dependent_index *index, const char *dependent, const char *text,
                      size_t length)
{
    sst_arena *arena = &index->arena;
    sst_arena mark = *arena;
    char *path = file_of(sst_arena_text(arena, text, length));
    if (!sst_is_layer_name(path)) {
        sst_arena_rewind(arena, mark);
        return;
    }

    asset_mention mention = {.dependent = dependent,
                             .target =
                                 sst_file_join(arena, sst_file_folder(arena, dependent), path)};

    // An address, or a search path that leads nowhere from here, is matched by its end.
    const char *scheme_end = strstr(path, "://");
    if (scheme_end) {
        mention.tail = scheme_end + strlen(":/");
        if (sst_starts_with(path, "twin://")) {
            mention.tail = strchr(mention.tail + 1, '/'); // The twin's name is no folder.
        }
    } else if (*path != '.' && *path != '/' && !sst_file_exists(mention.target)) {
        mention.tail = sst_arena_format(arena, "/%s", path);
    }

    sst_word *first = sst_map_at(&index->mentions, sst_key_of_text(sst_file_name(path)), 0);
    mention.next = first->constant;
    first->constant = sst_arena_copy(arena, &mention, sizeof mention);
}

// Takes whatever stands between two delimiters for an asset path.
static void note_paths(sst_dependent_index *index, const char *dependent, const char *text,
                       size_t size, char delimiter)
{
    const char *end = text + size;
    const char *next = memchr(text, delimiter, size);
    while (next) {
        size_t length = (size_t)(next - text);
        if (length < LONGEST_PATH && memchr(text, '.', length) && !memchr(text, '\n', length)) {
            note_path(index, dependent, text, length);
        }
        text = next + 1;
        next = memchr(text, delimiter, (size_t)(end - text));
    }
}

static void skim(sst_dependent_index *index, const char *path)
{
    sst_file file;
    if (sst_file_read(path, &file) != 0) {
        return;
    }

    if (sst_starts_with(file.bytes, SST_USDC_MAGIC)) {
        sst_text tokens = {0};
        sst_usdc_add_tokens(index->context, file.bytes, file.size, &tokens);
        note_paths(index, path, sst_text_string(&tokens), tokens.count, '\0');
        free(tokens.items);
    } else {
        note_paths(index, path, file.bytes, file.size, '@');
        index->entries += file.size / BYTES_PER_ENTRY;
    }
    sst_file_close(&file);
}

static void count_entry(sst_dependent_index *index)
{
    index->shallow.ended = index->deep.ended = ++index->entries > MOST_ENTRIES;
}

// NULL where the path is excluded, or its settings cannot be read.
static const sst_settings *settings_of(sst_dependent_index *index, const char *path)
{
    const sst_settings *settings =
        sst_settings_for(&index->settings, sst_file_folder(&index->arena, path));
    return settings && !sst_settings_exclude(settings, path) ? settings : NULL;
}

static void visit(void *user, const char *file)
{
    sst_dependent_index *index = user;
    if (!sst_map_add(&index->skimmed, sst_key_of_text(file), 0)) {
        return;
    }

    count_entry(index);

    // A package uses nothing outside itself, and a job is composed in any case.
    if (!sst_is_layer_name(file) || sst_has_extension(file, ".usdz") ||
        sst_check_job_for(index->run, file)) {
        return;
    }

    const sst_open_options *open = &index->run->options->open;
    if (!open->allows || open->allows(open->guard, file)) {
        skim(index, file);
    }
}

// A folder with batch.json holds a batch's results, whose layers are not dependents.
static bool enters_included(void *user, const char *folder)
{
    sst_dependent_index *index = user;
    count_entry(index);
    return settings_of(index, folder) &&
           !sst_file_exists(sst_file_join(&index->arena, folder, "batch.json"));
}

static bool enters_none(void *index, const char *folder)
{
    (void)index, (void)folder;
    return false;
}

// An unreadable file is not reported. Its part is then checked alone, which is the stricter way.
static void pass_over(void *index, const char *path, const char *problem)
{
    (void)index, (void)path, (void)problem;
}

static sst_dependent_index *create_index(sst_check_run *run)
{
    sst_dependent_index *index = sst_allocate(1, sizeof *index);
    index->run = run;
    index->context = sst_context_create((sst_sink){0}, 1);
    index->settings = (sst_settings_cache){
        .options = run->options, .host = run->settings.host, .findings = &index->context->findings};

    index->shallow =
        (sst_walker){.arena = &index->arena, .user = index, .visit = visit, .fail = pass_over};
    index->deep = index->shallow;
    index->shallow.enters = enters_none;
    index->deep.enters = enters_included;
    return index;
}

void sst_dependent_index_destroy(sst_dependent_index *index)
{
    if (!index) {
        return;
    }

    sst_map_free(&index->mentions);
    sst_map_free(&index->skimmed);
    sst_map_free(&index->origins);
    sst_walker_free(&index->shallow);
    sst_walker_free(&index->deep);
    sst_settings_cache_free(&index->settings);
    sst_context_destroy(index->context);
    sst_arena_free(&index->arena);
    free(index);
}

// The root, and folders such as /tmp, hold the files of many projects and people.
static bool is_shared(const char *folder)
{
    struct stat status;
    return !folder[1] || stat(folder, &status) != 0 || status.st_mode & S_ISVTX;
}

static bool folder_holds(sst_arena *arena, const char *folder, const char *name)
{
    struct stat status;
    return stat(sst_file_join(arena, folder, name), &status) == 0;
}

// Skims the files of the project that a folder is in, the nearest first. A project reaches up to
// its .git, its outermost simstage.toml or the working folder.
static void search_around(sst_dependent_index *index, const char *origin)
{
    sst_arena *arena = &index->arena;
    const char *working = sst_file_absolute(arena, ".");

    // List the folders from the origin upward, and find how many of them belong to the project.
    SST_VECTOR(const char *) levels = {0};
    size_t searched = SEARCHED_LEVELS;
    size_t listed = LISTED_LEVELS;
    for (const char *folder = origin; !is_shared(folder); folder = sst_file_folder(arena, folder)) {
        SST_PUSH(&levels, folder);
        if (folder_holds(arena, folder, ".git")) {
            listed = searched = levels.count;
            break;
        }
        if (folder_holds(arena, folder, "simstage.toml") || sst_equal(folder, working)) {
            searched = SST_MAX(searched, levels.count);
            listed = SST_MAX(listed, levels.count);
        }
    }

    // Skim the files directly in those folders first, and then the files in their subfolders.
    index->entries = 0;
    index->shallow.ended = index->deep.ended = false;
    sst_walk(&index->shallow, origin);
    for (size_t i = 1; i < SST_MIN(listed, levels.count) && !index->shallow.ended; i++) {
        sst_walk(&index->shallow, levels.items[i]);
    }

    for (size_t i = 0; i < SST_MIN(searched, levels.count) && !index->deep.ended; i++) {
        sst_walk(&index->deep, levels.items[i]);
    }
    free((void *)levels.items);
}

static void add_dependent(sst_dependent_index *index, const char *dependent, bool relative)
{
    sst_check_run *run = index->run;
    const sst_settings *settings = settings_of(index, dependent);
    if (!settings || sst_check_job_for(run, dependent)) {
        return;
    }

    // Findings name their files in the way that the stage's root is named.
    const char *name = relative ? sst_file_relative(&index->arena, ".", dependent) : dependent;
    if (sst_starts_with(name, "./")) {
        name += strlen("./");
    }

    sst_check_add_job(run, (sst_check_job){.verdict = {.file = name, .settings = settings},
                                           .absolute = dependent,
                                           .searched = true,
                                           .dependent = true});
}

static void add_dependents_of(sst_dependent_index *index, const char *layer, bool relative)
{
    const asset_mention *mention =
        sst_map_get(&index->mentions, sst_key_of_text(sst_file_name(layer)), 0).constant;
    for (; mention; mention = mention->next) {
        if (sst_equal(mention->target, layer) ||
            (mention->tail && sst_ends_with(layer, mention->tail))) {
            add_dependent(index, mention->dependent, relative);
        }
    }
}

static bool needs_dependents(const sst_check_job *job)
{
    return job->verdict.lacks.count && !job->sought && !sst_has_extension(job->absolute, ".usdz");
}

void sst_check_add_dependents(sst_check_run *run)
{
    // Search around every incomplete layer before adding any job, since adding one moves the jobs.
    size_t count = run->jobs.count;
    for (size_t i = 0; i < count; i++) {
        if (!needs_dependents(&run->jobs.items[i])) {
            continue;
        }
        if (!run->dependents) {
            run->dependents = create_index(run);
        }

        const char *folder = sst_file_folder(&run->dependents->arena, run->jobs.items[i].absolute);
        if (sst_map_add(&run->dependents->origins, sst_key_of_text(folder), 0)) {
            sst_note_read(SST_READ_SEARCH, folder);
            search_around(run->dependents, folder);
            sst_note_read(SST_READ_SEARCH, folder);
        }
    }

    for (size_t i = 0; i < count; i++) {
        sst_check_job *job = &run->jobs.items[i];
        if (needs_dependents(job)) {
            job->sought = true;
            add_dependents_of(run->dependents, job->absolute, *job->verdict.file != '/');
        }
    }
}
