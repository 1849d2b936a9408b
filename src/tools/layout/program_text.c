#include "tools/layout/program_text.h"

#include <ctype.h>

#include "tools/convert/inline_programs.h"

// The text after the first `end_mark`, or the end of the text.
static const char *after(const char *text, const char *end_mark)
{
    const char *end = strstr(text, end_mark);
    return end ? end + strlen(end_mark) : text + strlen(text);
}

// Where the comment that starts here ends; `at` itself where none does.
static const char *skip_comment(const char *at, sst_text_language language)
{
    if (language == SST_IN_XML) {
        return sst_starts_with(at, "<!--") ? after(at, "-->") : at;
    }
    if (sst_starts_with(at, "//")) {
        return after(at, "\n");
    }
    return sst_starts_with(at, "/*") ? after(at + 2, "*/") : at;
}

// In XML only the value of an attribute is quoted: an apostrophe elsewhere is text.
static bool opens_string(const sst_program_tokens *before, char byte, sst_text_language language)
{
    if (language == SST_IN_XML) {
        return (byte == '"' || byte == '\'') &&
               sst_program_token_is(before, before->count - 1, "=");
    }
    return byte == '"' || byte == '\'' || byte == '`';
}

static bool is_in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

sst_program_tokens sst_program_tokenize(const char *text, sst_text_language language)
{
    sst_program_tokens tokens = {0};
    for (const char *at = text; *at;) {
        const char *end = skip_comment(at, language);
        if (end != at) {
            at = end;
        } else if (isspace((unsigned char)*at)) {
            at++;
        } else if (opens_string(&tokens, *at, language)) {
            bool has_escapes = language != SST_IN_XML && *at != '`';
            for (end = at + 1; *end && *end != *at; end++) {
                end += has_escapes && *end == '\\' && end[1];
            }
            SST_PUSH(&tokens,
                     (sst_program_token){SST_TOKEN_STRING, at + 1, (size_t)(end - at - 1)});
            at = *end ? end + 1 : end;
        } else if (is_in_word(*at)) {
            while (is_in_word(*end)) {
                end++;
            }
            SST_PUSH(&tokens, (sst_program_token){SST_TOKEN_WORD, at, (size_t)(end - at)});
            at = end;
        } else {
            SST_PUSH(&tokens, (sst_program_token){SST_TOKEN_SIGN, at++, 1});
        }
    }
    return tokens;
}

bool sst_program_token_is(const sst_program_tokens *tokens, size_t index, const char *words)
{
    if (index >= tokens->count) {
        return false;
    }
    sst_program_token token = tokens->items[index];
    return token.kind != SST_TOKEN_STRING && sst_among_words(token.start, token.length, words);
}

bool sst_is_script_file(const char *file, sst_text_language *language)
{
    if (sst_has_extension(file, ".rhai")) {
        *language = SST_IN_RHAI;
        return true;
    }
    if (sst_has_extension(file, ".btxml") || sst_has_extension(file, ".xml")) {
        *language = SST_IN_XML;
        return true;
    }
    return false;
}

sst_name sst_inline_source(const sst_prim *prim, sst_text_language *language)
{
    sst_name code = sst_inline_code(prim);
    if (!code) {
        return NULL;
    }

    // The first token tells the language.
    sst_program_tokens tokens = sst_program_tokenize(code, SST_IN_RHAI);
    *language = SST_IN_RHAI;
    if (sst_program_token_is(&tokens, 0, "<")) {
        *language = SST_IN_XML;
    } else if (sst_program_token_is(&tokens, 0, "model block class package within")) {
        *language = SST_IN_MODELICA;
    }
    free(tokens.items);
    return code;
}
