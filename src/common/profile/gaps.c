/* Tells which files cost names, and what would bring them. */
#include "common/profile/model.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct tally {
    profile_gap gap;
    uint32_t last_stack; /* that was counted, from 1 */
} tally;

static int compare_tallies(const void *left, const void *right)
{
    const pfz_interned *a = *(const pfz_interned *const *)left,
                       *b = *(const pfz_interned *const *)right;
    uint64_t first = ((const tally *)a->value)->gap.samples,
             second = ((const tally *)b->value)->gap.samples;
    return first != second ? (first < second ? 1 : -1)
                           : (a->number > b->number) - (a->number < b->number);
}

/* Each process may have an object of its own for one file. */
static tally *tally_of(pfz_intern_table *tallies, const pfz_frame *frame)
{
    const pfz_object *object = frame->object;
    if (!object || frame->symbol || !object->problem)
        return NULL;
    char *key = xprintf("%d %s", (int)object->problem,
                        object->kind == PFZ_OBJECT_ANONYMOUS ? object->problem_path : object->path);
    tally *found = intern_text(tallies, key)->value;
    free(key);
    found->gap.object = object;
    return found;
}

profile_gap *profile_gaps(const profile *p, profile_view view, size_t *count)
{
    pfz_intern_table tallies = {sizeof(tally)};
    tally **by_place = xcalloc(p->site_count, sizeof(tally *));
    for (size_t i = 0; i < p->site_count; i++)
        by_place[i] = tally_of(&tallies, &p->sites[i].frame);
    for (uint32_t i = 0; tallies.count && i < p->stacks.count; i++) {
        const stack *calls = stack_at(p, i);
        for (size_t depth = view.events[calls->event] ? stack_depth(p, i) : 0; depth--;) {
            tally *of = by_place[calls->places[depth]];
            if (of && of->last_stack != i + 1) {
                of->gap.samples += stack_cost(p, i).samples;
                of->last_stack = i + 1;
            }
        }
    }
    const pfz_interned **order = sorted_entries(&tallies, compare_tallies);
    profile_gap *gaps = xcalloc(tallies.count, sizeof *gaps);
    *count = 0;
    for (uint32_t i = 0; i < tallies.count; i++) {
        gaps[i] = ((const tally *)order[i]->value)->gap;
        *count += gaps[i].samples > 0;
    }
    free(order);
    free(by_place);
    pfz_intern_free(&tallies);
    return gaps;
}

static const char *advice_for(const pfz_object *object)
{
    static const char *const for_files[] = {
        [PFZ_PROBLEM_MISSING] = "put a copy under a folder, and give that as --symfs",
        [PFZ_PROBLEM_STRIPPED] = "install its debug symbols, or build it without stripping",
        [PFZ_PROBLEM_OTHER_BUILD] =
            "put the recorded build under a folder, and give that as --symfs",
        [PFZ_PROBLEM_UNPROVEN] =
            "record with --buildid-mmap, or if it is surely the same build, give --symfs /",
        [PFZ_PROBLEM_UNREADABLE] = "put a good copy under a folder, and give that as --symfs",
    };
    if (object->kind == PFZ_OBJECT_ANONYMOUS)
        return "have the JIT compiler write its map, and give its folder as --jit-dir";
    if (object->kind == PFZ_OBJECT_KERNEL && object->problem == PFZ_PROBLEM_UNPROVEN)
        return "--kallsyms /proc/kallsyms trusts it";
    if (object->kind == PFZ_OBJECT_KERNEL ||
        (object->kind == PFZ_OBJECT_MODULE && object->path[0] != '/'))
        return "give the recorded kernel's symbols as --kallsyms or --vmlinux";
    if (object->path[0] != '/' && object->problem == PFZ_PROBLEM_MISSING)
        return "give the recording machine's ~/.debug as --buildid-dir";
    if (object->path[0] != '/')
        return "install the kernel's debug symbols";
    return for_files[object->problem];
}

void profile_gap_describe(const profile_gap *gap, pfz_buf *out)
{
    static const char *const causes[] = {
        [PFZ_PROBLEM_MISSING] = "is missing",
        [PFZ_PROBLEM_STRIPPED] = "is stripped",
        [PFZ_PROBLEM_OTHER_BUILD] = "has another build id than the recorded one",
        [PFZ_PROBLEM_UNPROVEN] = "may be another file by now, and no build id tells",
        [PFZ_PROBLEM_UNREADABLE] = "is of no use: ",
    };
    const pfz_object *object = gap->object;
    bool is_itself = strcmp(object->path, object->problem_path) == 0;
    pfz_buf_printf(out, "no names from %s for %" PRIu64 " sample%s: %s %s%s; %s", object->path,
                   gap->samples, gap->samples == 1 ? "" : "s",
                   is_itself ? "it" : object->problem_path, causes[object->problem],
                   object->problem_cause ? object->problem_cause : "", advice_for(object));
}
