#include "tools/check/settings.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "base/assert.h"
#include "base/reads.h"
#include "base/toml.h"
#include "tools/check/rules.h"

// Gathers the settings of one folder.
typedef struct {
    sst_settings_cache *cache;
    sst_settings settings;
    const char *folder;
    sst_source source;
    bool understood;
} settings_reader;

// The keys of [check]. Those up to SCHEMAS take a list.
typedef enum {
    PROFILES,
    ONLY,
    IGNORE,
    EXCLUDE,
    SCHEMAS,
    LIBRARY,
    VARIANTS,
    STRICT,
    KEY_COUNT
} setting_key;

static const char *const key_names[KEY_COUNT] = {"profiles", "only",    "ignore",   "exclude",
                                                 "schemas",  "library", "variants", "strict"};

#define REFUSE(reader, where, ...)                                                                 \
    (sst_report((reader)->cache->findings, &sst_rule_bad_settings, where, NULL, __VA_ARGS__),      \
     (void)((reader)->understood = false))

static void add_name(settings_reader *reader, sst_names *names, const char *name)
{
    // The array doubles whenever its count is a power of two.
    sst_name *items = (sst_name *)names->items;
    if (!(names->count & (names->count - 1))) {
        items = SST_NEW(&reader->cache->arena, sst_name, 2 * names->count + 1);
        sst_copy((void *)items, (const void *)names->items, names->count * sizeof *items);
    }
    items[names->count] = name;
    *names = (sst_names){items, names->count + 1};
}

static void add_profile(settings_reader *reader, const char *name, sst_location where)
{
    sst_suggestion nearest = {.wanted = name};
    sst_text known = {0};
    unsigned bit = 0;
    for (unsigned i = 0; sst_profile_names[i]; i++) {
        if (sst_equal(name, sst_profile_names[i])) {
            bit = 1U << i;
        }
        sst_suggest(&nearest, sst_profile_names[i]);
        sst_text_format(&known, "%s%s", i ? ", " : "", sst_profile_names[i]);
    }

    if (!bit) {
        REFUSE(reader, where, "'%s' is not one of the profiles (%s)%s", name,
               sst_text_string(&known), sst_suggestion_text(&nearest).text);
    }
    reader->settings.profiles |= bit;
    sst_departures_add_profile(&reader->settings.departures, name);
    free(known.items);
}

static void add_prefix(settings_reader *reader, sst_names *names, const char *prefix,
                       sst_location where)
{
    sst_suggestion nearest;
    if (!sst_rule_exists(prefix, &nearest)) {
        REFUSE(reader, where, "no rule's name starts with '%s'%s", prefix,
               sst_suggestion_text(&nearest).text);
    }
    add_name(reader, names, prefix);
}

static void add_schema(settings_reader *reader, const char *folder)
{
    sst_names schemas = {reader->settings.open.schemas, reader->settings.open.schema_count};
    add_name(reader, &schemas, folder);
    reader->settings.open.schemas = schemas.items;
    reader->settings.open.schema_count = schemas.count;
}

// A pattern is relative to the folder, whose own name is escaped so that it matches only itself.
static void add_exclusion(settings_reader *reader, const char *pattern)
{
    sst_text quoted = {0};
    for (const char *at = reader->folder; *at; at++) {
        sst_text_format(&quoted, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    }
    add_name(reader, &reader->settings.excluded,
             sst_file_join(&reader->cache->arena, sst_text_string(&quoted), pattern));
    free(quoted.items);
}

static void read_word(settings_reader *reader, setting_key key, const sst_toml *word)
{
    sst_settings *settings = &reader->settings;
    sst_arena *arena = &reader->cache->arena;
    sst_location where = {&reader->source, word->offset};
    if (word->kind != SST_TOML_STRING) {
        REFUSE(reader, where, "%s takes text in quotes", key_names[key]);
        return;
    }

    switch (key) {
    case PROFILES:
        add_profile(reader, word->text, where);
        break;
    case ONLY:
        add_prefix(reader, &settings->only, word->text, where);
        break;
    case IGNORE:
        add_prefix(reader, &settings->ignored, word->text, where);
        break;
    case EXCLUDE:
        add_exclusion(reader, word->text);
        break;
    case SCHEMAS:
        add_schema(reader, sst_file_join(arena, reader->folder, word->text));
        break;
    case LIBRARY:
        settings->open.library = sst_file_join(arena, reader->folder, word->text);
        break;
    default:
        SST_ASSERT(key == VARIANTS);
        if (sst_equal(word->text, "all") || sst_equal(word->text, "selected")) {
            settings->all_variants = sst_equal(word->text, "all");
        } else {
            REFUSE(reader, where, "variants is \"all\" or \"selected\"");
        }
    }
}

static void read_entry(settings_reader *reader, const sst_toml *entry)
{
    sst_location where = {&reader->source, entry->offset};
    sst_suggestion nearest = {.wanted = entry->key};
    setting_key key = PROFILES;
    for (; key < KEY_COUNT && !sst_equal(entry->key, key_names[key]); key++) {
        sst_suggest(&nearest, key_names[key]);
    }

    if (key == KEY_COUNT) {
        REFUSE(reader, where, "there is no setting '%s'%s", entry->key,
               sst_suggestion_text(&nearest).text);
    } else if (key == STRICT) {
        reader->settings.strict = entry->number != 0;
        if (entry->kind != SST_TOML_BOOLEAN) {
            REFUSE(reader, where, "strict is true or false");
        }
    } else if (key <= SCHEMAS && entry->kind == SST_TOML_ARRAY) {
        for (const sst_toml *item = entry->first; item; item = item->next) {
            read_word(reader, key, item);
        }
    } else {
        read_word(reader, key, entry);
    }
}

static void read_file(settings_reader *reader, const char *name)
{
    sst_file file;
    int error = sst_file_read(name, &file);
    if (error) {
        sst_report_io(reader->cache->findings, "open", name, error);
        reader->understood = false;
        return;
    }

    reader->source = (sst_source){.name = name, .text = file.bytes, .size = file.size};
    const sst_toml *root =
        sst_toml_parse(&reader->source, &reader->cache->arena, reader->cache->findings);
    reader->understood = root != NULL;

    for (const sst_toml *table = root ? root->first : NULL; table; table = table->next) {
        if (table->kind != SST_TOML_TABLE || !sst_equal(table->key, "check")) {
            REFUSE(reader, ((sst_location){&reader->source, table->offset}),
                   "'%s' is not read: the settings go under [check]", table->key);
            continue;
        }
        for (const sst_toml *entry = table->first; entry; entry = entry->next) {
            read_entry(reader, entry);
        }
    }

    sst_source_free(&reader->source);
    sst_file_close(&file);
}

static void read_options(settings_reader *reader, const sst_check_options *options)
{
    const sst_location nowhere = {0};
    sst_settings *settings = &reader->settings;
    for (size_t i = 0; i < options->profile_count; i++) {
        add_profile(reader, options->profiles[i], nowhere);
    }

    // `--only` replaces the file's list. Every other list adds to the file's.
    if (options->only_count) {
        settings->only = (sst_names){0};
    }
    for (size_t i = 0; i < options->only_count; i++) {
        add_prefix(reader, &settings->only, options->only[i], nowhere);
    }

    for (size_t i = 0; i < options->ignored_count; i++) {
        add_prefix(reader, &settings->ignored, options->ignored[i], nowhere);
    }
    for (size_t i = 0; i < options->open.schema_count; i++) {
        add_schema(reader, options->open.schemas[i]);
    }

    if (options->open.library) {
        settings->open.library = options->open.library;
    }
    if (options->variants) {
        settings->all_variants = options->variants == SST_VARIANTS_ALL;
    }
    settings->open.loose_separators |= settings->departures.loose_separators;
    settings->host = reader->cache->host;
    settings->open.keep_going = true;
    settings->strict |= options->strict;
}

// `file` is the folder's simstage.toml, or NULL where it has none.
static const sst_settings *read_settings(sst_settings_cache *cache, const char *folder,
                                         const char *file)
{
    settings_reader reader = {
        cache, {cache->options->open, .all_variants = true}, folder, .understood = true};
    reader.settings.open.schemas = NULL;
    reader.settings.open.schema_count = 0;

    if (file) {
        read_file(&reader, file);
    }
    read_options(&reader, cache->options);

    cache->refused |= !reader.understood;
    return reader.understood
               ? sst_arena_copy(&cache->arena, &reader.settings, sizeof reader.settings)
               : NULL;
}

const sst_settings *sst_settings_for(sst_settings_cache *cache, const char *folder)
{
    enum { WAS_ASKED = 1, ANSWER }; // The answer may be NULL, so it has a key of its own.
    uint64_t key = sst_hash_bytes(folder, strlen(folder));
    if (!sst_map_add(&cache->by_folder, WAS_ASKED, key)) {
        return sst_map_get(&cache->by_folder, ANSWER, key).constant;
    }

    const char *file = sst_file_join(&cache->arena, folder, "simstage.toml");
    const char *above = sst_file_join(&cache->arena, folder, "..");
    bool is_top = strlen(above) >= strlen(folder);
    sst_note_read(SST_READ_KIND, file);

    // A broken link counts as the file, so that it is reported.
    const sst_settings *found;
    if (lstat(file, &(struct stat){0}) == 0) {
        found = read_settings(cache, folder, file);
    } else if (is_top) {
        found = read_settings(cache, folder, NULL);
    } else {
        found = sst_settings_for(cache, above);
    }

    sst_map_at(&cache->by_folder, ANSWER, key)->constant = found;
    return found;
}

void sst_settings_cache_free(sst_settings_cache *cache)
{
    sst_arena_free(&cache->arena);
    sst_map_free(&cache->by_folder);
}

static bool has_prefix_of(sst_names prefixes, const char *rule)
{
    for (size_t i = 0; i < prefixes.count; i++) {
        if (sst_rule_matches(rule, prefixes.items[i])) {
            return true;
        }
    }
    return false;
}

bool sst_settings_allow(const sst_settings *settings, const char *rule)
{
    return (!settings->only.count || has_prefix_of(settings->only, rule)) &&
           !has_prefix_of(settings->ignored, rule);
}

bool sst_settings_exclude(const sst_settings *settings, const char *absolute_path)
{
    for (size_t i = 0; i < settings->excluded.count; i++) {
        if (fnmatch(settings->excluded.items[i], absolute_path, FNM_LEADING_DIR) == 0) {
            return true;
        }
    }
    return false;
}
