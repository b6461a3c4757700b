/* Which model and camera an output shows. {model} and {camera} are unique only within one run, so
 * a later run may give the same name to another source. Each output therefore records its sources
 * in attributes. */
#ifndef BARY_CLI_PROVENANCE_H
#define BARY_CLI_PROVENANCE_H

#include "batch.h"

/* Records the sources of the files that one view has written. */
void bary_cli_record_provenance(const batch *plan, size_t model, size_t view,
                                const view_outputs *files);

/* Fails if the existing file `path`, which is output `output` of that view, records another source
 * for the {model} or {camera} in its name. */
exit_status bary_cli_check_provenance(const batch *plan, size_t model, size_t view, int output,
                                      const char *path);

/* Whether the existing file `path` records that bary rendered it as one of a set of views. */
bool bary_cli_has_camera_record(const char *path);

#endif
