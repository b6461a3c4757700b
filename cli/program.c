#include "program.h"

#include "command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const command *const commands[] = {&bary_cli_render_command, &bary_cli_bake_command,
                                          &bary_cli_info_command, &bary_cli_point_command};

static void print_overview(FILE *stream) {
    fputs("bary: " TAGLINE ".\n\n"
          "Usage: bary COMMAND [ARGUMENTS]\n\nCommands:\n",
          stream);
    for (size_t k = 0; k < COUNT_OF(commands); k++)
        fprintf(stream, "  %-8s%s\n", commands[k]->name, commands[k]->summary);
    fputs("\nExamples:\n"
          "  bary render --example -o example.png\n"
          "  bary render --help\n"
          "  bary --version\n",
          stream);
}

static exit_status run_command(const command *spec, int count, char **arguments) {
    invocation call = {.command = spec};
    TRY(bary_cli_parse_arguments(&call, count, arguments));
    if (call.is_help_requested) {
        bary_cli_print_help(spec);
        return STATUS_SUCCESS;
    }
    call.context = bary_context_create();
    exit_status status = call.context ? spec->run(&call) : FAIL("out of memory");
    bary_context_destroy(call.context);
    return status;
}

static exit_status dispatch_command(int count, char **arguments) {
    const char *name = arguments[0];
    for (size_t k = 0; k < COUNT_OF(commands); k++)
        if (strcmp(name, commands[k]->name) == 0)
            return run_command(commands[k], count - 1, arguments + 1);
    if (strcmp(name, "--version") == 0) {
        puts("bary " BARY_VERSION);
        return STATUS_SUCCESS;
    }
    if (strcmp(name, "--manual") == 0) {
        bary_cli_print_man_page(commands, COUNT_OF(commands));
        return STATUS_SUCCESS;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_overview(stdout);
        return STATUS_SUCCESS;
    }
    bary_cli_print_diagnostic("unknown command '%s'", name);
    fputs("Try 'bary --help'.\n", stderr);
    return STATUS_USAGE_ERROR;
}

int bary_cli_main(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return STATUS_USAGE_ERROR;
    }
    exit_status status = dispatch_command(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        return FAIL("cannot write the standard output: %s", strerror(errno));
    return (int)status;
}
