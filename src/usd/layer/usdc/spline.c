// Splines in usdc, read and written: a sized block of bytes, then the knots' dictionaries by time.
//
//   byte    format (4 bits), type (2), whether the values are times (1), Hermite (1)
//   byte    extrapolation before (3 bits) and after (3), whether there is an inner loop (1)
//   then    the slope of each sloped extrapolation; the loop; a count; the knots
//   knot    a byte of dual (1 bit), segment (2), Hermite (1); time; value; the value from the left
//           if dual; two widths unless Hermite; two slopes; in format 2, a byte of two algorithms
#include <math.h>

#include "usd/layer/spline.h"
#include "usd/layer/usdc/reader.h"
#include "usd/layer/usdc/writer.h"

static const sst_type value_types[] = {SST_TYPE_DOUBLE, SST_TYPE_DOUBLE, SST_TYPE_FLOAT,
                                       SST_TYPE_HALF};

static double read_typed(usdc_cursor *in, sst_type type)
{
    double stored = 0;
    const char *bytes = sst_crate_take(in, 1, sst_types[type].size);
    sst_copy(&stored, bytes, bytes ? sst_types[type].size : 0);
    return sst_number_load(sst_types[type].component, &stored, 0);
}

static sst_knot read_knot(usdc_cursor *in, const sst_spline *spline, bool has_algorithms)
{
    uint64_t flags = usdc_read(in, 1);
    sst_knot knot = {.dual = flags & 1, .segment = flags >> 1 & 3, .time = usdc_read_double(in)};
    knot.value = read_typed(in, spline->type);
    knot.pre_value = knot.dual ? read_typed(in, spline->type) : 0;
    for (int side = SST_PRE; side <= SST_POST && !spline->hermite; side++) {
        knot.tangents[side].width = usdc_read_double(in);
    }

    for (int side = SST_PRE; side <= SST_POST; side++) {
        knot.tangents[side].slope = read_typed(in, spline->type);
    }
    uint64_t algorithms = has_algorithms ? usdc_read(in, 1) : 0;
    knot.tangents[SST_PRE].algorithm = (algorithms & 15) % SST_TANGENT_ALGORITHMS;
    knot.tangents[SST_POST].algorithm = (uint8_t)((algorithms >> 4) % SST_TANGENT_ALGORITHMS);
    return knot;
}

static void read_block(usdc_cursor in, sst_spline *spline)
{
    uint64_t first = usdc_read(&in, 1);
    uint64_t second = usdc_read(&in, 1);
    bool fine = (first & 15) == 1 || (first & 15) == 2;
    spline->type = (uint8_t)(first & 64 ? SST_TYPE_TIMECODE : value_types[first >> 4 & 3]);
    spline->hermite = first & 128;
    spline->looped = second & 64;
    for (int side = SST_PRE; side <= SST_POST; side++) {
        spline->beyond[side] = second >> 3 * side & 7;
        spline->slopes[side] =
            spline->beyond[side] == SST_BEYOND_SLOPED ? usdc_read_double(&in) : 0;
        fine &= spline->beyond[side] < SST_BEYOND_KINDS;
    }

    const char *loop = spline->looped ? sst_crate_take(&in, 1, sizeof spline->loop) : NULL;
    sst_copy(&spline->loop, loop, loop ? sizeof spline->loop : 0);
    uint64_t count = first >> 4 & 3 ? usdc_read(&in, 4) : 0;
    usdc_cursor ahead = in;
    fine = fine && sst_crate_take(&ahead, count, 15) &&
           sst_crate_spend(in.crate, count, sizeof(sst_knot));
    sst_knot *knots = SST_NEW(&in.crate->layer->arena, sst_knot, fine ? count : 0);
    for (; fine && spline->count < count; spline->count++) {
        sst_knot *knot = &knots[spline->count];
        *knot = read_knot(&in, spline, (first & 15) == 2);
        fine = isfinite(knot->time) && (knot == knots || knot[-1].time < knot->time);
    }

    spline->knots = knots;
    if (!fine) {
        sst_crate_fail(in.crate, "the spline at byte %zu is corrupt", in.at);
    }
}

static int compare_knot_time(const void *time, const void *knot)
{
    double difference = *(const double *)time - ((const sst_knot *)knot)->time;
    return (difference > 0) - (difference < 0);
}

sst_value sst_crate_read_spline(usdc_cursor *in)
{
    sst_spline spline = {.type = SST_TYPE_DOUBLE, .beyond = {SST_BEYOND_HELD, SST_BEYOND_HELD}};
    size_t size = sst_crate_read_count(in, 1);
    if (size) {
        read_block(*in, &spline);
    }

    in->at += size;
    for (size_t count = sst_crate_read_count(in, 16); count && !in->crate->failed; count--) {
        double time = usdc_read_double(in);
        sst_value dictionary = sst_crate_read_dictionary(in);
        sst_knot *knot = spline.count ? bsearch(&time, spline.knots, spline.count, sizeof *knot,
                                                compare_knot_time)
                                      : NULL;
        if (knot) {
            knot->custom_data = dictionary;
        }
    }
    return sst_value_of(&in->crate->layer->arena, SST_TYPE_SPLINE, &spline);
}

static void put_typed(sst_text *out, sst_type type, double value)
{
    double stored;
    sst_number_store(sst_types[type].component, &stored, 0, value);
    sst_text_append(out, &stored, sst_types[type].size);
}

static void put_knot(sst_text *out, const sst_spline *spline, const sst_knot *knot,
                     bool has_algorithms)
{
    const sst_tangent *tangents = knot->tangents;
    usdc_put(out, (uint64_t)(knot->dual | knot->segment << 1), 1);
    usdc_put_double(out, knot->time);
    put_typed(out, spline->type, knot->value);
    if (knot->dual) {
        put_typed(out, spline->type, knot->pre_value);
    }

    for (int side = SST_PRE; side <= SST_POST && !spline->hermite; side++) {
        usdc_put_double(out, tangents[side].width);
    }
    put_typed(out, spline->type, tangents[SST_PRE].slope);
    put_typed(out, spline->type, tangents[SST_POST].slope);
    usdc_put(out, (uint64_t)(tangents[SST_PRE].algorithm | tangents[SST_POST].algorithm << 4),
             has_algorithms);
}

void sst_usdc_push_spline(usdc_writer *w, sst_value value)
{
    const sst_spline *spline = value.data;
    bool has_algorithms = sst_spline_has_algorithms(spline);
    usdc_need(w, has_algorithms ? USDC_TANGENT_ALGORITHMS : USDC_SPLINES);
    int type = spline->type == SST_TYPE_HALF ? 3 : spline->type == SST_TYPE_FLOAT ? 2 : 1;
    sst_text block = {0};
    usdc_put(&block,
             (uint64_t)((1 + has_algorithms) | type << 4 |
                        (spline->type == SST_TYPE_TIMECODE) << 6 | spline->hermite << 7),
             1);
    usdc_put(
        &block,
        (uint64_t)(spline->beyond[SST_PRE] | spline->beyond[SST_POST] << 3 | spline->looped << 6),
        1);
    for (int side = SST_PRE; side <= SST_POST; side++) {
        sst_text_append(&block, &spline->slopes[side],
                        spline->beyond[side] == SST_BEYOND_SLOPED ? 8 : 0);
    }

    sst_text_append(&block, &spline->loop, spline->looped ? sizeof spline->loop : 0);
    usdc_put(&block, spline->count, 4);
    size_t with_data = 0;
    for (size_t i = 0; i < spline->count; i++) {
        put_knot(&block, spline, &spline->knots[i], has_algorithms);
        with_data += spline->knots[i].custom_data.count > 0;
    }

    usdc_put(&w->stack, block.count, 8);
    sst_text_append(&w->stack, block.items, block.count);
    free(block.items);
    usdc_put(&w->stack, with_data, 8);
    for (size_t i = 0; i < spline->count; i++) {
        if (spline->knots[i].custom_data.count) {
            usdc_put_double(&w->stack, spline->knots[i].time);
            sst_usdc_push_dictionary(w, spline->knots[i].custom_data);
        }
    }
}
