// What a cell means. Its column decides: text stays as it was typed, and only numbers are read.
#include <math.h>
#include <strings.h>

#include "base/number.h"
#include "tools/batch/sweep/parts.h"

enum { MOST_NUMBERS = 16 }; // Those of a matrix.

static const char digits[] = "0123456789";

typedef struct {
    const char *items[MOST_NUMBERS];
    size_t count; // 0 where there are too many.
} cell_words;

static cell_words split(const char *cell, const char *marks, sst_arena *arena)
{
    cell_words words = {0};
    for (const char *at = cell + strspn(cell, marks); *at; at += strspn(at, marks)) {
        if (words.count == MOST_NUMBERS) {
            return (cell_words){0};
        }
        size_t length = strcspn(at, marks);
        words.items[words.count++] = sst_arena_text(arena, at, length);
        at += length;
    }
    return words;
}

// The numbers of a cell that should have `width` of them. Commas separate the numbers only if that
// gives the right count: "1,5 2" is two numbers, and "1,5,2" is three.
static cell_words numbers_in(const char *cell, size_t width, sst_arena *arena)
{
    cell_words by_commas = split(cell, "()[] ;,", arena);
    if (width > 1 && by_commas.count == width && !strchr(cell, ';')) {
        cell_words between_commas = split(cell, "()[],", arena);
        if (between_commas.count >= width) {
            return by_commas;
        }
    }
    if (width == 1) {
        return split(cell, "[]", arena); // Parentheses stay, since in accounts (5) is negative.
    }
    return split(cell, "()[] ;", arena);
}

// A copy of a number with a plain sign and a decimal point; NULL if the word is not a number.
static const char *with_point(const char *word, sst_arena *arena)
{
    static const char minus_sign[] = "\xe2\x88\x92";
    char *copy = sst_starts_with(word, minus_sign)
                     ? sst_arena_format(arena, "-%s", word + strlen(minus_sign))
                     : sst_arena_format(arena, "%s", word + (*word == '+'));
    char *comma = strchr(copy, ',');
    if (comma) {
        *comma = '.';
    }

    double number;
    const char *end = sst_parse_double(copy, &number);
    bool ends_with_comma = comma && !comma[1];
    return end && !*end && isfinite(number) && !ends_with_comma ? copy : NULL;
}

// Whether the mark in a number such as 1.500 could separate thousands.
static bool may_mark_thousands(const char *number)
{
    number += *number == '-';
    size_t whole = strspn(number, digits);
    const char *rest = number + whole;
    return whole >= 1 && whole <= 3 && *number != '0' && *rest == '.' &&
           strspn(rest + 1, digits) == 3 && !rest[4];
}

// Like with_point, but also NULL if the rest of the table does not settle what 1,500 or 1.500 is.
static const char *read_number(const sst_sweep *sweep, const char *word, sst_arena *arena)
{
    const char *number = with_point(word, arena);
    if (!number || !may_mark_thousands(number)) {
        return number;
    }
    if (!strchr(word, ',')) {
        return sweep->decimal_commas && !sweep->decimal_points ? NULL : number;
    }
    bool semicolons = sweep->separator == ';' && sweep->width > 1;
    return !sweep->decimal_points && (semicolons || sweep->decimal_commas) ? number : NULL;
}

static sst_type type_of(const sst_sweep_column *column)
{
    return sst_value_kind(column->spec->type_name).type;
}

bool sst_sweep_takes_numbers(const sst_sweep_column *column)
{
    if (column->kind == SST_SWEEP_ATTRIBUTE) {
        return type_of(column) != SST_TYPE_BOOL && !sst_type_is_text(type_of(column));
    }
    return column->kind == SST_SWEEP_PORT ||
           (column->kind == SST_SWEEP_OPTION && column->option->kind == SST_OPTION_NUMBER);
}

static size_t width_of(const sst_sweep_column *column)
{
    return column->kind == SST_SWEEP_ATTRIBUTE ? sst_types[type_of(column)].width : 1;
}

// Whether a cell holds numbers, or one number and a short unit. A date or a time of day does not.
static bool is_quantity(const char *cell, sst_arena *arena)
{
    enum { LONGEST_UNIT = 5 };
    cell_words words = split(cell, "()[] ;,x", arena);
    size_t numbers = 0;
    while (numbers < words.count && with_point(words.items[numbers], arena)) {
        numbers++;
    }
    if (numbers && numbers == words.count) {
        return true;
    }

    const char *unit = cell + strspn(cell, "+-");
    size_t length = strspn(unit, "0123456789.,");
    unit += length;
    return length && strlen(unit) <= LONGEST_UNIT && !strpbrk(unit, digits);
}

void sst_sweep_survey(sst_sweep *sweep, sst_sweep_column *column, const char *cell,
                      sst_arena *arena)
{
    if (column->unknown && *cell) {
        column->filled++;
        column->quantities += is_quantity(cell, arena);
    }
    if (!sst_sweep_takes_numbers(column)) {
        return;
    }

    cell_words words = numbers_in(cell, width_of(column), arena);
    for (size_t i = 0; i < words.count; i++) {
        const char *number = with_point(words.items[i], arena);
        if (number && !may_mark_thousands(number)) {
            sweep->decimal_commas |= strchr(words.items[i], ',') != NULL;
            sweep->decimal_points |= strchr(words.items[i], '.') != NULL;
        }
    }
}

// Whether a number is stored as itself, apart from the rounding of a real.
static bool fits(sst_type component, double number)
{
    double stored;
    sst_number_store(component, &stored, 0, number);
    double loaded = sst_number_load(component, &stored, 0);
    if (component >= SST_TYPE_HALF) {
        return isfinite(loaded);
    }
    return loaded == number && fabs(number) < 0x1p53;
}

sst_value sst_sweep_value(const sst_sweep_column *column, const char *cell, sst_context *context,
                          sst_arena *arena)
{
    sst_value kind = sst_value_kind(column->spec->type_name);
    const sst_type_info *type = &sst_types[kind.type];
    if (sst_type_is_text(kind.type)) {
        sst_name text = context ? sst_name_of(context, cell) : cell;
        return sst_value_make(arena, kind.type, kind.shape, (const void *)&text, 1);
    }

    double numbers[MOST_NUMBERS];
    size_t count = 0;
    for (; *cell && count < type->width; count++) {
        cell = sst_parse_double(cell, &numbers[count]);
        if (!cell || !fits(type->component, numbers[count])) {
            return (sst_value){0};
        }
        cell += *cell == ' ';
    }

    if (*cell || !count || count != type->width) {
        return (sst_value){0};
    }
    return sst_value_from_reals(arena, kind.type, kind.shape, numbers, 1);
}

static const char *tidy_truth(const sst_sweep *sweep, const sst_sweep_column *column, sst_cell cell)
{
    if (sst_is_listed(cell.text, (const char *const[]){"true", "yes", "1", NULL})) {
        return "1";
    }
    if (sst_is_listed(cell.text, (const char *const[]){"false", "no", "0", NULL})) {
        return "0";
    }
    sst_sweep_refuse(sweep, cell.offset, "%s takes true or false, and not '%s'", column->name,
                     cell.text);
    return NULL;
}

// A cell's numbers with single spaces between them; NULL unless they are what the column takes.
static const char *read_numbers(const sst_sweep *sweep, const sst_sweep_column *column,
                                const char *cell, sst_arena *arena)
{
    cell_words words = numbers_in(cell, width_of(column), arena);
    if (!words.count || words.count != width_of(column)) {
        return NULL;
    }

    const char *all = "";
    for (size_t i = 0; i < words.count; i++) {
        const char *number = read_number(sweep, words.items[i], arena);
        if (!number) {
            return NULL;
        }
        all = sst_arena_format(arena, "%s%s%s", all, i ? " " : "", number);
    }

    if (column->kind == SST_SWEEP_ATTRIBUTE && !sst_sweep_value(column, all, NULL, arena).type) {
        return NULL;
    }
    return all;
}

static const char *tidy_numbers(const sst_sweep *sweep, const sst_sweep_column *column,
                                sst_cell cell, sst_arena *arena)
{
    const sst_job_option *option = column->option;
    if (option && option->word && strcasecmp(cell.text, option->word) == 0) {
        return option->word;
    }

    const char *suffix = "";
    if (option && option->suffix && sst_ends_with(cell.text, option->suffix)) {
        suffix = option->suffix;
    }

    const char *bare = sst_arena_text(arena, cell.text, strlen(cell.text) - strlen(suffix));
    const char *numbers = read_numbers(sweep, column, bare, arena);
    if (numbers) {
        return sst_arena_format(arena, "%s%s", numbers, suffix);
    }

    // The cell is refused. An ambiguous mark gets a message of its own.
    const char *lone = with_point(bare, arena);
    if (lone && !read_number(sweep, bare, arena)) {
        sst_sweep_refuse(sweep, cell.offset,
                         "the mark in '%s' may be decimal or between thousands; leave it out, or "
                         "write %s0",
                         cell.text, bare);
        return NULL;
    }

    const char *type = column->spec ? column->spec->type_name : "number";
    sst_sweep_refuse(sweep, cell.offset,
                     "%s takes %s %s, with no unit and no mark between thousands, and not '%s'",
                     column->name, sst_article(type), type, cell.text);
    return NULL;
}

const char *sst_sweep_tidy(const sst_sweep *sweep, const sst_sweep_column *column, sst_cell cell,
                           sst_arena *arena)
{
    if (!*cell.text) {
        return "";
    }
    if (column->kind == SST_SWEEP_VARIANT) {
        return sst_sweep_variant(column, cell.text);
    }
    if (sst_sweep_takes_numbers(column)) {
        return tidy_numbers(sweep, column, cell, arena);
    }

    sst_option_kind kind = column->option ? column->option->kind : SST_OPTION_TEXT;
    if (kind == SST_OPTION_FLAG ||
        (column->kind == SST_SWEEP_ATTRIBUTE && type_of(column) == SST_TYPE_BOOL)) {
        return tidy_truth(sweep, column, cell);
    }

    const char *problem =
        kind == SST_OPTION_OUTPUT ? sst_job_output_problem(cell.text, arena) : NULL;
    if (problem) {
        sst_sweep_refuse(sweep, cell.offset, "a job cannot save '%s': %s", cell.text, problem);
        return NULL;
    }
    return cell.text;
}
