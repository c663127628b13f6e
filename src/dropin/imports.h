/* Explains a symbol that a binary wants from its MPI, and that Sluice lacks. */
#ifndef SLUICE_DROPIN_IMPORTS_H
#define SLUICE_DROPIN_IMPORTS_H

#include <link.h>

/* Prints the first such symbol of an object that has just been mapped. It refuses nothing: the
 * loader does that, if the symbol is ever needed. `folder` has the lists of what Sluice exports. */
void imports_check(const struct link_map *object, const char *folder);

#endif
