// What the header of a column names: a path, an option, or remarks.
#include <ctype.h>

#include "tools/batch/sweep/parts.h"

#define CARRY_IT "to copy it to the results, start its header with #"

// A header that ends in one of these words is a note, whatever its cells hold.
static bool is_note(const char *header, sst_arena *arena)
{
    static const char *const words[] = {"name",      "label",    "id",          "note",   "notes",
                                        "comment",   "comments", "description", "remark", "remarks",
                                        "no",        "nr",       "number",      "index",  "row",
                                        "case",      "run",      "trial",       "test",   "date",
                                        "reference", "version",  "job",         "#",      NULL};
    size_t end = strlen(header);
    end -= end && strchr(".:", header[end - 1]);
    size_t start = end;
    while (start && !strchr(" _", header[start - 1])) {
        start--;
    }
    return *header == '#' ||
           sst_is_listed(sst_arena_text(arena, header + start, end - start), words);
}

// A dot, a colon or a slash inside a word, as in Ball.mass or physics:mass.
static bool looks_like_path(const char *header)
{
    size_t length = strcspn(header, " ");
    for (size_t i = 1; i + 1 < length; i++) {
        if (strchr(".:", header[i]) && isalpha((unsigned char)header[i + 1])) {
            return true;
        }
    }
    return strchr("/\\<", *header) != NULL;
}

// "End A" and "tick_hz" become "end-a" and "tick-hz".
static char *as_option_word(const char *header, sst_arena *arena)
{
    char *word = sst_lower_case(arena, header);
    for (char *at = strpbrk(word, " _"); at; at = strpbrk(at, " _")) {
        *at = '-';
    }
    return word;
}

// A spreadsheet takes a cell that starts with dashes for a formula, so most options need none.
static const sst_job_option *option_named(sst_sweep *sweep, const char *header)
{
    const char *word = as_option_word(header, &sweep->arena);
    bool dashed = *word == '-';
    const char *name = dashed ? word : sst_arena_format(&sweep->arena, "--%s", word);
    const sst_job_option *option = sst_job_option_find(sweep->command, name);
    if (option) {
        return dashed || option->bare ? option : NULL;
    }

    // Any other --word is passed to the job, which checks it.
    if (dashed && word[1] == '-' && isalpha((unsigned char)word[2]) && !strpbrk(header, ",;|\t ")) {
        sst_job_option *unlisted = SST_NEW(&sweep->arena, sst_job_option, 1);
        *unlisted = (sst_job_option){.name = name, .kind = SST_OPTION_TEXT, .repeats = true};
        return unlisted;
    }
    return NULL;
}

static const char *name_of_note(const char *header, sst_arena *arena)
{
    static const char *const usual[] = {"name",  "label",   "id",          "note",
                                        "notes", "comment", "description", NULL};
    static const char *const of_results[] = {"job",    "input",    "seed",    "status",
                                             "errors", "warnings", "message", NULL};
    if (sst_is_listed(header, of_results)) {
        return sst_arena_format(arena, "%s (table)", header);
    }
    return sst_is_listed(header, usual) ? sst_lower_case(arena, header) : header;
}

sst_sweep_column sst_sweep_classify(sst_sweep *sweep, sst_cell header)
{
    // An apostrophe before a dash is how people keep a spreadsheet from seeing a formula.
    const char *text = header.text + sst_starts_with(header.text, "'-");
    sst_sweep_column column = {.header = text, .name = text, .offset = header.offset};
    if (!*text) {
        return column;
    }
    if (*text == '/' && !strpbrk(text, ",;|\t")) {
        column.kind = strchr(text, '.') ? SST_SWEEP_PORT : SST_SWEEP_VARIANT;
        return column;
    }

    column.option = option_named(sweep, text);
    if (column.option) {
        column.kind = SST_SWEEP_OPTION;
        column.name = column.option->name + strspn(column.option->name, "-");
    } else {
        column.kind = SST_SWEEP_NOTE;
        column.name = name_of_note(text, &sweep->arena);
        column.unknown = !is_note(text, &sweep->arena) || (*text != '#' && looks_like_path(text));
    }
    return column;
}

// The option that an unknown header may have been meant for, without dashes; or NULL.
static const char *option_meant(sst_sweep *sweep, const sst_sweep_column *column)
{
    // Leave out dashes of any kind before the word, and a unit after it.
    const char *start = column->header;
    while (*start && !isalpha((unsigned char)*start)) {
        start++;
    }

    size_t length = strcspn(start, "([");
    while (length && start[length - 1] == ' ') {
        length--;
    }

    sst_suggestion nearest = {
        .wanted = as_option_word(sst_arena_text(&sweep->arena, start, length), &sweep->arena)};
    sst_job_option_suggest(sweep->command, &nearest);
    if (!nearest.best || column->quantities || !nearest.distance) {
        return nearest.best;
    }

    // Short words are near each other by chance: words under "Data" were not meant for --rate.
    const sst_job_option *option =
        sst_job_option_find(sweep->command, sst_arena_format(&sweep->arena, "--%s", nearest.best));
    bool near = nearest.distance == 1 || (nearest.distance == 2 && length >= strlen("camera"));
    return near && option->bare && option->kind != SST_OPTION_NUMBER ? nearest.best : NULL;
}

// Copying a column that was meant to set something would give every job the same value unnoticed.
bool sst_sweep_accept_remarks(sst_sweep *sweep, const sst_sweep_column *column)
{
    const char *header = column->header;
    if (looks_like_path(header)) {
        return sst_sweep_refuse(sweep, column->offset,
                                "the column '%s' is no path such as /Arm/Elbow.angle; " CARRY_IT,
                                header);
    }

    const char *option = option_meant(sweep, column);
    if (option) {
        return sst_sweep_refuse(sweep, column->offset,
                                "did you mean '--%s' by the column '%s'? If not, " CARRY_IT, option,
                                header);
    }

    const sst_prim *owner = sweep->stage ? sst_sweep_variant_owner(sweep->stage, header) : NULL;
    if (owner) {
        return sst_sweep_refuse(sweep, column->offset,
                                "did you mean '%s:%s' by the column '%s'? If not, " CARRY_IT,
                                sst_prim_path(owner), header, header);
    }

    if (2 * column->quantities > column->filled) {
        return sst_sweep_refuse(
            sweep, column->offset,
            "the column '%s' holds numbers, and names no path and no option of `%s`; " CARRY_IT,
            header, sweep->command);
    }
    return true;
}
