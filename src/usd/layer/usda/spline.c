// Splines in usda, read and printed.
#include <math.h>

#include "base/number.h"
#include "usd/layer/spline.h"
#include "usd/layer/usda/reader.h"

static const char *const sides[] = {[SST_PRE] = "pre", [SST_POST] = "post"};

typedef struct {
    sst_spline spline;
    SST_VECTOR(sst_sample) knots; // Each value's data is an sst_knot.
} spline_draft;

// number, rounded to the spline's own type.
static bool read_typed(sst_usda_reader *reader, const sst_spline *spline, double *value)
{
    sst_type component = sst_types[spline->type].component;
    double stored;
    if (!sst_read_real(reader, value)) {
        return false;
    }
    sst_number_store(component, &stored, 0, *value);
    *value = sst_number_load(component, &stored, 0);
    skip_blanks(reader);
    return true;
}

// `(` (width `,`)? slope (`,` algorithm)? `)`
static bool read_tangent(sst_usda_reader *reader, const sst_spline *spline, sst_tangent *tangent)
{
    skip_blanks(reader);
    if (reader->at[-1] > ' ' && reader->at[-1] != '/') {
        return sst_read_expected(reader, "a space before the tangent");
    }
    if (!sst_read_mark(reader, '(')) {
        return false;
    }

    if (!spline->hermite &&
        !(sst_read_real(reader, &tangent->width) && sst_read_mark(reader, ','))) {
        return false;
    }
    if (!read_typed(reader, spline, &tangent->slope)) {
        return false;
    }

    if (take(reader, ',')) {
        skip_blanks(reader);
        tangent->algorithm =
            (uint8_t)sst_read_choice(reader, sst_tangent_words, SST_TANGENT_ALGORITHMS);
        if (tangent->algorithm == SST_TANGENT_ALGORITHMS) {
            return sst_read_expected(reader, "custom or autoEase");
        }
    }
    return sst_read_mark(reader, ')');
}

// `pre` tangent | `post` segment tangent? | dictionary
static bool read_knot_detail(sst_usda_reader *reader, const sst_spline *spline, sst_knot *knot)
{
    if (take_word(reader, "pre")) {
        return read_tangent(reader, spline, &knot->tangents[SST_PRE]);
    }
    if (*reader->at == '{') {
        return sst_read_dictionary(reader, &knot->custom_data);
    }
    if (!take_word(reader, "post")) {
        return sst_read_expected(reader, "pre, post or a dictionary");
    }

    skip_blanks(reader);
    knot->segment = (uint8_t)sst_read_choice(reader, sst_segment_words, SST_SEGMENT_KINDS);
    if (knot->segment == SST_SEGMENT_KINDS) {
        return sst_read_expected(reader, "none, held, linear or curve");
    }
    skip_blanks(reader);
    return *reader->at != '(' || read_tangent(reader, spline, &knot->tangents[SST_POST]);
}

// time `:` (value `&`)? value (`;` detail)*
static bool read_knot(sst_usda_reader *reader, spline_draft *draft)
{
    const char *start = reader->at;
    sst_knot *knot = SST_NEW(reader->arena, sst_knot, 1);
    knot->segment = SST_SEGMENT_HELD;
    if (!sst_read_real(reader, &knot->time) || !sst_read_mark(reader, ':') ||
        !read_typed(reader, &draft->spline, &knot->value)) {
        return false;
    }

    if (*reader->at == '&') {
        knot->dual = true;
        knot->pre_value = knot->value;
        if (!sst_read_mark(reader, '&') || !read_typed(reader, &draft->spline, &knot->value)) {
            return false;
        }
    }

    for (; take(reader, ';'); skip_blanks(reader)) {
        skip_lines(reader);
        if (!read_knot_detail(reader, &draft->spline, knot)) {
            return false;
        }
    }

    SST_PUSH(&draft->knots, (sst_sample){knot->time, {.data = knot}});
    return isfinite(knot->time) || sst_read_fail(reader, start, "a knot's time must be finite");
}

// `:` `(` start `,` end `,` repeats before `,` repeats after `,` rise `)`
static bool read_loop(sst_usda_reader *reader, sst_spline *spline)
{
    enum { START, END, REPEATS_BEFORE, REPEATS_AFTER, RISE, NUMBERS };
    const char *start = reader->at;
    if (!sst_read_mark(reader, ':') || !sst_read_mark(reader, '(')) {
        return false;
    }
    double numbers[NUMBERS];
    for (size_t i = 0; i < NUMBERS; i++) {
        if (!sst_read_real(reader, &numbers[i]) ||
            !sst_read_mark(reader, i + 1 < NUMBERS ? ',' : ')')) {
            return false;
        }
    }

    spline->looped = true;
    spline->loop =
        (sst_inner_loop){.start = numbers[START], .end = numbers[END], .rise = numbers[RISE]};
    for (size_t side = SST_PRE; side <= SST_POST; side++) {
        double repeats = numbers[REPEATS_BEFORE + side];
        sst_number_store(SST_TYPE_INT, spline->loop.repeats, side, repeats);
        if (spline->loop.repeats[side] != repeats) {
            return sst_read_fail(reader, start, "a loop repeats a whole number of times");
        }
    }
    return true;
}

// `:` (`none` | `held` | `linear` | `sloped` `(` slope `)` | `loop repeat` | `loop reset` |
//      `loop oscillate`)
static bool read_extrapolation(sst_usda_reader *reader, sst_spline *spline, size_t side)
{
    if (!sst_read_mark(reader, ':')) {
        return false;
    }

    spline->beyond[side] =
        (uint8_t)sst_read_choice(reader, sst_extrapolation_words, SST_EXTRAPOLATIONS);
    if (spline->beyond[side] == SST_EXTRAPOLATE_SLOPED) {
        return sst_read_mark(reader, '(') && sst_read_real(reader, &spline->slopes[side]) &&
               sst_read_mark(reader, ')');
    }
    return spline->beyond[side] < SST_EXTRAPOLATIONS ||
           sst_read_expected(reader,
                             "none, held, linear, sloped(...) or loop repeat, reset or oscillate");
}

// `bezier` | `hermite` | `loop` loop | (`pre` | `post`) extrapolation | knot
static bool read_spline_item(sst_usda_reader *reader, void *user)
{
    spline_draft *draft = user;
    if (take_word(reader, "bezier")) {
        draft->spline.hermite = false;
        return true;
    }
    if (take_word(reader, "hermite")) {
        draft->spline.hermite = true;
        return true;
    }
    if (take_word(reader, "loop")) {
        return read_loop(reader, &draft->spline);
    }

    size_t side = sst_read_choice(reader, sides, SST_COUNT(sides));
    if (side < SST_COUNT(sides)) {
        return read_extrapolation(reader, &draft->spline, side);
    }
    return read_knot(reader, draft);
}

bool sst_read_spline(sst_usda_reader *reader, sst_value kind, sst_value *value)
{
    const sst_type_info *info = &sst_types[kind.type];
    if (kind.shape != SST_SINGLE || info->width != 1 || info->component < SST_TYPE_HALF) {
        return sst_read_fail(reader, reader->at,
                             "only a half, float, double or timecode can have a spline");
    }

    spline_draft draft = {
        .spline = {.type = kind.type, .beyond = {SST_EXTRAPOLATE_HELD, SST_EXTRAPOLATE_HELD}}};
    bool fine = sst_read_list(reader, "{}", read_spline_item, &draft);

    // Knots are ordered as time samples are: of those at one time, the last stays.
    sst_value sorted =
        sst_samples_make(reader->arena, draft.knots.items, fine ? draft.knots.count : 0);
    sst_knot *knots = SST_NEW(reader->arena, sst_knot, sorted.count);
    for (size_t i = 0; i < sorted.count; i++) {
        knots[i] = *(const sst_knot *)((const sst_sample *)sorted.data)[i].value.data;
    }

    draft.spline.knots = knots;
    draft.spline.count = sorted.count;
    *value = sst_value_of(reader->arena, SST_TYPE_SPLINE, &draft.spline);
    free(draft.knots.items);
    return fine;
}

static void print_real(sst_printer *printer, const char *before, sst_type type, double value)
{
    double stored;
    sst_number_store(sst_types[type].component, &stored, 0, value);
    sst_text_add(&printer->output->buffer, before);
    sst_print_value(printer, (sst_value){.type = (uint8_t)type, .count = 1, .data = &stored});
}

static void print_tangent(sst_printer *printer, const sst_spline *spline,
                          const sst_tangent *tangent)
{
    if (!spline->hermite) {
        print_real(printer, " (", SST_TYPE_DOUBLE, tangent->width);
    }
    print_real(printer, spline->hermite ? " (" : ", ", spline->type, tangent->slope);
    if (tangent->algorithm) {
        sst_text_format(&printer->output->buffer, ", %s", sst_tangent_words[tangent->algorithm]);
    }
    sst_text_add(&printer->output->buffer, ")");
}

static void print_knot(sst_printer *printer, const sst_spline *spline, const sst_knot *knot)
{
    sst_text *out = &printer->output->buffer;
    const sst_tangent *post = &knot->tangents[SST_POST];
    print_real(printer, "", SST_TYPE_DOUBLE, knot->time);
    if (knot->dual) {
        print_real(printer, ": ", spline->type, knot->pre_value);
    }
    print_real(printer, knot->dual ? " & " : ": ", spline->type, knot->value);

    sst_text_add(out, "; pre");
    print_tangent(printer, spline, &knot->tangents[SST_PRE]);
    sst_text_format(out, "; post %s", sst_segment_words[knot->segment]);
    if (knot->segment == SST_SEGMENT_CURVE || post->width != 0 || post->slope != 0 ||
        post->algorithm) {
        print_tangent(printer, spline, post);
    }
    if (knot->custom_data.count) {
        sst_text_add(out, "; ");
        sst_print_value(printer, knot->custom_data);
    }
}

void sst_print_spline(sst_printer *printer, sst_value value)
{
    const sst_spline *spline = value.data;
    sst_text *out = &printer->output->buffer;
    sst_text_add(out, "{");
    printer->indent++;
    sst_print_line(printer);
    sst_text_add(out, spline->hermite ? "hermite," : "bezier,");

    for (size_t side = SST_PRE; side <= SST_POST; side++) {
        if (spline->beyond[side] != SST_EXTRAPOLATE_HELD) {
            sst_print_line(printer);
            sst_text_format(out, "%s: %s", sides[side],
                            sst_extrapolation_words[spline->beyond[side]]);
            if (spline->beyond[side] == SST_EXTRAPOLATE_SLOPED) {
                print_real(printer, "(", SST_TYPE_DOUBLE, spline->slopes[side]);
                sst_text_add(out, ")");
            }
            sst_text_add(out, ",");
        }
    }

    if (spline->looped) {
        sst_print_line(printer);
        print_real(printer, "loop: (", SST_TYPE_DOUBLE, spline->loop.start);
        print_real(printer, ", ", SST_TYPE_DOUBLE, spline->loop.end);
        sst_text_format(out, ", %d, %d", spline->loop.repeats[SST_PRE],
                        spline->loop.repeats[SST_POST]);
        print_real(printer, ", ", SST_TYPE_DOUBLE, spline->loop.rise);
        sst_text_add(out, "),");
    }

    for (size_t i = 0; i < spline->count; i++) {
        sst_print_line(printer);
        print_knot(printer, spline, &spline->knots[i]);
        sst_text_add(out, ",");
    }

    printer->indent--;
    sst_print_line(printer);
    sst_text_add(out, "}");
}
