/* Force-included in each source of the fuzzer's libbary_io. Short inputs then reach the limits and
 * span several text chunks, so an input that uses much time or memory has bypassed a limit. */
#include <bary/io.h>

#undef BARY_MAX_DECODED_PIXELS
#undef BARY_MAX_MODEL_TEXELS
#undef BARY_MAX_SCENE_FACES
#undef BARY_MAX_SCENE_INSTANCES
#undef BARY_MAX_SCENE_BYTES

#define BARY_MAX_DECODED_PIXELS (1 << 12)
#define BARY_MAX_MODEL_TEXELS (1 << 12)
#define BARY_MAX_SCENE_FACES (1 << 12)
#define BARY_MAX_SCENE_INSTANCES (1 << 9)
#define BARY_MAX_SCENE_BYTES (1ULL << 20)
#define TEXT_CHUNK_BYTES 256
