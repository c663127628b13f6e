/* Which ranks share a node, as Hydra and Slurm tell it. */
#ifndef SLUICE_PMI1_MAPPING_H
#define SLUICE_PMI1_MAPPING_H

#include <stdbool.h>

/* Reads PMI_process_mapping into the node of each rank, below `size`. False if it is malformed. */
bool mapping_parse(const char *text, int *nodes, int size);

#endif
