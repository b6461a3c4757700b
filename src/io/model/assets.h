/* The files that a model references. They are opened through the caller's finder, never directly.
 */
#ifndef BARY_IO_MODEL_ASSETS_H
#define BARY_IO_MODEL_ASSETS_H

#include "io/model/builder.h"

/* Opens the file that the model calls `name`, and adds it to `model->files`. `referrer_path` is the
 * file that contains the reference, or NULL for the model. Fails with BARY_FILE_ERROR, naming the
 * file, if it is missing or not allowed. */
bary_status bary_open_asset(builder *model, const char *name, const char *referrer_path,
                            bary_source *file);
void bary_close_asset(builder *model, bary_source *file);

/* Records a file that the model names and bary does not read, such as a bump map, so that no
 * output overwrites it. The arguments are as for bary_open_asset(), which records its file too.
 * It fails only when memory runs out. */
bary_status bary_record_asset(builder *model, string_view name, const char *referrer_path);

/* Converts BARY_FILE_ERROR or BARY_FORMAT_ERROR to a warning. Returns any other `status` as is. */
bary_status bary_downgrade_to_warning(builder *model, bary_status status);

#endif
