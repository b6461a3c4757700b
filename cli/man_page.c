/* The man page, generated from the same tables as --help. */
#include "command.h"

#include <stdio.h>

/* Prints `text` with roff's special characters escaped. */
static void print_roff_escaped(const char *text) {
    for (const char *cursor = text; *cursor; cursor++) {
        if (*cursor == '.' && (cursor == text || cursor[-1] == '\n'))
            fputs("\\&", stdout);
        if (*cursor == '\'')
            fputs("\\(aq", stdout);
        else if (*cursor == '-' || *cursor == '\\')
            printf("\\%c", *cursor);
        else
            putchar(*cursor);
    }
}

static void print_delimited(const char *prefix, const char *text, const char *suffix) {
    if (!text)
        return;
    fputs(prefix, stdout);
    print_roff_escaped(text);
    fputs(suffix, stdout);
}

static void print_command(const command *spec) {
    print_delimited(".SH BARY ", spec->name, "\n");
    print_delimited("", spec->summary, ".\n");
    for (const option *entry = spec->options; entry < spec->options + spec->option_count; entry++) {
        print_delimited(".SS ", entry->heading, "\n");
        puts(".TP");
        print_delimited("\\fB", entry->short_name, "\\fR, ");
        print_delimited("\\fB", entry->name, "\\fR");
        print_delimited(" \\fI", entry->value, "\\fR");
        print_delimited("\n", entry->help, "\n");
    }
    print_delimited(".SS Notes\n.nf\n", spec->details, ".fi\n");
}

void bary_cli_print_man_page(const command *const *commands, size_t count) {
    puts(".TH BARY 1 \"\" \"bary " BARY_VERSION "\"\n.SH NAME\nbary \\- " TAGLINE "\n.SH SYNOPSIS");
    for (size_t k = 0; k < count; k++) {
        print_delimited(k ? ".br\n\\fBbary " : "\\fBbary ", commands[k]->name, "\\fR ");
        print_delimited("", commands[k]->operands, " [OPTIONS]\n");
    }
    for (size_t k = 0; k < count; k++)
        print_command(commands[k]);
    puts(".SH ENVIRONMENT\n"
         ".TP\n.B BARY_THREADS\nthe default number of threads\n"
         ".TP\n.B BARY_ISA\nthe best instruction set to use: portable, sse, avx2, avx512 or neon\n"
         ".SH EXIT STATUS\n0 on success, 1 on failure, and 2 for a usage error.");
}
