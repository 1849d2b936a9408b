// From paths to files, from files to verdicts, and from verdicts to one report.
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/parallel.h"
#include "check/rules.h"
#include "check/verdict.h"
#include "pack/pack.h"
#include "programs/check.h"
#include "stage/assets.h"

enum { MAX_FIX_ROUNDS = 8 }; // A cure can bring another fault to light.

typedef struct {
    sst_verdict verdict;
    const char *absolute;
    bool searched; // It was found in a folder.
    bool part;     // And another file has it as a part.
    bool pack;     // It is a folder, to be judged as a whole.
} job;

typedef struct {
    const sst_check_options *options;
    sst_findings findings; // About the call itself.
    sst_settings_cache settings;
    SST_VECTOR(job) jobs;
    sst_map by_file; // Of jobs, from 1.
    size_t packs;
    sst_status status;
    bool curing; // Files that lack separators are read, so that all their faults are seen at once.
    sst_arena arena;
} run;

typedef SST_VECTOR(sst_cure) cure_list;

sst_check_options sst_check_defaults(void)
{
    return (sst_check_options){.open = sst_open_defaults()};
}

static uint64_t key_of(const char *path)
{
    return sst_hash_bytes(path, strlen(path)) | 1;
}

static job *job_for(const run *self, const char *absolute)
{
    size_t number = sst_map_get(&self->by_file, key_of(absolute), 0).number;
    return number ? &self->jobs.items[number - 1] : NULL;
}

// A failure of the call outranks a fault of the input.
static void fail(run *self, sst_status status)
{
    self->status = !self->status || (status && status != SST_ERROR_INPUT) ? status : self->status;
}

// NULL where the path is to be passed over.
static const sst_settings *settings_of(run *self, const char *absolute, bool searched)
{
    const sst_settings *settings =
        sst_settings_for(&self->settings, sst_file_folder(&self->arena, absolute));
    fail(self, settings ? SST_OK : SST_ERROR_ARGUMENT);
    return settings && !(searched && sst_settings_exclude(settings, absolute)) ? settings : NULL;
}

static void add_file(run *self, const char *file, bool searched)
{
    const char *absolute = sst_file_absolute(&self->arena, file);
    const sst_settings *settings = settings_of(self, absolute, searched);
    job *known = job_for(self, absolute);
    if (known) {
        known->searched &= searched;
    } else if (settings) {
        SST_PUSH(&self->jobs,
                 (job){{.file = file, .settings = settings}, absolute, .searched = searched});
        sst_map_at(&self->by_file, key_of(absolute), 0)->number = self->jobs.count;
    }
}

static void add_pack(run *self, const char *folder)
{
    const char *inside = sst_file_join(&self->arena, sst_file_absolute(&self->arena, folder), "_");
    const sst_settings *settings = settings_of(self, inside, false);
    if (settings && settings->profiles & SST_PROFILE_PRIMVARIA) {
        SST_PUSH(&self->jobs, (job){{.file = folder, .settings = settings}, inside, .pack = true});
        self->packs++;
    }
}

// A folder's .xml and .py files are seldom programs of a scene.
static bool is_program(const char *path)
{
    return sst_is_program_name(path) && !sst_has_extension(path, ".xml") &&
           !sst_has_extension(path, ".py");
}

// Hidden files are passed over, and so are links to folders, which can loop.
static void search(run *self, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0) {
        fail(self, sst_report_io(&self->findings, "list", folder, errno));
        return;
    }
    for (int i = 0; i < count; i++) {
        const char *path = sst_file_join(&self->arena, folder, entries[i]->d_name);
        struct stat status;
        bool shown = entries[i]->d_name[0] != '.' && lstat(path, &status) == 0;
        if (shown && S_ISDIR(status.st_mode)) {
            if (settings_of(self, sst_file_absolute(&self->arena, path), true)) {
                search(self, path);
            }
        } else if (shown && (sst_is_layer_name(path) || is_program(path))) {
            add_file(self, path, true);
        } else if (shown && sst_equal(entries[i]->d_name, "manifest.json")) {
            add_pack(self, folder);
        }
        free(entries[i]);
    }
    free((void *)entries);
}

static void add_path(run *self, const char *path)
{
    if (!sst_folder_exists(path)) {
        add_file(self, path, false);
        return;
    }
    size_t before = self->jobs.count;
    size_t packs = self->packs;
    search(self, path);
    if (self->packs == packs && self->jobs.count > before) {
        add_pack(self, path); // Which then lacks its manifest.
    }
    if (!before && !self->jobs.count && !self->status) {
        sst_report(&self->findings, &sst_rule_nothing_to_check,
                   (sst_location){&(sst_source){.name = path}, 0}, NULL,
                   "the folder has no file to check");
        fail(self, SST_ERROR_ARGUMENT);
    }
}

static void check_file(void *user, size_t index, unsigned worker)
{
    (void)worker;
    const run *self = user;
    sst_verdict *verdict = &self->jobs.items[index].verdict;
    sst_verdict_free(verdict);

    sst_open_options options = verdict->settings->open;
    options.loose_separators |= self->curing;
    if (self->jobs.items[index].pack) {
        sst_pack_verify(verdict->file, &options, sst_verdict_own_sink(verdict));
        return;
    }
    if (!sst_is_program_name(verdict->file)) {
        sst_check_stage(verdict, &options);
        if (verdict->settings->profiles & SST_PROFILE_PRIMVARIA &&
            !self->jobs.items[index].searched) {
            sst_pack_verify_file(verdict->file, &options, sst_verdict_own_sink(verdict), NULL);
        }
        return;
    }
    sst_findings findings;
    sst_findings_init(&findings, sst_verdict_sink(verdict));
    if (sst_file_exists(verdict->file)) {
        sst_program_check_file(verdict->file, options.library, &findings);
    } else {
        verdict->status = sst_report_io(&findings, "open", verdict->file, ENOENT);
    }
    sst_findings_flush(&findings);
    sst_findings_free(&findings);
}

static void check_files(run *self)
{
    if (self->jobs.count == 1) {
        check_file(self, 0, 0); // Which leaves the threads to the stage.
    } else {
        sst_parallel_for(sst_thread_count(self->options->open.threads), self->jobs.count,
                         check_file, self);
    }
    // A part is judged in its whole. Asking this in order keeps one layer of a cycle.
    for (job *it = self->jobs.items; it < self->jobs.items + self->jobs.count; it++) {
        for (size_t i = 0; !it->part && i < it->verdict.parts.count; i++) {
            job *part = job_for(self, it->verdict.parts.items[i]);
            if (part && part != it && part->searched) {
                part->part = true;
            }
        }
    }
}

static int compare_cures(const void *left, const void *right)
{
    const sst_cure *a = left;
    const sst_cure *b = right;
    int order = strcmp(a->file, b->file);
    order = order ? order : (int)a->kind - (int)b->kind;
    order = order ? order : strcmp(a->path, b->path);
    return order ? order : strcmp(a->text, b->text);
}

// The distinct cures for the files that are being checked, by file.
static cure_list gather_cures(const run *self)
{
    cure_list all = {0};
    for (const job *it = self->jobs.items; it < self->jobs.items + self->jobs.count; it++) {
        for (size_t i = 0; !it->part && i < it->verdict.cures.count; i++) {
            if (job_for(self, it->verdict.cures.items[i].file)) {
                SST_PUSH(&all, it->verdict.cures.items[i]);
            }
        }
    }
    sst_sort(all.items, all.count, sizeof(sst_cure), compare_cures);
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (!kept || compare_cures(&all.items[i], &all.items[kept - 1]) != 0) {
            all.items[kept++] = all.items[i];
        }
    }
    all.count = kept;
    return all;
}

static void hear_failure(void *user, const sst_finding *finding)
{
    run *self = user;
    fail(self, SST_ERROR_IO);
    if (self->findings.sink.report) {
        self->findings.sink.report(self->findings.sink.user, finding);
    }
}

static size_t cure_files(run *self, sst_text *diff)
{
    self->curing = true;
    check_files(self);
    self->curing = false;
    cure_list cures = gather_cures(self);
    size_t made = 0;
    for (size_t first = 0, end = 0; first < cures.count; first = end) {
        const char *file = cures.items[first].file;
        while (end < cures.count && sst_equal(cures.items[end].file, file)) {
            end++;
        }
        made += sst_cure_file(job_for(self, file)->verdict.file, cures.items + first, end - first,
                              diff, (sst_sink){hear_failure, self});
    }
    free(cures.items);
    return made;
}

// Of one fault as several files see it, the view that takes no selection and counts most prims.
static bool tells_more(const sst_kept_finding *a, const sst_kept_finding *b)
{
    if (!a->selection != !b->selection) {
        return !a->selection;
    }
    return a->it.count != b->it.count ? a->it.count > b->it.count
                                      : strlen(a->it.path) < strlen(b->it.path);
}

static void report_findings(run *self)
{
    sst_map best = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (const job *it = self->jobs.items; it < self->jobs.items + self->jobs.count; it++) {
            const sst_verdict *verdict = &it->verdict;
            fail(self, verdict->status);
            for (size_t i = 0; !it->part && i < verdict->findings.count; i++) {
                const sst_kept_finding *kept = &verdict->findings.items[i];
                sst_word *slot = sst_map_at(&best, kept->identity, 0);
                if (!pass && (!slot->constant || tells_more(kept, slot->constant))) {
                    slot->constant = kept;
                } else if (pass && slot->constant == kept) {
                    sst_finding shown = kept->it;
                    shown.message = kept->selection
                                        ? sst_arena_format(&self->arena, "with %s, %s",
                                                           kept->selection, shown.message)
                                        : shown.message;
                    SST_PUSH(&self->findings.pending, shown);
                }
                bool fails =
                    kept->it.severity >= (verdict->settings->strict ? SST_WARNING : SST_ERROR);
                fail(self, fails ? SST_ERROR_INPUT : SST_OK);
            }
        }
    }
    sst_map_free(&best);
    sst_findings_flush(&self->findings);
}

static void cure(run *self, sst_check_summary *summary)
{
    if (self->options->fix == SST_FIX_AS_DIFF) {
        sst_text diff = {0};
        summary->fixes = cure_files(self, &diff);
        summary->diff = sst_text_string(&diff);
        fail(self, summary->fixes ? SST_ERROR_INPUT : SST_OK);
        return;
    }
    for (size_t round = 0, made = 1; round < MAX_FIX_ROUNDS && made && !self->status; round++) {
        made = cure_files(self, NULL);
        summary->fixes += made;
    }
}

sst_status sst_check(const char *const *paths, size_t count, const sst_check_options *options,
                     sst_check_summary *summary)
{
    sst_check_options given = options ? *options : sst_check_defaults();
    run self = {.options = &given};
    sst_findings_init(&self.findings, given.open.sink);
    self.settings = (sst_settings_cache){.options = &given, .findings = &self.findings};
    for (size_t i = 0; i < count; i++) {
        add_path(&self, paths[i]);
    }
    // Nothing is judged, let alone changed, under settings that were not understood.
    self.jobs.count = self.status == SST_ERROR_ARGUMENT ? 0 : self.jobs.count;
    sst_check_summary made = {.files = self.jobs.count ? self.jobs.count - self.packs : 0};
    if (given.fix) {
        cure(&self, &made);
    }
    check_files(&self);
    if (!given.fix) {
        cure_list offered = gather_cures(&self);
        made.fixes = offered.count;
        free(offered.items);
    }
    report_findings(&self);
    for (size_t i = 0; i < self.jobs.count; i++) {
        sst_verdict_free(&self.jobs.items[i].verdict);
    }
    free(self.jobs.items);
    sst_map_free(&self.by_file);
    sst_settings_cache_free(&self.settings);
    sst_findings_free(&self.findings);
    sst_arena_free(&self.arena);
    if (summary) {
        *summary = made;
    } else {
        free(made.diff);
    }
    return self.status;
}
