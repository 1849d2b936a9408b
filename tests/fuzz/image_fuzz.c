// The libFuzzer target for textures: bytes give an image or a cause, and never both.
#include "render/images/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    sst_image image;
    sst_phrase fault = {""};
    bool read = sst_image_decode(bytes, size, &image, &fault);
    if (read != (image.texels != NULL) || read == (*fault.text != '\0')) {
        abort();
    }
    free(image.texels);
    return 0;
}
