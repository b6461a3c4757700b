/* Part 4: a model to orbit. The benchmark builds this part natively too. */
#ifndef DEMO_MODEL_H
#define DEMO_MODEL_H

#include "glue.h"

typedef enum demo_view { VIEW_LIT, VIEW_WEIGHTS, VIEW_FACES, VIEW_DEPTH, VIEW_WIRE } demo_view;

/* Each emits "faces", "zUp", "warnings" and "hasReferences", or on failure keeps the current model.
 */
void EXPORT(load_example)(void);
void EXPORT(load_model)(const char *name, const void *bytes, size_t size);

/* Frames the model from these angles, in degrees. */
void EXPORT(aim_camera)(double azimuth, double elevation, bool z_up);
/* Then scales the image by `zoom` about its top left corner, and offsets it in pixels. */
void EXPORT(zoom_camera)(double zoom, double right, double down);
/* Emits the "image", 800 by 600, and for VIEW_DEPTH the "range" of its depths. */
void EXPORT(draw_model)(demo_view view, int samples);
/* Emits the pixel's hit, and the screen x, y and depth of its face's "corners". */
void EXPORT(get_model_hit)(int column, int row);

#endif
