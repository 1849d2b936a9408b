// Values as text: for people, for debugging, and as JSON.
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "lang/rhai/engine.h"

// Rhai writes a float with an exponent if its size is outside this range.
#define SMALLEST_PLAIN_FLOAT 1e-13
#define LARGEST_PLAIN_FLOAT 1e13

enum { LONGEST_TEXT = 64 << 20, BLOB_BYTES_PER_GROUP = 8 };

typedef struct {
    sst_text *out;
    size_t limit; // Writing stops once `out` is longer.
} rhai_writer;

// The shortest digits of a finite number above zero; returns the power of ten of the first.
static int shortest_digits(double value, char digits[SST_NUMBER_SIZE])
{
    char text[SST_NUMBER_SIZE + 1];
    *sst_print_double(text, value) = '\0';

    // Drops the point and the leading zeros, and then the trailing zeros.
    int power = (int)strcspn(text, ".e") - 1;
    size_t count = 0;
    const char *at = text;
    for (; *at && *at != 'e'; at++) {
        if (*at == '0' && !count) {
            power--;
        } else if (*at != '.') {
            digits[count++] = *at;
        }
    }

    while (count > 1 && digits[count - 1] == '0') {
        count--;
    }
    digits[count] = '\0';
    return power + (*at ? (int)strtol(at + 1, NULL, 10) : 0);
}

static void write_float(sst_text *out, double value, sst_rhai_style style)
{
    if (!isfinite(value)) {
        if (style == SST_RHAI_JSON) {
            sst_text_add(out, "null");
        } else if (isnan(value)) {
            sst_text_add(out, "NaN");
        } else {
            sst_text_add(out, value > 0 ? "inf" : "-inf");
        }
        return;
    }
    if (value == 0) {
        sst_text_add(out, "0.0");
        return;
    }

    char digits[SST_NUMBER_SIZE] = "";
    double size = fabs(value);
    int power = shortest_digits(size, digits);
    int count = (int)strlen(digits);

    sst_text_add(out, value < 0 ? "-" : "");
    if (size > LARGEST_PLAIN_FLOAT || size < SMALLEST_PLAIN_FLOAT) {
        sst_text_format(out, "%c%s%se%d", digits[0], count > 1 ? "." : "", digits + 1, power);
    } else if (power < 0) {
        sst_text_add(out, "0.");
        sst_text_repeat(out, '0', (size_t)(-power - 1));
        sst_text_add(out, digits);
    } else {
        int whole = SST_MIN(count, power + 1);
        sst_text_append(out, digits, (size_t)whole);
        sst_text_repeat(out, '0', (size_t)(power + 1 - whole));
        sst_text_add(out, ".");
        sst_text_add(out, whole < count ? digits + whole : "0");
    }
}

static void write_text(sst_text *out, rhai_value value, sst_rhai_style style)
{
    char room[4];
    rhai_view text = sst_rhai_view(value, room);
    if (style == SST_RHAI_DISPLAY) {
        sst_text_append(out, text.bytes, text.size);
        return;
    }

    char quote = value.type == SST_RHAI_CHAR && style == SST_RHAI_DEBUG ? '\'' : '"';
    SST_PUSH(out, quote);
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.bytes[i];
        if (byte == quote || byte == '\\') {
            sst_text_format(out, "\\%c", byte);
        } else if (byte == '\n') {
            sst_text_add(out, "\\n");
        } else if (byte == '\r') {
            sst_text_add(out, "\\r");
        } else if (byte == '\t') {
            sst_text_add(out, "\\t");
        } else if ((unsigned char)byte < ' ' || byte == 0x7f) {
            sst_text_format(out, style == SST_RHAI_JSON ? "\\u%04x" : "\\u{%x}", byte);
        } else {
            SST_PUSH(out, byte);
        }
    }
    SST_PUSH(out, quote);
}

static void write_blob(sst_text *out, const rhai_array *blob)
{
    sst_text_add(out, "[");
    for (size_t i = 0; i < blob->count; i++) {
        if (i && i % BLOB_BYTES_PER_GROUP == 0) {
            sst_text_add(out, " ");
        }
        sst_text_format(out, "%02" PRIx64, blob->items[i].integer);
    }
    sst_text_add(out, "]");
}

static bool write_value(const rhai_writer *writer, rhai_value value, sst_rhai_style style,
                        int depth);

static bool write_items(const rhai_writer *writer, rhai_value value, sst_rhai_style style,
                        int depth)
{
    bool json = style == SST_RHAI_JSON;
    bool map = value.type == SST_RHAI_MAP;
    if (!json) {
        style = SST_RHAI_DEBUG; // Strings inside a collection are always quoted.
    }

    if (map) {
        sst_text_add(writer->out, json ? "{" : "#{");
    } else {
        sst_text_add(writer->out, "[");
    }
    for (size_t i = 0; i < sst_rhai_count(value); i++) {
        if (i) {
            sst_text_add(writer->out, json ? "," : ", ");
        }
        if (map) {
            write_text(writer->out, sst_rhai_key(value, i), style);
            sst_text_add(writer->out, json ? ":" : ": ");
        }
        if (depth == SST_RHAI_MAX_NESTING ||
            !write_value(writer, sst_rhai_item(value, i), style, depth + 1)) {
            return false;
        }
    }
    sst_text_add(writer->out, map ? "}" : "]");
    return true;
}

// A value that JSON has no form for, which becomes a string there.
static void write_opaque(const rhai_writer *writer, rhai_value value, sst_rhai_style style)
{
    const char *quote = style == SST_RHAI_JSON ? "\"" : "";
    sst_text_add(writer->out, quote);
    if (value.type == SST_RHAI_POINTER) {
        sst_text_format(writer->out, style == SST_RHAI_JSON ? "%s" : "Fn(%s)",
                        rhai_name(value.pointer->name));
    } else if (value.type == SST_RHAI_RANGE) {
        write_value(writer, value.range->start, SST_RHAI_DISPLAY, 0);
        sst_text_add(writer->out, value.range->kind == RHAI_INCLUSIVE ? "..=" : "..");
        write_value(writer, value.range->end, SST_RHAI_DISPLAY, 0);
        if (value.range->kind == RHAI_STEPPED) {
            sst_text_add(writer->out, " by ");
            write_value(writer, value.range->step, SST_RHAI_DISPLAY, 0);
        }
    } else {
        sst_text_format(writer->out, "<%s>", sst_rhai_type_name(value));
    }
    sst_text_add(writer->out, quote);
}

static bool write_value(const rhai_writer *writer, rhai_value value, sst_rhai_style style,
                        int depth)
{
    static const char *const units[] = {
        [SST_RHAI_DISPLAY] = "", [SST_RHAI_DEBUG] = "()", [SST_RHAI_JSON] = "null"};

    sst_text *out = writer->out;
    if (value.type == SST_RHAI_UNIT) {
        sst_text_add(out, units[style]);
    } else if (value.type == SST_RHAI_BOOL) {
        sst_text_add(out, value.integer ? "true" : "false");
    } else if (value.type == SST_RHAI_INT) {
        char *end = sst_print_signed(sst_text_room(out, SST_NUMBER_SIZE), value.integer);
        out->count = (size_t)(end - out->items);
    } else if (value.type == SST_RHAI_FLOAT) {
        write_float(out, value.real, style);
    } else if (rhai_is_text(value)) {
        write_text(out, value, style);
    } else if (value.type == SST_RHAI_BLOB && style != SST_RHAI_JSON) {
        write_blob(out, value.array);
    } else if (!rhai_is_list(value) && value.type != SST_RHAI_MAP) {
        write_opaque(writer, value, style);
    } else if (!write_items(writer, value, style, depth)) {
        return false;
    }
    return out->count <= writer->limit;
}

bool sst_rhai_format_within(sst_text *out, rhai_value value, sst_rhai_style style, size_t limit)
{
    return write_value(&(rhai_writer){out, limit}, value, style, 0);
}

void sst_rhai_format(sst_text *out, rhai_value value, sst_rhai_style style)
{
    // A small value whose parts are shared can have an astronomically long text.
    if (!sst_rhai_format_within(out, value, style, out->count + LONGEST_TEXT)) {
        sst_text_add(out, "...");
    }
}
