/* What a process has mapped at one moment of a recording. */
#ifndef PFZ_PROFILE_ADDRESS_SPACE_H
#define PFZ_PROFILE_ADDRESS_SPACE_H

#include <stdint.h>

typedef struct mapping {
    uint64_t start, end;
    uint64_t bias; /* an address minus this is the place in the object */
    uint32_t object;
} mapping;

/* NULL is the empty space. Processes share all of one but the parts that either has changed. */
typedef struct address_space address_space;

/* Replaces whatever it overlaps, as mmap() does. */
void space_map(address_space **space, mapping added);
const mapping *space_find(const address_space *space, uint64_t address);
address_space *space_share(address_space *space);
/* Leaves the space empty. */
void space_drop(address_space **space);

#endif
