#include "program.h"

int main(int argc, char **argv) {
    return bary_cli_main(argc, argv);
}
