/* The functions that the page calls. Arguments are scalars, and results are returned by name
 * through the emit functions, so JavaScript depends on no struct layout. */
#ifndef DEMO_GLUE_H
#define DEMO_GLUE_H

#include <bary/bary.h>

#ifdef __wasm__
#define EXPORT(name) __attribute__((export_name(#name))) demo_##name
#define IMPORT(name) __attribute__((import_module("page"), import_name(#name))) name
#else
#define EXPORT(name) demo_##name
#define IMPORT(name) name
#endif

/* The page defines these. Emitting an array again appends to it. */
void IMPORT(emit_number)(const char *name, double value);
void IMPORT(emit_array)(const char *name, const double *values, int count);
void IMPORT(emit_text)(const char *name, const char *text);
/* `pixels` is sRGB with alpha, and must stay valid until the next call from the page. */
void IMPORT(emit_image)(const char *name, const uint8_t *pixels, int width, int height);

extern bary_context *demo_context;
/* The sRGB colors of A, B, C and D. */
extern uint8_t demo_palette[4][3];

bool EXPORT(create_context)(void);

/* Emits the library's message as "error" unless the status is BARY_OK. */
bool demo_check_status(bary_status status);

/* Returns from a void function if `call` fails. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        if (!demo_check_status(call))                                                              \
            return;                                                                                \
    } while (0)

/* Emits one rasterized pixel's "face", "weights" and, if the hits have one, "depth". */
void demo_emit_hit(const bary_hits *hits, size_t pixel);

/* Shades `hits` unlit into sRGB `pixels`. `linear` is scratch for four floats per pixel. */
bary_status demo_shade_hits(const bary_hits *hits, const bary_mesh *mesh, const bary_camera *camera,
                            float *linear, uint8_t *pixels);

#endif
