/* bary point: prints the weights of one point in one triangle, with their derivation. */
#include "option_values.h"
#include "print.h"

#include <math.h>

enum { JSON, OPTION_COUNT };

static const option options[OPTION_COUNT] = {
    [JSON] = {"--json", .help = "print one JSON object", .heading = "Options"},
};

static const char point_names[] = "ABCP", weight_names[] = "abc";

static exit_status parse_points(const invocation *call, double points[4][3], int *dimensions) {
    if (call->operand_count != 4)
        return FAIL_USAGE(call, "expected the four points A B C P, but got %d",
                          call->operand_count);
    for (int k = 0; k < 4; k++) {
        int count = bary_cli_parse_numbers(call->operands[k], points[k], 3);
        if (count < 2)
            return FAIL_USAGE(call, "%c must be x,y or x,y,z in finite numbers, not '%s'",
                              point_names[k], call->operands[k]);
        if (k > 0 && count != *dimensions)
            return FAIL_USAGE(call, "%c has %d coordinates, but A has %d", point_names[k], count,
                              *dimensions);
        *dimensions = count;
    }
    return STATUS_SUCCESS;
}

static void print_member(const char *key, const double *numbers, int count) {
    printf(", \"%s\": ", key);
    if (count == 1)
        bary_cli_print_json_number(*numbers);
    else
        bary_cli_print_json_numbers(numbers, count);
}

static void print_json(const bary_working *derivation, int dimensions) {
    printf("{\"weights\": ");
    bary_cli_print_json_numbers(derivation->weights, 3);
    printf(", \"location\": \"%s\"", bary_location_name(derivation->location));
    print_member("area", &derivation->area, 1);
    printf(", \"rounded_location\": \"%s\"", bary_location_name(derivation->rounded_location));
    print_member("sub_areas", derivation->sub_areas, 3);
    print_member("point_heights", derivation->point_heights, 3);
    print_member("corner_heights", derivation->corner_heights, 3);
    print_member("along_ab", &derivation->along_ab, 1);
    print_member("q", derivation->q, dimensions);
    print_member("toward_c", &derivation->toward_c, 1);
    if (dimensions == 3) {
        print_member("projection", derivation->projection, 3);
        print_member("plane_distance", &derivation->plane_distance, 1);
    }
    puts("}");
}

static void print_location(const bary_working *derivation) {
    static const char *const descriptions[] = {
        [BARY_INSIDE] = "inside",        [BARY_OUTSIDE] = "outside",
        [BARY_EDGE_BC] = "on edge BC",   [BARY_EDGE_CA] = "on edge CA",
        [BARY_EDGE_AB] = "on edge AB",   [BARY_VERTEX_A] = "at vertex A",
        [BARY_VERTEX_B] = "at vertex B", [BARY_VERTEX_C] = "at vertex C",
        [BARY_DEGENERATE] = "degenerate"};
    printf("location  %s", descriptions[derivation->location]);
    if (derivation->location == BARY_DEGENERATE)
        printf(": A, B and C are on one line, so there are no weights");
    if (derivation->rounded_location != derivation->location)
        printf(", but %s within rounding", descriptions[derivation->rounded_location]);
    putchar('\n');
}

static void print_projection(const bary_working *derivation) {
    printf("\nP is %.10g from the triangle's plane. Here it stands for its projection, ",
           fabs(derivation->plane_distance));
    bary_cli_print_point(derivation->projection, 3);
    puts(".");
}

static void print_ratios(const bary_working *derivation) {
    static const char *const subtriangles[] = {"PBC", "APC", "ABP"}, *const edges[] = {"BC", "CA",
                                                                                       "AB"};
    puts("\nEach weight is the area opposite its corner over the whole area:");
    for (int k = 0; k < 3; k++)
        printf("  %c = %s / ABC = %.10g / %.10g = %.10g\n", weight_names[k], subtriangles[k],
               derivation->sub_areas[k] + 0.0, derivation->area, derivation->weights[k] + 0.0);
    puts("\nIt is also a ratio of heights above the opposite edge:");
    for (int k = 0; k < 3; k++)
        printf("  %c = height of P / height of %c above %s = %.10g / %.10g\n", weight_names[k],
               point_names[k], edges[k], derivation->point_heights[k] + 0.0,
               derivation->corner_heights[k]);
}

static void print_interpolations(const bary_working *derivation, int dimensions) {
    if (isnan(derivation->along_ab)) {
        puts("\nCP is parallel to AB, so no point on the line AB leads toward C through P.");
        return;
    }
    puts("\nTwo interpolations reach P, along AB and then toward C:");
    printf("  Q = A + %.10g (B - A) = ", derivation->along_ab + 0.0);
    bary_cli_print_point(derivation->q, dimensions);
    printf("\n  P = Q + %.10g (C - Q) = ", derivation->toward_c + 0.0);
    bary_cli_print_point(derivation->projection, dimensions);
    putchar('\n');
}

static void print_derivation(const bary_working *derivation, int dimensions) {
    print_location(derivation);
    printf("area      %.10g\n", derivation->area + 0.0);
    if (derivation->location == BARY_DEGENERATE)
        return;
    printf("weights   ");
    bary_cli_print_point(derivation->weights, 3);
    putchar('\n');
    if (derivation->plane_distance != 0)
        print_projection(derivation);
    print_ratios(derivation);
    print_interpolations(derivation, dimensions);
}

static exit_status run_command(const invocation *call) {
    double points[4][3];
    int dimensions = 0;
    TRY(parse_points(call, points, &dimensions));
    bary_working derivation =
        bary_show_working(points[0], points[1], points[2], points[3], dimensions);
    (call->option_values[JSON] ? print_json : print_derivation)(&derivation, dimensions);
    return STATUS_SUCCESS;
}

const command bary_cli_point_command = {
    .name = "point",
    .operands = "A B C P",
    .summary = "Find the weights of a point P in a triangle ABC, and show the derivation",
    .details = "Each point is x,y or x,y,z, and may be negative.\n\n"
               "Examples:\n"
               "  bary point 0,0 4,0 0,4 1,2\n"
               "  bary point -1,0,0 1,0,0 0,2,1 0,0.5,3 --json\n",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run_command,
};
