/* The calls that name a ring by its addresses. */
#include "kernel/syzkaller/importer.h"

#include <sys/mman.h>

#define NO_RING "no ring is mapped there"

static uint64_t pages_of(uint64_t bytes)
{
    return bytes / SYZ_PAGE + (bytes % SYZ_PAGE != 0);
}

/* The operation, for each ring that the call's first two arguments overlap. */
static const char *act_on_rings(importer *im, op step)
{
    uint64_t start = NUMBER(im, 0) / SYZ_PAGE, end = start + pages_of(NUMBER(im, 1));
    const char *reason = NO_RING;
    for (unsigned name = 0; name < PROG_RINGS; name++) {
        uint64_t own = im->rings[name].start, pages = im->rings[name].pages;
        uint64_t first = PFZ_MAX(start, own), past = PFZ_MIN(end, own + pages);
        bool is_whole = past - first == pages;
        if (first >= past)
            continue;
        step.arg[ARG_RING] = name;
        if (step.kind == OP_MUNMAP) {
            step.arg[ARG_OFFSET] = first - own;
            step.arg[ARG_PAGES] = is_whole ? 0 : past - first;
            im->rings[name].pages = is_whole ? 0 : pages;
        }
        import_op(im, step);
        reason = NULL;
    }
    return reason;
}

const char *import_munmap(importer *im)
{
    return act_on_rings(im, op_make(OP_MUNMAP, 0));
}

const char *import_mmap(importer *im)
{
    uint64_t protection = NUMBER(im, 2), flags = NUMBER(im, 3), name = 0;
    op step = op_make(OP_MMAP, 0);
    step.arg[ARG_EVENT] = import_event_name(im, ARGUMENT(im, 4));
    bool is_of_event = step.arg[ARG_EVENT] < PROG_EVENTS && !(flags & MAP_ANONYMOUS);
    if (NUMBER(im, 5) % SYZ_PAGE || !(flags & MAP_TYPE) ||
        (!(flags & MAP_ANONYMOUS) && step.arg[ARG_EVENT] != FD_FILE && !is_of_event))
        return "it fails before it maps anything";
    const char *reason = flags & MAP_FIXED ? import_munmap(im) : NO_RING;
    if (!is_of_event)
        return reason ? "it maps no event" : NULL;
    /* With none free, one stays mapped and loses its name. */
    while (name + 1 < PROG_RINGS && im->rings[name].pages)
        name++;
    step.arg[ARG_RING] = name;
    step.arg[ARG_PAGES] = im->rings[name].pages = pages_of(NUMBER(im, 1));
    step.arg[ARG_OFFSET] = NUMBER(im, 5) / SYZ_PAGE;
    step.arg[ARG_ACCESS] = (flags & MAP_TYPE) == MAP_PRIVATE ? ACCESS_PRIVATE
                           : protection & PROT_WRITE
                               ? (protection & PROT_EXEC ? ACCESS_RWX : ACCESS_RW)
                           : protection & (PROT_READ | PROT_EXEC) ? ACCESS_RO
                                                                  : ACCESS_NONE;
    im->rings[name].start = NUMBER(im, 0) / SYZ_PAGE;
    import_op(im, step);
    return NULL;
}

const char *import_mremap(importer *im)
{
    op step = op_make(OP_MREMAP, 0);
    step.arg[ARG_PAGES] = NUMBER(im, 1) == NUMBER(im, 2) ? 0 : pages_of(NUMBER(im, 2));
    const char *reason = act_on_rings(im, step);
    for (unsigned name = 0; name < PROG_RINGS && (NUMBER(im, 3) & MREMAP_FIXED); name++) {
        if (im->rings[name].start == NUMBER(im, 0) / SYZ_PAGE && !step.arg[ARG_PAGES])
            im->rings[name].start = NUMBER(im, 4) / SYZ_PAGE;
    }
    return reason;
}

static const char *touch(importer *im, touch_kind how)
{
    op step = op_make(OP_TOUCH, 0);
    step.arg[ARG_HOW] = how;
    return act_on_rings(im, step);
}

const char *import_mprotect(importer *im)
{
    return touch(im, NUMBER(im, 2) & PROT_WRITE ? HOW_UNPROTECT : HOW_PROTECT);
}

const char *import_madvise(importer *im)
{
    return NUMBER(im, 2) == MADV_DONTNEED ? touch(im, HOW_DISCARD)
           : NUMBER(im, 2) == MADV_DOFORK ? touch(im, HOW_KEEP_ON_FORK)
                                          : "perfuzz has no such advice";
}
