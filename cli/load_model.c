#include "load_model.h"

#include <string.h>
#include <sys/stat.h>

exit_status bary_cli_get_model_path(const invocation *call, int example_option, const char **path) {
    int count = call->operand_count + (call->option_values[example_option] != NULL);
    if (count == 0)
        return FAIL_USAGE(call, "specify a model file, or --example");
    if (count > 1)
        return FAIL_USAGE(call, "expected one model, but got '%s' and '%s'", call->operands[0],
                          call->operand_count > 1 ? call->operands[1] : "--example");
    *path = call->operand_count ? call->operands[0] : NULL;
    return STATUS_SUCCESS;
}

static const char *get_assets_directory(const invocation *call) {
    for (int option_index = 0; option_index < call->command->option_count; option_index++)
        if (strcmp(call->command->options[option_index].name, "--assets") == 0)
            return call->option_values[option_index];
    return NULL;
}

typedef struct reference_check {
    const char *model_path;
    const file_set *outputs;
    exit_status status;
} reference_check;

static void check_reference(void *argument, const char *path) {
    reference_check *check = argument;
    if (check->status == STATUS_SUCCESS)
        check->status = bary_cli_check_input(check->outputs, path, check->model_path);
}

static bary_status load_and_check(const invocation *call, reference_check *check,
                                  bary_model **model) {
    if (!check->model_path)
        return bary_example(call->context, model);
    bool has_outputs = check->outputs && check->outputs->count > 0;
    bary_load_options options = {.assets = get_assets_directory(call),
                                 .on_reference = has_outputs ? check_reference : NULL,
                                 .user = check,
                                 .reuse_listings = true};
    return bary_load(call->context, check->model_path, &options, model);
}

exit_status bary_cli_load_model(const invocation *call, const char *path, const file_set *outputs,
                                bary_model **model) {
    reference_check check = {path, outputs, STATUS_SUCCESS};
    TRY(check_status(call, load_and_check(call, &check, model)));
    for (size_t k = 0; k < (*model)->warning_count; k++)
        bary_cli_print_diagnostic("warning: %s", (*model)->warnings[k]);
    return check.status;
}

exit_status bary_cli_check_model_files(const invocation *call, const char *path,
                                       const file_set *outputs) {
    TRY(bary_cli_check_input(outputs, path, path));
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) /* A pipe can be read only once. */
        return STATUS_SUCCESS;
    reference_check check = {path, outputs, STATUS_SUCCESS};
    bary_model *model;
    bary_status load_status = load_and_check(call, &check, &model);
    bary_model_destroy(model);
    /* Any other failure is reported when the model is rendered. */
    return load_status == BARY_OUT_OF_MEMORY ? check_status(call, load_status) : check.status;
}
