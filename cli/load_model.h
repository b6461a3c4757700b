/* Loads the model of a command. */
#ifndef BARY_CLI_LOAD_MODEL_H
#define BARY_CLI_LOAD_MODEL_H

#include "file_set.h"

/* An entry for the option table of any command that reads models. */
#define ASSETS_OPTION                                                                              \
    { "--assets", "DIRECTORY", .help = "another directory that the model may reference" }

/* Sets `*path` to the only operand, or to NULL if the flag at index `example_option` is present. */
exit_status bary_cli_get_model_path(const invocation *call, int example_option, const char **path);

/* Loads the model, or the example if `path` is NULL, and prints its warnings. Fails if the model
 * references one of `outputs`, which may be NULL; the caller destroys `*model` even then. */
exit_status bary_cli_load_model(const invocation *call, const char *path, const file_set *outputs,
                                bary_model **model);

/* Loads the model, and fails only if it is one of `outputs` or references one. */
exit_status bary_cli_check_model_files(const invocation *call, const char *path,
                                       const file_set *outputs);

#endif
