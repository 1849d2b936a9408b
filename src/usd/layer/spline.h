// Animation curves. The numbers of the enumerations are those of the usdc format.
#pragma once

#include "usd/layer/value.h"

typedef enum {
    SST_SEGMENT_NONE,
    SST_SEGMENT_HELD,
    SST_SEGMENT_LINEAR,
    SST_SEGMENT_CURVE,
    SST_SEGMENT_KINDS
} sst_segment;

typedef enum {
    SST_EXTRAPOLATE_NONE,
    SST_EXTRAPOLATE_HELD,
    SST_EXTRAPOLATE_LINEAR,
    SST_EXTRAPOLATE_SLOPED,
    SST_EXTRAPOLATE_REPEAT,
    SST_EXTRAPOLATE_RESET,
    SST_EXTRAPOLATE_OSCILLATE,
    SST_EXTRAPOLATIONS
} sst_extrapolation;

enum { SST_TANGENT_ALGORITHMS = 3 };

// The two sides of a knot or of a whole spline, as indexes.
enum { SST_PRE, SST_POST };

// The values of the enumerations, as usda spells them.
extern const char *const sst_segment_words[SST_SEGMENT_KINDS];
extern const char *const sst_extrapolation_words[SST_EXTRAPOLATIONS];
extern const char *const sst_tangent_words[SST_TANGENT_ALGORITHMS];

typedef struct {
    double width, slope; // A Hermite curve has no widths.
    uint8_t algorithm;   // How an editor keeps the width and slope up to date; 0 for none.
} sst_tangent;

typedef struct {
    double time, value;
    double pre_value; // The limit from the left, where the knot is dual.
    sst_tangent tangents[2];
    sst_value custom_data;
    uint8_t segment; // sst_segment, up to the next knot.
    bool dual;
} sst_knot;

// The knots in [start, end) are the prototype. Copies of it, called echoes, repeat before and after
// it, and each lies `rise` higher than the one before.
typedef struct {
    double start, end;
    int32_t repeats[2];
    double rise;
} sst_inner_loop;

typedef struct {
    const sst_knot *knots; // By time.
    uint32_t count;
    uint8_t type; // Half, float, double or timecode.
    bool hermite, looped;
    uint8_t beyond[2]; // The sst_extrapolation before the first knot, and after the last.
    double slopes[2];  // For SST_EXTRAPOLATE_SLOPED.
    sst_inner_loop loop;
} sst_spline;

// Whether a tangent names its algorithm, which needs a newer version of either encoding.
bool sst_spline_has_algorithms(const sst_spline *spline);

// False where the spline has no value at that time.
bool sst_spline_evaluate(const sst_spline *spline, double time, double *value);

sst_value sst_spline_retime(sst_arena *arena, const sst_spline *spline, sst_retiming retiming);
