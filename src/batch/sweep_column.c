// What the columns of a sweep table mean on a stage, and what their cells may hold.
#include <ctype.h>

#include "base/number.h"
#include "batch/rules.h"
#include "batch/sweep.h"
#include "stage/opinions.h"
#include "stage/schema.h"

static bool refuse(const sst_sweep *sweep, uint32_t offset, const char *format, ...)
    SST_PRINTF(3, 4);

static bool refuse(const sst_sweep *sweep, uint32_t offset, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(sweep->findings, &sst_rule_sweep_table, (sst_location){&sweep->source, offset},
                NULL, format, arguments);
    va_end(arguments);
    return false;
}

static char *lowered(sst_arena *arena, const char *text)
{
    char *copy = sst_arena_format(arena, "%s", text);
    for (char *at = copy; *at; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    return copy;
}

// Letter case decides only between names that differ in nothing else.
static bool is_better(sst_suggestion *nearest, const char *name, bool have_one)
{
    sst_suggest(nearest, name);
    return sst_equal(name, nearest->wanted) ||
           (!have_one && strcasecmp(name, nearest->wanted) == 0);
}

static const sst_prim *find_prim(sst_sweep *sweep, const sst_sweep_column *column,
                                 const sst_stage *stage, const char *end)
{
    const sst_prim *prim = stage->root;
    for (const char *at = column->name + 1; prim && at < end; at += strcspn(at, "/.:") + 1) {
        sst_suggestion nearest = {.wanted = sst_arena_text(&sweep->arena, at, strcspn(at, "/.:"))};
        const sst_prim *found = NULL;
        for (const sst_prim *it = prim->first_child; it; it = it->next) {
            found = is_better(&nearest, it->path->name, found) ? it : found;
        }
        if (!found) {
            refuse(sweep, column->offset, "<%s> has no child '%s'%s", sst_prim_path(prim),
                   nearest.wanted, sst_suggestion_text(&nearest).text);
        }
        prim = found;
    }
    return prim;
}

static const sst_spec *find_in(const sst_spec *owner, sst_family family, sst_suggestion *nearest,
                               const sst_spec *found)
{
    for (const sst_spec *it = sst_spec_first(owner, family); it; it = it->next) {
        found = (!found || !sst_equal(found->name, nearest->wanted)) &&
                        is_better(nearest, it->name, found)
                    ? it
                    : found;
    }
    return found;
}

static const sst_spec *find_declared(const sst_prim *prim, sst_suggestion *nearest,
                                     const sst_spec *found, sst_arena *arena)
{
    sst_schemas *schemas = prim->stage->schemas;
    for (const sst_schema *it = sst_schemas_find(schemas, prim->type_name); it;
         it = sst_schemas_find(schemas, it->base)) {
        found = find_in(sst_schemas_body(schemas, it), SST_PROPERTIES, nearest, found);
    }
    sst_names applied = sst_prim_schemas(prim);
    for (size_t i = 0; i < applied.count; i++) {
        const sst_schema *it = sst_schemas_find(
            schemas, sst_arena_text(arena, applied.items[i], strcspn(applied.items[i], ":")));
        found = it ? find_in(sst_schemas_body(schemas, it), SST_PROPERTIES, nearest, found) : found;
    }
    return found;
}

static bool bind_property(sst_sweep *sweep, sst_sweep_column *column, const sst_prim *prim,
                          sst_suggestion *nearest)
{
    sst_context *context = prim->stage->context;
    sst_name exact = sst_name_of(context, nearest->wanted);
    const sst_spec *declared = column->spec ? NULL : sst_prim_declaration(prim, exact);
    column->spec = declared ? declared : find_declared(prim, nearest, column->spec, &sweep->arena);
    const char *name = declared       ? exact
                       : column->spec ? column->spec->name
                                      : lowered(&sweep->arena, exact);
    bool port = sst_starts_with(name, "inputs:") || sst_starts_with(name, "outputs:");
    if (!column->spec && strchr(name, ':') && !port) {
        return refuse(sweep, column->offset, "<%s> has no attribute '%s'%s", sst_prim_path(prim),
                      exact, sst_suggestion_text(nearest).text);
    }
    if (column->spec && column->spec->kind != SST_SPEC_ATTRIBUTE) {
        return refuse(sweep, column->offset, "%s is a relationship, which has no value", name);
    }
    // A program's own input is an attribute, so that it also holds while the program starts.
    column->kind = column->spec ? SST_SWEEP_ATTRIBUTE : SST_SWEEP_PORT;
    column->path =
        sst_path_append(context, prim->path, SST_PATH_PROPERTY, sst_name_of(context, name));
    column->name = sst_path_text(context, column->path);
    return true;
}

bool sst_sweep_bind(sst_sweep *sweep, sst_sweep_column *column, const sst_stage *stage)
{
    if (*column->name != '/') {
        column->name = lowered(&sweep->arena, column->name + strspn(column->name, "-"));
        return true;
    }
    const char *end = column->name + strcspn(column->name, ".:");
    if (!stage || !*end) {
        return refuse(sweep, column->offset,
                      stage ? "'%s' names a prim, and no port, attribute or variant set of it"
                            : "the column '%s' needs one stage to apply to",
                      column->name);
    }
    const sst_prim *prim = find_prim(sweep, column, stage, end);
    if (!prim) {
        return false;
    }
    sst_suggestion nearest = {.wanted = end + 1};
    bool variant = *end == ':';
    for (sst_cursor at = sst_cursor_at(prim, NULL); sst_cursor_next(&at);) {
        column->spec =
            find_in(at.spec, variant ? SST_VARIANT_SETS : SST_PROPERTIES, &nearest, column->spec);
    }
    if (!variant) {
        return bind_property(sweep, column, prim, &nearest);
    }
    if (!column->spec) {
        return refuse(sweep, column->offset, "<%s> has no variant set '%s'%s", sst_prim_path(prim),
                      end + 1, sst_suggestion_text(&nearest).text);
    }
    column->kind = SST_SWEEP_VARIANT;
    column->name =
        sst_arena_format(&sweep->arena, "%s:%s", sst_prim_path(prim), column->spec->name);
    return true;
}

// NULL where it is no number, or may be a number with its thousands marked.
static const char *with_point(const sst_sweep *sweep, const char *cell, sst_arena *arena)
{
    static const char minus_sign[] = "\xe2\x88\x92";
    bool minus = sst_starts_with(cell, minus_sign);
    char *copy = sst_arena_format(arena, "%s%s", minus ? "-" : "",
                                  cell + (minus ? strlen(minus_sign) : *cell == '+'));
    char *comma = strchr(copy, ',');
    if (comma) {
        *comma = '.';
    }
    double number;
    const char *end = sst_parse_double(copy, &number);
    bool thousands =
        comma && sweep->separator == ',' && strlen(comma + 1) == 3 && copy[*copy == '-'] != '0';
    return end && !*end && isfinite(number) && !thousands ? copy : NULL;
}

// Numbers between spaces; or in parentheses, between commas or semicolons.
static const char *tuple_with_points(const sst_sweep *sweep, const char *cell, sst_arena *arena)
{
    const char *marks = strchr(cell, ';') || *cell != '(' ? "() ;" : "() ,";
    const char *all = "";
    for (const char *at = cell + strspn(cell, marks); *at && all; at += strspn(at, marks)) {
        size_t length = strcspn(at, marks);
        const char *number = with_point(sweep, sst_arena_text(arena, at, length), arena);
        all = number && strlen(all) < 1000
                  ? sst_arena_format(arena, "%s%s%s", all, *all ? " " : "", number)
                  : NULL;
        at += length;
    }
    return all;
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
    double numbers[16];
    size_t count = 0;
    for (; cell && *cell && count < type->width; count++) {
        cell = sst_parse_double(cell, &numbers[count]);
        cell = cell && (type->component >= SST_TYPE_HALF || numbers[count] == floor(numbers[count]))
                   ? cell + (*cell == ' ')
                   : NULL;
    }
    return cell && !*cell && count && count == type->width
               ? sst_value_from_reals(arena, kind.type, kind.shape, numbers, 1)
               : (sst_value){0};
}

static const char *tidy_attribute(const sst_sweep *sweep, const sst_sweep_column *column,
                                  const char *cell, sst_arena *arena)
{
    sst_type type = sst_value_kind(column->spec->type_name).type;
    if (type == SST_TYPE_BOOL) {
        const char *word = lowered(arena, cell);
        return sst_equal(word, "true") || sst_equal(word, "1")    ? "1"
               : sst_equal(word, "false") || sst_equal(word, "0") ? "0"
                                                                  : NULL;
    }
    cell = sst_type_is_text(type) ? cell : tuple_with_points(sweep, cell, arena);
    return cell && sst_sweep_value(column, cell, NULL, arena).type ? cell : NULL;
}

const char *sst_sweep_tidy(const sst_sweep *sweep, const sst_sweep_column *column, const char *cell,
                           uint32_t offset, sst_arena *arena)
{
    if (column->kind == SST_SWEEP_VARIANT) {
        sst_suggestion nearest = {.wanted = cell};
        const sst_spec *variant = find_in(column->spec, SST_CHILDREN, &nearest, NULL);
        return variant ? variant->name : cell; // Another layer may add it; the job will say.
    }
    const char *number = column->kind == SST_SWEEP_NOTE ? NULL : with_point(sweep, cell, arena);
    if (column->kind <= SST_SWEEP_OPTION) {
        return number ? number : cell;
    }
    const char *tidy =
        column->kind == SST_SWEEP_PORT ? number : tidy_attribute(sweep, column, cell, arena);
    if (!tidy) {
        const char *type = column->spec ? column->spec->type_name : "number";
        refuse(sweep, offset,
               "%s takes %s %s, with no unit and no mark between thousands, and not '%s'",
               column->name, sst_article(type), type, cell);
    }
    return tidy;
}
