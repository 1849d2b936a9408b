#include "tools/check/settings.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "base/reads.h"
#include "base/toml.h"
#include "tools/check/rules.h"

typedef struct {
    sst_settings_cache *cache;
    sst_settings it;
    const char *folder;
    sst_source source;
    bool fine;
} reader;

#define REFUSE(self, where, ...)                                                                   \
    (sst_report((self)->cache->findings, &sst_rule_bad_settings, where, NULL, __VA_ARGS__),        \
     (void)((self)->fine = false))

static void add_name(reader *self, sst_names *names, const char *name)
{
    // The array doubles whenever its count is a power of two.
    sst_name *items = (sst_name *)names->items;
    if (!(names->count & (names->count - 1))) {
        items = SST_NEW(&self->cache->arena, sst_name, 2 * names->count + 1);
        sst_copy((void *)items, (const void *)names->items, names->count * sizeof *items);
    }
    items[names->count] = name;
    *names = (sst_names){items, names->count + 1};
}

static void add_profile(reader *self, const char *name, sst_location where)
{
    sst_suggestion nearest = {.wanted = name};
    sst_text known = {0};
    unsigned bit = 0;
    for (unsigned i = 0; sst_profile_names[i]; i++) {
        bit |= (unsigned)sst_equal(name, sst_profile_names[i]) << i;
        sst_suggest(&nearest, sst_profile_names[i]);
        sst_text_format(&known, "%s%s", i ? ", " : "", sst_profile_names[i]);
    }

    if (!bit) {
        REFUSE(self, where, "'%s' is not one of the profiles (%s)%s", name, sst_text_string(&known),
               sst_suggestion_text(&nearest).text);
    }
    self->it.profiles |= bit;
    free(known.items);
}

static void add_prefix(reader *self, sst_names *names, const char *prefix, sst_location where)
{
    sst_suggestion nearest;
    if (!sst_rule_exists(prefix, &nearest)) {
        REFUSE(self, where, "no rule's name starts with '%s'%s", prefix,
               sst_suggestion_text(&nearest).text);
    }
    add_name(self, names, prefix);
}

static void add_schema(reader *self, const char *folder)
{
    sst_names schemas = {self->it.open.schemas, self->it.open.schema_count};
    add_name(self, &schemas, folder);
    self->it.open.schemas = schemas.items;
    self->it.open.schema_count = schemas.count;
}

// The folder's own name is no pattern, whatever is in it.
static void add_exclusion(reader *self, const char *pattern)
{
    sst_text quoted = {0};
    for (const char *at = self->folder; *at; at++) {
        sst_text_format(&quoted, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    }
    add_name(self, &self->it.excluded,
             sst_file_join(&self->cache->arena, sst_text_string(&quoted), pattern));
    free(quoted.items);
}

static void read_word(reader *self, const char *key, const sst_toml *word)
{
    sst_location where = {&self->source, word->offset};
    if (word->kind != SST_TOML_STRING) {
        REFUSE(self, where, "%s takes text in quotes", key);
    } else if (sst_equal(key, "profiles")) {
        add_profile(self, word->text, where);
    } else if (sst_equal(key, "only") || sst_equal(key, "ignore")) {
        add_prefix(self, *key == 'o' ? &self->it.only : &self->it.ignored, word->text, where);
    } else if (sst_equal(key, "exclude")) {
        add_exclusion(self, word->text);
    } else if (sst_equal(key, "schemas")) {
        add_schema(self, sst_file_join(&self->cache->arena, self->folder, word->text));
    } else if (sst_equal(key, "library")) {
        self->it.open.library = sst_file_join(&self->cache->arena, self->folder, word->text);
    } else if (sst_equal(word->text, "all") || sst_equal(word->text, "selected")) {
        self->it.all_variants = sst_equal(word->text, "all");
    } else {
        REFUSE(self, where, "variants is \"all\" or \"selected\"");
    }
}

static void read_entry(reader *self, const sst_toml *entry)
{
    static const char *const keys[] = {"profiles", "only",    "ignore",   "exclude",
                                       "schemas",  "library", "variants", "strict"};
    enum { LISTS = 5 };
    sst_location where = {&self->source, entry->offset};
    sst_suggestion nearest = {.wanted = entry->key};
    size_t index = 0;
    for (; index < SST_COUNT(keys) && !sst_equal(entry->key, keys[index]); index++) {
        sst_suggest(&nearest, keys[index]);
    }

    if (index == SST_COUNT(keys)) {
        REFUSE(self, where, "there is no setting '%s'%s", entry->key,
               sst_suggestion_text(&nearest).text);
    } else if (sst_equal(entry->key, "strict")) {
        self->it.strict = entry->number != 0;
        if (entry->kind != SST_TOML_BOOLEAN) {
            REFUSE(self, where, "strict is true or false");
        }
    } else if (index < LISTS && entry->kind == SST_TOML_ARRAY) {
        for (const sst_toml *item = entry->first; item; item = item->next) {
            read_word(self, entry->key, item);
        }
    } else {
        read_word(self, entry->key, entry);
    }
}

static void read_file(reader *self, const char *name)
{
    sst_file file;
    int error = sst_file_read(name, &file);
    if (error) {
        sst_report_io(self->cache->findings, "open", name, error);
        self->fine = false;
        return;
    }

    self->source = (sst_source){.name = name, .text = file.bytes, .size = file.size};
    const sst_toml *root =
        sst_toml_parse(&self->source, &self->cache->arena, self->cache->findings);
    self->fine = root != NULL;
    for (const sst_toml *table = root ? root->first : NULL; table; table = table->next) {
        if (table->kind != SST_TOML_TABLE || !sst_equal(table->key, "check")) {
            REFUSE(self, ((sst_location){&self->source, table->offset}),
                   "'%s' is not read: the settings go under [check]", table->key);
            continue;
        }
        for (const sst_toml *entry = table->first; entry; entry = entry->next) {
            read_entry(self, entry);
        }
    }
    sst_source_free(&self->source);
    sst_file_close(&file);
}

static void read_options(reader *self, const sst_check_options *options)
{
    const sst_location nowhere = {0};
    sst_settings *it = &self->it;
    for (size_t i = 0; i < options->profile_count; i++) {
        add_profile(self, options->profiles[i], nowhere);
    }

    it->only = options->only_count ? (sst_names){0} : it->only;
    for (size_t i = 0; i < options->only_count; i++) {
        add_prefix(self, &it->only, options->only[i], nowhere);
    }

    for (size_t i = 0; i < options->ignored_count; i++) {
        add_prefix(self, &it->ignored, options->ignored[i], nowhere);
    }
    for (size_t i = 0; i < options->open.schema_count; i++) {
        add_schema(self, options->open.schemas[i]);
    }

    it->open.library = options->open.library ? options->open.library : it->open.library;
    it->open.loose_separators |= (it->profiles & SST_PROFILE_LUNCO) != 0;
    it->open.keep_going = true;
    it->all_variants = options->variants ? options->variants == SST_VARIANTS_ALL : it->all_variants;
    it->strict |= options->strict;
}

// `file` is NULL where there is none.
static const sst_settings *read_settings(sst_settings_cache *cache, const char *folder,
                                         const char *file)
{
    reader self = {cache, {cache->options->open, .all_variants = true}, folder, .fine = true};
    self.it.open.schemas = NULL;
    self.it.open.schema_count = 0;
    if (file) {
        read_file(&self, file);
    }
    read_options(&self, cache->options);
    cache->refused |= !self.fine;
    return self.fine ? sst_arena_copy(&cache->arena, &self.it, sizeof self.it) : NULL;
}

const sst_settings *sst_settings_for(sst_settings_cache *cache, const char *folder)
{
    uint64_t key = sst_hash_bytes(folder, strlen(folder));
    if (sst_map_add(&cache->by_folder, 1, key)) {
        const char *file = sst_file_join(&cache->arena, folder, "simstage.toml");
        const char *above = sst_file_join(&cache->arena, folder, "..");
        bool top = strlen(above) >= strlen(folder);
        const sst_settings *found;
        sst_note_read(SST_READ_KIND, file);

        // A broken link counts as the file, so that it is reported.
        if (lstat(file, &(struct stat){0}) == 0) {
            found = read_settings(cache, folder, file);
        } else if (top) {
            found = read_settings(cache, folder, NULL);
        } else {
            found = sst_settings_for(cache, above);
        }
        sst_map_at(&cache->by_folder, 2, key)->constant = found;
    }
    return sst_map_get(&cache->by_folder, 2, key).constant;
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
