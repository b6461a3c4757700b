/* The instruction sets and thread count that the processor, cgroup and environment allow. */
#ifndef BARY_BASE_CPU_INFO_H
#define BARY_BASE_CPU_INFO_H

#include <bary/context.h>

bary_isa bary_select_isa(bary_isa max_isa);
bary_isa bary_get_default_isa(void);
int bary_get_default_thread_count(void);

#endif
