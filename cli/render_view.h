/* Renders one model from one camera, and writes the outputs atomically. */
#ifndef BARY_CLI_RENDER_VIEW_H
#define BARY_CLI_RENDER_VIEW_H

#include "aovs.h"

/* The outputs of a view are its AOVs, followed by the camera file. */
enum { OUTPUT_CAMERA = AOV_COUNT, OUTPUT_COUNT };

typedef struct view_outputs {
    const char *paths[OUTPUT_COUNT]; /* NULL if the output is not requested */
    const aov_encoding *encodings[AOV_COUNT];
    const bary_cameras *cameras; /* if not NULL, their files are protected from overwriting too */
} view_outputs;

/* Creates directories as needed. Thread-safe. */
exit_status bary_cli_render_view(const invocation *call, view_state *view,
                                 const view_outputs *files);

#endif
