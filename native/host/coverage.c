/* Where the compiler has put the coverage profile's flags. Other profiles call none of this. */
#include "host.h"

static nlectl_edges edges;

/* Each instrumented file calls these as the library is loaded, with the whole library's tables. */
void __sanitizer_cov_8bit_counters_init(uint8_t *start, uint8_t *end)
{
    edges.reached = start;
    edges.count = end - start;
}

void __sanitizer_cov_pcs_init(const nlectl_edge *start, const nlectl_edge *end)
{
    (void) end;
    edges.list = start;
    edges.library_base = library_holding((uintptr_t) game_main);
}

const nlectl_edges *nlectl_coverage(void) { return &edges; }
