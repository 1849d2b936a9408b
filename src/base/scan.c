#include "base/scan.h"

#if defined(__SSE2__) && !defined(SST_PORTABLE)
#include <emmintrin.h>
#define VECTORISED 1

static inline __m128i matches(const char *text, char byte)
{
    return _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)text), _mm_set1_epi8(byte));
}
#endif

size_t sst_count_byte(const char *text, size_t size, char byte)
{
    size_t count = 0;
    size_t i = 0;
#ifdef VECTORISED
    while (i + 16 <= size) {
        // A match is -1 in its lane, and a lane can count to 255.
        __m128i lanes = _mm_setzero_si128();
        for (int round = 0; round < 255 && i + 16 <= size; round++, i += 16) {
            lanes = _mm_sub_epi8(lanes, matches(text + i, byte));
        }
        __m128i sums = _mm_sad_epu8(lanes, _mm_setzero_si128());
        count += (size_t)_mm_cvtsi128_si32(sums) + (size_t)_mm_extract_epi16(sums, 4);
    }
#endif
    for (; i < size; i++) {
        count += text[i] == byte;
    }
    return count;
}

const char *sst_find_any(const char *text, const char *end, const char set[4])
{
#ifdef VECTORISED
    for (; end - text >= 16; text += 16) {
        __m128i any = _mm_or_si128(_mm_or_si128(matches(text, set[0]), matches(text, set[1])),
                                   _mm_or_si128(matches(text, set[2]), matches(text, set[3])));
        unsigned found = (unsigned)_mm_movemask_epi8(any);
        if (found) {
            return text + __builtin_ctz(found);
        }
    }
#endif
    while (text < end && *text != set[0] && *text != set[1] && *text != set[2] && *text != set[3]) {
        text++;
    }
    return text;
}
