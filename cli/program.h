/* The `bary` program, as a function. */
#ifndef BARY_CLI_PROGRAM_H
#define BARY_CLI_PROGRAM_H

/* Returns the exit status. May reorder `argv`. */
int bary_cli_main(int argc, char **argv);

#endif
