#include "simstage/check.h"
#include "simstage/physics.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/stop.h"
#include "cli/cli.h"
#include "simstage/version.h"

enum { GRACE_SECONDS = 1 };

#define PROGRESS_INTERVAL 0.1 // Seconds.

typedef struct {
    invocation *call;
    size_t counts[3]; // By severity.
    json_t *results;  // SARIF's list; NULL for the other formats.
    json_t *rules;    // SARIF's too, by name.
    double shown_at;  // The wall clock when progress was last shown.
    bool is_shown;    // There is a line of progress on the terminal.
} check_tally;

static void erase_progress(check_tally *tally)
{
    if (tally->is_shown) {
        (void)fputs("\r\033[K", stderr);
    }
    tally->is_shown = false;
}

static void show_progress(void *user, size_t done, size_t total)
{
    check_tally *tally = user;
    double now = sst_wall_clock();
    if (total > 1 && (done == 1 || now - tally->shown_at > PROGRESS_INTERVAL)) {
        (void)fprintf(stderr, "\r%zu of %zu files checked\033[K", done, total);
        tally->shown_at = now;
        tally->is_shown = true;
    }
}

// SARIF names a file by a URI; a member of a package is reported at the package.
static json_t *uri_of(const char *file)
{
    const char *member = strcasestr(file, ".usdz[");
    size_t length = member ? (size_t)(member - file) + strlen(".usdz") : strlen(file);
    char *text = sst_allocate(3 * length + sizeof "file://", 1);
    char *end = stpcpy(text, *file == '/' ? "file://" : "");
    for (const unsigned char *at = (const unsigned char *)file; length--; at++) {
        end += sprintf(end, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
    }
    json_t *uri = json_string(text);
    free(text);
    return uri;
}

static void add_result(check_tally *tally, const sst_finding *finding)
{
    static const char *const levels[] = {"note", "warning", "error"};
    json_object_set_new(
        tally->rules, finding->rule,
        json_pack("{s:s, s:{s:s}}", "id", finding->rule, "help", "text", finding->hint));
    json_t *place =
        json_pack("{s:[{s:s}]}", "logicalLocations", "fullyQualifiedName", finding->path);
    if (*finding->file) {
        json_t *region = finding->line
                             ? json_pack("{s:I, s:I}", "startLine", (json_int_t)finding->line,
                                         "startColumn", (json_int_t)finding->column)
                             : NULL;
        json_object_set_new(place, "physicalLocation",
                            json_pack("{s:{s:o}, s:o*}", "artifactLocation", "uri",
                                      uri_of(finding->file), "region", region));
    }

    json_array_append_new(tally->results,
                          json_pack("{s:s, s:s, s:{s:s++++}, s:[o], s:I}", "ruleId", finding->rule,
                                    "level", levels[finding->severity], "message", "text",
                                    finding->path, ": ", finding->message, "\n", finding->hint,
                                    "locations", place, "occurrenceCount",
                                    (json_int_t)finding->count));
}

static void count_finding(void *user, const sst_finding *finding)
{
    check_tally *tally = user;
    erase_progress(tally);
    tally->counts[finding->severity]++;
    if (tally->results) {
        add_result(tally, finding);
    } else {
        show_finding(tally->call, finding);
    }
}

static void print_sarif(check_tally *tally)
{
    json_t *rules = json_array();
    for (void *entry = json_object_iter(tally->rules); entry;
         entry = json_object_iter_next(tally->rules, entry)) {
        json_array_append(rules, json_object_iter_value(entry));
    }
    json_t *log = json_pack("{s:s, s:s, s:[{s:{s:{s:s, s:s, s:o}}, s:s, s:o}]}", "version", "2.1.0",
                            "$schema", "https://json.schemastore.org/sarif-2.1.0.json", "runs",
                            "tool", "driver", "name", "simstage", "version", sst_version(), "rules",
                            rules, "columnKind", "unicodeCodePoints", "results", tally->results);
    json_dumpf(log, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(log);
    json_decref(tally->rules);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void print_summary(const check_tally *tally, const sst_check_summary *summary,
                          const sst_check_options *options)
{
    size_t errors = tally->counts[SST_ERROR];
    size_t warnings = tally->counts[SST_WARNING];
    (void)fflush(stdout);
    (void)fprintf(stderr, "%zu file%s checked: %zu error%s, %zu warning%s", summary->files,
                  plural(summary->files), errors, plural(errors), warnings, plural(warnings));
    if (options->baseline) {
        (void)fprintf(stderr, "; %zu %s the baseline", summary->known,
                      options->update_baseline ? "now in" : "more in");
    }
    if (summary->fixes) {
        (void)fprintf(
            stderr, options->fix == SST_FIX_FILES ? "; %zu cure%s made" : "; --fix has %zu cure%s",
            summary->fixes, plural(summary->fixes));
    }
    (void)fputs(".\n", stderr);
}

static int run_check(invocation *call, sst_check_options options, bool sarif)
{
    check_tally tally = {.call = call};
    if (sarif) {
        tally.results = json_array();
        tally.rules = json_object();
    }

    call->findings_to = options.fix == SST_FIX_AS_DIFF ? stderr : stdout;
    options.open = call->open;
    options.open.sink = (sst_sink){count_finding, &tally};
    options.profiles = call->profiles.items;
    options.profile_count = call->profiles.count;
    options.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
    options.user = &tally;
    sst_check_summary summary;
    sst_stop_on_signals_within(GRACE_SECONDS);
    sst_status status = sst_check(call->operands.items, call->operands.count, &options, &summary);
    erase_progress(&tally);
    if (call->result) {
        json_object_set_new(call->result, "files", json_integer((json_int_t)summary.files));
        json_object_set_new(call->result, "fixes", json_integer((json_int_t)summary.fixes));
        json_object_set_new(call->result, "diff", json_string(summary.diff));
        if (options.baseline) {
            json_object_set_new(call->result, "known", json_integer((json_int_t)summary.known));
        }
    } else if (sarif) {
        print_sarif(&tally);
    } else if (summary.files) {
        (void)fputs(summary.diff ? summary.diff : "", stdout);
        print_summary(&tally, &summary, &options);
    } else if (status == SST_OK) {
        (void)fputs("0 files checked: simstage.toml excludes all that was named.\n", stderr);
    }
    free(summary.diff);
    int exit_status = finish(call, status);
    return sst_stop_requested() ? EXIT_INTERRUPTED : exit_status;
}

// Releases the text.
static int print_page(invocation *call, char *text)
{
    if (call->result) {
        json_object_set_new(call->result, "text", json_string(text));
    } else {
        (void)fputs(text, stdout);
    }
    free(text);
    return finish(call, SST_OK);
}

static int explain(invocation *call, const char *prefix)
{
    char *text = sst_explain(prefix);
    if (!text) {
        return usage_error(call, "no rule's name starts with '%s'; --rules lists them", prefix);
    }
    return print_page(call, text);
}

// The place of a word among those that an option takes, from 1; 0 if it is not given, else -1.
static int choice_of(const char *word, const char *const *words)
{
    for (int i = 0; word && words[i]; i++) {
        if (strcmp(word, words[i]) == 0) {
            return i + 1;
        }
    }
    return word ? -1 : 0;
}

static int check(invocation *call)
{
    enum { TEXT = 1, JSON, SARIF };
    sst_check_options checking = sst_check_defaults();
    const char *variants = NULL;
    const char *format = NULL;
    const char *rule = NULL;
    word_list only = {0};
    word_list ignored = {0};
    bool fix = false;
    bool diff = false;
    bool list = false;
    bool vendors = false;
    const option options[] = {
        {"--strict", NULL, "fail on warnings too", .flag = &checking.strict},
        {"--standalone", NULL, "judge each file as a whole asset, even a part of another",
         .flag = &checking.standalone},
        {"--variants", "all|selected", "which variants to check (default: all)", .text = &variants},
        {"--only", "RULE", "just the rules that start so; may be repeated", .list = &only},
        {"--ignore", "RULE", "leave out the rules that start so; may be repeated",
         .list = &ignored},
        {"--fix", NULL, "make the safe cures in the files that are checked", .flag = &fix},
        {"--diff", NULL, "print what --fix would change, and change nothing", .flag = &diff},
        {"--baseline", "FILE", "report and fail only the findings that FILE does not list",
         .text = &checking.baseline},
        {"--update-baseline", NULL, "write all the findings to that file",
         .flag = &checking.update_baseline},
        {"--format", "text|json|sarif", "how to print the findings", .text = &format},
        {"--explain", "RULE", "describe a rule, and check nothing", .text = &rule},
        {"--rules", NULL, "list every rule, as Markdown", .flag = &list},
        {"--vendors", NULL, "list the attributes of PhysX, Newton and MuJoCo, as Markdown",
         .flag = &vendors}};
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return call->exit_status;
    }

    int scope = choice_of(variants, (const char *[]){"all", "selected", NULL});
    int form = choice_of(format, (const char *[]){"text", "json", "sarif", NULL});
    if (scope < 0) {
        return usage_error(call, "--variants is all or selected, not '%s'", variants);
    }
    if (form < 0) {
        return usage_error(call, "--format is text, json or sarif, not '%s'", format);
    }
    if ((call->json && form && form != JSON) || (diff && form == SARIF)) {
        return usage_error(call, "--format %s cannot go with %s", format,
                           call->json ? "--json" : "--diff");
    }
    if (checking.update_baseline && (!checking.baseline || diff)) {
        return usage_error(call, "--update-baseline needs --baseline FILE, and no --diff");
    }
    if (form == JSON && !call->result) {
        call->result = json_pack("{s:b, s:[]}", "ok", false, "findings");
    }

    if ((rule || list || vendors) && call->operands.count) {
        return usage_error(call, "--explain, --rules and --vendors take no PATH");
    }
    if (vendors) {
        return print_page(call, sst_physics_vendor_table());
    }
    if (rule || list) {
        return explain(call, rule ? rule : "");
    }
    if (!call->operands.count) {
        return usage_error(call, "`check` needs PATH: a file, or a folder such as .");
    }

    checking.only = only.items;
    checking.only_count = only.count;
    checking.ignored = ignored.items;
    checking.ignored_count = ignored.count;
    checking.variants = (sst_variant_scope)scope;
    if (diff) {
        checking.fix = SST_FIX_AS_DIFF;
    } else if (fix) {
        checking.fix = SST_FIX_FILES;
    }
    return run_check(call, checking, form == SARIF);
}

const subcommand check_command = {.name = "check",
                                  .operands = "PATH...",
                                  .most_operands = SIZE_MAX,
                                  .summary =
                                      "Find faults without simulating, and say how to cure them.",
                                  .example = "simstage check assets --profile lunco --strict",
                                  .has_profiles = true,
                                  .run = check};
