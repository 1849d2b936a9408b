#include "base/csv.h"

// The quote that closes a cell whose contents start at `at`, or the end of the text.
static const char *find_closing_quote(const char *at)
{
    at = strchrnul(at, '"');
    while (*at && at[1] == '"') {
        at = strchrnul(at + 2, '"');
    }
    return at;
}

sst_csv_cell sst_csv_read_cell(const char *at, const char *delimiters)
{
    if (*at != '"') {
        size_t length = strcspn(at, delimiters);
        return (sst_csv_cell){SST_CSV_PLAIN, at, length, at + length};
    }

    const char *text = at + 1;
    const char *closing = find_closing_quote(text);
    size_t length = (size_t)(closing - text);
    if (!*closing) {
        return (sst_csv_cell){SST_CSV_UNCLOSED_QUOTE, text, length, closing};
    }

    size_t trailing = strcspn(closing + 1, delimiters);
    sst_csv_form form = trailing ? SST_CSV_TEXT_AFTER_QUOTE : SST_CSV_QUOTED;
    return (sst_csv_cell){form, text, length, closing + 1 + trailing};
}

char *sst_csv_value(sst_csv_cell cell, sst_text *buffer)
{
    buffer->count = 0;
    if (cell.form == SST_CSV_PLAIN) {
        sst_text_append(buffer, cell.text, cell.length);
        return sst_text_string(buffer);
    }

    for (size_t i = 0; i < cell.length; i++) {
        SST_PUSH(buffer, cell.text[i]);
        if (cell.text[i] == '"') {
            i++; // Skip the second quote of the pair.
        }
    }

    if (cell.form == SST_CSV_TEXT_AFTER_QUOTE) {
        const char *trailing = cell.text + cell.length + 1;
        sst_text_append(buffer, trailing, (size_t)(cell.end - trailing));
    }
    return sst_text_string(buffer);
}

const char *sst_csv_next_line(const char *at)
{
    at += strcspn(at, "\r\n");
    at += *at == '\r';
    at += *at == '\n';
    return at;
}

void sst_text_add_csv(sst_text *text, const char *string)
{
    const char *quote = strpbrk(string, ",\"\r\n") ? "\"" : "";
    bool looks_like_formula = *string && strchr("=+-@\t\r", *string);

    sst_text_add(text, quote);
    if (looks_like_formula) {
        sst_text_add(text, "'");
    }
    for (; *string; string++) {
        sst_text_repeat(text, *string, *string == '"' ? 2 : 1);
    }
    sst_text_add(text, quote);
}
