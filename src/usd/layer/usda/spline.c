// Splines in usda, read and printed.
#include <math.h>

#include "base/number.h"
#include "usd/layer/spline.h"
#include "usd/layer/usda/reader.h"

static const char *const sides[] = {"pre", "post"};

typedef struct {
    sst_spline spline;
    SST_VECTOR(sst_sample) knots; // Each value's data is an sst_knot.
} draft;

// A number as the spline's own type holds it.
static bool read_typed(sst_usda_reader *r, const sst_spline *spline, double *value)
{
    sst_type component = sst_types[spline->type].component;
    double stored;
    if (!sst_read_real(r, value)) {
        return false;
    }
    sst_number_store(component, &stored, 0, *value);
    *value = sst_number_load(component, &stored, 0);
    skip_blanks(r);
    return true;
}

// `(` (width `,`)? slope (`,` algorithm)? `)`
static bool read_tangent(sst_usda_reader *r, const sst_spline *spline, sst_tangent *tangent)
{
    skip_blanks(r);
    if (r->at[-1] > ' ' && r->at[-1] != '/') {
        return sst_read_expected(r, "a space before the tangent");
    }
    if (!sst_read_mark(r, '(') ||
        (!spline->hermite && !(sst_read_real(r, &tangent->width) && sst_read_mark(r, ','))) ||
        !read_typed(r, spline, &tangent->slope)) {
        return false;
    }
    if (take(r, ',')) {
        skip_blanks(r);
        tangent->algorithm = (uint8_t)sst_read_choice(r, sst_tangent_words, SST_TANGENT_ALGORITHMS);
    }
    return tangent->algorithm < SST_TANGENT_ALGORITHMS ? sst_read_mark(r, ')')
                                                       : sst_read_expected(r, "custom or autoEase");
}

// `pre` tangent | `post` segment tangent? | dictionary
static bool read_knot_detail(sst_usda_reader *r, const sst_spline *spline, sst_knot *knot)
{
    if (take_word(r, "pre")) {
        return read_tangent(r, spline, &knot->tangents[SST_PRE]);
    }
    if (!take_word(r, "post")) {
        return *r->at == '{' ? sst_read_dictionary(r, &knot->custom_data)
                             : sst_read_expected(r, "pre, post or a dictionary");
    }

    skip_blanks(r);
    knot->segment = (uint8_t)sst_read_choice(r, sst_segment_words, SST_SEGMENT_KINDS);
    if (knot->segment == SST_SEGMENT_KINDS) {
        return sst_read_expected(r, "none, held, linear or curve");
    }
    skip_blanks(r);
    return *r->at != '(' || read_tangent(r, spline, &knot->tangents[SST_POST]);
}

// time `:` (value `&`)? value (`;` detail)*
static bool read_knot(sst_usda_reader *r, draft *d)
{
    const char *start = r->at;
    sst_knot *knot = SST_NEW(r->arena, sst_knot, 1);
    knot->segment = SST_SEGMENT_HELD;
    if (!sst_read_real(r, &knot->time) || !sst_read_mark(r, ':') ||
        !read_typed(r, &d->spline, &knot->value)) {
        return false;
    }

    knot->dual = *r->at == '&';
    knot->pre_value = knot->dual ? knot->value : 0;
    if (knot->dual && !(sst_read_mark(r, '&') && read_typed(r, &d->spline, &knot->value))) {
        return false;
    }

    for (; take(r, ';'); skip_blanks(r)) {
        skip_lines(r);
        if (!read_knot_detail(r, &d->spline, knot)) {
            return false;
        }
    }
    SST_PUSH(&d->knots, (sst_sample){knot->time, {.data = knot}});
    return isfinite(knot->time) || sst_read_fail(r, start, "a knot's time must be finite");
}

// `:` `(` start `,` end `,` repeats before `,` repeats after `,` rise `)`
static bool read_loop(sst_usda_reader *r, sst_spline *spline)
{
    const char *start = r->at;
    double numbers[5] = {0};
    bool fine = sst_read_mark(r, ':') && sst_read_mark(r, '(');
    for (size_t i = 0; i < 5 && fine; i++) {
        fine = sst_read_real(r, &numbers[i]) && sst_read_mark(r, i < 4 ? ',' : ')');
    }

    spline->looped = true;
    spline->loop = (sst_inner_loop){.start = numbers[0], .end = numbers[1], .rise = numbers[4]};
    for (size_t side = SST_PRE; side <= SST_POST && fine; side++) {
        sst_number_store(SST_TYPE_INT, spline->loop.repeats, side, numbers[2 + side]);
        fine = spline->loop.repeats[side] == numbers[2 + side] ||
               sst_read_fail(r, start, "a loop repeats a whole number of times");
    }
    return fine;
}

static bool read_spline_item(sst_usda_reader *r, void *user)
{
    draft *d = user;
    sst_spline *spline = &d->spline;
    size_t curve = sst_read_choice(r, (const char *const[]){"bezier", "hermite"}, 2);
    if (curve < 2) {
        spline->hermite = curve == 1;
        return true;
    }
    if (take_word(r, "loop")) {
        return read_loop(r, spline);
    }

    size_t side = sst_read_choice(r, sides, 2);
    if (side == 2) {
        return read_knot(r, d);
    }
    if (!sst_read_mark(r, ':')) {
        return false;
    }

    spline->beyond[side] = (uint8_t)sst_read_choice(r, sst_beyond_words, SST_BEYOND_KINDS);
    if (spline->beyond[side] == SST_BEYOND_SLOPED) {
        return sst_read_mark(r, '(') && sst_read_real(r, &spline->slopes[side]) &&
               sst_read_mark(r, ')');
    }
    return spline->beyond[side] < SST_BEYOND_KINDS ||
           sst_read_expected(r,
                             "none, held, linear, sloped(...) or loop repeat, reset or oscillate");
}

bool sst_read_spline(sst_usda_reader *r, sst_value kind, sst_value *value)
{
    const sst_type_info *info = &sst_types[kind.type];
    if (kind.shape != SST_SINGLE || info->width != 1 || info->component < SST_TYPE_HALF) {
        return sst_read_fail(r, r->at, "only a half, float, double or timecode can have a spline");
    }

    draft d = {.spline = {.type = kind.type, .beyond = {SST_BEYOND_HELD, SST_BEYOND_HELD}}};
    bool fine = sst_read_list(r, "{}", read_spline_item, &d);
    sst_value sorted = sst_samples_make(r->arena, d.knots.items, fine ? d.knots.count : 0);
    sst_knot *knots = SST_NEW(r->arena, sst_knot, sorted.count);
    for (size_t i = 0; i < sorted.count; i++) {
        knots[i] = *(const sst_knot *)((const sst_sample *)sorted.data)[i].value.data;
    }

    d.spline.knots = knots;
    d.spline.count = sorted.count;
    *value = sst_value_of(r->arena, SST_TYPE_SPLINE, &d.spline);
    free(d.knots.items);
    return fine;
}

static void print_real(sst_printer *p, const char *before, sst_type type, double value)
{
    double stored;
    sst_number_store(sst_types[type].component, &stored, 0, value);
    sst_text_add(&p->output->buffer, before);
    sst_print_value(p, (sst_value){.type = (uint8_t)type, .count = 1, .data = &stored});
}

static void print_tangent(sst_printer *p, const sst_spline *spline, const sst_tangent *tangent)
{
    if (!spline->hermite) {
        print_real(p, " (", SST_TYPE_DOUBLE, tangent->width);
    }
    print_real(p, spline->hermite ? " (" : ", ", spline->type, tangent->slope);
    sst_text_format(&p->output->buffer, "%s%s)", tangent->algorithm ? ", " : "",
                    tangent->algorithm ? sst_tangent_words[tangent->algorithm] : "");
}

static void print_knot(sst_printer *p, const sst_spline *spline, const sst_knot *knot)
{
    sst_text *out = &p->output->buffer;
    const sst_tangent *post = &knot->tangents[SST_POST];
    print_real(p, "", SST_TYPE_DOUBLE, knot->time);
    if (knot->dual) {
        print_real(p, ": ", spline->type, knot->pre_value);
    }

    print_real(p, knot->dual ? " & " : ": ", spline->type, knot->value);
    sst_text_add(out, "; pre");
    print_tangent(p, spline, &knot->tangents[SST_PRE]);
    sst_text_format(out, "; post %s", sst_segment_words[knot->segment]);
    if (knot->segment == SST_SEGMENT_CURVE || post->width != 0 || post->slope != 0 ||
        post->algorithm) {
        print_tangent(p, spline, post);
    }
    if (knot->custom_data.count) {
        sst_text_add(out, "; ");
        sst_print_value(p, knot->custom_data);
    }
}

void sst_print_spline(sst_printer *p, sst_value value)
{
    const sst_spline *spline = value.data;
    sst_text *out = &p->output->buffer;
    sst_text_add(out, "{");
    p->indent++;
    sst_print_line(p);
    sst_text_add(out, spline->hermite ? "hermite," : "bezier,");
    for (size_t side = SST_PRE; side <= SST_POST; side++) {
        if (spline->beyond[side] != SST_BEYOND_HELD) {
            sst_print_line(p);
            sst_text_format(out, "%s: %s", sides[side], sst_beyond_words[spline->beyond[side]]);
            if (spline->beyond[side] == SST_BEYOND_SLOPED) {
                print_real(p, "(", SST_TYPE_DOUBLE, spline->slopes[side]);
                sst_text_add(out, ")");
            }
            sst_text_add(out, ",");
        }
    }

    if (spline->looped) {
        sst_print_line(p);
        print_real(p, "loop: (", SST_TYPE_DOUBLE, spline->loop.start);
        print_real(p, ", ", SST_TYPE_DOUBLE, spline->loop.end);
        sst_text_format(out, ", %d, %d", spline->loop.repeats[SST_PRE],
                        spline->loop.repeats[SST_POST]);
        print_real(p, ", ", SST_TYPE_DOUBLE, spline->loop.rise);
        sst_text_add(out, "),");
    }

    for (size_t i = 0; i < spline->count; i++) {
        sst_print_line(p);
        print_knot(p, spline, &spline->knots[i]);
        sst_text_add(out, ",");
    }
    p->indent--;
    sst_print_line(p);
    sst_text_add(out, "}");
}
