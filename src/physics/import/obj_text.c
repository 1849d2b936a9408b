// The plainest spelling of an OBJ file.
//
// assimp drops a vertex whose spelling it does not expect, such as `v .5 0 0`, an indented line or
// a colour with an alpha. Every later index then names the wrong vertex.
#include <ctype.h>

#include "physics/import/mesh_record.h"

enum { MOST_NUMBERS = 7 }; // A position, and a colour with its alpha.

typedef struct {
    const char *at, *end;
    size_t line;
    sst_text *plain;
} obj_speller;

typedef struct {
    const char *text;
    size_t length;
} obj_word;

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static void pass_line_end(obj_speller *speller)
{
    speller->at += speller->at[0] == '\r' && speller->at[1] == '\n' ? 2 : 1;
    speller->line++;
}

// Empty at the end of a statement. A backslash carries a statement on to the next line.
static obj_word next_word(obj_speller *speller)
{
    for (;;) {
        speller->at += strspn(speller->at, " \t");
        if (*speller->at != '\\' || !is_line_end(speller->at[1])) {
            break;
        }
        speller->at++;
        pass_line_end(speller);
    }
    obj_word word = {speller->at, strcspn(speller->at, " \t\r\n#\\")};
    speller->at += word.length;
    return word;
}

// Returns how many numbers there are, or 0 where a word is no number.
static size_t spell_numbers(obj_speller *speller)
{
    size_t count = 0;
    for (obj_word word = next_word(speller); word.length; word = next_word(speller)) {
        if (!isdigit((unsigned char)*word.text) && !strchr("+-.nNiI", *word.text)) {
            return 0;
        }
        if (++count < MOST_NUMBERS) {
            sst_text_add(speller->plain, *word.text == '.' ? " 0" : " ");
            sst_text_append(speller->plain, word.text, word.length);
        }
    }
    return count;
}

// assimp misreads an index that starts with a plus sign or a zero.
static void spell_corners(obj_speller *speller)
{
    for (obj_word word = next_word(speller); word.length; word = next_word(speller)) {
        sst_text_add(speller->plain, " ");
        bool starts = true;
        for (const char *at = word.text; at < word.text + word.length; at++) {
            if (starts && (*at == '+' || *at == '0') && isdigit((unsigned char)at[1])) {
                continue;
            }
            starts = *at == '/' || *at == '-';
            sst_text_append(speller->plain, at, 1);
        }
    }
}

// False where a vertex has the wrong count of numbers.
static bool spell_statement(obj_speller *speller)
{
    obj_word word = next_word(speller);
    char keyword[3] = "";
    for (size_t i = 0; word.length < sizeof keyword && i < word.length; i++) {
        keyword[i] = (char)tolower((unsigned char)word.text[i]);
    }

    if (sst_equal(keyword, "f")) {
        sst_text_add(speller->plain, keyword);
        spell_corners(speller);
        return true;
    }
    if (!sst_equal(keyword, "v") && !sst_equal(keyword, "vt") && !sst_equal(keyword, "vn")) {
        speller->at += strcspn(speller->at, "\r\n");
        sst_text_append(speller->plain, word.text, (size_t)(speller->at - word.text));
        return true;
    }

    sst_text_add(speller->plain, keyword);
    size_t count = spell_numbers(speller);
    if (sst_equal(keyword, "vt")) {
        sst_text_add(speller->plain, count == 1 ? " 0" : "");
        return count >= 1 && count <= 3;
    }
    return count >= 3 && count <= MOST_NUMBERS && count != 5;
}

size_t sst_spell_obj_plainly(sst_file file, sst_text *plain)
{
    obj_speller speller = {file.bytes + sst_byte_order_mark(file.bytes), file.bytes + file.size, 1,
                           plain};
    while (speller.at < speller.end) {
        if (!spell_statement(&speller)) {
            return speller.line;
        }
        sst_text_add(plain, "\n");
        speller.at += strcspn(speller.at, "\r\n");
        pass_line_end(&speller);
    }
    return 0;
}
