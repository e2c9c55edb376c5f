#include "lib/resolve/address_space.h"

/* An AVL tree of disjoint mappings. A change copies the shared nodes on its path, and no others. */
struct pfz_space {
    pfz_mapped mapped;
    pfz_space *child[2]; /* below and above it */
    uint32_t users, height;
};

const pfz_mapped *pfz_space_find(const pfz_space *space, uint64_t address)
{
    while (space && (address < space->mapped.start || address >= space->mapped.end))
        space = space->child[address >= space->mapped.end];
    return space ? &space->mapped : NULL;
}

pfz_space *pfz_space_share(pfz_space *space)
{
    if (space)
        space->users++;
    return space;
}

static void give_back(pfz_space_pool *pool, pfz_space *node)
{
    node->child[0] = pool->spare;
    pool->spare = node;
    pool->spare_count++;
}

void pfz_space_drop(pfz_space_pool *pool, pfz_space **space)
{
    if (*space && --(*space)->users == 0) {
        pfz_space_drop(pool, &(*space)->child[0]);
        pfz_space_drop(pool, &(*space)->child[1]);
        give_back(pool, *space);
    }
    *space = NULL;
}

static pfz_space *new_node(pfz_space_pool *pool, pfz_mapped mapped)
{
    pfz_space *node = pool->spare;
    pool->spare = node->child[0];
    pool->spare_count--;
    *node = (pfz_space){mapped, .users = 1, .height = 1};
    return node;
}

/* The functions from here on take over the references that they are given. */

static pfz_space *unshared(pfz_space_pool *pool, pfz_space *node)
{
    if (node->users == 1)
        return node;
    pfz_space *copy = new_node(pool, node->mapped);
    copy->child[0] = pfz_space_share(node->child[0]);
    copy->child[1] = pfz_space_share(node->child[1]);
    copy->height = node->height;
    node->users--;
    return copy;
}

static uint32_t height_of(const pfz_space *node)
{
    return node ? node->height : 0;
}

static pfz_space *measured(pfz_space *node)
{
    node->height = 1 + PFZ_MAX(height_of(node->child[0]), height_of(node->child[1]));
    return node;
}

/* Puts the child on that side in the node's place. */
static pfz_space *lift(pfz_space_pool *pool, pfz_space *node, bool side)
{
    pfz_space *top = unshared(pool, node->child[side]);
    node->child[side] = top->child[!side];
    top->child[!side] = measured(node);
    return measured(top);
}

/* Of a node whose child on that side has grown. */
static pfz_space *balanced(pfz_space_pool *pool, pfz_space *node, bool side)
{
    pfz_space *tall = node->child[side];
    if (tall->height <= height_of(node->child[!side]) + 1)
        return measured(node);
    if (height_of(tall->child[!side]) > height_of(tall->child[side]))
        node->child[side] = lift(pool, unshared(pool, tall), !side);
    return lift(pool, node, side);
}

/* `middle` is unshared, and its children are replaced. */
static pfz_space *join(pfz_space_pool *pool, pfz_space *below, pfz_space *middle, pfz_space *above)
{
    if (below && below->height > height_of(above) + 1) {
        below = unshared(pool, below);
        below->child[1] = join(pool, below->child[1], middle, above);
        return balanced(pool, below, true);
    }
    if (above && above->height > height_of(below) + 1) {
        above = unshared(pool, above);
        above->child[0] = join(pool, below, middle, above->child[0]);
        return balanced(pool, above, false);
    }
    middle->child[0] = below;
    middle->child[1] = above;
    return measured(middle);
}

typedef struct halves {
    pfz_space *below, *above;
} halves;

/* A mapping that lies across the address is cut in two. */
static halves split(pfz_space_pool *pool, pfz_space *node, uint64_t address)
{
    if (!node)
        return (halves){0};
    node = unshared(pool, node);
    pfz_space *below = node->child[0], *above = node->child[1];
    if (address <= node->mapped.start) {
        halves parts = split(pool, below, address);
        return (halves){parts.below, join(pool, parts.above, node, above)};
    }
    if (address >= node->mapped.end) {
        halves parts = split(pool, above, address);
        return (halves){join(pool, below, node, parts.below), parts.above};
    }
    pfz_space *rest = new_node(pool, node->mapped);
    node->mapped.end = rest->mapped.start = address;
    return (halves){join(pool, below, node, NULL), join(pool, NULL, rest, above)};
}

void pfz_space_map(pfz_space_pool *pool, pfz_space **space, pfz_mapped added)
{
    /* Two splits and a join copy a few nodes on each level. With these at hand, none can fail. */
    while (pool->spare_count < (size_t)32 * (height_of(*space) + 2)) {
        pfz_space *node = pfz_arena_alloc(&pool->arena, 1, sizeof *node);
        if (!node)
            return;
        give_back(pool, node);
    }
    if (added.start >= added.end)
        return;
    halves at_start = split(pool, *space, added.start);
    halves at_end = split(pool, at_start.above, added.end);
    pfz_space_drop(pool, &at_end.below);
    *space = join(pool, at_start.below, new_node(pool, added), at_end.above);
}
