// Splines in usdc, read and written. Bit fields are listed from the low bits up, and a "value" has
// the spline's own type.
//
//   spline: u64 size; a block of that size; u64 count; (f64 time of a knot, dictionary)[count]
//   block:  u8 format (4 bits), type (2), whether the values are times (1), Hermite (1)
//           u8 extrapolation before (3 bits) and after (3), whether there is an inner loop (1)
//           f64 slope of each sloped extrapolation; the loop, if any; u32 count; knot[count]
//   loop:   f64 start; f64 end; i32 repeats before; i32 repeats after; f64 rise
//   knot:   u8 dual (1 bit), segment (2), Hermite (1); f64 time; value; if dual, the value from the
//           left; unless Hermite, two f64 widths; two slopes as values; in format 2, a u8 of the
//           two tangents' algorithms (4 bits each)
#include <math.h>

#include "usd/layer/spline.h"
#include "usd/layer/usdc/reader.h"
#include "usd/layer/usdc/writer.h"

// The block's first byte.
enum { FORMAT_MASK = 15, TYPE_SHIFT = 4, TYPE_MASK = 3, TIME_VALUED = 64, HERMITE = 128 };
enum { PLAIN_FORMAT = 1, FORMAT_WITH_ALGORITHMS = 2 };
enum { UNTYPED, DOUBLES, FLOATS, HALVES }; // An untyped spline has no count, and no knots.

// The block's second byte.
enum { EXTRAPOLATION_BITS = 3, EXTRAPOLATION_MASK = 7, LOOPED = 64 };

// A knot's first byte, and its last.
enum { DUAL = 1, SEGMENT_SHIFT = 1, SEGMENT_MASK = 3 };
enum { ALGORITHM_BITS = 4, ALGORITHM_MASK = 15 };

// A Hermite knot of halves; and a time with an empty dictionary.
enum { LEAST_KNOT_SIZE = 15, LEAST_KNOT_DATA_SIZE = 16 };

_Static_assert(sizeof(sst_inner_loop) == 32, "a loop is read and written as it lies in memory");

static const sst_type value_types[] = {[UNTYPED] = SST_TYPE_DOUBLE,
                                       [DOUBLES] = SST_TYPE_DOUBLE,
                                       [FLOATS] = SST_TYPE_FLOAT,
                                       [HALVES] = SST_TYPE_HALF};

static double read_typed(usdc_cursor *in, sst_type type)
{
    double stored = 0;
    usdc_read_bytes(in, &stored, sst_types[type].size);
    return sst_number_load(sst_types[type].component, &stored, 0);
}

static sst_knot read_knot(usdc_cursor *in, const sst_spline *spline, bool has_algorithms)
{
    uint64_t flags = usdc_read(in, 1);
    sst_knot knot = {.dual = flags & DUAL, .segment = flags >> SEGMENT_SHIFT & SEGMENT_MASK};
    knot.time = usdc_read_double(in);
    knot.value = read_typed(in, spline->type);
    if (knot.dual) {
        knot.pre_value = read_typed(in, spline->type);
    }

    for (int side = SST_PRE; side <= SST_POST && !spline->hermite; side++) {
        knot.tangents[side].width = usdc_read_double(in);
    }
    for (int side = SST_PRE; side <= SST_POST; side++) {
        knot.tangents[side].slope = read_typed(in, spline->type);
    }

    uint64_t algorithms = has_algorithms ? usdc_read(in, 1) : 0;
    knot.tangents[SST_PRE].algorithm = (algorithms & ALGORITHM_MASK) % SST_TANGENT_ALGORITHMS;
    knot.tangents[SST_POST].algorithm =
        (uint8_t)((algorithms >> ALGORITHM_BITS) % SST_TANGENT_ALGORITHMS);
    return knot;
}

// False unless the knots are there, at finite times that rise.
static bool read_knots(usdc_cursor *in, sst_spline *spline, size_t count, bool has_algorithms)
{
    usdc_cursor ahead = *in;
    if (!sst_crate_take(&ahead, count, LEAST_KNOT_SIZE) ||
        !sst_crate_spend(in->crate, count, sizeof(sst_knot))) {
        return false;
    }

    sst_knot *knots = SST_NEW(&in->crate->layer->arena, sst_knot, count);
    spline->knots = knots;
    spline->count = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        knots[i] = read_knot(in, spline, has_algorithms);
        if (!isfinite(knots[i].time) || (i && knots[i - 1].time >= knots[i].time)) {
            return false;
        }
    }
    return true;
}

static void read_block(usdc_cursor in, sst_spline *spline)
{
    uint64_t first = usdc_read(&in, 1);
    uint64_t format = first & FORMAT_MASK;
    uint64_t type = first >> TYPE_SHIFT & TYPE_MASK;
    bool fine = format == PLAIN_FORMAT || format == FORMAT_WITH_ALGORITHMS;
    spline->type = (uint8_t)(first & TIME_VALUED ? SST_TYPE_TIMECODE : value_types[type]);
    spline->hermite = first & HERMITE;

    uint64_t second = usdc_read(&in, 1);
    for (int side = SST_PRE; side <= SST_POST; side++) {
        spline->beyond[side] = second >> EXTRAPOLATION_BITS * side & EXTRAPOLATION_MASK;
        fine &= spline->beyond[side] < SST_EXTRAPOLATIONS;
        if (spline->beyond[side] == SST_EXTRAPOLATE_SLOPED) {
            spline->slopes[side] = usdc_read_double(&in);
        }
    }
    spline->looped = second & LOOPED;
    if (spline->looped) {
        usdc_read_bytes(&in, &spline->loop, sizeof spline->loop);
    }

    uint64_t count = type == UNTYPED ? 0 : usdc_read(&in, 4);
    if (!fine || !read_knots(&in, spline, count, format == FORMAT_WITH_ALGORITHMS)) {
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
    sst_spline spline = {.type = SST_TYPE_DOUBLE,
                         .beyond = {SST_EXTRAPOLATE_HELD, SST_EXTRAPOLATE_HELD}};
    size_t size = sst_crate_read_count(in, 1);
    if (size) {
        read_block(*in, &spline);
    }
    in->at += size;

    // The dictionary of a time at which there is no knot is dropped.
    for (size_t count = sst_crate_read_count(in, LEAST_KNOT_DATA_SIZE); count && !in->crate->failed;
         count--) {
        double time = usdc_read_double(in);
        sst_value dictionary = sst_crate_read_dictionary(in);
        if (!spline.count) {
            continue;
        }
        sst_knot *knot =
            bsearch(&time, spline.knots, spline.count, sizeof *knot, compare_knot_time);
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
    usdc_put(out, (uint64_t)(knot->dual | knot->segment << SEGMENT_SHIFT), 1);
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

    if (has_algorithms) {
        int algorithms = tangents[SST_PRE].algorithm | tangents[SST_POST].algorithm
                                                           << ALGORITHM_BITS;
        usdc_put(out, (uint64_t)algorithms, 1);
    }
}

static unsigned type_code(sst_type type)
{
    if (type == SST_TYPE_HALF) {
        return HALVES;
    }
    return type == SST_TYPE_FLOAT ? FLOATS : DOUBLES;
}

static void put_block(sst_text *out, const sst_spline *spline, bool has_algorithms)
{
    unsigned first = has_algorithms ? FORMAT_WITH_ALGORITHMS : PLAIN_FORMAT;
    first |= type_code(spline->type) << TYPE_SHIFT;
    first |= spline->type == SST_TYPE_TIMECODE ? TIME_VALUED : 0;
    first |= spline->hermite ? HERMITE : 0;
    usdc_put(out, first, 1);

    unsigned second = spline->beyond[SST_PRE];
    second |= (unsigned)spline->beyond[SST_POST] << EXTRAPOLATION_BITS;
    second |= spline->looped ? LOOPED : 0;
    usdc_put(out, second, 1);

    for (int side = SST_PRE; side <= SST_POST; side++) {
        if (spline->beyond[side] == SST_EXTRAPOLATE_SLOPED) {
            usdc_put_double(out, spline->slopes[side]);
        }
    }
    if (spline->looped) {
        sst_text_append(out, &spline->loop, sizeof spline->loop);
    }

    usdc_put(out, spline->count, 4);
    for (size_t i = 0; i < spline->count; i++) {
        put_knot(out, spline, &spline->knots[i], has_algorithms);
    }
}

void sst_usdc_push_spline(usdc_writer *writer, sst_value value)
{
    const sst_spline *spline = value.data;
    bool has_algorithms = sst_spline_has_algorithms(spline);
    usdc_need(writer, has_algorithms ? USDC_TANGENT_ALGORITHMS : USDC_SPLINES);

    sst_text block = {0};
    put_block(&block, spline, has_algorithms);
    usdc_put(&writer->stack, block.count, 8);
    sst_text_append(&writer->stack, block.items, block.count);
    free(block.items);

    size_t with_data = 0;
    for (size_t i = 0; i < spline->count; i++) {
        with_data += spline->knots[i].custom_data.count > 0;
    }
    usdc_put(&writer->stack, with_data, 8);
    for (size_t i = 0; i < spline->count; i++) {
        if (spline->knots[i].custom_data.count) {
            usdc_put_double(&writer->stack, spline->knots[i].time);
            sst_usdc_push_dictionary(writer, spline->knots[i].custom_data);
        }
    }
}
