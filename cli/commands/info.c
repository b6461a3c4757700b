/* bary info: prints a summary of a model. */
#include "load_model.h"
#include "print.h"

enum { EXAMPLE, ASSETS, JSON, OPTION_COUNT };

static const option options[OPTION_COUNT] = {
    [EXAMPLE] = {"--example", .help = "describe the built-in model", .heading = "Options"},
    [ASSETS] = ASSETS_OPTION,
    [JSON] = {"--json", .help = "print one JSON object"},
};

typedef struct model_summary {
    const bary_model *model;
    double bounds[2][3];
} model_summary;

static void print_json(const model_summary *summary) {
    const bary_model *model = summary->model;
    const bary_mesh *mesh = &model->mesh;
    printf("{\"triangles\": %zu, \"vertices\": %zu, \"bounds\": [", mesh->face_count,
           mesh->positions.count);
    bary_cli_print_json_numbers(summary->bounds[0], 3);
    printf(", ");
    bary_cli_print_json_numbers(summary->bounds[1], 3);
    printf("], \"format\": \"%s\", \"up\": \"%s\"", model->format, bary_get_up_name(model->up));
    printf(", \"normals\": %s, \"uv\": %s, \"colors\": %s", mesh->normals.count ? "true" : "false",
           mesh->uv.count ? "true" : "false", mesh->colors.count ? "true" : "false");
    printf(", \"parts\": ");
    bary_cli_print_json_strings(model->part_names, model->part_count);
    printf(", \"vertex_data\": [");
    for (size_t k = 0; k < model->vertex_data_count; k++) {
        printf("%s", k ? ", " : "");
        bary_cli_print_json_string(model->vertex_data[k].name);
    }
    printf("], \"files\": ");
    bary_cli_print_json_strings(model->files, model->file_count);
    printf(", \"warnings\": ");
    bary_cli_print_json_strings(model->warnings, model->warning_count);
    puts("}");
}

static void print_bounds(const double bounds[2][3]) {
    if (bounds[0][0] > bounds[1][0]) {
        puts("bounds     none: no face is finite");
        return;
    }
    printf("bounds     ");
    bary_cli_print_point(bounds[0], 3);
    printf(" to ");
    bary_cli_print_point(bounds[1], 3);
    printf("\nsize       %g x %g x %g\n", bounds[1][0] - bounds[0][0], bounds[1][1] - bounds[0][1],
           bounds[1][2] - bounds[0][2]);
}

static void print_attributes(const bary_model *model) {
    const bary_mesh *mesh = &model->mesh;
    printf("has        positions%s%s%s", mesh->normals.count ? ", normals" : "",
           mesh->uv.count ? ", uv" : "", mesh->colors.count ? ", colors" : "");
    for (size_t k = 0; k < model->vertex_data_count; k++) {
        printf(", ");
        bary_cli_print_escaped(stdout, model->vertex_data[k].name);
    }
    putchar('\n');
}

static void print_parts(const bary_model *model) {
    enum { MAX_LISTED_PARTS = 20 };
    printf("parts      %zu\n", model->part_count);
    if (model->part_count == 1 && !model->part_names[0][0])
        return;
    for (size_t k = 0; k < model->part_count && k < MAX_LISTED_PARTS; k++) {
        printf("%9zu  ", k);
        bary_cli_print_escaped(stdout,
                               model->part_names[k][0] ? model->part_names[k] : "(no name)");
        putchar('\n');
    }
    if (model->part_count > MAX_LISTED_PARTS)
        puts("      ...  --json lists them all");
}

static void print_table(const model_summary *summary) {
    const bary_model *model = summary->model;
    printf("format     %s\ntriangles  %zu\nvertices   %zu\n", model->format, model->mesh.face_count,
           model->mesh.positions.count);
    print_bounds(summary->bounds);
    print_attributes(model);
    print_parts(model);
}

static exit_status run_command(const invocation *call) {
    const char *path;
    bary_model *model;
    TRY(bary_cli_get_model_path(call, EXAMPLE, &path));
    TRY(bary_cli_load_model(call, path, NULL, &model));
    model_summary summary = {.model = model};
    exit_status status =
        check_status(call, bary_mesh_bounds(call->context, &model->mesh, summary.bounds));
    if (status == STATUS_SUCCESS)
        (call->option_values[JSON] ? print_json : print_table)(&summary);
    bary_model_destroy(model);
    return status;
}

const command bary_cli_info_command = {
    .name = "info",
    .operands = "MODEL",
    .summary = "Count a model's triangles and vertices, and list its bounds and parts",
    .details = "Examples:\n"
               "  bary info bracket.stl\n"
               "  bary info scan.ply --json\n",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run_command,
};
