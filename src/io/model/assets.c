#include "io/model/assets.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

static bary_status fail_to_open(builder *model, const char *name, int error) {
    if (error == ENOMEM)
        return FAIL_MEMORY(model->context);
    char printable_name[300] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof printable_name; i++)
        printable_name[i] = (char)((unsigned char)name[i] < ' ' ? '?' : name[i]);
    const char *cause =
        error == ENOENT ? "there is no such file in the model's directory tree; to allow files in "
                          "another directory, give it as --assets (or assets=)"
                        : strerror(error);
    bool is_legacy_encoding = error == ENOENT && !bary_is_utf8(make_string_view(name));
    bary_status status =
        FAIL_MODEL(model, BARY_FILE_ERROR, "cannot read \"%s\": %s%s", printable_name, cause,
                   is_legacy_encoding ? "; the name is in an old code page, not UTF-8" : "");
    errno = error;
    return status;
}

/* Reports the path as written, which the finder rejects if it is outside the model's directory. */
static void report_literal_path(const builder *model, const char *name, const char *referrer_path) {
    const char *base = referrer_path ? referrer_path : model->name;
    const char *slash = name[0] == '/' ? NULL : strrchr(base, '/');
    int base_length = slash ? (int)(slash + 1 - base) : 0;
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s%s", base_length, base, name) >= (int)sizeof path)
        return;
    for (char *backslash = path + base_length; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    model->options.on_reference(model->options.user, path);
}

/* Fails with errno set. */
static bool find_asset(const builder *model, const char *name, const char *referrer_path,
                       bary_source *file) {
    const bary_load_options *options = &model->options;
    if (options->on_reference)
        report_literal_path(model, name, referrer_path);
    errno = ENOENT;
    if (!options->finder ||
        !options->finder->open(options->finder->user, name, referrer_path, file))
        return false;
    if (options->on_reference)
        options->on_reference(options->user, file->name);
    return true;
}

bary_status bary_record_asset(builder *model, string_view name, const char *referrer_path) {
    char path[PATH_MAX];
    if (!model->options.on_reference || name.length == 0 || name.length >= sizeof path)
        return BARY_OK;
    (void)snprintf(path, sizeof path, "%.*s", (int)name.length, name.start);
    bary_source file;
    if (!find_asset(model, path, referrer_path, &file))
        return check_allocation(model, errno != ENOMEM);
    bary_close_asset(model, &file);
    return BARY_OK;
}

bary_status bary_open_asset(builder *model, const char *name, const char *referrer_path,
                            bary_source *file) {
    if (!find_asset(model, name, referrer_path, file))
        return fail_to_open(model, name, errno);
    const bary_finder *finder = model->options.finder;
    bary_status status = check_allocation(model, bary_add_file(model, file->name));
    if (status == BARY_OK && finder->is_substitute && finder->is_substitute(finder->user, file))
        status = bary_warn(model,
                           "%s is not in the model's directory tree, so %s is read instead; to "
                           "allow its directory, give it as --assets (or assets=)",
                           bary_quote_string(make_string_view(name)).text, file->name);
    if (status != BARY_OK)
        bary_close_asset(model, file);
    return status;
}

void bary_close_asset(builder *model, bary_source *file) {
    const bary_finder *finder = model->options.finder;
    if (finder->close)
        finder->close(finder->user, file);
}

bary_status bary_downgrade_to_warning(builder *model, bary_status status) {
    if (status != BARY_FILE_ERROR && status != BARY_FORMAT_ERROR)
        return status;
    return check_allocation(model, bary_add_warning(model, bary_error(model->context)));
}
