// Values as text: for people, for debugging, and as JSON.
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "lang/rhai/engine.h"

typedef struct {
    sst_text *out;
    size_t limit;
} writer;

// The shortest digits of a finite number above zero; returns the power of ten of the first.
static int shortest_digits(double value, char digits[SST_NUMBER_SIZE])
{
    char text[SST_NUMBER_SIZE + 1];
    *sst_print_double(text, value) = '\0';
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
        const char *word = value > 0 ? "inf" : "-inf";
        sst_text_add(out, style == SST_RHAI_JSON ? "null" : isnan(value) ? "NaN" : word);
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
    if (size > 1e13 || size < 1e-13) {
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
        } else if (byte == '\n' || byte == '\r' || byte == '\t') {
            sst_text_add(out, byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : "\\t");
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
        sst_text_format(out, "%s%02" PRIx64, i && i % 8 == 0 ? " " : "", blob->items[i].integer);
    }
    sst_text_add(out, "]");
}

static bool write_value(const writer *to, rhai_value value, sst_rhai_style style, int depth);

static bool write_items(const writer *to, rhai_value value, sst_rhai_style style, int depth)
{
    bool json = style == SST_RHAI_JSON;
    bool map = value.type == SST_RHAI_MAP;
    style = json ? style : SST_RHAI_DEBUG;
    sst_text_add(to->out, !map ? "[" : json ? "{" : "#{");
    for (size_t i = 0; i < sst_rhai_count(value); i++) {
        sst_text_add(to->out, !i ? "" : json ? "," : ", ");
        if (map) {
            write_text(to->out, sst_rhai_key(value, i), style);
            sst_text_add(to->out, json ? ":" : ": ");
        }
        if (depth == SST_RHAI_MAX_NESTING ||
            !write_value(to, sst_rhai_item(value, i), style, depth + 1)) {
            return false;
        }
    }
    sst_text_add(to->out, map ? "}" : "]");
    return true;
}

// A value that JSON has no form for, which becomes a string there.
static void write_opaque(const writer *to, rhai_value value, sst_rhai_style style)
{
    const char *quote = style == SST_RHAI_JSON ? "\"" : "";
    sst_text_add(to->out, quote);
    if (value.type == SST_RHAI_POINTER) {
        sst_text_format(to->out, *quote ? "%s" : "Fn(%s)", rhai_name(value.pointer->name));
    } else if (value.type == SST_RHAI_RANGE) {
        write_value(to, value.range->start, SST_RHAI_DISPLAY, 0);
        sst_text_add(to->out, value.range->kind == RHAI_INCLUSIVE ? "..=" : "..");
        write_value(to, value.range->end, SST_RHAI_DISPLAY, 0);
        if (value.range->kind == RHAI_STEPPED) {
            sst_text_add(to->out, " by ");
            write_value(to, value.range->step, SST_RHAI_DISPLAY, 0);
        }
    } else {
        sst_text_format(to->out, "<%s>", sst_rhai_type_name(value));
    }
    sst_text_add(to->out, quote);
}

static bool write_value(const writer *to, rhai_value value, sst_rhai_style style, int depth)
{
    sst_text *out = to->out;
    if (value.type == SST_RHAI_UNIT) {
        sst_text_add(out, style == SST_RHAI_DISPLAY ? "" : style == SST_RHAI_JSON ? "null" : "()");
    } else if (value.type == SST_RHAI_BOOL) {
        sst_text_add(out, value.integer ? "true" : "false");
    } else if (value.type == SST_RHAI_INT) {
        char *end = sst_print_signed(sst_text_room(out, SST_NUMBER_SIZE), value.integer);
        out->count = (size_t)(end - out->items);
    } else if (value.type == SST_RHAI_FLOAT) {
        write_float(out, value.real, style);
    } else if (value.type == SST_RHAI_CHAR || value.type == SST_RHAI_STRING) {
        write_text(out, value, style);
    } else if (value.type == SST_RHAI_BLOB && style != SST_RHAI_JSON) {
        write_blob(out, value.array);
    } else if (!rhai_is_list(value) && value.type != SST_RHAI_MAP) {
        write_opaque(to, value, style);
    } else if (!write_items(to, value, style, depth)) {
        return false;
    }
    return out->count <= to->limit;
}

bool sst_rhai_format_within(sst_text *out, rhai_value value, sst_rhai_style style, size_t limit)
{
    return write_value(&(writer){out, limit}, value, style, 0);
}

void sst_rhai_format(sst_text *out, rhai_value value, sst_rhai_style style)
{
    // Shared parts let a small value stand for an astronomical text.
    if (!sst_rhai_format_within(out, value, style, out->count + ((size_t)64 << 20))) {
        sst_text_add(out, "...");
    }
}
