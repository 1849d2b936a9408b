#include "base/markup.h"

#include "base/unicode.h"

void sst_text_add_xml(sst_text *text, const char *string)
{
    while (*string) {
        uint32_t code = 0;
        size_t size = sst_utf8_decode(string, &code);
        if (size && code < 0x80 && strchr("<>&\"'\t\n\r", (int)code)) {
            sst_text_format(text, "&#%u;", code);
        } else if (!size || code < ' ' || code == 0xfffe || code == 0xffff) {
            sst_text_add(text, "?");
        } else {
            sst_text_append(text, string, size);
        }
        string += size ? size : 1;
    }
}
