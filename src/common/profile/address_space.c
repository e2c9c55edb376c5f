#include "common/profile/model.h"

#include "common/os/alloc.h"

#include <stdlib.h>

/* An AVL tree of disjoint mappings. A change copies the shared nodes on its path, and no others. */
struct address_space {
    mapping mapped;
    address_space *child[2]; /* below and above it */
    uint32_t users, height;
};

const mapping *space_find(const address_space *space, uint64_t address)
{
    while (space && (address < space->mapped.start || address >= space->mapped.end))
        space = space->child[address >= space->mapped.end];
    return space ? &space->mapped : NULL;
}

address_space *space_share(address_space *space)
{
    if (space)
        space->users++;
    return space;
}

void space_drop(address_space **space)
{
    if (*space && --(*space)->users == 0) {
        space_drop(&(*space)->child[0]);
        space_drop(&(*space)->child[1]);
        free(*space);
    }
    *space = NULL;
}

static address_space *new_node(mapping mapped)
{
    address_space *node = xcalloc(1, sizeof *node);
    *node = (address_space){mapped, .users = 1, .height = 1};
    return node;
}

/* The functions from here on take over the references that they are given. */

static address_space *unshared(address_space *node)
{
    if (node->users == 1)
        return node;
    address_space *copy = new_node(node->mapped);
    copy->child[0] = space_share(node->child[0]);
    copy->child[1] = space_share(node->child[1]);
    copy->height = node->height;
    node->users--;
    return copy;
}

static uint32_t height_of(const address_space *node)
{
    return node ? node->height : 0;
}

static address_space *measured(address_space *node)
{
    node->height = 1 + PFZ_MAX(height_of(node->child[0]), height_of(node->child[1]));
    return node;
}

/* Puts the child on that side in the node's place. */
static address_space *lift(address_space *node, bool side)
{
    address_space *top = unshared(node->child[side]);
    node->child[side] = top->child[!side];
    top->child[!side] = measured(node);
    return measured(top);
}

/* Of a node whose child on that side has grown. */
static address_space *balanced(address_space *node, bool side)
{
    address_space *tall = node->child[side];
    if (tall->height <= height_of(node->child[!side]) + 1)
        return measured(node);
    if (height_of(tall->child[!side]) > height_of(tall->child[side]))
        node->child[side] = lift(unshared(tall), !side);
    return lift(node, side);
}

/* `middle` is unshared, and its children are replaced. */
static address_space *join(address_space *below, address_space *middle, address_space *above)
{
    if (below && below->height > height_of(above) + 1) {
        below = unshared(below);
        below->child[1] = join(below->child[1], middle, above);
        return balanced(below, true);
    }
    if (above && above->height > height_of(below) + 1) {
        above = unshared(above);
        above->child[0] = join(below, middle, above->child[0]);
        return balanced(above, false);
    }
    middle->child[0] = below;
    middle->child[1] = above;
    return measured(middle);
}

typedef struct halves {
    address_space *below, *above;
} halves;

/* A mapping that lies across the address is cut in two. */
static halves split(address_space *node, uint64_t address)
{
    if (!node)
        return (halves){0};
    node = unshared(node);
    address_space *below = node->child[0], *above = node->child[1];
    if (address <= node->mapped.start) {
        halves parts = split(below, address);
        return (halves){parts.below, join(parts.above, node, above)};
    }
    if (address >= node->mapped.end) {
        halves parts = split(above, address);
        return (halves){join(below, node, parts.below), parts.above};
    }
    address_space *rest = new_node(node->mapped);
    node->mapped.end = rest->mapped.start = address;
    return (halves){join(below, node, NULL), join(NULL, rest, above)};
}

void space_map(address_space **space, mapping added)
{
    if (added.start >= added.end)
        return;
    halves at_start = split(*space, added.start);
    halves at_end = split(at_start.above, added.end);
    space_drop(&at_end.below);
    *space = join(at_start.below, new_node(added), at_end.above);
}
